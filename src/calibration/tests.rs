use super::*;
use crate::backend::Blob;
use proptest::prelude::*;

const VGA: [u32; 2] = [640, 480];
const COEFFICIENTS: [f64; 14] =
    [-0.28, 0.09, 0.001, -0.002, -0.01, 0.05, 0.02, 0.003, 0.004, -0.001, 0.002, 0.0005, 0.02, -0.03];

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

fn lens(model: &str, coefficients: &[f64]) -> Lens {
    let matrix = "[500.5, 0, 322.25, 0, 498, 237.5, 0, 0, 1]";
    Lens::parse(&format!("width: 640\nheight: 480\ndistortion_model: {model}\nK: {matrix}\nD: {coefficients:?}"))
        .unwrap()
}

fn assert_near(got: Option<[f64; 2]>, expected: [f64; 2]) {
    assert!(
        got.is_some_and(|got| (0..2).all(|axis| (got[axis] - expected[axis]).abs() < 1e-9)),
        "{got:?} {expected:?}"
    );
}

fn locate(lens: Option<Lens>, homography: Option<[f64; 9]>, size: [u32; 2], [x, y]: [u16; 2]) -> Location {
    let mut objects = Objects::default();
    let blob = Blob { left: x, right: x, top: y, bottom: y, area: 1, ..Default::default() };
    objects.refill(1, |detections| detections.blobs = vec![blob]);
    CalibrationSettings { file: None, homography, lens }.locate(size, &mut objects).unwrap();
    objects.locations[0]
}

#[test]
fn each_model_undoes_opencvs_projection() {
    // Where `projectPoints` and `fisheye::projectPoints` of OpenCV 5.1 put the ray (0.625, -0.4375).
    for (model, count, pixel) in [
        ("plumb_bob", 4, [591.9826456317901, 49.514328571319595]),
        ("plumb_bob", 5, [591.365875962399, 49.94391080258788]),
        ("rational_polynomial", 8, [581.8393514821147, 56.57916841263199]),
        ("rational_polynomial", 12, [582.8350284764384, 57.24322287125017]),
        ("rational_polynomial", 14, [585.1573665583328, 55.839195340011315]),
        ("equidistant", 4, [562.0314736599645, 70.4913651990737]),
    ] {
        assert_near(lens(model, &COEFFICIENTS[..count]).ray(pixel), [0.625, -0.4375]);
    }
}

#[test]
fn a_pixel_that_no_ray_reaches_has_no_bearing_and_no_place() {
    // r(1 - r²/2) never passes 0.544, and the corner is at 0.8. A false root lies on the far side.
    let identity = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    let folded = locate(Some(lens("plumb_bob", &[-0.5, 0.0, 0.0, 0.0])), Some(identity), VGA, [0, 0]);
    assert_eq!(folded, Location { bearing: Some(None), world: Some(None) });
    assert_eq!(lens("fisheye", &[0.0; 4]).ray([322.25 + 500.5 * 1.6, 237.5]), None, "behind the camera");
}

#[test]
fn the_homography_takes_undistorted_pixels() {
    let (lens, homography) = (lens("plumb_bob", &COEFFICIENTS[..5]), [2.0, 0.0, 10.0, 0.0, 3.0, 0.0, 0.0, 0.0, 2.0]);
    let [x, y] = lens.ray([600.0, 50.0]).unwrap();
    let location = locate(Some(lens), Some(homography), VGA, [600, 50]);
    assert_near(location.bearing.flatten(), [x.atan(), y.atan()]);
    assert_near(location.world.flatten(), [500.5 * x + 322.25 + 5.0, 1.5 * (498.0 * y + 237.5)]);
    let plain = locate(None, Some(homography), VGA, [600, 50]);
    assert_eq!(plain, Location { bearing: None, world: Some(Some([605.0, 75.0])) });
    let horizon = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, -50.0];
    assert_eq!(locate(None, Some(horizon), VGA, [600, 50]).world, Some(None));
}

#[test]
fn another_resolution_sees_the_same_rays_unless_its_shape_differs() {
    let lens = lens("plumb_bob", &COEFFICIENTS[..5]);
    assert_near(lens.scaled_to([1280, 960]).unwrap().ray([200.5, 100.5]), lens.ray([100.0, 50.0]).unwrap());
    assert!(lens.scaled_to([1280, 720]).unwrap_err().to_string().contains("640x480"));
    let wide = Lens { size: Some([1280, 720]), ..lens };
    assert!(wide.scaled_to([854, 480]).is_ok() && wide.scaled_to([848, 480]).is_err());
    assert!(Lens { size: None, ..lens }.scaled_to([320, 240]).is_err());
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
        assert_eq!(Lens::parse(text).unwrap(), lens("plumb_bob", &COEFFICIENTS[..5]), "{text}");
    }
    let fisheye = OPENCV.replace("rows: 5", "rows: 4").replace(", -0.01", "") + "fisheye_model: 1\n";
    assert_eq!(Lens::parse(&fisheye).unwrap(), lens("equidistant", &COEFFICIENTS[..4]));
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
fn only_a_flattening_homography_is_refused() {
    assert!(is_invertible(&[1e-6, 0.0, 0.0, 0.0, 1e-6, 0.0, 0.0, 0.0, 1.0]));
    assert!(!is_invertible(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]));
    assert!(!is_invertible(&[f64::NAN, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_file_with_a_piece_missing_is_read_or_refused_with_a_cause(start in 0..OPENCV.len(), length in 1..40usize) {
        match Lens::parse(&[&OPENCV[..start], OPENCV.get(start + length..).unwrap_or_default()].concat()) {
            Ok(lens) => prop_assert!(lens.focal.iter().all(|&focal| focal > 0.0)),
            Err(error) => prop_assert!(!error.cause.is_empty()),
        }
    }
}
