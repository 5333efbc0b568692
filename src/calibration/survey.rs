//! Finds a homography from points whose places are known.

use glam::{DMat2, DMat3, DVec2, DVec3};

pub const MAX_POINTS: usize = 1024;
/// Points that stray from a line by less than about this share of their spread count as on it.
const FLATNESS: f64 = 0.003;

/// The homography, row by row, that best takes each pair's first point to its second, in the second's units. Its third
/// coordinate is positive in the middle of the points. `None` unless some four have no three on a line.
pub fn fit_homography(pairs: &[([f64; 2], [f64; 2])]) -> Option<[f64; 9]> {
    let (from, to) = (normalizer(pairs.iter().map(|pair| pair.0))?, normalizer(pairs.iter().map(|pair| pair.1))?);
    let mut rows = [DVec3::Z; 3];
    // The linear equations weigh a point by its depth, so each round divides that out.
    for _ in 0..3 {
        let (mut plain, mut by_u, mut by_v, mut squared) = (DMat3::ZERO, DMat3::ZERO, DMat3::ZERO, DMat3::ZERO);
        for &(first, second) in pairs {
            let (point, image) = (from * DVec2::from(first).extend(1.0), to * DVec2::from(second).extend(1.0));
            let point = point / rows[2].dot(point).abs().max(0.05);
            let outer = DMat3::from_cols(point * point.x, point * point.y, point * point.z);
            plain += outer;
            by_u += outer * image.x;
            by_v += outer * image.y;
            squared += outer * image.truncate().length_squared();
        }
        // The first two rows follow from the third, which ends in 1.
        let [first, second] = [by_u, by_v].map(|sum| plain.inverse() * sum);
        let rest = squared - by_u * first - by_v * second;
        let block = DMat2::from_cols(rest.x_axis.truncate(), rest.y_axis.truncate());
        let third = (-(block.inverse() * rest.z_axis.truncate())).extend(1.0);
        rows = [first * third, second * third, third];
    }
    let matrix = (to.inverse() * DMat3::from_cols(rows[0], rows[1], rows[2]).transpose() * from).transpose();
    matrix.is_finite().then(|| matrix.to_cols_array())
}

/// Moves the points' middle to the origin, and makes their spread 1.
fn normalizer(points: impl ExactSizeIterator<Item = [f64; 2]> + Clone) -> Option<DMat3> {
    let (count, points) = (points.len() as f64, points.map(DVec2::from));
    let middle = points.clone().fold(DVec2::ZERO, |sum, point| sum + point) / count;
    let spread = (points.clone().map(|point| point.distance_squared(middle)).sum::<f64>() / count).sqrt();
    let points: Vec<_> = points.map(|point| (point - middle) / spread).collect();
    let matrix = DMat3::from_cols(DVec3::X / spread, DVec3::Y / spread, (-middle / spread).extend(1.0));
    (matrix.is_finite() && are_spread(&points)).then_some(matrix)
}

/// Some four points have no three on a line unless one line holds all the places but one.
fn are_spread(points: &[DVec2]) -> bool {
    let furthest = |distance: &dyn Fn(DVec2) -> f64| {
        points.iter().copied().max_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
    };
    let off = |from: DVec2, to: DVec2, point: DVec2| (to - from).normalize_or_zero().perp_dot(point - from).abs();
    let a = furthest(&DVec2::length);
    let b = furthest(&|point| point.distance(a));
    let c = furthest(&|point| off(a, b, point));
    // Such a line would hold two of any three places.
    [(a, b, c), (b, c, a), (c, a, b)].into_iter().all(|(from, to, other)| {
        points.iter().any(|&point| off(from, to, point) > FLATNESS && point.distance(other) > FLATNESS)
    })
}
