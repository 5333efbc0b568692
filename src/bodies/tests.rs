use super::pose::Pose;
use super::*;
use crate::backend::Blob;
use crate::calibration::Distortion;
use fastrand::Rng;
use glam::{DQuat, DVec2, EulerRot};

const FIVE: [[f64; 3]; 5] =
    [[0.09, 0.07, 0.05], [0.05, -0.1, 0.02], [-0.07, -0.08, 0.08], [-0.08, 0.03, 0.04], [0.0, 0.02, -0.04]];
const GOAL: [[f64; 3]; 4] = [[-0.5, -0.2, 0.0], [0.5, -0.2, 0.0], [0.3, 0.2, 0.0], [-0.3, 0.2, 0.0]];

fn lens() -> Intrinsics {
    let mut coefficients = [0.0; 14];
    coefficients[..4].copy_from_slice(&[-0.28, 0.08, 0.001, -0.0005]);
    Intrinsics::new([520.0; 2], [376.0, 240.0], Distortion::Pinhole(coefficients))
}

fn of_markers(markers: &[[f64; 3]]) -> BodySettings {
    BodySettings { markers: Some(markers.to_vec()), ..Default::default() }
}

fn pose(angles: [f64; 3], position: [f64; 3]) -> Pose {
    Pose { rotation: DQuat::from_euler(EulerRot::XYZ, angles[0], angles[1], angles[2]), position: position.into() }
}

fn flying(seq: u64) -> Pose {
    let t = seq as f64 / 60.0;
    let position = [0.35 * (1.1 * t).sin(), 0.2 * (1.7 * t).cos(), 1.7 + 0.7 * (1.2 * t).sin()];
    pose([0.6 * (1.3 * t).sin(), 0.6 * (0.9 * t + 1.0).sin(), 1.2 * t], position)
}

fn seen(points: &[[f64; 3]], pose: &Pose) -> Vec<DVec2> {
    points.iter().map(|&point| lens().pixel(pose.of(point.into()).into()).into()).collect()
}

/// In its units, and in degrees.
fn miss(found: &BodyPose, truth: &Pose) -> (f64, f64) {
    let [w, x, y, z] = found.rotation;
    let cosine = DQuat::from_xyzw(x, y, z, w).dot(truth.rotation).abs().min(1.0);
    (truth.position.distance(found.position.into()), 2.0 * cosine.acos().to_degrees())
}

struct Rig {
    bodies: Bodies,
    objects: Objects,
    rng: Rng,
    /// The standard deviation of each coordinate.
    noise: f64,
    seq: u64,
}

impl Rig {
    fn new(markers: &[&[[f64; 3]]], noise: f64) -> Self {
        let (mut bodies, settings) =
            (Bodies::default(), Vec::from_iter(markers.iter().map(|markers| of_markers(markers))));
        settings.iter().for_each(|settings| check(settings).unwrap());
        let named = ["a", "b"].into_iter().zip(&settings).map(|(name, settings)| (name, settings, 0));
        bodies.configure(Some(lens()), Rect { x: 0, y: 0, width: 752, height: 480 }, named);
        Self { bodies, objects: Objects::default(), rng: Rng::with_seed(1), noise, seq: 0 }
    }

    fn show(&mut self, pixels: &[DVec2]) -> Vec<BodyPose> {
        let mut blob = |pixel: &DVec2| {
            let [x, y] = pixel
                .to_array()
                .map(|it| it + self.noise * 2.0 * (self.rng.f64() + self.rng.f64() + self.rng.f64() - 1.5));
            let moments = [1 << 20, (x * 1048576.0) as u64, (y * 1048576.0) as u64, 0, 0, 0, 0, 0, 0, 0].into();
            let (left, top, area) = (x as u16 - 3, y as u16 - 3, self.rng.u32(20..40));
            Blob { moments, area, left, top, right: left + 6, bottom: top + 6, first_x: left, ..Default::default() }
        };
        self.objects.refill(u32::MAX, |detections| detections.blobs.extend(pixels.iter().map(&mut blob)));
        self.bodies.find(&mut self.objects, self.seq);
        self.seq += 1;
        self.objects.poses.found.clone()
    }

    fn strays(&mut self, count: usize, side: f64) -> Vec<DVec2> {
        (0..count)
            .map(|_| DVec2::new(376.0, 240.0) + (DVec2::new(self.rng.f64(), self.rng.f64()) - 0.5) * side)
            .collect()
    }
}

#[test]
fn one_of_a_triangles_poses_is_the_true_one() {
    let (shape, mut rng) = (Shape::new(&FIVE, true).unwrap(), Rng::with_seed(2));
    for triangle in shape.triangles.iter().cycle().take(2000) {
        let truth = pose([(); 3].map(|()| 6.3 * rng.f64()), [rng.f64() - 0.5, rng.f64() - 0.5, 0.3 + 5.0 * rng.f64()]);
        let mut nearest = f64::INFINITY;
        triangle.place(triangle.corners.map(|corner| truth.of(shape.points[corner]).normalize()), |placing| {
            let misses = shape.points.iter().map(|&point| placing.pose().of(point).distance(truth.of(point)));
            nearest = nearest.min(misses.fold(0.0, f64::max));
        });
        assert!(nearest < 1e-4, "{nearest} at {truth:?}");
    }
}

#[test]
fn a_body_is_followed_through_a_hidden_marker_and_a_reflection_beside_its_place() {
    let mut rig = Rig::new(&[&FIVE], 0.02);
    let mut misses = Vec::new();
    for seq in 0..300 {
        let mut pixels = seen(&FIVE, &flying(seq));
        match seq {
            60..90 => drop(pixels.remove(0)),
            120..160 => pixels.push(pixels[0] + DVec2::new(70.0, -45.0)),
            200..230 => pixels[2] += DVec2::new(5.0, 4.0),
            _ => {}
        }
        misses.extend(rig.show(&pixels).iter().map(|found| miss(found, &flying(seq))));
    }
    assert_eq!(misses.len(), 300);
    assert!(misses.iter().all(|&(length, angle)| length < 0.005 && angle < 1.0), "{misses:?}");
}

#[test]
fn markers_that_run_together_stand_for_the_point_between_them() {
    let markers = [[0.1, 0.0, 0.0], [0.0, 0.13, 0.02], [-0.08, -0.06, 0.0], [0.0, 0.0, 0.1], [0.0, 0.0, -0.03]];
    let mut rig = Rig::new(&[&markers], 0.02);
    for step in -30..30 {
        let truth = pose([0.0, f64::from(step) / 100.0, 0.0], [0.0, 0.0, 1.5]);
        let mut pixels = seen(&markers, &truth);
        if pixels[3].distance(pixels[4]) < 5.0 {
            pixels[3] = (pixels[3] + pixels.pop().unwrap()) / 2.0;
        }
        let found = rig.show(&pixels);
        assert!(found.len() == 1 && miss(&found[0], &truth).1 < 1.5, "{step}: {found:?}");
    }
}

#[test]
fn a_fresh_search_finds_any_body_in_any_pose_among_strays() {
    let mut rng = Rng::with_seed(3);
    for (count, hidden, strays, noise) in
        [(4, 0, 0, 0.05), (5, 0, 7, 0.2), (5, 1, 0, 0.03), (6, 1, 3, 0.1), (10, 3, 2, 0.2)]
    {
        let (mut right, mut wrong) = (0, 0);
        for _ in 0..40 {
            let markers = Vec::from_iter((0..count).map(|_| [(); 3].map(|()| 0.3 * rng.f64() - 0.15)));
            let (mut rig, truth) =
                (Rig::new(&[&markers], noise), pose([(); 3].map(|()| 6.3 * rng.f64()), [0.2, -0.1, 1.2]));
            rig.rng = rng.fork();
            let pixels = [&seen(&markers, &truth)[hidden..], &rig.strays(strays, 400.0)].concat();
            // With markers hidden, a search may take a second frame to reach a triangle that is seen.
            let found = (0..=hidden.min(1)).find_map(|_| rig.show(&pixels).pop());
            if let Some(found) = found.as_ref().filter(|found| !found.is_ambiguous) {
                *if miss(found, &truth).1 < 5.0 { &mut right } else { &mut wrong } += 1;
            }
        }
        assert!(right >= 34 && wrong == 0, "{count} markers, {hidden} hidden: {right} right and {wrong} wrong");
    }
}

#[test]
fn stray_lights_seldom_give_a_pose() {
    for (markers, strays, side) in [(4, 4, 150.0), (5, 5, 150.0), (5, 5, 40.0), (5, 8, 400.0)] {
        let mut rig = Rig::new(&[&FIVE[..markers]], 0.0);
        let mut is_fooled = |_: &i32| {
            let pixels = rig.strays(strays, side);
            !rig.show(&pixels).is_empty()
        };
        let fooled = (0..400).filter(&mut is_fooled).count();
        assert!(fooled <= 8, "{markers} markers, {strays} lights within {side}: {fooled} poses");
    }
}

#[test]
fn nothing_is_published_from_memory() {
    let mut rig = Rig::new(&[&FIVE], 0.02);
    for (seq, shown) in (0..).zip([5, 5, 5, 3, 0, 4, 5]) {
        let found = rig.show(&seen(&FIVE, &flying(seq))[..shown]);
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| it.seen as usize)),
            Vec::from_iter((shown >= 4).then_some(shown))
        );
    }
}

#[test]
fn markers_in_a_line_give_no_pose_while_the_others_are_hidden() {
    let wand = [[-0.15, 0.0, 0.0], [-0.08, 0.0, 0.0], [0.03, 0.0, 0.0], [0.15, 0.0, 0.0], [0.05, 0.1, 0.0]];
    let (mut rig, pixels) = (Rig::new(&[&wand], 0.02), seen(&wand, &pose([0.5, 0.3, 0.0], [0.0, 0.0, 1.0])));
    assert_eq!([5, 4].map(|shown| rig.show(&pixels[..shown]).len()), [1, 0]);
}

#[test]
fn a_crowd_ends_a_search_but_not_the_following() {
    let mut rig = Rig::new(&[&FIVE], 0.02);
    let crowd = rig.strays(1000, 460.0);
    assert_eq!((rig.show(&crowd), &rig.objects.poses.abandoned[..]), (vec![], &["a".into()][..]));
    for seq in 0..40 {
        let found = rig.show(&[&seen(&FIVE, &flying(seq)), &crowd[..if seq < 5 { 0 } else { 1000 }]].concat());
        assert!(found.len() == 1 && miss(&found[0], &flying(seq)).1 < 1.0, "{seq}: {found:?}");
    }
}

#[test]
fn two_bodies_share_a_class() {
    let other = [[0.1, 0.0, 0.0], [0.0, 0.13, 0.02], [-0.08, -0.06, 0.0], [0.03, -0.04, 0.1], [-0.1, 0.05, -0.03]];
    let (mut rig, still) = (Rig::new(&[&FIVE, &other], 0.05), pose([0.3, 0.2, 2.0], [-0.5, -0.2, 1.4]));
    for seq in 0..20 {
        let found = rig.show(&[seen(&other, &still), seen(&FIVE, &flying(seq))].concat());
        assert!(miss(&found[0], &flying(seq)).1 < 1.0 && miss(&found[1], &still).1 < 1.0, "{found:?}");
    }
}

#[test]
fn flat_markers_are_ambiguous_from_afar_only() {
    let flat = FIVE.map(|[x, y, _]| [x, y, 0.0]);
    for (distance, is_ambiguous) in [(0.5, false), (7.0, true)] {
        let found = Rig::new(&[&flat], 0.02).show(&seen(&flat, &pose([0.0, 0.3, 0.0], [0.0, 0.0, distance])));
        assert_eq!(found[0].is_ambiguous, is_ambiguous, "{found:?}");
    }
}

#[test]
fn four_corners_give_a_pose_unless_they_are_of_another_shape() {
    let (shape, mut pairs) = (Shape::new(&GOAL, false).unwrap(), Vec::new());
    let mut fit = |points: &[[f64; 3]], truth: &Pose| {
        let corners = seen(points, truth);
        let fit = corners::fit(&lens(), &shape, None, std::array::from_fn(|index| corners[index].into()), &mut pairs)?;
        Some((
            fit.pose.position.distance(truth.position),
            scene::mirror_image(&fit, &pairs, corners::LEAST_NOISE).is_some(),
        ))
    };
    for (turn, distance, is_ambiguous) in [(0.6, 2.5, false), (0.0, 2.5, false), (-1.0, 1.5, false), (0.4, 14.0, true)]
    {
        let (miss, has_rival) = fit(&GOAL, &pose([0.0, turn, 0.0], [0.1, -0.1, distance])).unwrap();
        assert!(miss < 1e-4 && has_rival == is_ambiguous, "{turn} at {distance}: {miss}");
    }
    let square = [[-0.3, -0.3, 0.0], [0.3, -0.3, 0.0], [0.3, 0.3, 0.0], [-0.3, 0.3, 0.0]];
    assert_eq!(fit(&square, &pose([0.0; 3], [0.0, 0.0, 4.0])), None);
    assert_eq!(fit(&GOAL, &pose([0.0; 3], [0.0, 0.0, 100.0])), None);
}

#[test]
fn points_that_cannot_give_a_pose_are_refused_by_name() {
    let square = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    for (markers, word) in [
        (&FIVE[..3], "from 4 to 32"),
        (&[FIVE[0], FIVE[1], FIVE[2], FIVE[1]], "numbers 2 and 4"),
        (&[[0.0; 3]; 4], "repeated"),
        (&[0.0, 1.0, 3.0, 7.0].map(|it| [it, 2.0 * it, 5.0]), "collinear"),
        (&square, "symmetric"),
        (&GOAL, "symmetric"),
        (&[&square[..], &[[0.5, 0.5, 1.0]]].concat(), "symmetric"),
        (&[FIVE[0], FIVE[1], FIVE[2], [f64::NAN; 3]], "numbers within"),
    ] {
        let complaint = check(&of_markers(markers)).unwrap_err().complaint;
        assert!(complaint.contains(word), "{markers:?}: {complaint}");
    }
    // A mirror image is no turn.
    check(&of_markers(&[[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0, 1.0, 1.0]])).unwrap();
    let of_corners =
        |order: [usize; 4]| check(&BodySettings { corners: Some(order.map(|it| square[it])), ..Default::default() });
    assert!(of_corners([0, 1, 2, 3]).is_ok() && of_corners([0, 1, 3, 2]).is_err());
}
