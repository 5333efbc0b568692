//! Zones, lines and their events, through the socket and the `events` command.

use crate::support::*;
use centroidd_client::{Direction, Encoding, Error, ErrorCode, Event, EventKind, Events, Mode, Subscription};
use serde_json::{Value, json};
use std::net::Shutdown;
use std::time::Duration;

/// The square crosses the line, and comes back as the clip loops.
const DOOR: &str = "line.door.points=[[30,0],[30,31]] track.max_distance=100";

/// Each of its 3,072 dots enters every zone in the first frame.
fn crowd_in_zones(zones: usize) -> String {
    let zones: String = (0..zones).map(|zone| format!(" zone.z{zone}.circle=[64,48,99]")).collect();
    format!("source.input=crowd.y4m detect.max_objects=4096{zones}")
}

#[test]
fn totals_ride_on_packed_frames_and_agree_with_the_events() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} {DOOR} zone.rest.circle=[10,20,5]"));
    let mut client = daemon.client();
    client.subscribe(Subscription::default().with_mode(Mode::All).with_encoding(Encoding::Packed)).unwrap();
    let frames = frames(&mut client, 3 * CLIP_FRAMES as usize);
    let crossings = |index: usize| frames[index].lines["door"].forward + frames[index].lines["door"].backward;
    let listed = frames[1..].iter().flat_map(|frame| &frame.events).filter(|event| event.kind == EventKind::Cross);
    assert!(crossings(frames.len() - 1) > crossings(0));
    assert_eq!(listed.count() as u64, crossings(frames.len() - 1) - crossings(0));
    assert!(frames[0].column("id").is_some() && frames[0].zones["rest"].inside == 0);
}

#[test]
fn a_late_client_gets_what_is_kept_and_a_stuck_one_is_told_what_it_missed() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{} source.loop=true source.fps=20", crowd_in_zones(12)));
    let (mut control, mut stuck) = (daemon.warm_client(), daemon.raw());
    let reply = stuck.ask(json!({"cmd": "events", "since": 0}));
    assert_eq!((&reply["missed"], &reply["newest"]), (&json!(0), &json!(12 * 3072)));
    stuck.stream().shutdown(Shutdown::Write).unwrap();
    // They all leave the zones that go.
    control.set([("zone", Value::Null)], false).unwrap();
    daemon.wait_for_frames(2);

    let gone = 24 * 3072 - 65_536;
    assert_eq!(daemon.raw().ask(json!({"cmd": "events", "since": 5}))["missed"], gone - 5);
    let late: Vec<_> = Events::connect(&daemon.socket, Some(5)).unwrap().take(65_536).map(Result::unwrap).collect();
    assert!(late.iter().map(|event| event.n).eq(gone + 1..=24 * 3072));
    assert_eq!((late[0].missed, late[1].missed, late[65_535].kind), (gone - 5, 0, EventKind::Leave));
    let (mut n, mut missed) = (0, 0);
    while missed == 0 {
        let event = stuck.read().unwrap();
        missed = event["missed"].as_u64().unwrap_or(0);
        n += 1 + missed;
        assert_eq!(event["n"], n);
    }
    assert_eq!(n, gone + 1);
}

#[test]
fn the_iterator_takes_up_a_new_run_from_its_first_event() {
    let (folder, words) = (Folder::new(), format!("source.input=clip.y4m {DOOR}"));
    let daemon = folder.daemon(&words);
    let mut events = Events::connect(&daemon.socket, Some(0)).unwrap();
    let first = events.next().unwrap().unwrap();
    assert_eq!((first.n, first.seq, first.direction, &*first.class), (1, 11, Some(Direction::Forward), "bright"));
    drop(daemon);
    events.set_timeout(Some(Duration::from_millis(20)));
    assert!(matches!(events.next(), Some(Err(Error::TimedOut))));
    let _daemon = folder.daemon(&words);
    events.set_timeout(Some(PATIENCE));
    let second = events.next().unwrap().unwrap();
    assert_eq!((second.n, second.missed, second.run == first.run), (1, 0, false));
}

#[test]
fn a_program_gets_every_event_as_text_whether_or_not_it_fails() {
    let folder = Folder::new();
    let _daemon = folder.daemon(&format!("{LOOPED_CLIP} line.$(id);.points=[[30,0],[30,31]]"));
    folder.write("act", "cat >> \"$1\"; [ $(wc -l < \"$1\") != 2 ]");
    let events = |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Event>>();
    let numbers = |text: &str| events(text).iter().map(|event| event.n).collect::<Vec<_>>();
    let failed = stdout(&folder.output("events --since 0 --count 3 --exec sh -- act once"));
    assert_eq!((numbers(&folder.read("once")), numbers(&failed)), (vec![1, 2, 3], vec![2]));
    assert_eq!(events(&failed)[0].name, "$(id);");
    assert_eq!(stdout(&folder.output("events --since 0 --count 3 --retry --exec sh -- act again")), "");
    assert_eq!(numbers(&folder.read("again")), [1, 2, 2, 3]);
    assert_refused(&folder.output("events --since 1 --exec ./absent"), 2, "--since 1 goes on");
}

#[test]
fn a_zone_that_does_not_suit_the_frames_is_refused_and_one_that_goes_leaves_no_trace() {
    let folder = Folder::new();
    folder.write("c.toml", "[zone.old]\ncircle = [9, 9, 9]\nmargin = 1\n");
    let daemon = folder.daemon(&format!("--config c.toml {LOOPED_CLIP}"));
    let mut client = daemon.warm_client();
    let (code, message) = refusal(&mut client, json!({"zone.far.circle": [500, 500, 9]}), false);
    assert_eq!((code, &*message), (ErrorCode::BadConfig, "zone.far lies outside the 64x32 frame"));
    client.set([("zone.old", Value::Null)], false).unwrap();
    client.save().unwrap();
    assert!(!folder.read("c.toml").contains("zone"));
    daemon.wait_for_frames(2);
    let frame = client.latest().unwrap();
    assert!(frame.zones.is_empty() && frame.objects[0].id.is_none());
}
