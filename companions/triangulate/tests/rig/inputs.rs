//! Files as people save them, and calls that are wrong.

use crate::scene::Scene;
use crate::trial::Trial;
use serde_json::{Value, json};

fn brief() -> Scene {
    Scene { seconds: 0.5, ..Scene::ring(3, 2) }
}

#[test]
fn files_give_the_same_however_they_were_saved() {
    let scene = brief();
    let trial = Trial::new(&scene);
    let (clean, frames, rig) = (trial.run(&[]).messages, trial.read("c1.jsonl"), trial.read("rig.json"));
    assert_eq!(clean[20].points[0].cameras, 3);
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let others = "Camera 1, Tuesday\n\n{\"type\":\"heartbeat\",\"t_us\":1}\ncentroidd/b/state streaming\n";
    let variants = [
        format!("\u{feff}{}", frames.replace('\n', "\r\n\r\n")).into_bytes(),
        utf16(&frames),
        format!("{others}{}", String::from_iter(frames.lines().map(|line| format!("centroidd/b/frame {line}\n"))))
            .into(),
        frames.trim_end().into(),
        format!("{frames}{}", &frames[..40]).into(),
    ];
    for variant in variants {
        trial.write("c1.jsonl", variant);
        assert_eq!(trial.run(&[]).messages, clean);
    }
    assert!(trial.run(&[]).log.contains("line 31 of c1.jsonl is cut short"));
    trial.write("rig.json", utf16(&rig.replace('\n', "\r\n")));
    assert_eq!(trial.run(&[]).messages, clean);
}

#[test]
fn frames_that_cannot_be_read_are_named() {
    let scene = brief();
    let trial = Trial::new(&scene);
    trial.edit(1, |frames| frames[4]["objects"][0]["x"] = "left".into());
    trial.refuses(&[], 1, &["line 5 of c1.jsonl", "left"]);
    trial.edit(1, |frames| frames[4]["t_us"] = u64::MAX.into());
    trial.refuses(&[], 1, &["line 5 of c1.jsonl", "out of range"]);
    trial.write("c1.jsonl", "seq,t_us,x,y\n0,0,1,1\n");
    trial.refuses(&[], 1, &["c1.jsonl holds no frame"]);
}

#[test]
fn a_camera_that_does_not_match_the_rig_is_named() {
    let scene = brief();
    let mut trial = Trial::new(&scene);
    trial.edit(1, |frames| frames[0]["width"] = 640.into());
    trial.refuses(&[], 2, &[r#""c1" does not match"#, "640×720", "1280×720"]);
    trial.edit(1, |frames| frames[0]["camera"] = "c2".into());
    trial.refuses(&[], 2, &[r#""c1" does not match"#, r#"frames of the camera "c2""#]);

    trial.edit(1, |frames| frames[10..15].iter_mut().for_each(|frame| frame["width"] = 640.into()));
    let crowd = Value::from(vec![json!({"class": "led", "x": 1, "y": 1}); 2001]);
    trial.edit(2, |frames| frames[20]["objects"] = crowd);
    let outcome = trial.run(&[]);
    assert_eq!(
        (outcome.unused("c1", "unsuitable"), outcome.unused("c2", "unsuitable")),
        ((10..=15).collect(), vec![20, 21])
    );
    assert!(outcome.log.contains("640×720") && outcome.log.contains("2001 objects, and the limit is 2000"));

    trial.refuses(&["left=c0.jsonl"], 2, &[r#""left" is not among"#, r#""c0", "c1", "c2""#]);
    trial.refuses(&["C1=rig.json"], 2, &[r#""c1" is given twice"#]);
    trial.refuses(&["--offset", "c1=1,5"], 2, &["milliseconds", "1,5"]);
    trial.refuses(&["--serve", "points.sock"], 2, &["--serve is for sockets"]);
    trial.arguments.pop();
    assert!(trial.run(&[]).log.contains(r#""c2" has no source"#));
    trial.refuses(&["c2=c0.jsonl"], 2, &[r#""c0" and "c2" have one source"#]);
    trial.refuses(&["c2=absent.jsonl"], 2, &[r#"absent.jsonl cannot be the camera "c2""#]);
    trial.refuses(&["c2=c2.sock"], 2, &[r#""c2""#, "must all be files"]);
    trial.refuses(&["c2=mqtt://127.0.0.1:1/a/#"], 2, &[r#""c2""#, "cannot have + or #"]);
    trial.refuses(&["c2.jsonl"], 2, &["must be NAME=SOURCE"]);
    trial.arguments.pop();
    trial.refuses(&[], 2, &["it takes 2 cameras"]);
}

#[test]
fn a_faulty_rig_file_names_the_camera_and_the_key() {
    let scene = brief();
    let trial = Trial::new(&scene);
    for (key, value, cause) in [
        ("rotation", json!([0.1, 0.2, 0.3]), "rotation must be 3 rows"),
        ("rotation", json!([[1, 0, 0], [0, 1, 0], [0, 0, -1]]), "mirrors"),
        ("rotation", json!([[2, 0, 0], [0, 1, 0], [0, 0, 1]]), "stretches"),
        ("translation", json!([1, 2]), "translation must be 3 numbers"),
        ("translation", json!([]), "has no translation"),
        ("image_width", json!(0), "whole pixels"),
    ] {
        let mut rig = scene.rig();
        rig["cameras"]["c2"][key] = value;
        trial.write("rig.json", rig.to_string());
        trial.refuses(&[], 2, &["rig.json", r#"camera "c2""#, cause]);
    }
    trial.write("rig.json", scene.rig()["cameras"]["c0"].to_string());
    trial.refuses(&[], 2, &[r#"needs "cameras""#]);
}
