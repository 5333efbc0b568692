use crate::{Desk, assert_refused, clip, each};
use serde_json::{Value, json};

const SIZE: [usize; 2] = [200, 150];
/// With this field of view, the focal length is 100 pixels.
const LENS: &str = "calibration.fov=90";
const MARKERS: [[f64; 3]; 5] =
    [[0.6, 0.4, 0.0], [0.3, -0.5, 0.0], [-0.9, -0.6, 1.0], [-0.5, 0.2, 0.0], [0.0, 0.1, -1.0]];

/// A picture in which the pixels for which `is_lit` holds are white.
fn desk(is_lit: impl Fn(f64, f64) -> bool) -> Desk {
    let desk = Desk::new();
    let pixels = (0..SIZE[0] * SIZE[1]).map(|at| 255 * u8::from(is_lit((at % SIZE[0]) as f64, (at / SIZE[0]) as f64)));
    desk.write("scene.pgm", Vec::from_iter(b"P5 200 150 255\n".iter().copied().chain(pixels)));
    desk
}

/// Squares, each with the x and y of its centre and its side.
fn squares(squares: &[[f64; 3]]) -> Desk {
    desk(|x, y| squares.iter().any(|[left, top, side]| (x - left).abs().max((y - top).abs()) < side / 2.0))
}

fn arguments<'a>(settings: &[&'a str]) -> Vec<&'a str> {
    settings.iter().flat_map(|setting| ["--set", setting]).collect()
}

fn frame(desk: &Desk, settings: &[&str]) -> Value {
    desk.analyze(&[&["scene.pgm"], &arguments(settings)[..]].concat()).remove(0)
}

#[track_caller]
fn assert_near(got: &Value, expected: &[f64], tolerance: f64) {
    let numbers: Vec<f64> = serde_json::from_value(if got.is_array() { got.clone() } else { json!([got]) }).unwrap();
    assert!(
        numbers.len() == expected.len() && numbers.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance),
        "{got}"
    );
}

#[test]
fn each_order_puts_its_object_first_and_leaves_other_classes_their_places() {
    let desk = squares(&[[20.0, 70.0, 9.0], [100.0, 80.0, 7.0], [150.0, 20.0, 5.0], [180.0, 130.0, 3.0]]);
    for (order, xs) in [
        ("order='largest'", [20, 100, 150, 180]),
        ("order='Smallest'", [180, 150, 100, 20]),
        ("order='nearest'", [100, 150, 20, 180]),
        ("order='nearest', crosshair=[199, 100]", [180, 150, 100, 20]),
        ("order='highest'", [150, 20, 100, 180]),
        ("order='lowest'", [180, 100, 20, 150]),
        ("order='leftmost'", [20, 100, 150, 180]),
        ("order='rightmost'", [180, 150, 100, 20]),
    ] {
        let found = frame(&desk, &[&format!("class.a={{{order}}}"), "class.b.min=1", "track.enabled=true", LENS]);
        let objects = found["objects"].as_array().unwrap();
        let expected = xs.into_iter().zip([20, 100, 150, 180]).flat_map(|(a, b)| [f64::from(a), f64::from(b)]);
        assert_eq!(each(objects, "/x"), Value::from_iter(expected), "{order}");
        // Ids are given largest first, and must move with their objects, as must bearings.
        let ids = xs.map(|x| [20, 100, 150, 180].iter().position(|&other| other == x).unwrap() + 1);
        assert_eq!(Value::from_iter(objects.iter().step_by(2).map(|it| it["id"].clone())), json!(ids), "{order}");
        assert_near(&objects[0]["bearing"][0], &[((f64::from(xs[0]) - 99.5) / 100.0).atan()], 1e-9);
    }
}

#[test]
fn the_cameras_height_gives_a_range_and_a_plane_gives_areas_and_speeds() {
    let desk = squares(&[[149.5, 24.5, 4.0]]);
    let goal = &frame(&desk, &[LENS, "calibration.height=0.5", "class.a.target_height=2.5"])["objects"][0];
    assert_near(&goal["world"], &[2.0, 4.0], 1e-9);
    assert_near(&goal["range"], &[20.0_f64.sqrt()], 1e-9);

    desk.write("clip.y4m", clip(&[3, 4, 5]));
    let settings =
        arguments(&["calibration.points=[[0,0,0,0], [10,0,0,20], [10,5,15,20], [0,5,15,0]]", "track.enabled=true"]);
    let dot = &desk.analyze(&[&["clip.y4m"], &settings[..]].concat())[2]["objects"][0];
    let speed = 2.0 * dot["vx"].as_f64().unwrap();
    assert!(speed > 40.0, "{dot}");
    for (field, expected) in [
        ("world", &[6.0, 10.0][..]),
        ("world_area", &[6.0]),
        ("world_velocity", &[0.0, speed]),
        ("world_speed", &[speed]),
    ] {
        assert_near(&dot[field], expected, 1e-6);
    }
}

#[test]
fn markers_give_a_pose_and_the_overlay_its_axes() {
    let desk = squares(&MARKERS.map(|[x, y, z]| [99.5 + 100.0 * x / (z + 2.0), 74.5 + 100.0 * y / (z + 2.0), 4.0]));
    let body = format!("body.drone.markers={MARKERS:?}");
    let found = &frame(&desk, &[LENS, &body])["bodies"][0];
    assert_near(&found["position"], &[0.0, 0.0, 2.0], 1e-6);
    assert_near(&found["rotation"], &[1.0, 0.0, 0.0, 0.0], 1e-6);
    assert_eq!([&found["name"], &found["seen"], &found["ambiguous"]], [&json!("drone"), &json!(5), &json!(false)]);
    serde_json::from_value::<centroidd_client::Body>(found.clone()).unwrap();

    desk.analyze(&["scene.pgm", "--set", LENS, "--set", &body, "--overlay", "out.png"]);
    let picture = image::open(desk.path("out.png")).unwrap().into_rgb8();
    assert_eq!([picture[(140, 74)].0, picture[(99, 115)].0], [[255, 60, 60], [40, 220, 40]]);
    assert_eq!(
        (&frame(&desk, &[LENS, &body, "class.a.min_area=99"])["bodies"], frame(&desk, &[LENS]).get("bodies")),
        (&json!([]), None)
    );
}

#[test]
fn the_corners_of_the_object_that_fits_give_a_pose() {
    let is_goal = |x: f64, y: f64| (y - 74.5).abs() < 20.0 && (x - 139.5).abs() < 40.0 - (y - 74.5) / 2.0;
    let desk = desk(|x, y| is_goal(x, y) || (10.0..80.0).contains(&x) && (40.0..110.0).contains(&y));
    let found = frame(&desk, &[LENS, "body.goal.corners=[[-1, -0.4, 0], [1, -0.4, 0], [0.6, 0.4, 0], [-0.6, 0.4, 0]]"]);
    assert_near(&found["bodies"][0]["position"], &[0.8, 0.0, 2.0], 0.05);
    assert_eq!(found["objects"][0].get("corners"), None);
}

#[test]
fn settings_that_cannot_work_name_their_keys() {
    let (desk, body) = (Desk::new(), format!("body.b.markers={MARKERS:?}"));
    for (settings, words) in [
        (&[&body[..]][..], &["body.b needs a lens"][..]),
        (&[LENS, &body, "body.b.class=leds", "class.led.min=9"], &["body.b.class", "led"]),
        (&[LENS, &body, "class.a.min=9", "class.b.min=9"], &["body.b.class must be set"]),
        (&[LENS, &body, "class.a.split=false"], &["body.b.markers", "split"]),
        (&[LENS, "body.b.class=bright"], &["body.b.markers must be set"]),
        (&[LENS, "body.b.markers=[[0,0,0],[1,0,0],[1,2,0],[0,2,0]]"], &["body.b.markers are symmetric"]),
        (&[LENS, "body.b.markers=[[0,0],[1,0],[1,2],[0,3]]"], &["body.b.markers must be a list of 3"]),
        (&[LENS, "calibration.file=lens.yaml"], &["calibration.fov", "calibration.file"]),
        (&["calibration.fov=180"], &["calibration.fov must be from"]),
        (&["calibration.height=1"], &["calibration.height needs a lens"]),
        (&[LENS, "calibration.pitch=10"], &["calibration.pitch needs calibration.height"]),
        (&["calibration.points=[[0,0,0,0],[1,0,1,0],[0,1,0,1]]"], &["calibration.points", "from 4"]),
        (&["calibration.points=[[0,0,0,0],[1,0,1,0],[2,0,1,1],[0,1,0,1]]"], &["calibration.points are collinear"]),
    ] {
        assert_refused(&desk.run("check", &arguments(settings)), 2, words);
    }
}
