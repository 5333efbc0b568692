//! Recording and replaying.

use crate::support::*;
use centroidd_client::{Frame, Mode, SourceState};
use rustix::process::Signal;
use serde_json::json;
use std::fs;
use std::io::Write;
use std::process::Stdio;

const LENS: &str = "image_width: 64\nimage_height: 32\ncamera_matrix: {rows: 3, cols: 3, data: [50, 0, 32, 0, 50, 16, 0, 0, 1]}\n\
    distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}\n";

fn parsed(lines: &[u8]) -> Vec<Frame> {
    str::from_utf8(lines).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn analyzed(folder: &Folder, words: &str) -> Vec<Frame> {
    parsed(stdout(&folder.output(&format!("analyze {words}"))).as_bytes())
}

fn wait_for_growth(folder: &Folder, name: &str) {
    let length = || fs::metadata(folder.path(name)).map_or(0, |file| file.len());
    let goal = length() + 20_000;
    eventually("the recording to grow", || (length() > goal).then_some(()));
}

/// Replaces the last `old` in a file with as many `new` bytes.
fn tamper(folder: &Folder, name: &str, old: &[u8], new: &[u8]) {
    let mut bytes = fs::read(folder.path(name)).unwrap();
    let at = bytes.windows(old.len()).rposition(|window| window == old).unwrap();
    bytes[at..][..old.len()].copy_from_slice(new);
    folder.write(name, bytes);
}

/// Records `r.mcap` across two changes, and returns what a subscriber saw meanwhile.
fn record_with_changes(folder: &Folder) -> Vec<Frame> {
    folder.write("lens.yaml", LENS);
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.min=200 calibration.file=lens.yaml"));
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    let mut recorder = Process(folder.command("record r.mcap").stderr(Stdio::null()).spawn().unwrap());
    wait_for_growth(folder, "r.mcap");
    folder.write("lens.yaml", LENS.replace("50", "90"));
    for values in [json!({"class.b.min": 50}), json!({"output.fields": ["hu"], "calibration.file": null})] {
        client.set(values.as_object().unwrap().clone(), false).unwrap();
        daemon.wait_for_frames(1);
        let now = client.latest().unwrap().t_us.to_string();
        let holds_now = || fs::read(folder.path("r.mcap")).unwrap().windows(now.len()).any(|it| it == now.as_bytes());
        eventually("the change to be recorded", || holds_now().then_some(()));
    }
    recorder.signal(Signal::INT);
    assert_eq!(recorder.exit_code(), Some(0));
    fs::remove_file(folder.path("lens.yaml")).unwrap();
    let last = client.latest().unwrap().seq;
    std::iter::repeat_with(|| subscriber.receive_frame().unwrap()).take_while(|frame| frame.seq <= last).collect()
}

#[test]
fn replay_gives_the_live_measurements_across_changes() {
    let folder = Folder::new();
    let live = record_with_changes(&folder);
    let replayed = analyzed(&folder, "r.mcap");
    let originals: Vec<_> = live.iter().skip_while(|frame| frame.t_us != replayed[0].t_us).collect();
    assert_eq!((originals[0].rev, originals[replayed.len() - 1].rev), (0, 2));
    assert!(replayed[0].objects[0].bearing.is_some());
    for (replayed, live) in replayed.iter().zip(originals) {
        assert_eq!((replayed.t_us, &replayed.objects), (live.t_us, &live.objects));
    }

    let daemon = folder.daemon("source.input=r.mcap source.loop=true");
    for frame in frames(&mut daemon.subscriber(Mode::All), 2 * replayed.len()) {
        assert_eq!(frame.objects, replayed[frame.seq as usize % replayed.len()].objects);
    }
}

#[test]
fn replay_has_the_backgrounds_that_the_daemon_had_learned_or_adapted() {
    let folder = Folder::new();
    let classes = "class.a.kind=background class.a.weighting=intensity class.a.median_frames=2 class.a.median_step=9 \
        class.b.kind=background class.b.weighting=intensity class.b.median_frames=1 class.b.learn_rate=0.013 class.b.min=1 \
        class.c.kind=background class.c.weighting=intensity class.c.median_step=spread class.c.learn_rate=0.2 \
        class.c.protect=true class.c.normalize=true class.c.smooth=1 class.c.min=3sigma";
    let daemon = folder.daemon(&format!("{LOOPED_CLIP} {classes}"));
    daemon.wait_for_frames(33);
    let (mut subscriber, mut client) = (daemon.subscriber(Mode::All), daemon.client());
    let mut recorder = Process(folder.command("record r.mcap").stderr(Stdio::null()).spawn().unwrap());
    wait_for_growth(&folder, "r.mcap");
    client.set([("class.b.min", json!(2))], false).unwrap();
    wait_for_growth(&folder, "r.mcap");
    client.relearn().unwrap();
    (0..4).for_each(|_| wait_for_growth(&folder, "r.mcap"));
    recorder.signal(Signal::INT);
    assert_eq!(recorder.exit_code(), Some(0));

    let replayed = analyzed(&folder, "r.mcap");
    assert!(["a", "b", "c"].iter().all(|&class| replayed[0].objects.iter().any(|object| object.class == class)));
    assert_eq!(analyzed(&folder, &format!("r.mcap {classes} --frames 1"))[0], replayed[0]);
    assert_eq!(analyzed(&folder, "r.mcap class.a.kind=background --frames 1")[0].found, 0);
    let live =
        std::iter::repeat_with(|| subscriber.receive_frame().unwrap()).skip_while(|it| it.t_us != replayed[0].t_us);
    for (replayed, live) in replayed.iter().zip(live) {
        assert_eq!((replayed.t_us, &replayed.objects), (live.t_us, &live.objects), "frame {}", replayed.seq);
    }
}

#[test]
fn a_table_keeps_its_columns_across_changes_and_says_which_it_lacks() {
    let folder = Folder::new();
    record_with_changes(&folder);
    let output = folder.output("analyze r.mcap --format csv");
    let table = stdout(&output);
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split(',').skip(16).collect()).collect();
    assert_eq!((&rows[0][..3], rows[1][2]), (&["bearing_x", "bearing_y", "m00"][..], "9"));
    assert_eq!(rows.last().unwrap(), &[""; 12]);
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("no columns for hu1,").count(), 1);
}

#[test]
fn a_live_switch_goes_by_the_new_recordings_settings() {
    let folder = Folder::new();
    for (name, words) in
        [("small", LOOPED_CLIP.to_owned()), ("large", format!("{LOOPED_CROWD} detect.roi=[100,0,4,4]"))]
    {
        let _daemon = folder.daemon(&words);
        stdout(&folder.output(&format!("record {name}.mcap --frames 1")));
    }
    fs::copy(folder.path("small.mcap"), folder.path("bad.mcap")).unwrap();
    tamper(&folder, "bad.mcap", br#""connectivity":8"#, br#""connectivity":5"#);
    let daemon = folder.daemon("source.input=large.mcap source.loop=true source.fps=0.01");
    let mut subscriber = daemon.subscriber(Mode::All);
    let mut client = daemon.client();
    eventually("the first frame", || client.latest().ok());
    assert!(refusal(&mut client, json!({"source.input": "bad.mcap"}), false).1.contains("connectivity"));
    let rev = client.set([("source.input", json!("small.mcap"))], false).unwrap().rev;
    let frame = std::iter::repeat_with(|| subscriber.receive_frame().unwrap()).find(|frame| frame.width == 64);
    assert_eq!(frame.unwrap().rev, rev);
}

#[test]
fn no_frame_is_measured_with_the_settings_before_those_that_fail() {
    let folder = Folder::new();
    record_with_changes(&folder);
    tamper(&folder, "r.mcap", br#""connectivity":8"#, br#""connectivity":5"#);
    let usable = parsed(&folder.output("analyze r.mcap").stdout).len();
    let mut pipe = folder.open_pipe("pipe");
    let mut daemon = folder.daemon("source.input=pipe");
    let (mut subscriber, bytes) = (daemon.subscriber(Mode::All), fs::read(folder.path("r.mcap")).unwrap());
    // The handle keeps the pipe open. Closed before the daemon opens it, it would lose what it holds.
    let _writer = std::thread::spawn(move || (pipe.write_all(&bytes), pipe));
    assert_eq!(std::iter::from_fn(|| subscriber.receive_frame().ok()).count(), usable);
    assert_eq!(daemon.process.exit_code(), Some(2));
}

#[test]
fn given_classes_replace_the_recorded_settings_and_other_keys_add_to_them() {
    let folder = Folder::new();
    let _daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.min=50 output.fields=[]"));
    stdout(&folder.output("record r.mcap --frames 3"));
    let last = |words| {
        let frame = analyzed(&folder, words).pop().unwrap();
        (frame.seq, frame.objects[0].class.clone(), frame.found, frame.objects[0].moments.is_some())
    };
    assert_eq!(last("r.mcap"), (2, "a".into(), 2, false));
    assert_eq!(last("r.mcap detect.roi=[0,0,64,10]"), (2, "a".into(), 1, false));
    assert_eq!(last("r.mcap class.b.min=200"), (2, "b".into(), 1, true));
    assert_eq!(last("r.mcap clip.y4m"), (2 + CLIP_FRAMES, "bright".into(), 1, true));
}

#[test]
fn tracks_end_with_each_recording() {
    let folder = Folder::new();
    let _daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.min=50 class.a.max=150 track.enabled=true"));
    stdout(&folder.output("record 1.mcap --frames 2"));
    stdout(&folder.output("record 2.mcap --frames 2"));
    assert!(analyzed(&folder, "1.mcap 2.mcap").iter().map(|frame| frame.objects[0].age.unwrap()).eq([0, 1, 0, 1]));
}

#[test]
fn a_cut_recording_gives_its_whole_frames_and_then_an_error() {
    let folder = Folder::new();
    let _daemon = folder.daemon(LOOPED_CLIP);
    stdout(&folder.output("record r.mcap --frames 4"));
    let (whole, bytes) = (analyzed(&folder, "r.mcap"), fs::read(folder.path("r.mcap")).unwrap());
    let mut counts = Vec::new();
    for length in (9..bytes.len()).step_by(499) {
        folder.write("r.mcap", &bytes[..length]);
        let output = folder.output("analyze r.mcap");
        assert_refused(&output, 1, "cut short");
        assert!(whole.starts_with(&parsed(&output.stdout)));
        counts.push(parsed(&output.stdout).len());
    }
    counts.dedup();
    assert_eq!(counts, [0, 1, 2, 3, 4]);
}

#[test]
fn a_full_disk_ends_the_recording_and_spares_its_frames() {
    let folder = Folder::new();
    let _daemon = folder.daemon(LOOPED_CLIP);
    let output = folder.command_after("trap '' XFSZ; ulimit -f 40", "record r.mcap").output().unwrap();
    assert_refused(&output, 1, "cannot write r.mcap");
    let kept = parsed(&folder.output("analyze r.mcap").stdout).len();
    assert!(kept > 0 && String::from_utf8_lossy(&output.stderr).contains(&format!("recorded {kept} frames")));
}

#[test]
fn an_earlier_file_is_spared_if_it_is_playing_or_no_frame_comes() {
    let folder = Folder::new();
    let (daemon, before) = (folder.daemon("source.input=crowd.y4m"), fs::read(folder.path("clip.y4m")).unwrap());
    eventually("the end", || (daemon.client().status().unwrap().source.state == SourceState::Ended).then_some(()));
    assert_refused(&folder.output("record ./crowd.y4m"), 2, "overwrite an input");
    assert_refused(&folder.output("record clip.y4m"), 1, "no frame came");
    assert_eq!(fs::read(folder.path("clip.y4m")).unwrap(), before);
}

#[test]
fn frames_missed_at_the_very_end_are_counted() {
    const FRAMES: usize = 80;
    let folder = Folder::new();
    let mut pipe = folder.open_pipe("pipe");
    let daemon = folder.daemon("source.input=pipe");
    let (recorder, mut client) = (folder.command("record r.mcap").stderr(Stdio::piped()).spawn(), daemon.client());
    let mut recorder = Process(recorder.unwrap());
    eventually("the recorder", || (client.status().unwrap().subscribers == 1).then_some(()));
    recorder.signal(Signal::STOP);
    pipe.write_all(&[y4m_header(1024, 1024), [&b"FRAME\n"[..], &[0; 1 << 20]].concat().repeat(FRAMES)].concat())
        .unwrap();
    drop(pipe);
    eventually("the end", || (client.status().unwrap().source.state == SourceState::Ended).then_some(()));
    recorder.signal(Signal::CONT);
    let said = std::io::read_to_string(recorder.0.stderr.take().unwrap()).unwrap();
    let recorded = analyzed(&folder, "r.mcap").len();
    assert!(recorded < FRAMES && said.contains(&format!("missed {}\n", FRAMES - recorded)), "{said}");
}

#[test]
fn a_newer_format_is_refused() {
    let folder = Folder::new();
    let _daemon = folder.daemon(LOOPED_CLIP);
    stdout(&folder.output("record r.mcap --frames 1"));
    tamper(&folder, "r.mcap", b"format_version\x01\0\0\x001", b"format_version\x01\0\0\x002");
    assert_refused(&folder.output("analyze r.mcap"), 1, "format version is 2");
}

#[test]
fn a_later_releases_settings_are_passed_over_with_a_warning() {
    let folder = Folder::new();
    let _daemon = folder.daemon(&format!("{LOOPED_CLIP} class.a.min=50"));
    stdout(&folder.output("record r.mcap --frames 1"));
    tamper(&folder, "r.mcap", b"max_gap", b"new_gap");
    let output = folder.output("analyze r.mcap");
    assert_eq!(parsed(stdout(&output).as_bytes())[0].found, 2);
    assert_refused(&output, 0, "track.new_gap");
}
