//! Classes, masks and references as a configuration gives them.

use super::{Desk, assert_refused, clip, each, pgm};
use image::{GrayImage, Luma, Rgb, RgbImage};
use serde_json::{Value, json};

const BACKGROUND: &str = "[class.a]\nkind = 'background'\npolarity = 'lighter'\n";

pub fn preset(name: &str) -> String {
    format!("{}/config/presets/{name}.toml", env!("CARGO_MANIFEST_DIR"))
}

fn objects(frame: &Value, key: &str) -> Value {
    each(frame["objects"].as_array().unwrap(), &format!("/{key}"))
}

#[test]
fn masks_and_references_are_relative_to_their_configuration() {
    let desk = Desk::new();
    desk.write("clip.y4m", clip(&[3, 4, 12]));
    desk.write("rig/empty.pgm", pgm(3));
    let floor = RgbImage::from_fn(16, 8, |x, _| Rgb([0, 0, u8::from(x < 10)]));
    floor.save(desk.path("rig/floor.png")).unwrap();
    desk.write("rig/a.toml", format!("detect.mask = 'floor.png'\n{BACKGROUND}reference = 'empty.pgm'"));
    assert_eq!(each(&desk.analyze(&["clip.y4m", "--config", "rig/a.toml"]), "/objects/0/x"), json!([null, 4.0, null]));
}

#[test]
fn each_video_learns_its_own_median() {
    let desk = Desk::new();
    // Frames 0, 2 and 4 are taken, and the dot rests through two of them.
    desk.write("monday/clip.y4m", clip(&[1, 5, 7, 5, 7, 1, 5, 7]));
    desk.write("tuesday/clip.y4m", clip(&[1, 1, 1, 1, 1, 7]));
    desk.write("a.toml", format!("{BACKGROUND}median_frames = 3\nmedian_step = 2"));
    let frames = desk.analyze(&["monday/clip.y4m", "tuesday/clip.y4m", "--config", "a.toml"]);
    assert_eq!(each(&frames, "/found"), json!([0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1]));
}

#[test]
fn a_resting_object_fades_only_if_the_background_adapts() {
    let desk = Desk::new();
    desk.write("clip.y4m", clip(&[1, 5, 5, 5, 5]));
    desk.write("a.toml", format!("{BACKGROUND}median_frames = 1\nmin = 50\nweighting = 'intensity'"));
    let weights =
        |rate| each(&desk.analyze(&["clip.y4m", "--config", "a.toml", "--set", rate]), "/objects/0/moments/m00");
    assert_eq!(weights("class.a.learn_rate=0"), json!([null, 255, 255, 255, 255]));
    assert_eq!(weights("class.a.learn_rate=0.5"), json!([null, 255, 127, 64, null]));
}

#[test]
fn sums_are_in_the_order_of_the_channels() {
    let desk = Desk::new();
    RgbImage::from_pixel(5, 2, Rgb([1, 20, 200])).save(desk.path("a.png")).unwrap();
    let arguments = ["a.png", "--set", "output.fields=['channels']", "--set", "class.a.min=0"];
    assert_eq!(desk.analyze(&arguments)[0]["sums"], json!([10, 200, 2000]));
    assert_eq!(desk.analyze(&["a.png"])[0].get("sums"), None);
    let table = desk.run("analyze", &[&arguments[..], &["--format", "csv"]].concat()).stdout;
    assert!(table.ends_with(b",10,200,2000,\n"), "{}", String::from_utf8_lossy(&table));
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.write("dot.pgm", pgm(1));
    GrayImage::new(4, 3).save(desk.path("small.png")).unwrap();
    let reference = |file| format!("{BACKGROUND}reference = '{file}'");
    let whatever_the_frames = [
        ("detect.mask = 'gone.png'".into(), ["detect.mask", "gone.png"]),
        (reference("gone.png"), ["class.a.reference", "gone.png"]),
        (format!("detect.mask = 'dot.pgm'\n{}", reference("small.png")), ["reference is 4x3", "detect.mask is 16x8"]),
        ("class.a.hue = [0, 10]".into(), ["class.a.hue does not apply to kind \"brightness\"", "\"color\""]),
        ("class.a = {kind = 'color', min = 3}".into(), ["class.a.min does not apply", "\"color\""]),
        ("class.a = {kind = 'color', value = [0, 255]}".into(), ["class.a.value", "100"]),
        ("class.a = {kind = 'local', min = 'otsu'}".into(), ["class.a.min", "\"brightness\""]),
        ("class.a = {kind = 'local', window = 50}".into(), ["class.a.window", "odd"]),
        ("class.a = {min_fill = 0.9, max_fill = 0.5}".into(), ["class.a.min_fill", "above max_fill"]),
        ("class.a = {kind = 'color', smooth = 1}".into(), ["class.a.smooth does not apply", "\"color\""]),
        ("class.a.smooth = 5".into(), ["class.a.smooth", "0 to 4"]),
        ("class.a.min = '-3 sigma'".into(), ["class.a.min", "polarity = \"darker\""]),
        ("class.a.max = '3 sigma'".into(), ["class.a.max", "only min"]),
        (format!("{BACKGROUND}protect = true"), ["class.a.protect", "learn_rate"]),
        (format!("{BACKGROUND}median_step = 'all'"), ["class.a.median_step", "\"spread\""]),
        ("class.a.open = 32".into(), ["class.a.open", "31"]),
    ];
    for (settings, words) in whatever_the_frames {
        desk.write("a.toml", settings);
        assert_refused(&desk.run("check", &["a.toml"]), 2, &words);
    }
    for (settings, words) in [
        ("detect.mask = 'small.png'".into(), ["detect.mask is 4x3 (small.png)", "16x8"]),
        (reference("small.png"), ["class.a.reference is 4x3 (small.png)", "16x8"]),
        ("class.a.kind = 'color'".into(), ["class.a.kind", "grey"]),
    ] {
        desk.write("a.toml", settings);
        assert_refused(&desk.run("check", &["a.toml", "--against", "dot.pgm"]), 2, &words);
        assert_refused(&desk.run("analyze", &["dot.pgm", "--config", "a.toml"]), 2, &words);
    }
}

#[test]
fn the_ball_preset_keeps_round_red_and_blue_things() {
    let desk = Desk::new();
    let balls = [(30, 20, [200, 20, 50]), (80, 15, [200, 40, 20]), (130, 10, [20, 60, 200]), (170, 12, [30, 180, 40])];
    let scene = RgbImage::from_fn(200, 80, |x, y| {
        let ball =
            balls.iter().find(|(at, radius, _)| x.abs_diff(*at).pow(2) + y.abs_diff(25).pow(2) <= radius * radius);
        Rgb(ball.map_or(if y > 65 { [200, 20, 20] } else { [120; 3] }, |ball| ball.2))
    });
    scene.save(desk.path("balls.png")).unwrap();
    let frame = &desk.analyze(&["balls.png", "--config", &preset("colored-balls")])[0];
    assert_eq!(
        (objects(frame, "class"), objects(frame, "x")),
        (json!(["red", "red", "blue"]), json!([30.0, 80.0, 130.0]))
    );
}

#[test]
fn the_beacon_preset_keeps_one_pixel_and_drops_a_lamp() {
    let desk = Desk::new();
    let scene = GrayImage::from_fn(64, 32, |x, y| Luma([if x > 40 || (x, y) == (9, 7) { 255 } else { 16 }]));
    scene.save(desk.path("sky.png")).unwrap();
    let frame = &desk.analyze(&["sky.png", "--config", &preset("ir-beacon")])[0];
    assert_eq!((objects(frame, "x"), objects(frame, "saturated")), (json!([9.0]), json!([true])));
}

#[test]
fn the_arena_preset_keeps_an_animal_that_falls_asleep() {
    let desk = Desk::new();
    let frame = |index: usize| {
        let left = 2 + (index.min(300) / 3).min(100);
        let pixel = move |at: usize| {
            if (left..left + 15).contains(&(at % 128)) && (8..23).contains(&(at / 128)) { 30 } else { 200 }
        };
        b"FRAME\n".iter().copied().chain((0..128 * 32).map(pixel))
    };
    desk.write(
        "arena.y4m",
        [b"YUV4MPEG2 W128 H32 F30:1 Cmono\n".to_vec(), (0..400).flat_map(frame).collect()].concat(),
    );
    let frames = desk.analyze(&["arena.y4m", "--config", &preset("arena")]);
    assert_eq!(each(&frames[280..], "/objects/0/id"), json!(vec![1; 120]));
    assert_eq!(objects(&frames[399], "x"), json!([109.0]));
}
