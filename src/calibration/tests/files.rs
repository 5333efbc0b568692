use super::*;
use proptest::prelude::*;

const OPENCV: &str = "%YAML:1.0
---
calibration_time: \"Mon 12:00\"
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 5.005e+02, 0., 322.25, 0.,
       498., 237.5, 0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -0.28, 0.09, 0.001, -0.002, -0.01 ]
";

const KALIBR: &str = "cam0:
  cam_overlaps: [1]
  camera_model: pinhole
  distortion_coeffs: [-0.28, 0.09, 0.001,
    -0.002]
  distortion_model: radtan
  intrinsics: [500.5, 498, 322.25, 237.5]
  resolution: [640, 480]
  rostopic: /left/image_raw
";

const PHOTON: &str = r#"{"resolution":{"width":640.0,"height":480.0},"cameraIntrinsics":{"rows":3,"cols":3,"type":6,
"data":[500.5,0,322.25,0,498,237.5,0,0,1]},"distCoeffs":{"rows":1,"cols":8,"type":6,
"data":[-0.28,0.09,0.001,-0.002,-0.01,0.05,0.02,0.003]},"observations":[{"locationInImageSpace":[{"x":1.5,"y":2.5}],
"snapshotData":{"rows":480,"cols":640,"type":0,"data":"iVBORw0K"}}],"calobjectSize":{"width":7.0,"height":7.0},
"lensmodel":"LENSMODEL_OPENCV"}"#;

fn read(text: &str) -> Intrinsics {
    choose(&Lens::parse(text).unwrap(), None).unwrap()
}

fn refusal(text: &str) -> String {
    Lens::parse(text).unwrap_err().cause
}

#[test]
fn every_tools_layout_gives_the_same_lens() {
    let ros = "image_width: 640\nimage_height: 480\ncamera_name: Küche\ncamera_matrix:\n  rows: 3\n  cols: 3\n  \
        data: [500.5,   0.     , 322.25,\n     0.     , 498, 237.5,\n     0., 0., 1.]\ndistortion_model: Plumb_Bob\n\
        distortion_coefficients:\n  rows: 1\n  cols: 5\n  data: [-0.28, 0.09, 0.001, -0.002, -0.01]\n\
        projection_matrix:\n  rows: 3\n  cols: 4\n  data: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]\n";
    let topic = "roi:\n  width: 0\n  height: 0\nheight: 480\nwidth: 640\nd:\n- -0.28\n- 0.09\n- 0.001\n- -0.002\n- -0.01\n\
        k: [500.5,0,322.25,0,498,237.5,0,0,1]\n---\nheight: 1\n";
    let json = r#"{"cameraResolution": [640, 480], "cameraMatrix": [[500.5, 0, 322.25], [0, 498, 237.5], [0, 0, 1]],
        "dist_coeffs": [[-0.28, 0.09, 0.001, -0.002, -0.01]]}"#;
    let opencv_2 = OPENCV.replace("---\n", "");
    let opencv_5 = OPENCV.replace(":1.0", " 1.2").replace("rows: 5\n   cols: 1", "sizes: [ 5 ]");
    let pasted = OPENCV.replace("   ", "\t").replace(": ", ":\u{a0}");
    for text in [OPENCV, &pasted, &opencv_2, &opencv_5, ros, topic, json] {
        assert_eq!(read(text), intrinsics("plumb_bob", &COEFFICIENTS[..5]), "{text}");
    }
    let fisheye = OPENCV.replace("rows: 5", "rows: 4").replace(", -0.01", "") + "fisheye_model: 1\n";
    assert_eq!(read(&fisheye), intrinsics("equidistant", &COEFFICIENTS[..4]));
}

#[test]
fn mistakes_get_their_line_and_a_remedy() {
    for (from, to, line, advice) in [
        ("322.25", "322,25", 10, "with a point"),
        ("0.09", "nine", 16, "\"nine\""),
        ("0.09", ".Nan", 16, "must hold numbers"),
        (", -0.01", "", 13, "4 numbers in data"),
        ("5.005e+02", "0", 7, "above 0"),
        ("camera_matrix", "camera_matirx", 7, "did you mean \"camera_matrix\""),
        ("image_height", "image_hieght", 5, "did you mean \"image_height\""),
        ("image_width: 640", "image_width: 0", 4, "whole pixels"),
        ("---", "distortion_model: equidistnat", 2, "did you mean \"equidistant\""),
        ("   cols: 3", "\tcols: 3", 8, "indented with tabs"),
        ("---", "distortion_modle: fisheye", 2, "did you mean \"distortion_model\""),
        ("---", "distortion_model: fisheye", 13, "4 numbers for a fisheye"),
        ("---", &format!("a: {}{}", "[".repeat(30), "]".repeat(30)), 2, "deep"),
    ] {
        let error = Lens::parse(&OPENCV.replace(from, to)).unwrap_err();
        assert!(error.line == Some(line) && error.cause.contains(advice), "{to}: {error:?}");
    }
    assert!(Lens::parse("<?xml version=\"1.0\"?>").unwrap_err().cause.contains("XML"));
    assert_eq!(Lens::parse("").unwrap_err().cause, "it has no camera_matrix");
}

#[test]
fn kalibrs_models_are_read_or_refused_by_name() {
    assert_eq!(read(KALIBR), intrinsics("plumb_bob", &COEFFICIENTS[..4]));
    assert_eq!(read(&KALIBR.replace("radtan", "equidistant")), intrinsics("fisheye", &COEFFICIENTS[..4]));
    let none = KALIBR.replace("radtan", "none");
    assert_eq!(read(&none.replace("-0.28, 0.09, 0.001,\n    -0.002", "")), intrinsics("plumb_bob", &[0.0; 4]));
    assert!(refusal(&none).contains("must be empty or zeros"));
    for (usual, other) in [("pinhole", "omni"), ("pinhole", "ds"), ("pinhole", "eucm"), ("radtan", "fov")] {
        assert!(refusal(&KALIBR.replace(usual, other)).contains(&format!("is {other:?}, which is not supported")));
    }
    assert_eq!(read(&format!("{OPENCV}camera_model: IMX219")), read(OPENCV));
}

#[test]
fn photonvisions_observations_are_passed_over() {
    let expected = intrinsics("rational_polynomial", &COEFFICIENTS[..8]);
    let sorted = PHOTON.replace(r#""width":640.0,"height":480.0"#, r#""height":480,"width":640"#);
    for text in [PHOTON, &PHOTON.replace('\n', ""), &format!("// exported today\n {PHOTON}"), &sorted] {
        assert_eq!(read(text), expected);
    }
    assert!(refusal(&PHOTON.replace("_OPENCV", "_STERIOGRAPHIC")).contains("not supported"));
}

#[test]
fn one_of_several_cameras_is_never_guessed() {
    let second = KALIBR.replace("cam0:", "cam1:\n  T_cn_cnm1:\n  - [1.0, 0.0, 0.0, -0.1]").replace("500.5", "400");
    let chain = Lens::parse(&format!("{KALIBR}{second}")).unwrap();
    let stereo = "M1: [500.5, 0, 9, 0, 5, 9, 0, 0, 1]\nD1: [0, 0, 0, 0, 0]\nM2: [400, 0, 9, 0, 5, 9, 0, 0, 1]\nD2: [0, 0, 0, 0, 0]";
    let sides = Lens::parse(&stereo.replace("1:", "_left:").replace("2:", "_right:")).unwrap();
    let listed =
        Lens::parse(&format!(r#"{{"calibrations": [{PHOTON}, {}]}}"#, PHOTON.replace("500.5", "400"))).unwrap();
    for (lens, first, second) in [
        (&chain, "cam0", "cam1"),
        (&Lens::parse(stereo).unwrap(), "1", "2"),
        (&sides, "left", "right"),
        (&listed, "calibrations.0", "calibrations.1"),
    ] {
        assert_eq!([first, second].map(|name| choose(lens, Some(name)).unwrap().focal[0]), [500.5, 400.0]);
        for wrong in [None, Some("cam7"), Some("")] {
            assert!(choose(lens, wrong).unwrap_err().ends_with(&format!("{first:?}, {second:?}")));
        }
    }
    assert_eq!([choose(&chain, Some("1")), choose(&chain, Some("Cam_1"))].map(|c| c.unwrap().focal[0]), [400.0; 2]);
    assert!(choose(&Lens::parse(OPENCV).unwrap(), Some("cam0")).unwrap_err().contains("must be left out"));

    for (from, to, cause) in
        [("pinhole", "omni", "line 14 of calibration.file: camera_model"), ("intrinsics", "intrinsix", "cam1 has no")]
    {
        let spoilt = Lens::parse(&format!("{KALIBR}{}", second.replace(from, to))).unwrap();
        assert_eq!(choose(&spoilt, Some("cam0")), Ok(read(KALIBR)));
        assert!(choose(&spoilt, None).unwrap_err().contains("several cameras"));
        let error = choose(&spoilt, Some("cam1")).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn files_past_a_limit_are_refused() {
    let cameras = |count| (0..count).map(|index| KALIBR.replace("cam0", &format!("cam{index}"))).collect::<String>();
    assert!(Lens::parse(&cameras(64)).is_ok());
    assert!(refusal(&cameras(65)).contains("more than 64 cameras"));
    assert!(refusal(&format!("{OPENCV}other: [{}]", "0,".repeat(2_000_000))).contains("more than 2000000 values"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_file_with_a_piece_missing_is_read_or_refused_with_a_cause(start in 0..OPENCV.len(), length in 1..40usize) {
        match Lens::parse(&[&OPENCV[..start], OPENCV.get(start + length..).unwrap_or_default()].concat()) {
            Ok(lens) => prop_assert!(choose(&lens, None).unwrap().focal.iter().all(|&focal| focal > 0.0)),
            Err(error) => prop_assert!(!error.cause.is_empty()),
        }
    }
}
