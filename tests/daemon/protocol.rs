//! What a well-behaved client gets.

use crate::support::*;
use centroidd_client::{Encoding, Error, ErrorCode, Field, Message, Mode, SourceState, Subscription};
use serde_json::json;
use std::io::Write;
use std::net::Shutdown;
use std::process::Stdio;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[test]
fn a_subscriber_gets_true_centroids_in_unix_time() {
    let folder = Folder::new();
    let unix_us = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as i64;
    let before = unix_us();
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut client = daemon.subscriber(Mode::All);
    let frames = frames(&mut client, 50);
    assert_accounted(&frames);
    for frame in &frames {
        let (object, x) = (&frame.objects[0], 2 + 3 * (frame.seq % CLIP_FRAMES));
        assert_eq!((object.x, object.y, object.moments.unwrap().m10), (x as f64, 5.0, 9 * u128::from(x)));
    }
    assert!((before..unix_us()).contains(&(frames[20].t_us as i64 + client.hello().epoch_us)));
}

#[test]
fn each_subscriber_has_its_own_fields_classes_and_rate() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} class.lit.min=200 class.dim.min=50 class.dim.max=150"));
    let (mut plain, mut choosy) = (daemon.subscriber(Mode::All), daemon.client());
    let (fields, classes) = (Some(vec![Field::Hu]), Some(vec!["dim".to_owned()]));
    let wanted = Subscription::default().with_mode(Mode::All).with_fields(fields).with_classes(classes);
    choosy.subscribe(wanted.with_max_fps(Some(20.0))).unwrap();
    let chosen = frames(&mut choosy, 6);
    assert_accounted(&chosen);
    assert!(chosen[5].t_us - chosen[0].t_us >= 250_000);
    let [dim] = &chosen[5].objects[..] else { panic!("{chosen:?}") };
    assert_eq!((chosen[5].found, dim.class.as_str(), dim.hu.is_some(), dim.moments), (1, "dim", true, None));
    for frame in frames(&mut plain, 60) {
        assert_eq!((frame.objects.len(), frame.objects[0].hu, frame.objects[0].moments.is_some()), (2, None, true));
    }
    let refusal = plain.subscribe(Subscription::default().with_classes(Some(vec!["red".into()])));
    assert!(refusal.unwrap_err().to_string().contains("dim, lit"));
}

#[test]
fn a_slow_reader_finds_one_frame_waiting_and_then_the_newest() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    let (mut other, mut slow) = (daemon.warm_client(), daemon.raw());
    slow.ask(json!({"cmd": "subscribe"}));
    daemon.wait_for_frames(30);
    let (newest, unread) = (other.latest().unwrap().seq, rustix::io::ioctl_fionread(slow.stream()).unwrap());
    let [old, new] = [(); 2].map(|()| slow.read_next("frame"));
    assert!(unread < 2 * old.to_string().len() as u64, "{unread} bytes were waiting");
    assert!(new["seq"].as_u64().unwrap() >= newest);
    assert_eq!(new["skipped"], new["seq"].as_u64().unwrap() - old["seq"].as_u64().unwrap() - 1);
}

#[test]
fn replies_keep_their_order_and_a_half_closed_client_gets_them_all() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut raw = daemon.raw();
    raw.send(
        r#"{"cmd":"next","id":"a"} {"cmd":"get","id":[2]} {"cmd":"status"} {"cmd":"latest","id":4}"#.replace(' ', "\n"),
    );
    raw.stream().shutdown(Shutdown::Write).unwrap();
    let replies: Vec<_> = std::iter::from_fn(|| raw.read()).map(|reply| json!([reply["id"], reply["ok"]])).collect();
    assert_eq!(json!(replies), json!([["a", true], [[2], true], [null, true], [4, true]]));
}

#[test]
fn a_pipe_waits_streams_stalls_and_ends() {
    let folder = Folder::new();
    let mut daemon = folder.start(folder.command("run source.input=- source.stall_ms=3000").stdin(Stdio::piped()));
    let mut pipe = daemon.process.0.stdin.take().unwrap();
    let mut poller = daemon.client();
    eventually("the reason", || poller.status().unwrap().source.reason);
    let mut subscriber = daemon.subscriber(Mode::All);
    let mut expect = |story: &[&str]| {
        let mut told = Vec::new();
        while told.len() < story.len() {
            match subscriber.receive().unwrap().message().unwrap() {
                Message::Frame(frame) => told.push(format!("frame {}", frame.seq)),
                Message::Source(event) => told.push(event.state.to_string()),
                Message::Heartbeat(event) if story[told.len()] == "heartbeat" => {
                    assert_eq!(event.source.state, SourceState::Waiting);
                    told.push("heartbeat".to_owned());
                }
                _ => {}
            }
        }
        assert_eq!(told, story);
    };
    let is_no_frame = |error| matches!(error, Error::Refused(failure) if failure.code == ErrorCode::NoFrame);
    expect(&["waiting", "heartbeat"]);
    assert!(is_no_frame(poller.next_frame(Duration::from_millis(20)).unwrap_err()));
    pipe.write_all(&[y4m_header(64, 32), clip_frame(0)].concat()).unwrap();
    expect(&["streaming", "frame 0", "stalled"]);
    assert!(is_no_frame(poller.latest().unwrap_err()), "old objects are not repeated");
    pipe.write_all(&[clip_frame(1), clip_frame(2)].concat()).unwrap();
    drop(pipe);
    expect(&["streaming", "frame 1", "frame 2", "ended"]);
    let status = poller.status().unwrap();
    assert_eq!((status.captured, status.processed, status.dropped.total(), status.fps), (3, 3, 0, 0.0));
}

#[test]
fn a_slow_reader_gets_the_last_frame_before_it_hears_of_the_end() {
    let folder = Folder::new();
    let mut daemon = folder.start(folder.command("run source.input=- source.stall_ms=60000").stdin(Stdio::piped()));
    let (mut slow, mut other) = (daemon.raw(), daemon.client());
    slow.ask(json!({"cmd": "subscribe"}));
    daemon.process.0.stdin.take().unwrap().write_all(&std::fs::read(folder.path("clip.y4m")).unwrap()).unwrap();
    eventually("the end", || (other.status().unwrap().source.state == SourceState::Ended).then_some(()));
    let before_the_end = std::iter::from_fn(|| slow.read()).take_while(|message| message["state"] != "ended");
    assert_eq!(before_the_end.last().unwrap()["seq"], CLIP_FRAMES - 1);
}

#[test]
fn packed_records_hold_what_the_table_does() {
    let folder = Folder::new();
    folder.write("still.y4m", [y4m_header(64, 32), clip_frame(3)].concat());
    let settings = "class.a.min=200 class.b.min=50 class.b.weighting=intensity class.c.min=90 class.c.max=110 \
        class.c.weighting=intensity class.c.baseline=100 calibration.homography=[2,0,0,0,2,0,0,0,1]";
    let table =
        stdout(&folder.output(&format!("analyze still.y4m --format csv {settings} output.fields=['moments','hu']")));
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split(',').collect()).collect();
    let daemon = folder.daemon(&format!("source.input=still.y4m source.loop=true {settings}"));
    let packed =
        Subscription::default().with_encoding(Encoding::Packed).with_fields(Some(vec![Field::Moments, Field::Hu]));
    for (classes, images) in [(vec!["a", "b", "c"], false), (vec!["b"], true)] {
        let mut client = daemon.client();
        let chosen = Some(classes.iter().map(|&class| class.to_owned()).collect());
        client.subscribe(packed.clone().with_classes(chosen).with_images(images)).unwrap();
        let frame = client.receive_frame().unwrap();
        let cells = |at: usize| rows[1..].iter().filter(|row| classes.contains(&row[3])).map(move |row| row[at]);
        assert!(frame.column("class").unwrap().map(|index| &*frame.classes[index as usize]).eq(cells(3)));
        assert_eq!(frame.columns.len(), rows[0].len() - ["seq", "t_us", "input", "truncated"].len());
        for (at, &name) in rows[0].iter().enumerate().skip(4).filter(|(_, name)| **name != "truncated") {
            let number = |cell: &str| match cell {
                "true" => 1.0,
                "false" => 0.0,
                "" if name == "saturated" => 0.0,
                _ => cell.parse().unwrap_or(f64::NAN),
            };
            let [got, wanted]: [Vec<_>; 2] = [frame.column(name).unwrap().collect(), cells(at).map(number).collect()];
            assert_eq!(format!("{got:?}"), format!("{wanted:?}"), "{name}");
        }
    }
}

#[test]
fn a_packed_crowd_reaches_each_subscriber_whole() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CROWD} class.a.min=1 class.b.min=1 class.b.min_area=2"));
    let places: Vec<_> = daemon.warm_client().latest().unwrap().objects.iter().map(|it| (it.x, it.y)).collect();
    let mut clients = [(None, None), (None, None), (Some(vec!["a".to_owned()]), None), (None, Some(vec![]))].map(
        |(classes, fields)| {
            let mut client = daemon.client();
            client
                .subscribe(
                    Subscription::default().with_encoding(Encoding::Packed).with_classes(classes).with_fields(fields),
                )
                .unwrap();
            client
        },
    );
    for frame in clients.iter_mut().flat_map(|client| frames(client, 3)) {
        assert!(
            places.len() == 3072
                && frame.column("x").unwrap().zip(frame.column("y").unwrap()).eq(places.iter().copied())
        );
    }
}
