//! Backgrounds and channel sums in a running daemon.

use crate::support::{Folder, LOOPED_CLIP, PATIENCE, assert_refused, eventually, frames, stdout, y4m_header};
use centroidd_client::{Client, Extras, Field, Subscription};
use serde_json::json;

/// One frame again and again: white on the left, black on the right.
fn still_scene() -> Folder {
    let folder = Folder::new();
    folder.write("still.y4m", [y4m_header(2, 1), b"FRAME\n\xff\x00".to_vec()].concat());
    folder.write("black.pgm", b"P5 2 1 255\n\0\0");
    folder
}

const STILL: &str = "source.input=still.y4m source.loop=true source.fps=200 class.a.kind=background";

fn found(client: &mut Client) -> u64 {
    client.next_frame(PATIENCE).unwrap().found
}

#[test]
fn a_learned_background_outlives_other_changes() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.kind=background class.a.median_step=7"));
    let mut client = daemon.client();
    eventually("the background", || (found(&mut client) > 0).then_some(()));
    for min in 60..70 {
        client.set([("class.a.min", json!(min))], false).unwrap();
        assert!(found(&mut client) > 0);
    }
}

#[test]
fn another_input_starts_backgrounds_and_tracks_again() {
    let folder = still_scene();
    folder.write("other.y4m", [y4m_header(2, 1), b"FRAME\n\xff\x7f".to_vec()].concat());
    let daemon = folder.daemon(&format!("{STILL} class.a.median_frames=1 class.b.min=200 track.enabled=true"));
    let mut client = daemon.client();
    let id = client.next_frame(PATIENCE).unwrap().objects[0].id;
    client.set([("source.fps", json!(100))], false).unwrap();
    assert_eq!(client.next_frame(PATIENCE).unwrap().objects[0].id, id);
    client.set([("source.input", json!("other.y4m"))], false).unwrap();
    let frame = client.next_frame(PATIENCE).unwrap();
    assert!(frame.found == 1 && frame.objects[0].id > id, "{frame:?}");
}

#[test]
fn tracks_outlive_the_coming_and_going_of_other_classes() {
    let folder = still_scene();
    let daemon = folder.daemon("source.input=still.y4m source.loop=true class.m.min=200 track.enabled=true");
    let mut client = daemon.client();
    let mut ids_after = |key, value| {
        client.set([(key, value)], false).unwrap();
        client
            .next_frame(PATIENCE)
            .unwrap()
            .objects
            .into_iter()
            .map(|it| (it.class, it.id.unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(ids_after("class.m.min", json!(100)), [("m".into(), 1)]);
    assert_eq!(ids_after("class.a.max", json!(9)), [("a".into(), 2), ("m".into(), 1)]);
    assert_eq!(ids_after("class.m", json!(null)), [("a".into(), 2)]);
    assert_eq!(ids_after("class.m.min", json!(100)), [("a".into(), 2), ("m".into(), 3)]);
}

#[test]
fn what_a_background_has_adapted_to_outlives_changes_until_it_is_relearned() {
    let folder = still_scene();
    let daemon = folder.daemon(&format!("{STILL} class.a.reference=black.pgm class.a.learn_rate=1"));
    let mut client = daemon.client();
    eventually("the fading", || (found(&mut client) == 0).then_some(()));
    // The new class sorts first, and matches nothing.
    let new_class = json!({"min": 1, "max": 1});
    client.set([("class.a.learn_rate", json!(1e-9)), ("class.A", new_class)], false).unwrap();
    let masks = |client: &mut Client| client.image(Extras::default().with_masks(true)).unwrap().masks;
    assert_eq!((found(&mut client), masks(&mut client)), (0, vec![0, 0]));
    stdout(&folder.output("background --relearn"));
    eventually("the object", || (found(&mut client) == 1).then_some(()));
    assert_eq!(masks(&mut client), [0b10, 0]);
}

#[test]
fn a_captured_frame_or_a_snapshot_becomes_the_reference() {
    let folder = still_scene();
    let daemon = folder.daemon(&format!("{STILL} class.a.reference=black.pgm class.a.min=1"));
    let mut client = daemon.client();
    assert_eq!(found(&mut client), 1);
    assert_refused(&folder.output("background b"), 2, "no background class \"b\"");
    stdout(&folder.output("background"));
    assert_eq!(found(&mut client), 0);
    stdout(&folder.output("snapshot seen.png"));
    for (file, count) in [("black.pgm", 1), ("seen.png", 0)] {
        client.set([("class.a.reference", json!(folder.path(file)))], false).unwrap();
        assert_eq!(found(&mut client), count);
    }
}

#[test]
fn whoever_asks_for_sums_gets_them_in_every_frame() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut client = daemon.warm_client();
    assert_eq!(client.next_frame(PATIENCE).unwrap().sums, None);
    let sum = 9 * 250 + 4 * 100;
    for cmd in ["next", "latest"] {
        assert_eq!(
            daemon.raw().ask(json!({"cmd": cmd, "fields": ["channels"]}))["frame"]["sums"],
            json!([sum]),
            "{cmd}"
        );
        daemon.wait_for_frames(5);
    }
    client.subscribe(Subscription::default().with_fields(Some(vec![Field::Channels]))).unwrap();
    assert!(frames(&mut client, 5).iter().all(|frame| frame.sums == Some(vec![sum])));
}

#[test]
fn shapes_and_labels_are_made_for_whoever_asks() {
    let folder = Folder::new();
    folder.write("still.y4m", [y4m_header(4, 1), b"FRAME\n\xff\x00\xf0\xfa".to_vec()].concat());
    let daemon = folder.daemon("source.input=still.y4m source.loop=true source.fps=200");
    let mut client = daemon.client();
    assert_eq!(client.next_frame(PATIENCE).unwrap().objects[0].shape, None);
    assert_eq!(client.image(Extras::default().with_labels(true).with_masks(true)).unwrap().labels, [2, 0, 1, 1]);
    stdout(&folder.output("snapshot --view labels labels.tif"));
    assert_eq!(image::open(folder.path("labels.tif")).unwrap().into_luma16().into_raw(), [2, 0, 1, 1]);
    assert_refused(&folder.output("snapshot --view labels labels.jpg"), 2, "would not keep the labels");

    client.subscribe(Subscription::default().with_fields(Some(vec![Field::Outline, Field::Intensity]))).unwrap();
    let object = frames(&mut client, 1).remove(0).objects.remove(0);
    assert_eq!((object.outline, object.intensity.map(|it| it.mean)), (Some(vec![[2, 0], [3, 0]]), Some(245.0)));
}
