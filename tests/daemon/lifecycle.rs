//! Starting, stopping and reloading.

use crate::support::*;
use rustix::process::Signal;
use serde_json::json;
use std::process::Stdio;

#[test]
fn a_stale_socket_is_taken_over_and_a_live_one_is_not() {
    let folder = Folder::new();
    let first = folder.daemon(LOOPED_CLIP);
    assert_refused(&folder.output(&format!("run {LOOPED_CLIP}")), 1, "another daemon");
    let run = first.warm_client().hello().run.clone();
    drop(first);
    assert!(folder.path("d.sock").exists());
    assert_ne!(folder.daemon(LOOPED_CLIP).client().hello().run, run);
}

#[test]
fn a_file_at_the_socket_path_is_kept() {
    let folder = Folder::new();
    folder.write("d.sock", "notes");
    assert_refused(&folder.output(&format!("run {LOOPED_CLIP}")), 1, "d.sock");
    assert_eq!(folder.read("d.sock"), "notes");
}

#[test]
fn a_signal_stops_it_cleanly_even_while_a_pipe_is_silent() {
    for (signal, words) in [(Signal::TERM, LOOPED_CLIP), (Signal::INT, "source.input=-")] {
        let folder = Folder::new();
        let mut daemon = folder.start(folder.command(&format!("run {words}")).stdin(Stdio::piped()));
        daemon.process.signal(signal);
        assert_eq!((daemon.process.exit_code(), daemon.socket.exists()), (Some(0), false));
    }
}

#[test]
fn the_exit_status_says_whether_a_restart_could_help() {
    let folder = Folder::new();
    assert_refused(&folder.output("run class.a.min_aera=1"), 2, "min_aera");
    assert_refused(&folder.output("run source.input=clip.y4m detect.roi=[60,0,9,9]"), 2, "detect.roi");
    folder.write("cut.y4m", [&y4m_header(64, 32), &clip_frame(0)[..99]].concat());
    assert_refused(&folder.output("run source.input=cut.y4m"), 1, "cut.y4m");
    assert!(!folder.path("d.sock").exists());
}

#[test]
fn every_command_gives_up_on_a_frozen_daemon() {
    let folder = Folder::new();
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.kind=background"));
    let spawn = |words| Process(folder.command(words).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let (mut client, mut commands) = (daemon.client(), vec![spawn("record r.mcap"), spawn("watch")]);
    eventually("both", || (client.status().unwrap().subscribers == 2).then_some(()));
    daemon.process.signal(Signal::STOP);
    commands.extend(["status", "set class.a.min=1", "snapshot s.png", "background"].map(spawn));
    // The default timeout of a minute would outlast the patience of `exit_code`.
    for mut command in commands {
        assert_eq!(command.exit_code(), Some(1));
        let said = std::io::read_to_string(command.0.stderr.take().unwrap()).unwrap();
        assert!(said.contains("does not answer"), "{said}");
    }
}

#[test]
fn a_hangup_rereads_the_file_unless_it_is_bad() {
    let folder = Folder::new();
    folder.write("c.toml", "class.a.min = 200\n");
    let daemon = folder.daemon(&format!("--config c.toml {LOOPED_CLIP}"));
    let mut client = daemon.warm_client();
    client.set([("class.unsaved.min", json!(200))], false).unwrap();
    for (bad, cause) in [("class.a.min = [", "c.toml:1"), ("detect.roi = [60, 0, 9, 9]", "detect.roi")] {
        folder.write("c.toml", bad);
        daemon.process.signal(Signal::HUP);
        eventually("the complaint", || folder.read("log").contains(cause).then_some(()));
        assert_eq!(client.next_frame(PATIENCE).unwrap().rev, 1);
    }
    folder.write("c.toml", "class.a.min = 50\n");
    daemon.process.signal(Signal::HUP);
    let frame = eventually("the reload", || client.next_frame(PATIENCE).ok().filter(|frame| frame.rev == 2));
    assert!(frame.objects.iter().map(|object| (object.class.as_str(), object.area)).eq([("a", 9), ("a", 4)]));
}
