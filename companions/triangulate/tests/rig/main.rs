//! `triangulate` on files. `--nocapture` prints each scene's score.

mod clocks;
mod inputs;
mod scene;
mod trial;

use glam::DVec2;
use scene::Scene;
use trial::{Outcome, Trial};

/// The least share found, and the most ghosts, changes of id and median error in millimetres.
type Bar = (f64, usize, usize, f64);
const FLAWLESS: Bar = (1.0, 0, 0, 0.3);

#[track_caller]
fn clears(name: &str, scene: &Scene, outcome: &Outcome, (found, ghosts, id_changes, median_mm): Bar) {
    let score = outcome.score(scene);
    println!("{name}: {score:.4?}");
    let is_clear = score.found >= found && score.ghosts <= ghosts && score.id_changes <= id_changes;
    assert!(is_clear && score.median_mm <= median_mm, "{name}: {score:?}\n{}", outcome.log);
}

#[track_caller]
fn tracks(name: &str, scene: Scene, bar: Bar) {
    let outcome = Trial::new(&scene).run(&[]);
    clears(name, &scene, &outcome, bar);
    assert_eq!(outcome.log, "", "{name}");
    let numbers = outcome.messages.iter().map(|message| (message.seq, message.n));
    assert!(numbers.eq((0..scene.frames(0).len() as u64).map(|seq| (seq, seq))));
}

#[test]
fn rigs_of_any_size() {
    tracks("4 cameras, 3 markers", Scene::ring(4, 3), FLAWLESS);
    tracks("3 cameras, 20 markers", Scene::ring(3, 20), (0.995, 0, 0, 0.3));
    tracks("8 cameras, 50 markers", Scene::ring(8, 50), (0.999, 0, 0, 0.3));
    tracks("4 cameras, 200 markers", Scene { seconds: 1.0, ..Scene::ring(4, 200) }, (0.985, 2, 2, 0.3));
    tracks("2 cameras, 3 markers", Scene::stereo(3), (0.99, 0, 0, 0.4));
    tracks("2 cameras, 20 markers", Scene::stereo(20), (0.98, 2, 0, 0.4));
}

#[test]
fn cameras_of_unlike_rates() {
    let mut scene = Scene::ring(4, 5);
    (scene.eyes[1].fps, scene.eyes[2].fps, scene.eyes[3].fps) = (30.0, 90.0, 25.0);
    tracks("25 to 90 frames a second", scene, (0.99, 0, 0, 0.3));
}

#[test]
fn objects_without_ids() {
    tracks("no ids", Scene { has_ids: false, ..Scene::ring(4, 20) }, (0.995, 0, 0, 0.3));
}

#[test]
fn still_and_fast_markers() {
    tracks("still", Scene { pace: 0.0, ..Scene::ring(4, 20) }, FLAWLESS);
    tracks("still, 2 cameras", Scene { pace: 0.0, ..Scene::stereo(5) }, (0.98, 0, 0, 0.4));
    tracks("10 m/s", Scene { pace: 5.0, ..Scene::ring(4, 10) }, (0.995, 0, 0, 0.5));
}

#[test]
fn noisy_centroids_and_rough_poses() {
    let mut scene = Scene { noise: 0.3, ..Scene::ring(4, 10) };
    for (eye, nudge) in scene.eyes.iter_mut().zip([[0.8, 0.0], [0.0, -0.8], [-0.5, 0.5], [0.0, 0.7]]) {
        eye.nudge = DVec2::from(nudge);
    }
    tracks("noisy and rough", scene, (0.995, 0, 0, 4.0));
    let mut pair = Scene { seconds: 10.0, ..Scene::stereo(3) };
    pair.eyes[1].nudge.y = 1.5;
    tracks("a rough pair", pair, (0.98, 0, 0, 5.0));
}

#[test]
fn stray_lights_make_no_points() {
    tracks("strays", Scene { strays: [5, 5], ..Scene::ring(4, 5) }, (1.0, 2, 0, 0.3));
    tracks("strays, 2 cameras", Scene { strays: [3, 3], ..Scene::stereo(3) }, (0.98, 2, 0, 0.4));
}

#[test]
fn a_hidden_marker_keeps_its_id() {
    let in_turns = |camera, marker, time: f64| (camera + marker + (time * 3.0) as usize) % 4 < 2;
    tracks("two of four see each", Scene { is_hidden: in_turns, ..Scene::ring(4, 10) }, (0.93, 2, 0, 0.3));
    let from_all = |_, marker, time: f64| marker == 1 && (1.0..1.3).contains(&time);
    tracks("none sees one for 0.3 s", Scene { is_hidden: from_all, ..Scene::ring(4, 3) }, (0.96, 0, 0, 0.3));
    let from_one = |camera, marker, time: f64| camera == 1 && marker == 1 && (0.5..2.5).contains(&time);
    tracks("one of two sees one for 2 s", Scene { is_hidden: from_one, ..Scene::stereo(3) }, (0.76, 0, 0, 0.4));
}

#[test]
fn a_trackers_swap_is_not_followed() {
    let scene = Scene::ring(3, 2);
    let trial = Trial::new(&scene);
    trial.edit(0, |frames| {
        for object in frames[90..].iter_mut().flat_map(|frame| frame["objects"].as_array_mut().unwrap()) {
            object["id"] = (1 - object["id"].as_u64().unwrap()).into();
        }
    });
    clears("swapped ids", &scene, &trial.run(&[]), FLAWLESS);
}

#[test]
fn a_camera_that_stalls_restarts_or_ends_is_done_without() {
    let scene = Scene::ring(4, 5);
    let trial = Trial::new(&scene);
    trial.edit(1, |frames| {
        frames.drain(30..90);
        for (seq, frame) in frames[30..].iter_mut().enumerate() {
            frame["seq"] = seq.into();
            for object in frame["objects"].as_array_mut().unwrap() {
                object["id"] = (4 - object["id"].as_u64().unwrap()).into();
            }
        }
    });
    trial.edit(2, |frames| frames.truncate(150));
    trial.edit(3, |frames| frames.retain(|frame| frame["seq"].as_u64().unwrap() % 7 != 3));
    let outcome = trial.run(&[]);
    clears("a stall, an end and drops", &scene, &outcome, FLAWLESS);
    assert_eq!(outcome.unused("c1", "stalled"), Vec::from_iter(30..=90));
    assert_eq!(outcome.unused("c2", "stalled"), Vec::from_iter(151..180));
    assert!(
        outcome.log.contains(r#""c1" is left out: its frames have stopped"#) && outcome.log.contains(r#""c1" is back"#)
    );
    assert!(outcome.messages[120].points.iter().all(|point| point.cameras == 4));
    let demanding = trial.run(&["--min-cameras", "4"]);
    assert_eq!([60, 120].map(|seq| demanding.messages[seq].points.len()), [0, 5]);
}

#[test]
fn only_objects_of_one_class_are_paired() {
    let scene = Scene::stereo(3);
    let trial = Trial::new(&scene);
    for (camera, red) in [(0, [0, 1]), (1, [0, 0])] {
        trial.edit(camera, |frames| {
            let objects = frames.iter_mut().flat_map(|frame| frame["objects"].as_array_mut().unwrap());
            objects.filter(|it| red.iter().any(|id| it["id"] == *id)).for_each(|it| it["class"] = "red".into());
        });
    }
    let classes = |more| {
        let mut classes =
            Vec::from_iter(trial.run(more).messages.swap_remove(90).points.into_iter().map(|it| it.class));
        classes.sort();
        classes
    };
    assert_eq!(classes(&[]), ["led", "red"]);
    assert_eq!(classes(&["--class", "red"]), ["red"]);
}
