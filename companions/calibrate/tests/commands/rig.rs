//! `calibrate rig`, on cameras that stand around a spot on the floor and look down at it.

use crate::camera::{Camera, chessboard};
use crate::{assert_refused, calibrate, pinhole};
use centroidd::calibration::{Calibration, Distortion, Intrinsics, Lens};
use centroidd::frame::Rect;
use nalgebra::{Isometry3, Matrix3, Point3, Vector3};
use serde_json::{Value, json};
use std::f64::consts::{FRAC_PI_2, PI};
use std::fs;
use tempfile::TempDir;

type Pattern = fn([f64; 2], f64) -> f64;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const SPACING: f64 = 25.0;

/// 5x5, which looks the same after each quarter turn.
fn square_dots([x, y]: [f64; 2], soft: f64) -> f64 {
    (0.5 + ((x - x.round().clamp(-2.0, 2.0)).hypot(y - y.round().clamp(-2.0, 2.0)) - 0.25) / soft).clamp(0.0, 1.0)
}

/// 6x4, which looks the same from either end.
fn even_chessboard([x, y]: [f64; 2], soft: f64) -> f64 {
    if x.abs() < 3.5 { chessboard([x + 0.5, y], soft) } else { 1.0 }
}

/// From the world to a frame at `place` whose z points at `target`, turned by `roll` about that.
fn facing(place: Vector3<f64>, target: Vector3<f64>, roll: f64) -> Isometry3<f64> {
    Isometry3::rotation(Vector3::z() * roll)
        * Isometry3::face_towards(&place.into(), &target.into(), &-Vector3::z()).inverse()
}

/// So many quarters of the way round, and 45 degrees up.
fn toward(quarters: f64) -> Vector3<f64> {
    Vector3::new((quarters * FRAC_PI_2).cos(), (quarters * FRAC_PI_2).sin(), 1.0).normalize()
}

/// From the world to the camera. The second hangs upside down.
fn pose_of(camera: usize) -> Isometry3<f64> {
    facing(toward(camera as f64) * 17.0, Vector3::zeros(), if camera == 1 { PI } else { 0.0 })
}

/// The board's `index`th place between a camera and the next.
fn between(camera: usize, index: usize) -> Isometry3<f64> {
    let turn = 2.4 * index as f64 + camera as f64;
    let place = Vector3::new(turn.cos(), turn.sin(), 0.3 * (2.0 * turn).sin()) * 2.6;
    let normal = toward(camera as f64 + 0.5) + Vector3::new(turn.sin(), (1.7 * turn).cos(), turn.cos()) * 0.2;
    facing(place, place - normal, 1.3 * turn).inverse()
}

struct Studio {
    folder: TempDir,
    lenses: Vec<Intrinsics>,
    cameras: Vec<Camera>,
    pattern: Pattern,
    moments: usize,
}

impl Studio {
    fn new(lenses: Vec<Intrinsics>, pattern: Pattern) -> Self {
        let folder = TempDir::new().unwrap();
        NAMES.iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
        Self { folder, cameras: lenses.iter().map(Camera::new).collect(), lenses, pattern, moments: 0 }
    }

    /// The next moment, with the board as each of some cameras sees it. The others see grey.
    fn take(&mut self, boards: &[(usize, Isometry3<f64>)]) {
        self.moments += 1;
        for (index, camera) in self.cameras.iter().enumerate() {
            let [width, height] = self.lenses[index].size.unwrap_or([400, 300]);
            let file = match boards.iter().find(|(camera, _)| *camera == index) {
                Some((_, board)) => camera.photograph(self.pattern, &(pose_of(index) * board)),
                None => format!("P5 {width} {height} 255\n{}", "x".repeat((width * height) as usize)).into_bytes(),
            };
            fs::write(self.folder.path().join(format!("{0}/{0}{1}.pgm", NAMES[index], self.moments)), file).unwrap();
        }
    }

    fn link(&mut self, camera: usize, places: std::ops::Range<usize>) {
        for board in places.map(|index| between(camera, index)) {
            self.take(&[(camera, board), ((camera + 1) % 4, board)]);
        }
    }

    /// Returns the report, and what was logged.
    #[track_caller]
    fn calibrate(&self, arguments: &str) -> (Value, String) {
        let output = calibrate(&self.folder, &format!("rig {arguments} --spacing {SPACING} --out rig.json --json"));
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        (serde_json::from_slice(&output.stdout).expect(&log), log)
    }

    /// By the file, each camera must see points of the world within `pixels` of where it truly does.
    #[track_caller]
    fn assert_true(&self, cameras: usize, world_to_file: Isometry3<f64>, pixels: f64) {
        let file: Value = serde_json::from_slice(&fs::read(self.folder.path().join("rig.json")).unwrap()).unwrap();
        for (index, truth) in self.lenses.iter().enumerate().take(cameras) {
            let entry = &file["cameras"][NAMES[index]];
            let size @ [width, height] = truth.size.unwrap_or([400, 300]);
            let (lens, frame) = (Lens::parse(&entry.to_string()).unwrap(), Rect { x: 0, y: 0, width, height });
            let calibration = Calibration::new(&Default::default(), Some(&lens), size, frame).unwrap();
            assert_eq!(calibration.warnings(), [""; 0]);
            let rows: [[f64; 3]; 3] = serde_json::from_value(entry["rotation"].clone()).unwrap();
            let translation: [f64; 3] = serde_json::from_value(entry["translation"].clone()).unwrap();
            for point in [[0.0, 0.0, 0.0], [3.0, 1.0, 2.0], [-2.0, 3.0, 1.0], [-1.0, -3.0, -1.0]].map(Point3::from) {
                let local = Matrix3::from(rows).transpose() * (world_to_file * point).coords * SPACING;
                let [x, y] = calibration.intrinsics().unwrap().pixel((local + Vector3::from(translation)).into());
                let [u, v] = truth.pixel((pose_of(index) * point).into());
                assert!((x - u).hypot(y - v) < pixels, "camera {index} sees {point} at {x}, {y}, not {u}, {v}");
            }
        }
    }
}

#[test]
fn a_ring_of_unlike_cameras_is_placed_over_the_floor_despite_a_square_board_that_once_moved() {
    let larger = Intrinsics { size: Some([440, 360]), focal: [400.0, 400.0], center: [222.0, 177.0], ..pinhole() };
    let fisheye = Intrinsics::new([300.0, 301.0], [197.0, 153.0], Distortion::Fisheye([-0.03, 0.005, 0.0, 0.0]));
    let mut studio = Studio::new(vec![pinhole(), larger, fisheye, pinhole()], square_dots);
    (0..4).for_each(|camera| studio.link(camera, 0..5));
    // The first moved too little for single views to tell, and the second a long way.
    for shift in [0.25, 2.0] {
        studio.take(&[(0, between(0, 6)), (1, Isometry3::translation(0.0, 0.0, shift) * between(0, 6))]);
    }
    let floor = Isometry3::rotation(Vector3::z() * 0.3);
    studio.take(&[2, 3].map(|camera| (camera, floor * Isometry3::rotation(Vector3::x() * PI))));
    for stray in ["a/notes.txt", "b/._b1.pgm", "c/Thumbs.db"] {
        fs::write(studio.folder.path().join(stray), "not a picture").unwrap();
    }

    let (report, log) = studio.calibrate("a=a b=b c=c d=d --dots 5x5 --model c=Fisheye --floor c23.pgm");
    assert_eq!(report["cameras"]["a"]["links"], json!({"b": 5, "d": 5}), "{log}");
    assert!(log.contains("seems to have moved: a/a21.pgm, a/a22.pgm\n"), "{log}");
    assert!(NAMES.iter().all(|name| report["cameras"][name]["rms"].as_f64().unwrap() < 0.1), "{report}");
    // The board's x may lie along any of its sides.
    let [x, y, _]: [f64; 3] = serde_json::from_value(report["cameras"]["a"]["position"].clone()).unwrap();
    let quarters = ((y.atan2(x) + 0.3) / FRAC_PI_2).round();
    studio.assert_true(4, Isometry3::rotation(Vector3::z() * quarters * FRAC_PI_2) * floor.inverse(), 0.3);
}

#[test]
fn a_chain_with_ready_lenses_needs_few_moments_and_says_what_is_not_linked() {
    let mut studio = Studio::new(vec![pinhole(); 4], even_chessboard);
    let lens = json!({"camera_matrix": [340, 0, 205, 0, 342, 146, 0, 0, 1], "D": [-0.25, 0.08, 0.001, -0.002, 0]});
    fs::write(studio.folder.path().join("lens.json"), lens.to_string()).unwrap();
    let [three, four] = [3, 4].map(|count| {
        let each = NAMES[..count].iter().map(|name| format!("{name}={name} --lens {name}=lens.json "));
        String::from_iter(each) + "--chessboard 6x4"
    });
    let refuses = |studio: &Studio, cameras: &str, words: &str| {
        assert_refused(&calibrate(&studio.folder, &format!("rig {cameras} --spacing 25 --out rig.json")), 1, words);
        assert!(!studio.folder.path().join("rig.json").exists());
    };
    studio.link(0, 0..3);
    refuses(&studio, &three, "camera \"c\": no view shows a chessboard");
    studio.link(2, 0..2);
    refuses(&studio, &three, "camera \"c\" is linked to no other");
    studio.link(1, 0..1);
    refuses(
        &studio,
        &four,
        "[\"a\", \"b\"] and [\"c\", \"d\"] are not linked to each other: \"b\" and \"c\" share too few",
    );
    studio.link(1, 1..2);
    studio.take(&[]);
    refuses(&studio, &format!("{four} --floor a8"), "no camera has a usable view of the board");

    let (report, log) = studio.calibrate(&four);
    assert!(
        report["cameras"]["a"]["position"] == json!([0.0, 0.0, 0.0]) && log.contains("fewer than 3 moments"),
        "{log}"
    );
    studio.assert_true(4, pose_of(0), 0.5);

    // The last rig's file serves as each camera's lens, and the text names each.
    let again = "rig c=c b=b --lens b=rig.json --lens c=rig.json --chessboard 6x4 --spacing 25 --out two.json";
    let text = String::from_utf8(calibrate(&studio.folder, again).stdout).unwrap();
    assert!(text.lines().nth(2).is_some_and(|line| line.starts_with("c ") && line.ends_with("b (2)")), "{text}");

    // Its first image now comes last, so that all its others are a moment early.
    fs::remove_file(studio.folder.path().join("rig.json")).unwrap();
    fs::rename(studio.folder.path().join("a/a1.pgm"), studio.folder.path().join("a/a9.pgm")).unwrap();
    refuses(&studio, &four, "camera \"a\" is linked to no other: \"a\" and \"b\" disagree");
}

#[test]
fn wrong_calls_are_refused_and_cost_no_file() {
    let folder = TempDir::new().unwrap();
    let images =
        [("a", 1, 1), ("a", 2, 1), ("b", 1, 1), ("b", 2, 1), ("short", 2, 1), ("mixed", 1, 1), ("mixed", 2, 2)];
    for (camera, number, width) in images {
        fs::create_dir_all(folder.path().join(camera)).unwrap();
        let file = format!("P5 {width} 1 255\n{}", "x".repeat(width));
        fs::write(folder.path().join(format!("{camera}/{number}.pgm")), file).unwrap();
    }
    fs::write(folder.path().join("rig.json"), "earlier").unwrap();
    fs::write(folder.path().join("lens.yaml"), "K: [1, 2]").unwrap();
    for (arguments, status, words) in [
        ("a=a", 2, "from 2 to 64 cameras"),
        ("a=a b", 2, "the camera's name and ="),
        ("a=a =b", 2, "needs a name"),
        ("a=a b=", 2, "needs a path"),
        ("a=a a=b", 2, "given twice for camera \"a\""),
        ("a=a b=./a/", 2, "have the same folder"),
        ("a=a b=absent", 1, "the folder absent of camera \"b\""),
        ("a=a b=short", 2, "\"a\" has 2 and camera \"b\" has 1; nothing seems to go with a/1.pgm"),
        ("a=mixed b=b", 2, "camera \"a\": mixed/2.pgm is 2x1"),
        ("a=a b=b --floor 3.pgm", 2, "--floor takes one of the images"),
        ("a=a b=b --model c=fisheye", 2, "the cameras are \"a\", \"b\""),
        ("a=a b=b --lens b=lens.yaml", 2, "camera \"b\": cannot use its lens: lens.yaml:1"),
        ("a=a b=b --lens b=rig.json", 2, "would overwrite an input"),
    ] {
        let output = calibrate(&folder, &format!("rig {arguments} --chessboard 9x6 --spacing 25 --out rig.json"));
        assert_refused(&output, status, words);
        assert_eq!(fs::read(folder.path().join("rig.json")).unwrap(), b"earlier");
    }
}
