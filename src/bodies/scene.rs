//! The objects that may be a body's markers, and how well a pose explains them.

use super::pose::{Pair, Pose, Sight};
use super::settings::{MAX_MARKERS, MIN_POINTS};
use super::shape::Shape;
use crate::calibration::Intrinsics;
use glam::DVec2;

/// No centroid is trusted to be better than this, in pixels.
pub const LEAST_NOISE: f64 = 0.05;
/// Of the figure that the spots make, as a share of its length.
const MIN_THICKNESS: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Spot {
    /// Its place among the frame's objects.
    pub object: usize,
    pub pixel: DVec2,
    /// How far its pixels extend.
    pub reach: f64,
}

/// For each marker, the index of its spot. Markers that have run together share one.
pub type Pairing = [Option<u32>; MAX_MARKERS];

#[derive(Clone, Copy)]
pub struct Fit {
    pub pose: Pose,
    pub pairing: Pairing,
    /// How many spots it rests on.
    pub seen: usize,
    /// The sum of their squared errors.
    pub cost: f64,
}

impl Fit {
    /// An estimate of each coordinate's squared error. The pose itself takes up six coordinates.
    pub fn variance(&self) -> f64 {
        self.cost / (2 * self.seen - 6) as f64
    }

    /// Whether a pose of this `cost` is within three standard deviations, given the least noise to expect.
    pub fn is_rivalled_at(&self, cost: f64, least_noise: f64) -> bool {
        cost <= self.rival_cost(least_noise)
    }

    pub fn rival_cost(&self, least_noise: f64) -> f64 {
        self.cost + 9.0 * self.variance().max(least_noise * least_noise)
    }
}

pub struct Scene<'a> {
    pub lens: &'a Intrinsics,
    pub shape: &'a Shape,
    pub max_error: Option<f64>,
    pub spots: &'a [Spot],
    /// Those of the latest fit.
    pub pairs: &'a mut Vec<Pair>,
}

impl Scene<'_> {
    /// Roughly how many pixels the body spans.
    pub fn size(&self, pose: &Pose) -> f64 {
        self.lens.focal[0].abs() * self.shape.size / pose.position.length()
    }

    /// The greatest error that it may have.
    pub fn tolerance(&self, pose: &Pose) -> f64 {
        self.max_error.unwrap_or((0.01 * self.size(pose)).max(1.0))
    }

    pub fn pixel(&self, pose: &Pose, marker: usize) -> Option<DVec2> {
        Some(pose.of(self.shape.points[marker])).filter(|at| at.z > 0.0).map(|at| self.lens.pixel(at.into()).into())
    }

    /// Gives each marker the nearest spot within `gate` pixels, unless another marker is nearer to that.
    pub fn pair_up(&self, pose: &Pose, gate: f64) -> Pairing {
        assign(self.shape.points.len(), |marker| {
            nearest(self.spots.iter().map(|spot| spot.pixel), self.pixel(pose, marker)?, gate)
        })
    }

    /// Gives each marker that has no spot the one that covers its place, if another marker has that.
    pub fn with_merged(&self, pose: &Pose, pairing: Pairing) -> Pairing {
        let mut merged = pairing;
        for marker in (0..self.shape.points.len()).filter(|&marker| pairing[marker].is_none()) {
            merged[marker] = self.pixel(pose, marker).and_then(|pixel| {
                pairing.into_iter().flatten().find(|&spot| {
                    let spot = &self.spots[spot as usize];
                    spot.pixel.distance(pixel) <= spot.reach
                })
            });
        }
        merged
    }

    /// Fills `pairs`. A shared spot stands for the point between its markers.
    pub fn gather(&mut self, pairing: &Pairing, sight: impl Fn(usize) -> Option<Sight>) {
        let (points, pairing) = (&self.shape.points, &pairing[..self.shape.points.len()]);
        self.pairs.clear();
        for (marker, spot) in pairing.iter().enumerate() {
            if !pairing[..marker].contains(spot)
                && let Some(sight) = spot.and_then(|spot| sight(spot as usize))
            {
                let sharers = points.iter().zip(pairing).filter(|(_, other)| *other == spot).map(|(point, _)| point);
                self.pairs.push((sharers.clone().sum::<glam::DVec3>() / sharers.count() as f64, sight));
            }
        }
    }

    pub fn gather_afresh(&mut self, pairing: &Pairing) {
        let (lens, spots) = (self.lens, self.spots);
        self.gather(pairing, |spot| Sight::new(lens, spots[spot].pixel));
    }

    /// The best pose near `start` for the gathered pairs, if its error is at most `tolerance`.
    pub fn fit(&self, start: &Pose, pairing: &Pairing, tolerance: f64) -> Option<Fit> {
        let seen = Some(self.pairs.len()).filter(|&seen| seen >= MIN_POINTS && self.spans_a_triangle())?;
        let (pose, cost) = start.refined(self.pairs, seen as f64 * tolerance * tolerance)?;
        Some(Fit { pose, pairing: *pairing, seen, cost })
    }

    /// A row of lights hides any turn about it, and fits a flat body that is seen edge-on far too easily.
    fn spans_a_triangle(&self) -> bool {
        let arms = || self.pairs.iter().map(|(_, sight)| sight.ray - self.pairs[0].1.ray);
        let longest = arms().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
        arms().any(|arm| arm.perp_dot(longest).abs() > MIN_THICKNESS * longest.length_squared())
    }
}

/// The index and squared distance of the point nearest to `target`, if that is within `gate`.
#[inline]
pub fn nearest(points: impl Iterator<Item = DVec2>, target: DVec2, gate: f64) -> Option<(u32, f64)> {
    let mut best = (None, gate * gate);
    for (index, point) in (0..).zip(points) {
        let distance = point.distance_squared(target);
        if distance < best.1 {
            best = (Some(index), distance);
        }
    }
    Some((best.0?, best.1))
}

/// Each marker gets the spot of its `choice`, unless another has chosen that from nearer.
pub fn assign(markers: usize, choice: impl Fn(usize) -> Option<(u32, f64)>) -> Pairing {
    let (mut pairing, mut distances) = ([None; MAX_MARKERS], [0.0; MAX_MARKERS]);
    for marker in 0..markers {
        let Some((spot, distance)) = choice(marker) else { continue };
        match pairing[..marker].iter().position(|&other| other == Some(spot)) {
            Some(holder) if distances[holder] <= distance => continue,
            Some(holder) => pairing[holder] = None,
            None => {}
        }
        (pairing[marker], distances[marker]) = (Some(spot), distance);
    }
    pairing
}

/// The fit with its plane tilted the other way, if that is another pose and is about as good, or better.
pub fn mirror_image(fit: &Fit, pairs: &[Pair], least_noise: f64) -> Option<Fit> {
    let (pose, cost) = fit.pose.mirrored(pairs).refined(pairs, fit.rival_cost(least_noise))?;
    (!pose.is_turned_like(&fit.pose)).then_some(Fit { pose, cost, ..*fit })
}
