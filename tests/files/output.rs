use crate::{Desk, assert_refused, clip, each, has_ffmpeg, pgm};
use serde_json::json;
use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

fn csv_rows(desk: &Desk, arguments: &[&str]) -> Vec<HashMap<String, String>> {
    let output = desk.run("analyze", &[&["--format", "CSV"], arguments].concat());
    csv::Reader::from_reader(&output.stdout[..]).deserialize().map(Result::unwrap).collect()
}

#[test]
fn csv_says_what_json_says() {
    let desk = Desk::new();
    desk.write("lens.yaml", "K: [500, 0, 320, 0, 500, 240, 0, 0, 1]\nD: [-0.1, 0, 0, 0]");
    let settings = "class.a.weighting = 'intensity'\ntrack.enabled = true\n\
        output.fields = ['moments', 'central', 'normalized', 'hu']\n\
        calibration = { file = 'lens.yaml', homography = [2, 0, 0, 0, 3, 0, 0, 0, 1] }";
    desk.write("all.toml", settings);
    let arguments = ["demo", "--frames", "2", "--config", "all.toml"];
    let (frames, rows) = (desk.analyze(&arguments), csv_rows(&desk, &arguments));
    assert_eq!((rows.len(), &rows[0]["vx"][..], &rows[3]["seq"][..]), (6, "", "1"));
    let same_name =
        ["x", "y", "area", "angle", "major", "minor", "edge", "saturated", "id", "age", "vx", "vy", "merged"];
    let nested = [
        ("bbox_height", "bbox/3"),
        ("bearing_y", "bearing/1"),
        ("world_x", "world/0"),
        ("m21", "moments/m21"),
        ("mu12", "central/mu12"),
        ("nu02", "normalized/nu02"),
        ("hu7", "hu/6"),
    ];
    for (column, path) in same_name.map(|name| (name, name)).into_iter().chain(nested) {
        let cell: serde_json::Value = serde_json::from_str(&rows[3][column]).unwrap();
        assert_eq!(Some(&cell), frames[1].pointer(&format!("/objects/0/{path}")), "{column}");
    }
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let desk = Desk::new();
    for (name, cell) in [("=1+1", "'=1+1"), (" @x", "' @x"), ("-2", "'-2"), ("a,\"b\"\n;é", "a,\"b\"\n;é")] {
        desk.write(name, pgm(1));
        let rows = csv_rows(&desk, &["--set", "class.'+cmd'.min=1", "--", name]);
        assert_eq!((rows.len(), &rows[0]["input"][..], &rows[0]["class"][..]), (1, cell, "'+cmd"));
        assert_eq!(desk.analyze(&["--", name])[0]["input"], name);
    }
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly() {
    let desk = Desk::new();
    let mut child = desk.command("analyze", &["demo"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()));
}

#[test]
fn the_demos_three_shapes_keep_their_ids_and_every_run_is_the_same() {
    let (desk, arguments) = (Desk::new(), ["demo", "--frames", "2000", "--set", "track.enabled=true"]);
    let frames = desk.analyze(&arguments);
    let objects: Vec<_> = frames.iter().flat_map(|frame| frame["objects"].as_array().unwrap()).collect();
    assert!(objects.iter().any(|object| object["merged"] == true));
    for object in objects.iter().filter(|object| object["merged"] == false) {
        let by_size = match object["area"].as_u64().unwrap() {
            2000.. => 1,
            1000.. => 2,
            _ => 3,
        };
        assert_eq!(object["id"], by_size, "{object}");
    }
    assert_eq!(desk.analyze(&arguments), frames);
}

#[test]
fn tracks_run_through_stills_but_not_into_the_next_video() {
    let desk = Desk::new();
    for (name, file) in [("a.y4m", clip(&[1, 2])), ("b.y4m", clip(&[3])), ("1.pgm", pgm(1)), ("2.pgm", pgm(2))] {
        desk.write(name, file);
    }
    let ids = |a, b| each(&desk.analyze(&[a, b, "--set", "track.enabled=true"]), "/objects/0/id");
    assert_eq!(ids("1.pgm", "2.pgm"), json!([1, 1]));
    assert_eq!(ids("a.y4m", "b.y4m"), json!([1, 1, 2]));
}

#[test]
fn an_overlay_outlines_published_objects_only() {
    let desk = Desk::new();
    let is_lit = |x, y| (4..9).contains(&x) && (4..9).contains(&y) || (x, y) == (14, 6);
    let scene = image::GrayImage::from_fn(20, 12, |x, y| image::Luma([if is_lit(x, y) { 200 } else { 30 }]));
    scene.save(desk.path("scene.png")).unwrap();
    desk.analyze(&["scene.png", "scene.png", "--set", "class.a.min_area=2", "--overlay", "out"]);
    let drawn = image::open(desk.path("out/000001.png")).unwrap().into_rgb8();
    let is_marked = |&(x, y): &(u32, u32)| drawn[(x, y)].0 != [scene[(x, y)][0]; 3];
    assert!([(3, 4), (9, 8), (4, 3), (8, 9), (6, 6), (6, 4)].iter().all(is_marked));
    assert!(![(2, 4), (4, 4), (13, 6), (14, 6), (0, 0)].iter().any(is_marked));
}

#[test]
fn an_overlay_never_replaces_an_input() {
    let desk = Desk::new();
    desk.write("shots/000000.png", pgm(1));
    for (input, overlay) in
        [("shots/000000.png", "./shots/000000.png"), ("shots", "shots/"), ("shots/000000.png", "shots")]
    {
        assert_refused(&desk.run("analyze", &[input, "--overlay", overlay]), 2, &["overwrite"]);
    }
    assert_eq!(std::fs::read(desk.path("shots/000000.png")).unwrap(), pgm(1));
}

#[test]
fn a_video_overlay_has_every_frame_at_the_inputs_rate() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    let odd_demo = ["demo", "--frames=3", "--set=source.width=65", "--set=source.height=49", "--set=source.fps=10"];
    desk.analyze(&[&odd_demo[..], &["--overlay=-a:b.mp4"]].concat());
    assert_eq!(each(&desk.analyze(&["./-a:b.mp4"]), "/t_us"), json!([0, 100_000, 200_000]));
}

#[test]
fn an_overlay_spares_the_images_in_an_input_folder() {
    let desk = Desk::new();
    let image = desk.write("shots/b.png", crate::pgm(1));
    assert_refused(&desk.run("analyze", &["shots", "--overlay", "shots/b.png"]), 2, &["overwrite an input"]);
    assert_eq!(std::fs::read(image).unwrap(), crate::pgm(1));
}

#[test]
fn a_video_overlay_that_cannot_be_written_whole_fails_and_spares_the_earlier_one() {
    if !has_ffmpeg() {
        return;
    }
    let desk = Desk::new();
    for name in ["seen.mp4", "seen.mkv", "seen.avi"] {
        let earlier = desk.write(name, "earlier");
        // So short a video is written only as it ends.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" analyze demo --frames 3 --overlay {name}");
        let mut command = std::process::Command::new("sh");
        let output = command.args(["-c", &script, env!("CARGO_BIN_EXE_centroidd")]).current_dir(desk.path("")).output();
        assert_refused(&output.unwrap(), 1, &[&format!("cannot write {name}")]);
        assert_eq!(std::fs::read(earlier).unwrap(), b"earlier");
    }
}

#[test]
fn an_empty_result_with_a_known_cause_is_explained() {
    let desk = Desk::new();
    desk.write("a.y4m", clip(&[1, 2, 3]));
    desk.write("black.pgm", [&b"P5 16 8 255\n"[..], &[0; 128]].concat());
    let said = |arguments: &[&str]| String::from_utf8(desk.run("analyze", arguments).stderr).unwrap();
    let short = said(&["a.y4m", "a.y4m", "--set=class.a.kind=background"]);
    assert_eq!(
        short
            .matches("class a found nothing: the median that is its background takes 25 frames, and there were 3")
            .count(),
        2
    );
    assert!(!said(&["a.y4m", "--set=class.a={kind='background',median_frames=3,median_step=1}"]).contains("WARN"));
    assert_eq!(said(&["a.y4m", "--set=detect.mask=black.pgm"]).matches("detect.mask hides the whole frame").count(), 1);
}
