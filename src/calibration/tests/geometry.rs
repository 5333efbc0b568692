use super::homography::is_invertible;
use super::*;

const VGA: [u32; 2] = [640, 480];
const IDENTITY: [f64; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
/// A level camera 1 above the ground, whose horizon is row 240.
const LEVEL: [f64; 9] = [1.0, 0.0, -320.0, 0.0, 0.0, 500.0, 0.0, 1.0, -240.0];

#[track_caller]
fn assert_near(got: Option<[f64; 2]>, expected: [f64; 2]) {
    assert!(
        got.is_some_and(|got| (0..2).all(|axis| (got[axis] - expected[axis]).abs() < 1e-9)),
        "{got:?} {expected:?}"
    );
}

fn with_homography(homography: [f64; 9]) -> CalibrationSettings {
    CalibrationSettings { homography: Some(homography), ..Default::default() }
}

fn fit(settings: &CalibrationSettings, lens: Option<&Lens>, size: [u32; 2]) -> Result<Calibration, Mismatch> {
    Calibration::new(settings, lens, size, Rect { x: 0, y: 0, width: size[0], height: size[1] })
}

fn locate(lens: Option<&Lens>, homography: [f64; 9], centroid: [f64; 2]) -> Location {
    fit(&with_homography(homography), lens, VGA).unwrap().location(centroid, 0)
}

#[test]
fn each_model_undoes_opencvs_projection() {
    // Where `projectPoints` and `fisheye::projectPoints` of OpenCV 5.1 put the ray (0.625, -0.4375).
    for (model, count, pixel) in [
        ("plumb_bob", 4, [591.9826456317901, 49.514328571319595]),
        ("plumb_bob", 5, [591.365875962399, 49.94391080258788]),
        ("rational_polynomial", 8, [581.8393514821147, 56.57916841263199]),
        ("rational_polynomial", 12, [582.8350284764384, 57.24322287125017]),
        ("rational_polynomial", 14, [585.1573665583328, 55.839195340011315]),
        ("equidistant", 4, [562.0314736599645, 70.4913651990737]),
    ] {
        assert_near(intrinsics(model, &COEFFICIENTS[..count]).ray(pixel), [0.625, -0.4375]);
        assert_near(Some(intrinsics(model, &COEFFICIENTS[..count]).pixel([1.25, -0.875, 2.0])), pixel);
    }
}

#[test]
fn a_pixel_that_no_ray_reaches_has_no_bearing_and_no_place() {
    // r(1 - r²/2) never passes 0.544, and the corner is at 0.8. A false root lies on the far side.
    let folded = locate(Some(&lens("plumb_bob", &[-0.5, 0.0, 0.0, 0.0])), IDENTITY, [0.0, 0.0]);
    assert_eq!(folded, Location { bearing: Some(None), world: Some(None), ..Default::default() });
    assert_eq!(intrinsics("fisheye", &[0.0; 4]).ray([322.25 + 500.5 * 1.6, 237.5]), None, "behind the camera");
}

#[test]
fn the_homography_takes_undistorted_pixels() {
    let (lens, homography) = (lens("plumb_bob", &COEFFICIENTS[..5]), [2.0, 0.0, 10.0, 0.0, 3.0, 0.0, 0.0, 0.0, 2.0]);
    let [x, y] = choose(&lens, None).unwrap().ray([600.0, 50.0]).unwrap();
    let location = locate(Some(&lens), homography, [600.0, 50.0]);
    assert_near(location.bearing.flatten(), [x.atan(), y.atan()]);
    assert_near(location.world.flatten(), [500.5 * x + 322.25 + 5.0, 1.5 * (498.0 * y + 237.5)]);
    let Location { bearing, world, .. } = locate(None, homography, [600.0, 50.0]);
    assert_eq!((bearing, world), (None, Some(Some([605.0, 75.0]))));
}

#[test]
fn the_ground_is_on_the_side_of_the_regions_bottom_centre() {
    for sign in [1.0, -1.0] {
        let settings = with_homography(LEVEL.map(|value| value * sign));
        let places = |height| {
            let calibration = Calibration::new(&settings, None, VGA, Rect { x: 0, y: 0, width: 640, height }).unwrap();
            [140.0, 240.0, 340.0].map(|y| calibration.location([420.0, y], 0).world.unwrap())
        };
        assert_eq!(places(480), [None, None, Some([1.0, 5.0])]);
        assert_eq!(places(241), [None, None, Some([1.0, 5.0])], "the region ends on the horizon");
        assert_eq!(places(200), [Some([-1.0, -5.0]), None, None], "a ceiling");
    }
}

#[test]
fn the_ground_is_found_through_the_lens() {
    let horizon_at = |row: f64| [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, -row];
    let are_on_the_ground = |lens: &Lens, row, ys: [f64; 2]| {
        ys.map(|y| locate(Some(lens), horizon_at(row), [322.0, y]).world != Some(None))
    };
    // Undistorted, the last row is at 498.
    assert_eq!(are_on_the_ground(&lens("plumb_bob", &COEFFICIENTS[..5]), 485.0, [400.0, 478.0]), [false, true]);
    // No ray reaches the last row.
    assert_eq!(are_on_the_ground(&lens("plumb_bob", &[-1.0, 0.0, 0.0, 0.0]), 300.0, [200.0, 400.0]), [false, true]);
}

#[test]
fn another_resolution_sees_the_same_rays_unless_its_shape_differs() {
    let (settings, lens) = (CalibrationSettings::default(), lens("plumb_bob", &COEFFICIENTS[..5]));
    let [own, doubled] = [VGA, [1280, 960]].map(|size| fit(&settings, Some(&lens), size).unwrap());
    assert_near(
        doubled.location([200.5, 100.5], 0).bearing.flatten(),
        own.location([100.0, 50.0], 0).bearing.flatten().unwrap(),
    );
    assert!(own.warnings().is_empty());
    assert!(matches!(&doubled.warnings()[..], [only] if only.contains("scaled to 1280x960") && only.contains("CSI")));
    assert!(fit(&settings, Some(&lens), [1280, 720]).unwrap_err().to_string().contains("640x480"));
    assert!(Resize::new([1280, 720], [854, 480]).is_some() && Resize::new([1280, 720], [848, 480]).is_none());
    let sizeless = Lens::parse("K: [500, 0, 322, 0, 500, 237, 0, 0, 1]\nD: [0, 0, 0, 0, 0]").unwrap();
    assert!(fit(&settings, Some(&sizeless), [320, 240]).is_err());
}

#[test]
fn a_homography_is_scaled_only_if_its_size_is_stated() {
    let (sizeless, lens) = (with_homography(LEVEL), lens("plumb_bob", &COEFFICIENTS[..5]));
    let stated = |size| CalibrationSettings { homography_size: Some(size), ..sizeless.clone() };
    for lens in [None, Some(&lens)] {
        let [own, doubled] = [VGA, [1280, 960]].map(|size| fit(&stated(VGA), lens, size).unwrap());
        let place = own.location([420.0, 340.0], 0).world.flatten().unwrap();
        assert_near(doubled.location([840.5, 680.5], 0).world.flatten(), place);
        assert_eq!(doubled.location([840.5, 400.0], 0).world, Some(None));
        assert!(own.warnings().is_empty() && doubled.warnings().concat().contains("homography is for 640x480"));
    }
    assert!(fit(&stated(VGA), None, [1280, 720]).unwrap_err().to_string().starts_with("calibration.homography is for"));
    let doubts = |settings| fit(settings, Some(&lens), [1280, 960]).unwrap().warnings().concat().contains("homography");
    assert!(doubts(&sizeless) && !doubts(&stated([1280, 960])));
    assert_near(fit(&sizeless, None, [1280, 960]).unwrap().location([420.0, 340.0], 0).world.flatten(), [1.0, 5.0]);
}

#[test]
fn four_coefficients_are_in_doubt_until_a_model_is_named() {
    for (rest, is_in_doubt) in [
        ("D: [0.1, 0, 0, 0]", true),
        ("D: [0.1, 0, 0, 0, 0]", false),
        ("D: [0.1, 0, 0, 0]\ndistortion_model: plumb_bob", false),
        ("D: [0.1, 0, 0, 0]\ndistortion_model: fisheye", false),
        ("D: [0.1, 0, 0, 0]\nfisheye_model: 0", false),
    ] {
        let lens = Lens::parse(&format!("K: [500, 0, 322, 0, 500, 237, 0, 0, 1]\n{rest}")).unwrap();
        let warnings = fit(&CalibrationSettings::default(), Some(&lens), VGA).unwrap().warnings();
        assert_eq!(warnings.concat().contains("fisheye"), is_in_doubt, "{rest}");
    }
}

#[test]
fn only_a_flattening_homography_is_refused() {
    assert!(is_invertible(&[1e-6, 0.0, 0.0, 0.0, 1e-6, 0.0, 0.0, 0.0, 1.0]));
    assert!(!is_invertible(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]));
    assert!(!is_invertible(&[f64::NAN, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]));
}
