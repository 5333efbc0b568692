//! Changing a running daemon.

use crate::support::*;
use centroidd_client::{ErrorCode, Mode, SourceState};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::json;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

#[test]
fn changes_fall_between_frames_and_lose_none() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.min=200"));
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    for rev in 1..=30 {
        assert_eq!(client.set([("class.a.min", json!([200, 50][rev % 2]))], false).unwrap().rev, rev as u64);
        assert_eq!(client.next_frame(PATIENCE).unwrap().rev, rev as u64);
    }
    for frame in std::iter::repeat_with(|| subscriber.receive_frame().unwrap()).take_while(|frame| frame.rev < 30) {
        assert_eq!((frame.found, frame.dropped, frame.skipped), (1 + frame.rev % 2, 0, 0));
    }
}

#[test]
fn a_failed_change_leaves_everything_as_it_was() {
    let folder = Folder::new();
    folder.write("empty.y4m", y4m_header(64, 32));
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} detect.roi=[0,0,64,30]"));
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.warm_client());
    let before = client.get().unwrap();
    for (values, save, cause) in [
        (json!({"class.a.min": 50, "detect.connectivity": 5}), false, "connectivity"),
        (json!({"detect.roi": [60, 0, 9, 9]}), false, "64x32"),
        (json!({"source.input": "missing.y4m", "class.a.min": 50}), false, "missing.y4m"),
        (json!({"source.input": "empty.y4m"}), false, "empty.y4m"),
        (json!({"source.input": "demo", "source.width": 16}), false, "detect.roi"),
        (json!({"compute.threads": 2}), false, "restart"),
        (json!({"class.a.min": 50}), true, "--config"),
    ] {
        let (code, message) = refusal(&mut client, values, save);
        assert!(code == ErrorCode::BadConfig && message.contains(cause), "{message}");
    }
    assert_eq!(client.get().unwrap(), before);
    let last = client.next_frame(PATIENCE).unwrap().seq;
    for frame in std::iter::repeat_with(|| subscriber.receive_frame().unwrap()).take_while(|frame| frame.seq < last) {
        let x = (2 + 3 * (frame.seq % CLIP_FRAMES)) as f64;
        assert_eq!((frame.rev, frame.found, frame.objects[0].x, frame.dropped), (0, 1, x, 0));
    }
}

#[test]
fn another_source_carries_on_the_count() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} detect.roi=[0,0,64,30]"));
    let mut subscriber = daemon.subscriber(Mode::All);
    let mut seen = frames(&mut subscriber, 1);
    // The new region does not fit the old frames.
    stdout(&folder.output("set source.input=crowd.y4m detect.roi=[100,0,4,4]"));
    while seen.last().unwrap().rev == 0 {
        seen.push(subscriber.receive_frame().unwrap());
    }
    assert_accounted(&seen);
    assert!(seen.iter().all(|frame| (frame.width, frame.found) == [(64, 1), (128, 4)][frame.rev as usize]));
}

#[test]
fn a_source_that_was_replaced_is_never_said_to_have_ended() {
    let folder = Folder::new();
    let daemon = folder.daemon("source.input=crowd.y4m");
    let mut client = daemon.client();
    for _ in 0..20 {
        eventually("the end", || (client.status().unwrap().source.state == SourceState::Ended).then_some(()));
        client.set([("source.loop", json!(true))], false).unwrap();
        assert_ne!(client.status().unwrap().source.state, SourceState::Ended);
        client.set([("source.loop", json!(false))], false).unwrap();
    }
}

#[test]
fn saving_keeps_comments_encoding_mode_and_links() {
    let folder = Folder::new();
    let text = "\u{feff}# Küche\r\n[class.a]\r\nmin = 110  # lamp on\r\n";
    folder.write("real.toml", text);
    fs::set_permissions(folder.path("real.toml"), Permissions::from_mode(0o640)).unwrap();
    symlink("real.toml", folder.path("c.toml")).unwrap();
    let daemon = folder.daemon(&format!("--config c.toml {LOOPED_CLIP} class.a.min=120"));
    stdout(&folder.output("set class.a.min_area=2"));
    stdout(&folder.output("set class.a.min=160 --save"));
    assert_eq!(folder.read("real.toml"), text.replace("110", "160"));
    assert_eq!(fs::metadata(folder.path("real.toml")).unwrap().permissions().mode() & 0o777, 0o640);
    let settings = daemon.client().get().unwrap();
    assert_eq!(
        (&settings.config["class"]["a"]["min"], settings.unsaved),
        (&json!(160), vec!["class.a.min_area".into()])
    );
    assert_refused(&folder.output("set class.a.min=high"), 2, "class.a.min");
    stdout(&folder.output("set class.a=null"));
    assert_eq!(daemon.client().next_frame(PATIENCE).unwrap().objects[0].class, "bright");
}

#[test]
fn a_save_that_cannot_finish_or_would_not_load_changes_nothing() {
    let folder = Folder::new();
    let text = format!("[class.a]\nmax = 100\n#{}\n", "-".repeat(9000));
    folder.write("c.toml", &text);
    let daemon = folder.start(&mut folder.command_after("trap '' XFSZ", &format!("run --config c.toml {LOOPED_CLIP}")));
    let mut client = daemon.warm_client();
    client.set([("class.a.max", json!(255))], false).unwrap();
    assert!(refusal(&mut client, json!({"class.a.min": 200}), true).1.contains("would not load"));
    let full_disk = Rlimit { current: Some(4096), ..getrlimit(Resource::Fsize) };
    prlimit(Some(Pid::from_child(&daemon.process.0)), Resource::Fsize, full_disk).unwrap();
    assert_eq!(refusal(&mut client, json!({"class.a.min": 5}), true).0, ErrorCode::Failed);
    assert_eq!((folder.read("c.toml"), client.next_frame(PATIENCE).unwrap().rev), (text, 1));
    assert!(!folder.path(".c.toml.new").exists());
}

#[test]
fn a_saved_file_is_checked_against_the_frames_that_the_next_start_would_get() {
    let folder = Folder::new();
    let text = "[source]\ninput = 'clip.y4m'\nloop = true\n";
    folder.write("c.toml", text);
    let daemon = folder.daemon("--config c.toml class.a.kind=background");
    stdout(&folder.output("set source.input=crowd.y4m"));
    for words in ["set detect.roi=[100,0,4,4] --save", "background --save"] {
        assert_refused(&folder.output(words), 2, "would not start");
    }
    assert_eq!(folder.read("c.toml"), text);
    stdout(&folder.output("background"));
    daemon.client().save().unwrap();
    assert!(stdout(&folder.output("analyze --config c.toml class.a.kind=background")).contains("\"width\":128"));
}

#[test]
fn a_file_that_is_cut_or_removed_is_lost_until_it_is_back() {
    let folder = Folder::new();
    let still = |index| [y4m_header(64, 32), clip_frame(index)].concat();
    folder.write("still.y4m", still(0));
    let daemon = folder.daemon("source.input=still.y4m source.loop=true");
    let mut client = daemon.warm_client();
    for index in 1..=2 {
        if index == 1 {
            folder.write("still.y4m", &still(0)[..99])
        } else {
            fs::remove_file(folder.path("still.y4m")).unwrap()
        }
        let source =
            eventually("the loss", || Some(client.status().unwrap().source).filter(|it| it.state == SourceState::Lost));
        assert!(source.reason.unwrap().contains("still.y4m"));
        folder.write("still.y4m", still(index));
        assert_eq!(client.next_frame(PATIENCE).unwrap().objects[0].x, (2 + 3 * index) as f64);
    }
}

#[test]
fn a_background_is_saved_where_the_daemon_chooses_and_kept_while_its_client_may_name_it() {
    let folder = Folder::new();
    folder.write("still.y4m", [y4m_header(64, 32), clip_frame(3)].concat());
    let daemon = folder.daemon("source.input=still.y4m source.loop=true");
    let mut clients: Vec<_> = (0..8).map(|_| daemon.raw()).collect();
    clients.iter_mut().for_each(|client| client.send("{\"cmd\":\"background\"}\n"));
    let path = |client: &mut Raw| folder.path(client.read_next("reply")["path"].as_str().unwrap());
    let paths: Vec<_> = clients.iter_mut().map(path).collect();
    for path in &paths {
        assert_eq!(image::open(path).unwrap().as_bytes(), &clip_frame(3)[6..]);
        assert!(folder.path("").join(path.file_name().unwrap()).exists());
    }
    drop(clients);
    let mut client = daemon.client();
    eventually("the others to go", || (client.status().unwrap().clients == 1).then_some(()));
    (0..4).for_each(|_| drop(client.background().unwrap()));
    eventually("the tidying", || paths.iter().all(|path| !path.exists()).then_some(()));
}

#[test]
fn backgrounds_that_are_captured_and_set_at_once_all_stay() {
    let folder = Folder::new();
    let classes: Vec<_> = (0..8).map(|class| format!("class.c{class}.kind=background")).collect();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} {}", classes.join(" ")));
    let commands: Vec<_> =
        (0..8).map(|class| Process(folder.command(&format!("background c{class}")).spawn().unwrap())).collect();
    assert!(commands.into_iter().all(|mut command| command.exit_code() == Some(0)));
    let mut client = daemon.client();
    (0..2).for_each(|_| drop(client.background().unwrap()));
    let inputs = client.get().unwrap().inputs;
    assert!(inputs.len() == 9 && inputs.iter().all(|path| fs::exists(path).unwrap()), "{inputs:?}");
}
