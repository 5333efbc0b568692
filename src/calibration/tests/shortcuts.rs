use super::*;

const FRAME: Rect = Rect { x: 0, y: 0, width: 640, height: 480 };
const FLOOR: [[f64; 2]; 5] = [[-0.6, 1.5], [0.6, 1.5], [1.5, 4.0], [-1.5, 4.0], [0.7, 2.2]];

fn wide() -> Lens {
    lens("plumb_bob", &COEFFICIENTS[..5])
}

/// By a camera that looks 25° down, of a point that is so far to the right, ahead and below.
fn seen([right, ahead]: [f64; 2], below: f64) -> [f64; 2] {
    let (sin, cos) = 25.0_f64.to_radians().sin_cos();
    choose(&wide(), None).unwrap().pixel([right, below * cos - ahead * sin, below * sin + ahead * cos])
}

fn surveyed(places: &[[f64; 2]]) -> Vec<[f64; 4]> {
    places.iter().map(|&place| [seen(place, 1.2), place].concat().try_into().unwrap()).collect()
}

fn with_points(points: Vec<[f64; 4]>) -> Result<Calibration, Mismatch> {
    let settings = CalibrationSettings { points: Some(points), ..Default::default() };
    Calibration::new(&settings, Some(&wide()), [640, 480], FRAME)
}

#[track_caller]
fn assert_near(got: Option<[f64; 2]>, expected: [f64; 2], tolerance: f64) {
    assert!(got.is_some_and(|got| DVec2::from(got).distance(expected.into()) < tolerance), "{got:?} {expected:?}");
}

#[test]
fn a_field_of_view_spans_the_frame_from_edge_to_edge() {
    let settings = CalibrationSettings { fov: Some(90.0), ..Default::default() };
    let calibration = Calibration::new(&settings, None, [640, 480], FRAME).unwrap();
    assert_near(calibration.location([639.5, -0.5], 0).bearing.flatten(), [1.0, -0.75].map(f64::atan), 1e-9);
}

#[test]
fn points_give_the_floor_through_a_lens_at_any_size_and_origin() {
    for count in [4, 5] {
        let calibration = with_points(surveyed(&FLOOR[..count])).unwrap();
        assert_near(calibration.location(seen([0.2, 3.0], 1.2), 0).world.flatten(), [0.2, 3.0], 1e-8);
        assert_eq!((calibration.location([320.0, -40.0], 0).world, calibration.warnings()), (Some(None), vec![]));
    }
    let on_map =
        Vec::from_iter(surveyed(&FLOOR).into_iter().map(|[x, y, east, north]| [x, y, 5e5 - east, 4e6 + north]));
    let settings =
        CalibrationSettings { points: Some(on_map), homography_size: Some([640, 480]), ..Default::default() };
    let doubled = Calibration::new(&settings, Some(&wide()), [1280, 960], FRAME).unwrap();
    let pixel = seen([0.2, 3.0], 1.2).map(|it| 2.0 * it + 0.5);
    assert_near(doubled.location(pixel, 0).world.flatten(), [5e5 - 0.2, 4e6 + 3.0], 1e-4);
}

#[test]
fn points_that_describe_no_floor_are_refused_and_a_wrong_one_is_named() {
    let complaint = |points| with_points(points).unwrap_err().complaint;
    assert!(complaint(surveyed(&[[0.0, 1.5], [0.0, 2.0], [0.0, 3.0], [0.0, 4.0], [1.0, 3.0]])).contains("collinear"));
    assert!(complaint(surveyed(&[FLOOR[0], FLOOR[1], FLOOR[2], FLOOR[2]])).contains("repeated"));
    let mut swapped = surveyed(&FLOOR[..4]);
    (swapped[0][2], swapped[1][2]) = (swapped[1][2], swapped[0][2]);
    assert!(complaint(swapped).contains("swapped"));
    let mut mistyped = surveyed(&[&FLOOR[..], &[[0.0, 3.0], [-0.5, 2.0]]].concat());
    mistyped[5][2] = 0.3;
    assert!(with_points(mistyped).unwrap().warnings()[0].contains("number 6"));
}

#[test]
fn height_and_pitch_give_each_class_its_range() {
    let settings = CalibrationSettings { height: Some(1.2), pitch: Some(-25.0), ..Default::default() };
    let targets = [("floor", None), ("high", Some(1.25)), ("level", Some(1.2))];
    let calibration =
        Calibration::new(&settings, Some(&wide()), [640, 480], FRAME).unwrap().with_targets(&settings, targets);
    for (class, below) in [(0, 1.2), (1, -0.05)] {
        let Location { world, range, .. } = calibration.location(seen([-1.5, 3.6], below), class);
        assert_near(world.flatten(), [-1.5, 3.6], 1e-6);
        assert!((range.flatten().unwrap() - 3.9).abs() < 1e-6);
        assert_eq!(calibration.location(seen([0.0, 3.0], -below / 10.0), class).range, Some(None));
    }
    assert_eq!(calibration.location([320.0, 300.0], 2).range, Some(None));
    assert!(calibration.warnings()[0].contains("class.level.target_height equals"));
}

#[test]
fn a_step_in_pixels_is_scaled_through_the_lens_and_the_perspective() {
    let calibration = with_points(surveyed(&FLOOR)).unwrap();
    let [here, there] = [[1.0, 2.0], [1.0003, 2.0004]].map(|place| DVec2::from(seen(place, 1.2)));
    assert_near(calibration.location(here.into(), 0).in_world((there - here).into()), [0.0003, 0.0004], 1e-6);
}
