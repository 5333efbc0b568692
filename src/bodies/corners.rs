//! The pose of a flat target, from the four corners of one object.

use super::pose::{Pair, Sight};
use super::scene::Fit;
use super::settings::MAX_MARKERS;
use super::shape::Shape;
use crate::calibration::Intrinsics;
use glam::DVec2;

/// Corners come from a hull of whole pixels.
pub const LEAST_NOISE: f64 = 0.5;
/// Anything small or thin has the corners of some distant or slanted target. These are in pixels, and as a share.
const MIN_THICKNESS: f64 = 4.0;
const MIN_FACING: f64 = 0.17;

/// Leaves the fit's pairs in `pairs`.
pub fn fit(
    lens: &Intrinsics,
    shape: &Shape,
    max_error: Option<f64>,
    corners: [[f64; 2]; 4],
    pairs: &mut Vec<Pair>,
) -> Option<Fit> {
    let corners = corners.map(DVec2::from);
    let (rising, falling) = (corners[2] - corners[0], corners[3] - corners[1]);
    let diagonal = rising.length().max(falling.length());
    if rising.perp_dot(falling).abs() <= 2.0 * MIN_THICKNESS * diagonal {
        return None;
    }
    pairs.clear();
    for (&point, corner) in shape.points.iter().zip(corners) {
        pairs.push((point, Sight::new(lens, corner)?));
    }
    let tolerance = max_error.unwrap_or(0.03 * diagonal);
    let mut best: Option<Fit> = None;
    for triangle in shape.triangles.iter().take(2) {
        triangle.place(triangle.corners.map(|corner| pairs[corner].1.direction()), |placing| {
            let limit = best.map_or(4.0 * tolerance * tolerance, |best| best.cost);
            if let Some((pose, cost)) = placing.pose().refined(pairs, limit) {
                best = Some(Fit { pose, pairing: [None; MAX_MARKERS], seen: 4, cost });
            }
        });
    }
    let normal = (shape.points[2] - shape.points[0]).cross(shape.points[3] - shape.points[1]).normalize();
    best.filter(|Fit { pose, .. }| (pose.rotation * normal).dot(pose.position.normalize()).abs() >= MIN_FACING)
}

/// Whether the points go round a convex figure, as an object's corners do.
pub fn are_in_order(shape: &Shape) -> bool {
    let point = |index: usize| shape.points[index % 4];
    let bend = |index: usize| (point(index + 1) - point(index)).cross(point(index + 2) - point(index + 1));
    (0..4).all(|index| bend(index).dot(bend(index + 1)) > 0.0)
}
