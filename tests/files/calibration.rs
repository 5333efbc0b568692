use crate::{Desk, assert_refused, clip, each, pgm};
use serde_json::json;

/// The dot at (5, 2) lies 45° to the right of the first camera's axis, and on the second's.
const CHAIN: &str = "cam0: {intrinsics: [4, 4, 1, 2], distortion_model: none, resolution: [16, 8]}\n\
    cam1: {intrinsics: [4, 4, 5, 2], distortion_model: none, resolution: [16, 8]}\n";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("dot.pgm", pgm(5));
    desk
}

#[test]
fn a_camera_is_chosen_by_name_or_number_before_any_frame() {
    let desk = desk();
    desk.write("chain.yaml", CHAIN);
    let file = ["--set", "calibration.file=chain.yaml"];
    assert_refused(&desk.run("check", &file), 2, &["calibration.camera", "\"cam0\", \"cam1\""]);
    for (camera, bearing) in [("calibration.camera=cam0", std::f64::consts::FRAC_PI_4), ("calibration.camera=1", 0.0)] {
        let frames = desk.analyze(&[&file[..], &["dot.pgm", "--set", camera]].concat());
        assert_eq!(each(&frames, "/objects/0/bearing"), json!([[bearing, 0.0]]));
    }
}

#[test]
fn a_calibration_may_be_large_up_to_its_limit() {
    let desk = desk();
    let padded = |mebibytes: usize| {
        let lens = r#""cameraIntrinsics":{"data":[4,0,5,0,4,2,0,0,1]},"distCoeffs":{"data":[0,0,0,0,0]}"#;
        format!(r#"{{"observations":[{{"snapshotData":"{}"}}],{lens}}}"#, "A".repeat(mebibytes << 20))
    };
    let arguments = ["dot.pgm", "--set", "calibration.file=photon.json"];
    desk.write("photon.json", padded(3));
    assert_eq!(each(&desk.analyze(&arguments), "/objects/0/bearing"), json!([[0.0, 0.0]]));
    desk.write("photon.json", padded(32));
    assert_refused(&desk.run("analyze", &arguments), 2, &["photon.json", "32 MiB"]);
}

#[test]
fn a_homography_is_three_rows_or_nine_numbers() {
    let desk = desk();
    let run = |matrix: &str| desk.run("analyze", &["dot.pgm", "--set", &format!("calibration.homography={matrix}")]);
    for matrix in ["[[2, 0, 1], [0, 3.0, 0], [0, 0, 1]]", "[2, 0, 1, 0, 3.0, 0, 0, 0, 1]"] {
        assert_eq!(each(&crate::frames(&run(matrix)), "/objects/0/world"), json!([[11.0, 6.0]]));
    }
    for matrix in ["[[2, 0, 1], [0, 3, 0]]", "[[2, 0, 1, 0], [3, 0], [0, 0, 1]]", "[[2, 0, 1], 0, 3, 0, 0, 0, 1]"] {
        assert_refused(&run(matrix), 2, &["calibration.homography must", "rows of 3"]);
    }
    assert_refused(&desk.run("check", &["--set", "calibration.homography_size=[0, 0]"]), 2, &["homography_size"]);
}

#[test]
fn each_doubt_is_logged_once() {
    let desk = desk();
    desk.write("clip.y4m", clip(&[3, 4, 5]));
    desk.write("lens.json", r#"{"DIM": [32, 16], "K": [8, 0, 2, 0, 8, 4, 0, 0, 1], "D": [0.01, 0, 0, 0]}"#);
    let settings = "calibration={file='lens.json', homography=[1, 0, 0, 0, 1, 0, 0, 0, 1]}";
    let output = desk.run("analyze", &["clip.y4m", "--set", settings]);
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    for doubt in ["is scaled to 16x8", "homography is not scaled", "If it is a fisheye's"] {
        assert_eq!(log.matches(doubt).count(), 1, "{doubt}: {log}");
    }
}

#[test]
fn a_binary_calibration_is_named_for_what_it_is() {
    let desk = Desk::new();
    for (file, format) in [(&b"PK\x03\x04\x2d\0"[..], ".npz"), (b"\x80\x04\x95", "pickle")] {
        desk.write("lens", file);
        assert_refused(&desk.run("check", &["--set", "calibration.file=lens"]), 2, &[format, "as YAML or JSON"]);
    }
}
