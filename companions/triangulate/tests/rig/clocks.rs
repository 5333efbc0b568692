//! Clocks that disagree are reported, and make no wrong points.

use crate::scene::Scene;
use crate::trial::Trial;
use crate::{FLAWLESS, clears};

fn skewed(mut scene: Scene, camera: usize, skew: f64) -> Scene {
    scene.eyes[camera].skew = skew;
    scene
}

/// How far ahead the log says that a camera's clock is, in milliseconds.
fn reported_ms(log: &str, camera: usize) -> f64 {
    let start = format!("\"c{camera}\" is left out: by how the markers move, its clock is ");
    let words: Vec<_> = log.split(&start).nth(1).unwrap_or_else(|| panic!("{log}")).split(' ').collect();
    words[0].parse::<f64>().unwrap() * if words[2] == "ahead" { 1.0 } else { -1.0 }
}

#[test]
fn a_skewed_camera_is_named_and_left_out() {
    for (cameras, camera, ms) in [(4, 2, 8.0), (4, 1, -30.0), (3, 2, 50.0), (4, 3, -400.0), (8, 5, 20.0)] {
        let scene = skewed(Scene::ring(cameras, 3), camera, ms / 1e3);
        let outcome = Trial::new(&scene).run(&[]);
        clears(&format!("{ms} ms among {cameras}"), &scene, &outcome, (0.99, 0, 0, 0.3));
        assert!((reported_ms(&outcome.log, camera) - ms).abs() < 1.0, "{}", outcome.log);
        assert_eq!(outcome.log.matches("its clock is").count(), 1, "{}", outcome.log);
        assert!(outcome.unused(&format!("c{camera}"), "clock").len() > 150);
    }
}

#[test]
fn the_first_camera_can_be_the_wrong_one() {
    let scene = skewed(Scene::ring(4, 3), 0, 0.03);
    let outcome = Trial::new(&scene).run(&[]);
    clears("the first is skewed", &scene, &outcome, (0.98, 0, 0, 0.3));
    assert!((reported_ms(&outcome.log, 0) - 30.0).abs() < 1.0);
}

#[test]
fn a_pair_that_disagrees_gives_no_points_until_it_is_corrected() {
    for ms in [10.0, -40.0, 300.0] {
        let scene = skewed(Scene::stereo(3), 1, ms / 1e3);
        let trial = Trial::new(&scene);
        let outcome = trial.run(&[]);
        assert!(outcome.messages.iter().all(|message| message.points.is_empty()), "{ms}");
        assert!((reported_ms(&outcome.log, 1) - ms).abs() < 1.0, "{}", outcome.log);
        clears("corrected", &scene, &trial.run(&["--offset", &format!("c1={ms}")]), (0.99, 0, 0, 0.4));
    }
}

#[test]
fn a_camera_is_taken_back_once_its_clock_is_set() {
    let scene = Scene { seconds: 8.0, ..Scene::ring(3, 3) };
    let trial = Trial::new(&scene);
    trial.edit(1, |frames| {
        frames[..200].iter_mut().for_each(|frame| frame["t_us"] = (frame["t_us"].as_u64().unwrap() + 40_000).into());
    });
    let outcome = trial.run(&[]);
    clears("a clock that is set", &scene, &outcome, (0.99, 0, 0, 0.3));
    let last_out = *outcome.unused("c1", "clock").last().unwrap();
    assert!((200..350).contains(&last_out), "{last_out}");
}

#[test]
fn a_clock_that_is_far_off_is_reported_too() {
    let scene = skewed(Scene::ring(4, 3), 2, -1.5);
    let outcome = Trial::new(&scene).run(&[]);
    clears("1.5 s off", &scene, &outcome, FLAWLESS);
    assert!(outcome.log.contains(r#""c2" is left out: no other camera agrees"#), "{}", outcome.log);

    let scene = skewed(Scene::ring(4, 3), 2, 3600.0);
    let outcome = Trial::new(&scene).run(&[]);
    clears("an hour off", &scene, &outcome, FLAWLESS);
    assert!(outcome.log.contains(r#""c2" start 3600.0 s after those of "c0""#), "{}", outcome.log);
    Trial::new(&skewed(Scene::stereo(3), 1, -9.0)).refuses(&[], 1, &["9.0 s before", "clocks disagree"]);
}

#[test]
fn frames_whose_times_go_back_are_passed_over() {
    let scene = Scene::ring(3, 3);
    let trial = Trial::new(&scene);
    trial.edit(1, |frames| {
        frames[90..].iter_mut().for_each(|frame| frame["t_us"] = (frame["t_us"].as_u64().unwrap() - 1_500_000).into());
    });
    let outcome = trial.run(&[]);
    clears("times that start again", &scene, &outcome, (0.99, 0, 0, 0.3));
    assert_eq!(outcome.unused("c1", "stalled"), Vec::from_iter(91..180));
    assert_eq!(outcome.log.matches("c1.jsonl go back at the frame 90").count(), 1, "{}", outcome.log);
}

#[test]
fn files_from_several_boards_go_by_unix_time() {
    let scene = Scene::ring(3, 3);
    let trial = Trial::new(&scene);
    for (camera, booted_s) in [(0, 0), (1, 77), (2, 4000)] {
        trial.edit(camera, |frames| {
            for frame in frames.iter_mut() {
                let t_us = frame["t_us"].as_u64().unwrap();
                frame["t_us"] = (t_us + booted_s * 1_000_000).into();
                if camera > 0 {
                    frame["unix_time"] = (1.8e9 + t_us as f64 / 1e6).into();
                }
            }
            if camera == 0 {
                frames.insert(0, serde_json::json!({"type": "hello", "epoch_us": 1_800_000_000_000_000_u64}));
            }
        });
    }
    let outcome = trial.run(&[]);
    clears("three boards", &scene, &outcome, FLAWLESS);
    assert_eq!(outcome.messages[0].unix_us, Some(1_800_000_010_000_000));
}
