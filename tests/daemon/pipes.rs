//! Named pipes, whose writers may stall anywhere or never come.

use crate::support::*;
use centroidd_client::{Client, ErrorCode, Mode, SourceState, Status};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::time::Duration;

fn wait_for_state(client: &mut Client, state: SourceState) {
    eventually("the source's state", || (client.status().unwrap().source.state == state).then_some(()));
}

#[test]
fn a_pipe_in_use_is_not_opened_again() {
    let folder = Folder::new();
    let mut pipe = folder.open_pipe("pipe");
    let daemon = folder.daemon("source.input=pipe");
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    for values in [json!({"source.fps": 50}), json!({"detect.mask": "pipe"})] {
        let (code, message) = refusal(&mut client, values, false);
        assert!(code == ErrorCode::BadConfig && message.contains("a pipe"), "{message}");
    }
    pipe.write_all(&[y4m_header(64, 32), clip_frame(0)].concat()).unwrap();
    assert_eq!(subscriber.receive_frame().unwrap().found, 1);
}

#[test]
fn a_change_that_the_first_frame_refutes_is_discarded() {
    let folder = Folder::new();
    let mut pipe = folder.open_pipe("pipe");
    let daemon = folder.daemon("source.input=pipe");
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    assert_eq!(client.set([("detect.roi", json!([0, 0, 65, 32]))], false).unwrap().rev, 1);
    pipe.write_all(&[y4m_header(64, 32), clip_frame(0)].concat()).unwrap();
    let frame = subscriber.receive_frame().unwrap();
    assert_eq!((frame.seq, frame.found, frame.rev), (0, 1, 2));
}

#[test]
fn a_pipe_with_no_writer_does_not_replace_a_working_source() {
    let folder = Folder::new();
    folder.make_pipe("pipe");
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut client = daemon.warm_client();
    let (_, message) = refusal(&mut client, json!({"source.input": "pipe"}), false);
    assert!(message.contains("nobody has written"), "{message}");
    assert_eq!(client.next_frame(PATIENCE).unwrap().rev, 0);
}

#[test]
fn a_pipe_that_stalls_within_a_frame_outlasts_a_failed_change_and_yields_to_a_good_one() {
    let folder = Folder::new();
    folder.write("empty.y4m", y4m_header(64, 32));
    let mut pipe = folder.open_pipe("pipe");
    let daemon = folder.daemon("source.input=pipe");
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    pipe.write_all(&[&y4m_header(64, 32), &clip_frame(0), &clip_frame(1)[..300]].concat()).unwrap();
    wait_for_state(&mut client, SourceState::Stalled);
    assert!(refusal(&mut client, json!({"source.input": "empty.y4m"}), false).1.contains("no frames"));
    assert_eq!(client.status().unwrap().source.state, SourceState::Stalled);
    pipe.write_all(&[&clip_frame(1)[300..], &clip_frame(2)[..300]].concat()).unwrap();
    assert!(frames(&mut subscriber, 2).iter().map(|frame| frame.objects[0].x).eq([2.0, 5.0]));
    client.set([("source.input", json!("crowd.y4m"))], false).unwrap();
    let frame = subscriber.receive_frame().unwrap();
    assert_eq!((frame.seq, frame.width), (2, 128));
}

#[test]
fn a_pipe_may_replace_a_source_that_has_ended_before_its_writer_comes() {
    let folder = Folder::new();
    folder.make_pipe("pipe");
    let daemon = folder.daemon("source.input=crowd.y4m");
    let mut client = daemon.client();
    wait_for_state(&mut client, SourceState::Ended);
    client.set([("source.input", json!("pipe"))], false).unwrap();
    let mut subscriber = daemon.subscriber(Mode::All);
    folder.write("pipe", [y4m_header(64, 32), clip_frame(0)].concat());
    assert_eq!(subscriber.receive_frame().unwrap().width, 64);
    wait_for_state(&mut client, SourceState::Ended);
}

#[test]
fn pauses_at_any_place_change_nothing_that_is_read() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    stdout(&folder.output("record r.mcap --frames 2"));
    drop(daemon);
    folder.write("alpha.y4m", b"YUV4MPEG2 W2 H1 C444alpha\nFRAME\n\xff\0uuvvaaFRAME\n\0\xffuuvvaa");
    for (name, piece_bytes) in [("alpha.y4m", 3), ("r.mcap", 500)] {
        let (bytes, whole) = (fs::read(folder.path(name)).unwrap(), folder.output(&format!("analyze {name}")));
        fs::remove_file(folder.path(name)).unwrap();
        folder.make_pipe(name);
        let path = folder.path(name);
        std::thread::spawn(move || {
            let mut pipe = fs::File::create(path).unwrap();
            for piece in bytes.chunks(piece_bytes) {
                std::thread::sleep(Duration::from_millis(130));
                pipe.write_all(piece).unwrap();
            }
        });
        assert_eq!(stdout(&folder.output(&format!("analyze {name}"))), stdout(&whole));
    }
}

#[test]
fn a_request_for_pixels_does_not_hold_up_the_first_frame() {
    let folder = Folder::new();
    let mut pipe = folder.open_pipe("pipe");
    let daemon = folder.daemon("source.input=pipe");
    let mut asking = daemon.raw();
    asking.send("{\"cmd\":\"image\"}\n");
    std::thread::sleep(Duration::from_millis(300));
    pipe.write_all(&y4m_header(64, 32)).unwrap();
    // Frames go on, in case the request is slow to arrive.
    std::thread::spawn(move || while pipe.write_all(&clip_frame(0)).is_ok() {});
    assert_eq!(asking.read_next("reply")["frame"]["found"], 1);
}

#[test]
fn frames_that_do_not_suit_the_settings_are_counted_until_either_changes() {
    let folder = Folder::new();
    let mut pipe = folder.open_pipe("pipe");
    let daemon = folder.daemon("source.input=pipe detect.roi=[0,0,64,32]");
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    let (usual, small) = ([y4m_header(64, 32), clip_frame(0)].concat(), b"YUV4MPEG2 W1 H1 Cmono\nFRAME\n\xff");
    client.set([("class.kept.min", json!(200))], false).unwrap();
    pipe.write_all(&[&usual[..], small, small, &usual, small].concat()).unwrap();
    let seen = frames(&mut subscriber, 2);
    assert_eq!((seen[1].seq, seen[1].dropped, &*seen[1].objects[0].class), (3, 2, "kept"));
    let says_why = |status: &Status| status.source.reason.as_ref().is_some_and(|why| why.contains("detect.roi"));
    let is_done = |status: &Status| status.dropped.unsuitable == 3 && says_why(status);
    let status = eventually("the stall", || client.status().ok().filter(is_done));
    assert_eq!((status.source.state, status.captured, status.processed), (SourceState::Stalled, 5, 2));
    client.set([("detect.roi", json!(null))], false).unwrap();
    pipe.write_all(small).unwrap();
    assert_eq!(subscriber.receive_frame().unwrap().width, 1);
}
