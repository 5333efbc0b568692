//! Holes, cuts, groups, shapes and label images, as a user asks for them.

use super::{Desk, assert_refused, each};
use image::{GrayImage, Luma};
use serde_json::{Value, json};

const SIZE: (u32, u32) = (160, 80);

fn paint(value: impl Fn(f64, f64) -> f64) -> GrayImage {
    GrayImage::from_fn(SIZE.0, SIZE.1, |x, y| Luma([value(x.into(), y.into()).round() as u8]))
}

/// Each is a centre, two radii, and the degrees of the first.
fn ellipses(shapes: &[[f64; 5]]) -> GrayImage {
    let holds = |&[cx, cy, a, b, degrees]: &[f64; 5], x: f64, y: f64| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        (((x - cx) * cos + (y - cy) * sin) / a).hypot(((y - cy) * cos - (x - cx) * sin) / b) <= 1.0
    };
    paint(|x, y| if shapes.iter().any(|shape| holds(shape, x, y)) { 200.0 } else { 0.0 })
}

fn disc(x: f64, y: f64, radius: f64) -> [f64; 5] {
    [x, y, radius, radius, 0.0]
}

fn objects(desk: &Desk, image: &GrayImage, class: &str, more: &[&str]) -> Vec<Value> {
    image.save(desk.path("scene.png")).unwrap();
    desk.write("a.toml", format!("[class.a]\n{class}"));
    desk.analyze(&[&["scene.png", "--config", "a.toml"], more].concat())[0]["objects"].as_array().unwrap().clone()
}

fn columns(found: &[Value]) -> Vec<f64> {
    found.iter().map(|object| object["x"].as_f64().unwrap().round()).collect()
}

#[test]
fn touching_rings_are_filled_cut_filtered_and_labelled() {
    let desk = Desk::new();
    let mut scene = ellipses(&[disc(30.0, 40.0, 16.0), disc(58.0, 40.0, 14.0), disc(120.0, 40.0, 5.0)]);
    scene.put_pixel(30, 40, Luma([0]));
    let class = "fill_holes = true\nseparate = 'shape'\nmin_area = 100\nmax_area = 900";
    let found = objects(&desk, &scene, class, &["--labels", "labels.png", "--overlay", "seen.png"]);
    assert_eq!(columns(&found), [30.0, 58.0]);
    let labels = image::open(desk.path("labels.png")).unwrap().into_luma16();
    assert_eq!([30, 58, 120].map(|x| labels.get_pixel(x, 40).0[0]), [1, 2, 0]);
    assert_eq!(json!([1, 2].map(|label| labels.iter().filter(|&&it| it == label).count())), each(&found, "/area"));
    assert_eq!(objects(&desk, &scene, &format!("{class}\nprominence = 12"), &[]).len(), 0);

    assert_refused(&desk.run("analyze", &["scene.png", "--labels", "a.mp4"]), 2, &["--labels", "png"]);
    assert_refused(&desk.run("analyze", &["scene.png", "--labels", "scene.png"]), 2, &["scene.png"]);
    assert_refused(&desk.run("analyze", &["scene.png", "--labels", "a/", "--overlay", "./a"]), 2, &["each other"]);
}

#[test]
fn light_and_dark_spots_are_cut_between_their_peaks_and_refined() {
    let desk = Desk::new();
    let spots = |x: f64, y: f64| {
        [50.25, 57.25].iter().map(|cx| 100.0 * (-(x - cx).hypot(y - 40.0).powi(2) / 4.5).exp()).sum::<f64>()
    };
    let (light, dark) = (paint(|x, y| 20.0 + spots(x, y)), paint(|x, y| 220.0 - spots(x, y)));
    for (scene, class) in [(&light, "min = 25"), (&dark, "max = 215")] {
        assert_eq!(objects(&desk, scene, class, &[]).len(), 1);
        let found = objects(&desk, scene, &format!("{class}\nseparate = 'peaks'\nprominence = 20\nrefine = 1"), &[]);
        let mut places: Vec<_> = found.iter().map(|object| object["x"].as_f64().unwrap()).collect();
        places.sort_by(f64::total_cmp);
        assert!(places.len() == 2 && (places[0] - 50.25).abs() + (places[1] - 57.25).abs() < 0.05, "{places:?}");
    }
}

#[test]
fn filters_judge_axes_and_outlines() {
    let desk = Desk::new();
    let cross = [[135.0, 40.0, 20.0, 3.0, 0.0], [135.0, 40.0, 20.0, 3.0, 90.0]];
    let scene = ellipses(&[
        disc(20.0, 40.0, 15.0),
        [55.0, 40.0, 25.0, 6.0, 80.0],
        [90.0, 40.0, 22.0, 6.0, -50.0],
        cross[0],
        cross[1],
    ]);
    for (class, expected) in [
        ("min_elongation = 2", &[55.0, 90.0][..]),
        ("max_elongation = 1.5\nmin_solidity = 0.8", &[20.0]),
        ("max_solidity = 0.7", &[135.0]),
        ("min_circularity = 0.8", &[20.0]),
        ("tilt = [70, -70]", &[55.0]),
        ("tilt = [-60, 0]", &[90.0]),
    ] {
        assert_eq!(columns(&objects(&desk, &scene, class, &[])), expected, "{class}");
    }
    assert_eq!(objects(&desk, &scene, "tilt = [-90, 90]", &["--set", "detect.max_objects=3"]).len(), 3);
}

#[test]
fn the_fields_of_an_objects_pixels_reach_json_and_tables_however_it_was_found() {
    let desk = Desk::new();
    let is_frame = |x: f64, y: f64| (10.0..=14.0).contains(&x) && (20.0..=22.0).contains(&y) && (x, y) != (11.0, 21.0);
    let scene = paint(|x, y| if is_frame(x, y) { 140.0 + x } else { 0.0 });
    let fields = ["--set", "output.fields=['outline','shape','corners','intensity','heading']"];
    for class in ["", "group = 3", "split = false"] {
        let found = &objects(&desk, &scene, class, &fields)[0];
        let circularity = 4.0 * std::f64::consts::PI * 8.0 / 144.0;
        assert_eq!(
            found["shape"],
            json!({"perimeter": 12.0, "circularity": circularity, "solidity": 14.0 / 15.0, "holes": 1})
        );
        assert_eq!(found["intensity"], json!({"mean": 2129.0 / 14.0, "min": 150, "max": 154}));
        assert_eq!(found["corners"], json!([[9.5, 19.5], [14.5, 19.5], [14.5, 22.5], [9.5, 22.5]]));
        assert_eq!((&found["outline"][1], found["outline"].as_array().unwrap().len()), (&json!([10, 21]), 12));
        assert_eq!(found["heading"], 0.0);
    }
    let table =
        desk.run("analyze", &[&["scene.png", "--format", "csv", "--set", "class.a.group=0"], &fields[..]].concat());
    let mut reader = csv::Reader::from_reader(&table.stdout[..]);
    let row: std::collections::HashMap<String, String> = reader.deserialize().next().unwrap().unwrap();
    assert_eq!(["parts", "holes", "intensity_max", "corner3_y"].map(|name| &*row[name]), ["1", "1", "154", "22.5"]);
    assert!(String::from_utf8_lossy(&table.stderr).contains("outlines"));
}

#[test]
fn what_is_past_a_limit_is_flagged_and_still_measured() {
    let desk = Desk::new();
    let comb = GrayImage::from_fn(1600, 1000, |x, y| Luma([if y == 0 || x % 8 != 0 { 255 } else { 0 }]));
    let found = objects(&desk, &comb, "separate = 'shape'", &[]);
    assert_eq!((each(&found, "/oversized"), each(&found, "/area")), (json!([true]), json!([1_400_200])));
    let found = &objects(&desk, &comb, "", &["--set", "output.fields=['outline','shape']"])[0];
    assert_eq!(
        (&found["oversized"], &found["outline"], &found["shape"]["holes"]),
        (&json!(true), &Value::Null, &json!(0))
    );
}

#[test]
fn keys_that_contradict_each_other_are_both_named() {
    let desk = Desk::new();
    for (class, words) in [
        ("split = false\nseparate = 'shape'", ["separate", "split"]),
        ("split = false\ngroup = 3", ["group", "split"]),
        ("separate = 'tracks'", ["separate", "track.enabled"]),
        ("prominence = 2", ["prominence", "separate"]),
        ("separate = 'shape'\nprominence = '2 sigma'", ["prominence", "separate"]),
        ("min_solidity = 0.9\nmax_solidity = 0.5", ["min_solidity", "max_solidity"]),
    ] {
        desk.write("a.toml", format!("[class.a]\n{class}"));
        assert_refused(&desk.run("check", &["--config", "a.toml"]), 2, &words);
    }
}

/// The id and row of each object in each frame of a clip.
fn followed(scenes: impl Iterator<Item = GrayImage>, class: &str) -> Vec<Vec<(u64, f64)>> {
    let (desk, header) = (Desk::new(), format!("YUV4MPEG2 W{} H{} F25:1 Cmono\n", SIZE.0, SIZE.1));
    let frames = scenes.flat_map(|scene| [b"FRAME\n", &scene.into_raw()[..]].concat());
    desk.write("clip.y4m", header.bytes().chain(frames).collect::<Vec<_>>());
    desk.write("a.toml", format!("track.enabled = true\n[class.a]\nseparate = 'tracks'\n{class}"));
    let places = |frame: &Value| {
        let objects = frame["objects"].as_array().unwrap().iter();
        let mut places: Vec<_> = objects.map(|it| (it["id"].as_u64().unwrap(), it["y"].as_f64().unwrap())).collect();
        places.sort_by_key(|place| place.0);
        places
    };
    desk.analyze(&["clip.y4m", "--config", "a.toml"]).iter().map(places).collect()
}

#[test]
fn animals_that_brush_past_each_other_keep_their_ids_and_places() {
    let scene =
        |step: f64| ellipses(&[[20.0 + 2.0 * step, 35.0, 16.0, 6.0, 0.0], [140.0 - 2.0 * step, 44.0, 16.0, 6.0, 0.0]]);
    for class in ["", "count = 2"] {
        for places in followed((0..60).map(|step| scene(step.into())), class) {
            assert!(
                matches!(places[..], [(1, a), (2, b)] if (a - 35.0).abs() < 1.5 && (b - 44.0).abs() < 1.5),
                "{places:?}"
            );
        }
    }
}

#[test]
fn a_count_finds_animals_that_touch_from_the_start_but_makes_none_up() {
    let others = [disc(100.0, 20.0, 9.0), disc(130.0, 60.0, 9.0)];
    let huddle = ellipses(&[disc(30.0, 30.0, 9.0), disc(30.0, 46.0, 9.0), others[0], others[1]]);
    assert!(followed(std::iter::repeat_n(huddle, 5), "count = 4").iter().all(|places| places.len() == 4));
    assert!(followed(std::iter::repeat_n(ellipses(&others), 5), "count = 4").iter().all(|places| places.len() == 2));
}

#[test]
fn an_animal_that_broke_in_two_is_not_cut_once_it_is_whole() {
    let scene = |step: u32| {
        let mut fish = ellipses(&[[30.0 + f64::from(step), 40.0, 24.0, 6.0, 0.0]]);
        (0..SIZE.1).filter(|_| (10..14).contains(&step)).for_each(|y| fish.put_pixel(26 + step, y, Luma([0])));
        fish
    };
    assert!(followed((0..40).map(scene), "")[14..].iter().all(|places| places == &[(1, 40.0)]));
}
