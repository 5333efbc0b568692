//! Faint objects, changing light, and backgrounds from a whole file.

use super::{Desk, assert_refused, clip, each, frames, pgm};
use fastrand::Rng;
use serde_json::{Value, json};
use std::fs::File;

const SPREAD: &str = "--set=class.a={kind='background',polarity='lighter',median_step=' Spread'}";

/// `value` is given the frame's number, x and y.
fn video(side: usize, count: usize, mut value: impl FnMut(usize, usize, usize) -> f64) -> Vec<u8> {
    let mut bytes = format!("YUV4MPEG2 W{side} H{side} F25:1 Cmono\n").into_bytes();
    for frame in 0..count {
        bytes.extend(b"FRAME\n");
        bytes.extend((0..side * side).map(|at| value(frame, at % side, at / side).round() as u8));
    }
    bytes
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

fn analyze(desk: &Desk, class: &str) -> Vec<Value> {
    desk.analyze(&["a.y4m", &format!("--set=class.a={{{class}}}")])
}

#[test]
fn a_threshold_in_sigmas_lets_the_same_share_of_noise_through_however_fine_that_is() {
    let (desk, rng) = (Desk::new(), &mut Rng::with_seed(1));
    // Smoothed, these are from a third of a level to four levels.
    desk.write("a.y4m", video(256, 4, |frame, _, _| 100.3 + [1.2, 2.5, 4.0, 15.0][frame] * normal(rng)));
    for (kind, expected) in
        [("'brightness'", 0.0228), ("'local', polarity='darker'", 0.0228), ("'local', polarity='both'", 0.0455)]
    {
        for frame in analyze(&desk, &format!("kind={kind}, smooth=2, min='2σ', split=false")) {
            let share = frame["objects"][0]["area"].as_f64().unwrap() / 65_536.0;
            assert!((share / expected - 1.0).abs() < 0.2, "{kind}: {share} in frame {}", frame["seq"]);
        }
    }
}

#[test]
fn a_frame_without_noise_gives_its_object_and_not_its_rounding() {
    let desk = Desk::new();
    let value = |_, x, y| if (x, y) == (20, 28) { 60.0 } else { f64::from(u8::from(x % 8 == 0 && y % 8 == 0)) };
    desk.write("a.y4m", video(64, 1, value));
    for smooth in 0..=4 {
        let found = &analyze(&desk, &format!("smooth={smooth}, min='3 sigma'"))[0];
        assert_eq!(
            [&found["found"], &found["objects"][0]["x"], &found["objects"][0]["y"]],
            [1.0, 20.0, 28.0],
            "{smooth}"
        );
    }
}

#[test]
fn a_sleeper_stays_while_the_lamp_fades_and_leaves_no_ghost() {
    let (desk, rng) = (Desk::new(), &mut Rng::with_seed(2));
    let value = |frame: usize, x: usize, y: usize| {
        let left = if frame < 110 { 10 } else { 40 };
        let is_animal = frame > 0 && (left..left + 8).contains(&x) && (20..28).contains(&y);
        let floor = (120 + x + y % 5 * 10) as f64;
        (floor - if is_animal { 60.0 } else { 0.0 }) * (1.0 - 0.005 * frame.min(100) as f64) + normal(rng)
    };
    desk.write("a.y4m", video(64, 120, value));
    let seen = |keys| {
        each(&analyze(&desk, &format!("kind='background', median_frames=1, min=40, {keys}"))[108..112], "/objects/0/x")
    };
    for keys in ["normalize=true", "normalize=true, learn_rate=0.1, protect=true"] {
        assert_eq!(seen(keys), json!([13.5, 13.5, 43.5, 43.5]), "{keys}");
    }
    for keys in ["normalize=false", "normalize=true, learn_rate=0.1", "learn_rate=0.1, protect=true"] {
        assert_ne!(seen(keys), json!([13.5, 13.5, 43.5, 43.5]), "{keys}");
    }
}

#[test]
fn a_normalized_background_does_not_drift_as_dark_objects_pass() {
    let (desk, rng) = (Desk::new(), &mut Rng::with_seed(3));
    let value = |frame: usize, x: usize, y: usize| {
        let is_passing = frame > 0 && (x + frame) % 24 < 4 && y < 6;
        (150 + y) as f64 * if is_passing { 0.5 } else { 1.0 } + 2.0 * normal(rng)
    };
    desk.write("a.y4m", video(24, 3000, value));
    let class = "kind='background', median_frames=1, learn_rate=0.1, normalize=true, polarity='darker', min=20, \
        split=false, weighting='intensity'";
    let frames = analyze(&desk, class);
    let contrast = |from: usize| {
        frames[from..from + 240].iter().map(|it| it["objects"][0]["moments"]["m00"].as_f64().unwrap()).sum::<f64>()
    };
    assert!((contrast(2640) / contrast(240) - 1.0).abs() < 0.02, "from {} to {}", contrast(240), contrast(2640));
}

#[test]
fn each_file_has_its_own_background_from_its_first_frame() {
    let desk = Desk::new();
    // The first dot rests for longer than the usual median takes, and the second for good.
    let (rests, wanders) = ([3; 30], (0..70).map(|frame| 4 + frame % 11));
    let path: Vec<_> = rests.into_iter().chain(wanders).collect();
    desk.write("a.y4m", clip(&path));
    desk.write("b.y4m", clip(&[5, 3, 3, 3]));
    let expected = path.iter().map(|&x| Some(x as f64)).chain([Some(5.0), None, None, None]);
    assert_eq!(each(&desk.analyze(&["a.y4m", "b.y4m", SPREAD]), "/objects/0/x"), json!(expected.collect::<Vec<_>>()));
    assert_eq!(each(&desk.analyze(&["a.y4m", "--frames=2", SPREAD]), "/found"), json!([1, 1]));
}

#[test]
fn what_cannot_be_spread_over_is_named() {
    let desk = Desk::new();
    let whole = clip(&(0..30).map(|frame| frame % 16).collect::<Vec<_>>());
    let piped = desk
        .command("analyze", &["-", SPREAD])
        .stdin(File::open(desk.write("a.y4m", &whole)).unwrap())
        .output()
        .unwrap();
    assert_refused(&piped, 0, &["class.a.median_step = \"spread\"", "first 25 frames"]);
    assert_eq!(each(&frames(&piped)[23..25], "/found"), json!([0, 1]));

    desk.write("cut.y4m", &whole[..whole.len() - 9]);
    let cut = desk.run("analyze", &["cut.y4m", SPREAD]);
    assert_refused(&cut, 1, &["cut.y4m"]);
    assert_eq!(each(&frames(&cut), "/found"), json!(vec![1; 29]));

    desk.write("stills/1.pgm", pgm(1));
    assert_refused(&desk.run("analyze", &["stills", SPREAD]), 0, &["only 1 of the 3 frames"]);
    desk.write("stills/2.pgm", b"P5 1 1 255\n\0");
    assert_refused(&desk.run("analyze", &["stills", SPREAD]), 2, &["median_step", "2.pgm", "1x1"]);
}
