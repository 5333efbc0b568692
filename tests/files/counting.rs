//! Zones and lines in `analyze`.

use super::{Desk, assert_refused};
use serde_json::json;

const DOOR: &str = "line.door.points=[[100, 0], [100, 39]]";

/// 200×40, with a disc of radius 6 at each of a frame's places.
fn discs(frames: impl Iterator<Item = [[i32; 2]; 2]>) -> Vec<u8> {
    let mut clip = b"YUV4MPEG2 W200 H40 F25:1 Cmono\n".to_vec();
    for places in frames {
        let is_lit = |at: i32| places.iter().any(|[x, y]| (at % 200 - x).pow(2) + (at / 200 - y).pow(2) <= 36);
        clip.extend(b"FRAME\n".iter().copied().chain((0..200 * 40).map(|at| 255 * u8::from(is_lit(at)))));
    }
    clip
}

#[test]
fn objects_that_cross_as_one_count_each() {
    let desk = Desk::new();
    desk.write("abreast.y4m", discs((0..50).map(|at| [[20 + 3 * at, 10], [20 + 3 * at, (30 - at).max(18)]])));
    desk.write("passing.y4m", discs((0..50).map(|at| [[25 + 3 * at, 20], [175 - 3 * at, 20]])));
    for (clip, forward, backward) in [("abreast.y4m", 2, 0), ("passing.y4m", 1, 1)] {
        let frames = desk.analyze(&[clip, "--set", DOOR]);
        assert_eq!(frames[26]["objects"][0]["merged"], true, "{clip}");
        assert_eq!(frames[49]["lines"], json!({"door": {"forward": forward, "backward": backward}}), "{clip}");
    }
}

#[test]
fn an_overlay_shows_a_line_however_far_it_reaches() {
    let desk = Desk::new();
    desk.write("clip.y4m", discs([[[20, 20]; 2]].into_iter()));
    desk.analyze(&["clip.y4m", "--set", "line.a.points=[[100, -900000], [100, 800000]]", "--overlay", "seen.png"]);
    let seen = image::open(desk.path("seen.png")).unwrap().into_rgb8();
    assert_eq!([seen[(100, 30)].0, seen[(110, 30)].0], [[255, 255, 130], [0; 3]]);
}

#[test]
fn a_shape_that_cannot_count_is_named() {
    let desk = Desk::new();
    desk.write("clip.y4m", discs([[[20, 20]; 2]].into_iter()));
    for (setting, status, words) in [
        ("zone.a.polygon=[[0, 0], [9, 9], [20, 20]]", 2, "zone.a.polygon has no area"),
        ("zone.a.polygon=[[0, 0], [30, 30], [30, 0], [0, 30]]", 2, "zone.a.polygon crosses itself"),
        ("zone.a.polygon=[[300, 0], [400, 0], [300, 30]]", 2, "zone.a lies outside the 200x40 frame"),
        ("zone.a.polygon=[[0, 0], [400, 0], [0, 30]]", 0, "zone.a has a corner at [400.0, 0.0], outside"),
        ("zone.a.circle=[9, 9, 2]", 0, "zone.a is too small"),
        ("zone.a.circle=[9, 9, nan]", 2, "zone.a.circle must hold pixels"),
        ("zone.a.margin=1", 2, "zone.a needs circle"),
        ("zone.a={circle = [9, 9, 9], classes = ['brigth']}", 2, "did you mean \"bright\""),
        ("line.a.points=[[5, 5], [5, 5]]", 2, "line.a.points must be two different points"),
    ] {
        assert_refused(&desk.run("analyze", &["clip.y4m", "--set", setting]), status, &[words]);
    }
}
