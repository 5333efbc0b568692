//! The commands that show what a daemon is doing.

use crate::support::*;
use centroidd_client::{Frame, Status};

#[test]
fn watch_prints_lines_or_a_table() {
    let folder = Folder::new();
    assert_refused(&folder.output("watch"), 1, "d.sock");
    let _daemon = folder.daemon(LOOPED_CLIP);
    let lines = stdout(&folder.output("watch --json --count 3 --fields hu,Central"));
    let frames: Vec<Frame> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((frames.len(), frames[2].objects[0].central.unwrap().mu20), (3, 6.0));
    let table = stdout(&folder.output("watch --count 2"));
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!((&rows[1][..4], &rows[2][2..5]), (&["class", "x", "y", "area"][..], &["5.00", "9", "-"][..]));
    assert_refused(&folder.output("watch --class red"), 2, "red");
}

#[test]
fn status_succeeds_only_while_frames_flow() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    let mut client = daemon.warm_client();
    assert!(stdout(&folder.output("status")).contains("64x32 8-bit grey"));
    assert!(stdout(&folder.output("status --prometheus")).contains("centroidd_source_state{state=\"streaming\"} 1\n"));
    let status: Status = serde_json::from_str(&stdout(&folder.output("status --json"))).unwrap();
    assert_eq!((status.backend.as_str(), status.found, status.latency_us.is_some()), ("cpu", 1, true));
    client.set([("source.loop", false.into())], false).unwrap();
    let ended = eventually("the end", || {
        Some(folder.output("status")).filter(|output| output.stdout.starts_with(b"state       ended"))
    });
    assert_refused(&ended, 1, "ended");
    assert_refused(&folder.output("watch --json --count 1"), 1, "ended");
}

#[test]
fn a_client_warns_of_the_options_that_it_cannot_use() {
    let folder = Folder::new();
    let _daemon = folder.daemon(LOOPED_CLIP);
    let ignored = |command| {
        let output = folder.output(command);
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{log}");
        ["--config", "--set"].map(|option| log.contains(&format!("{option} has no effect")))
    };
    assert_eq!(ignored("watch --count 1"), [false, false]);
    assert_eq!(ignored("watch --count 1 --config c.toml detect.max_objects=5"), [true, true]);
    assert_eq!(ignored("set --config c.toml --set=detect.max_objects=5"), [true, false]);
}

#[test]
fn the_demo_shows_its_scene_and_cleans_up() {
    let folder = Folder::new();
    let shown = stdout(&folder.output("demo --frames 4"));
    assert_eq!(shown.matches("640x480  objects 3").count(), 4, "{shown}");
    assert!(!folder.path("d.sock").exists());
    assert_refused(&folder.output("demo detect.roi=[0,0,9999,1]"), 2, "detect.roi");
}

#[test]
fn snapshots_show_the_frame_its_mask_and_its_objects() {
    let folder = Folder::new();
    folder.write("still.y4m", [y4m_header(64, 32), clip_frame(3)].concat());
    let _daemon = folder.daemon("source.input=still.y4m source.loop=true class.a.min=50 detect.roi=[3,1,50,20]");
    let [image, mask, overlay] = ["image", "mask", "overlay"].map(|view| {
        stdout(&folder.output(&format!("snapshot --view {view} s.png")));
        image::open(folder.path("s.png")).unwrap()
    });
    assert_eq!(image.as_bytes(), &clip_frame(3)[6..]);
    let expected =
        image.as_bytes().iter().enumerate().map(|(at, &value)| if value >= 50 && at / 64 < 21 { 255 } else { 0 });
    assert!(mask.into_bytes().into_iter().eq(expected));
    let [red, green, _] = overlay.to_rgb8().get_pixel(11, 5).0;
    assert_ne!(red, green, "the centroid is marked in colour");
}
