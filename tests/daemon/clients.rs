//! Clients that misbehave, and limits.

use crate::support::*;
use centroidd_client::{Client, Error, ErrorCode, Mode, Subscription};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::json;
use std::io::Write;
use std::time::Duration;

fn descriptors(daemon: &Daemon) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", daemon.process.0.id())).unwrap().count()
}

fn wait_until_alone(client: &mut Client) {
    eventually("the others to go", || (client.status().unwrap().clients == 1).then_some(()));
}

#[test]
fn a_stuck_subscriber_skips_frames_and_nobody_else_does() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CROWD);
    let (mut stuck, mut reader) = (daemon.subscriber(Mode::All), daemon.client());
    reader.subscribe(Subscription::default().with_mode(Mode::All).with_classes(Some(Vec::new()))).unwrap();
    assert!(frames(&mut reader, 40).iter().all(|frame| frame.dropped + frame.skipped == 0));
    let late = frames(&mut stuck, 12);
    assert_accounted(&late);
    assert!(late.iter().all(|frame| frame.objects.len() == 64 * 48));
    assert!(late[1].skipped == 0 && late.iter().any(|frame| frame.skipped > 20));
}

#[test]
fn a_bad_line_gets_an_error_and_a_long_one_ends_the_connection() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut raw = daemon.raw();
    let deep = format!(r#"{{"cmd":"status","id":{}{}}}"#, "[".repeat(9000), "]".repeat(9000));
    let lines = ["", "7", "{}", r#"{"cmd":"subscribe","mode":"some"}"#, r#"{"cmd":"next","timeout_ms":-1}"#, &deep];
    for line in lines.map(str::as_bytes).into_iter().chain([&b"\xff\0"[..]]) {
        raw.send([line, b"\n"].concat());
        assert_eq!(raw.read().unwrap()["error"]["code"], "bad_request");
    }
    let misspelt = raw.ask(json!({"cmd": "set", "values": {}, "sav": true}));
    assert!(misspelt["error"]["message"].as_str().unwrap().contains("did you mean \"save\""), "{misspelt}");
    assert_eq!(raw.ask(json!({"cmd": "status", "later": true}))["status"]["rev"], 0);
    assert_eq!(raw.ask(json!({"cmd": "nope", "id": 3}))["id"], 3);
    assert_eq!(raw.ask(json!({"cmd": "next", "timeout_ms": u64::MAX}))["ok"], true);
    raw.send([b' '; 65_537]);
    assert!(raw.read().unwrap()["error"]["message"].as_str().unwrap().contains("65536"));
    assert_eq!(raw.read(), None);
}

#[test]
fn a_client_that_never_reads_its_replies_stops_being_read() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CROWD);
    let (mut other, flood) = (daemon.warm_client(), daemon.raw());
    flood.stream().set_write_timeout(Some(Duration::from_secs(1))).unwrap();
    let requests = "{\"cmd\":\"latest\"}\n".repeat(100);
    let mut sent = 0;
    while flood.stream().write(requests.as_bytes()).is_ok() {
        sent += requests.len();
        assert!(sent < 16 << 20, "the daemon keeps reading");
    }
    assert!(sent > 0);
    other.next_frame(PATIENCE).unwrap();
    drop(flood);
    wait_until_alone(&mut other);
}

#[test]
fn two_hundred_careless_clients_leave_nothing_behind() {
    let folder = Folder::new();
    let daemon = folder.daemon("source.input=demo source.fps=200");
    let mut reader = daemon.subscriber(Mode::All);
    wait_until_alone(&mut reader);
    let before = descriptors(&daemon);
    let habits = ["", "{\"cmd\":\"sub", "{\"cmd\":\"subscribe\"}\n", "{\"cmd\":\"subscribe\",\"mode\":\"all\"}\n"];
    let mut careless: Vec<_> = (0..200).map(|_| daemon.raw()).collect();
    careless.iter_mut().zip(habits.iter().cycle()).for_each(|(raw, habit)| raw.send(habit));
    daemon.wait_for_frames(20);
    drop(careless);
    wait_until_alone(&mut reader);
    assert_eq!(descriptors(&daemon), before);
    let last = reader.next_frame(PATIENCE).unwrap().seq;
    let mut meanwhile = std::iter::repeat_with(|| reader.receive_frame().unwrap()).take_while(|frame| frame.seq < last);
    assert!(meanwhile.all(|frame| frame.dropped + frame.skipped == 0));
}

#[test]
fn a_client_past_the_limit_is_told_so() {
    let folder = Folder::new();
    let daemon = folder.start(&mut folder.command_after("ulimit -n 40", "run source.input=demo"));
    let mut first = daemon.client();
    wait_until_alone(&mut first);
    let others: Vec<_> = (1..20).map(|_| daemon.client()).collect();
    let refusal = Client::connect(&daemon.socket).unwrap_err();
    assert!(matches!(&refusal, Error::Refused(failure) if failure.code == ErrorCode::Busy), "{refusal}");
    drop(others);
    wait_until_alone(&mut first);
    daemon.warm_client();
}

#[test]
fn a_client_waits_while_descriptors_have_run_out() {
    let folder = Folder::new();
    let daemon = folder.daemon("source.input=demo source.fps=200");
    let (mut reader, usual) = (daemon.subscriber(Mode::All), getrlimit(Resource::Nofile));
    let limit = |limit| prlimit(Some(Pid::from_child(&daemon.process.0)), Resource::Nofile, limit).unwrap();
    limit(Rlimit { current: Some(3), ..usual });
    let mut waiting = daemon.connect();
    eventually("the warning", || folder.read("log").contains("must wait").then_some(()));
    daemon_keeps_publishing(&mut reader);
    limit(usual);
    assert_eq!(waiting.read().unwrap()["type"], "hello");
    assert_eq!(folder.read("log").matches("must wait").count(), 1);
}

fn daemon_keeps_publishing(reader: &mut Client) {
    let now = reader.next_frame(PATIENCE).unwrap().seq;
    while reader.receive_frame().unwrap().seq < now + 10 {}
}

#[test]
fn requests_between_frames_do_not_make_a_latest_subscriber_lag() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut subscriber = daemon.subscriber(Mode::Latest);
    let mut seen = frames(&mut subscriber, 1);
    let polled: Vec<_> = (0..20).map(|_| subscriber.next_frame(PATIENCE).unwrap().seq).collect();
    seen.extend(frames(&mut subscriber, 2));
    assert!(seen[1].seq >= polled[10], "{} after {polled:?}", seen[1].seq);
    assert_accounted(&seen);
}

#[test]
fn clients_that_never_read_their_images_are_hung_up_on_oldest_first() {
    let folder = Folder::new();
    // Each frame is 16 MiB.
    folder.write("large.y4m", [y4m_header(4096, 4096), b"FRAME\n".to_vec(), vec![0; 16 << 20]].concat());
    let daemon = folder.daemon("source.input=large.y4m source.loop=true source.fps=20 source.stall_ms=60000");
    let ask = |_| {
        let mut client = daemon.raw();
        assert_eq!(client.ask(serde_json::json!({"cmd": "image"}))["attached"], 16 << 20);
        client
    };
    // Its replies fill its socket, so it is the first to be stuck.
    let mut logger = daemon.raw();
    logger.send(format!("{{\"cmd\":\"subscribe\"}}\n{}", "{\"cmd\":\"status\"}\n".repeat(1000)));
    let stuck: Vec<_> = (0..16).map(ask).collect();
    (0..=1000).for_each(|_| drop(logger.read_next("reply")));
    let is_whole = |client: &Raw| std::io::Read::read_exact(&mut client.stream(), &mut vec![0; 16 << 20]).is_ok();
    let kept: Vec<_> = stuck.iter().map(is_whole).collect();
    assert!(kept.is_sorted() && (11..=13).contains(&kept.iter().filter(|&&is_kept| is_kept).count()), "{kept:?}");
}
