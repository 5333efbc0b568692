//! The real binary, on pictures of a board through lenses that are known.

mod camera;
mod rig;

use camera::{Camera, chessboard, dots, poses};
use centroidd::calibration::{Calibration, Distortion, Intrinsics, Lens};
use centroidd::frame::Rect;
use nalgebra::Isometry3;
use serde_json::Value;
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

fn pinhole() -> Intrinsics {
    let mut coefficients = [0.0; 14];
    coefficients[..4].copy_from_slice(&[-0.25, 0.08, 0.001, -0.002]);
    Intrinsics::new([340.0, 342.0], [205.0, 146.0], Distortion::Pinhole(coefficients))
}

/// A folder whose `views` are of the board in each pose.
fn photographed(lens: &Intrinsics, pattern: fn([f64; 2], f64) -> f64, poses: &[Isometry3<f64>]) -> TempDir {
    let (folder, camera) = (TempDir::new().unwrap(), Camera::new(lens));
    fs::create_dir(folder.path().join("views")).unwrap();
    for (index, pose) in poses.iter().enumerate() {
        fs::write(folder.path().join(format!("views/{index}.pgm")), camera.photograph(pattern, pose)).unwrap();
    }
    folder
}

fn calibrate(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_centroidd-calibrate"));
    command.arg("calibrate").args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

#[track_caller]
fn assert_refused(output: &Output, status: i32, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && message.contains(words), "{message}");
}

/// The daemon must read the file, and then see each ray within a pixel or so of where the `truth` has it.
#[track_caller]
fn assert_finds(truth: &Intrinsics, folder: &TempDir, options: &str, out: &str) -> String {
    let output = calibrate(folder, &format!("lens views {options} --out {out} --json"));
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    let report: Value = serde_json::from_slice(&output.stdout).expect(&log);
    assert!(report["views"] == 9 && report["rms"].as_f64().unwrap() < 0.1, "{report} {log}");

    let file = Lens::parse(&fs::read_to_string(folder.path().join(out)).unwrap()).unwrap();
    let frame = Rect { x: 0, y: 0, width: 400, height: 300 };
    let calibration = Calibration::new(&Default::default(), Some(&file), [400, 300], frame).unwrap();
    assert_eq!(calibration.warnings(), [""; 0]);
    for pixel in [[200.0, 150.0], [60.0, 60.0], [340.0, 240.0], [350.0, 100.0]] {
        let [x, y] = truth.ray(pixel).unwrap();
        let [u, v] = calibration.intrinsics().unwrap().pixel([x, y, 1.0]);
        assert!((u - pixel[0]).hypot(v - pixel[1]) < 1.5, "{pixel:?} is at {u}, {v}: {report}");
    }
    log
}

#[test]
fn a_chessboard_gives_an_ordinary_lens_despite_a_bent_view_and_an_empty_one() {
    let folder = photographed(&pinhole(), chessboard, &poses(17.0, 0.26, 0.5));
    let bent = |[x, y]: [f64; 2], soft| chessboard([x, y + 0.03 * x * x], soft);
    let camera = Camera::new(&pinhole());
    fs::write(folder.path().join("views/bent.pgm"), camera.photograph(bent, &Isometry3::translation(0.0, 0.0, 13.0)))
        .unwrap();
    fs::write(folder.path().join("views/none.pgm"), camera.photograph(|_, _| 1.0, &poses(17.0, 0.0, 0.1)[0])).unwrap();
    let log = assert_finds(&pinhole(), &folder, "--chessboard 4X7 --spacing 25", "camera.yaml");
    assert!(log.contains("bent.pgm") && log.contains("none.pgm"), "{log}");

    let counted_squares = calibrate(&folder, "lens views --chessboard 8x5 --out camera.yaml");
    assert_refused(&counted_squares, 1, "give --chessboard 7x4");
}

#[test]
fn an_overexposed_chessboard_with_a_narrow_margin_gives_it_too() {
    let pattern = |place @ [x, y]: [f64; 2], _| match (x.abs() - 3.6).max(y.abs() - 2.1) {
        ..0.0 => (4.0 * chessboard(place, 0.3)).min(1.0),
        ..0.2 => 1.0,
        _ => 0.1,
    };
    assert_finds(
        &pinhole(),
        &photographed(&pinhole(), pattern, &poses(17.0, 0.26, 0.5)),
        "--chessboard 7x4",
        "camera.yaml",
    );
}

#[test]
fn dots_give_the_same_lens() {
    assert_finds(&pinhole(), &photographed(&pinhole(), dots, &poses(17.0, 0.26, 0.5)), "--dots 7x4", "camera.json");
}

#[test]
fn either_board_gives_a_fisheye_lens() {
    let lens = Intrinsics::new([150.0, 151.0], [197.0, 153.0], Distortion::Fisheye([-0.03, 0.005, 0.0, 0.0]));
    for (pattern, option) in [(chessboard as fn(_, _) -> _, "--chessboard"), (dots, "--dots")] {
        let folder = photographed(&lens, pattern, &poses(7.5, 0.65, 0.35));
        assert_finds(&lens, &folder, &format!("{option} 7x4 --model Fisheye"), "camera.yaml");
    }
}

#[test]
fn poor_views_and_wrong_calls_are_refused_and_cost_no_file() {
    let folder = photographed(&pinhole(), chessboard, &poses(17.0, 0.24, 0.0));
    fs::write(folder.path().join("camera.yaml"), "earlier").unwrap();
    fs::write(folder.path().join("small.pgm"), b"P5 1 1 255\n\0").unwrap();
    fs::write(folder.path().join("cut.pgm"), b"P5 9 9 255\n\0").unwrap();
    for (arguments, status, words) in [
        ("views --out camera.yaml", 1, "tilted by 30 to 45 degrees"),
        (
            "views/0.pgm views/1.pgm views/1.pgm views/1.pgm views/1.pgm --out camera.yaml",
            1,
            "there are 2 usable views",
        ),
        ("views small.pgm --out camera.yaml", 2, "small.pgm is 1x1"),
        ("small.pgm --out camera.yaml", 1, "no view shows a chessboard"),
        ("cut.pgm --out camera.yaml", 1, "cut.pgm"),
        ("--out views/0.pgm views/1.pgm", 2, "--out takes a name"),
        ("views --out missing/camera.yaml", 1, "cannot write"),
        ("views --out camera.yaml --spacing 0", 2, "above 0"),
        ("--out camera.yaml --socket nobody.sock", 1, "no daemon to watch"),
    ] {
        assert_refused(&calibrate(&folder, &format!("lens --chessboard 7x4 {arguments}")), status, words);
        assert_eq!(fs::read(folder.path().join("camera.yaml")).unwrap(), b"earlier");
    }
}

#[test]
fn a_printed_board_has_its_true_size_on_paper_that_holds_it() {
    let folder = TempDir::new().unwrap();
    assert!(calibrate(&folder, "board --chessboard 9x6 --spacing 25.4 --out board.pdf").status.success());
    let file = fs::read_to_string(folder.path().join("board.pdf")).unwrap();
    // An inch is 72 of a page's units.
    assert!(file.contains("[0 0 841.8898 595.2756]") && file.contains("\n72.0000 0 0 -72.0000 "), "{file}");
    assert_eq!(file.matches(" 1 1 re").count(), 35);
    assert_refused(
        &calibrate(&folder, "board --dots 9x6 --spacing 40 --paper letter --out board.pdf"),
        2,
        "at most 25.9",
    );
}
