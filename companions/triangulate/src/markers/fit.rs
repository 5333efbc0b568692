//! The place where several cameras' rays meet.

use super::moment::Sighting;
use crate::camera::Camera;
use glam::{DMat3, DVec3};

/// The sine of the narrowest angle between two rays that tells a depth.
const LEAST_PARALLAX: f64 = 0.002;

/// In pixels.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// No camera may see a marker farther from its place than this.
    pub gate: f64,
    /// The error that this rig's markers usually have.
    pub typical: f64,
}

impl Tolerance {
    /// A miss beyond this is unusual for the rig.
    pub fn tight(self) -> f64 {
        (5.0 * self.typical).clamp(self.gate / 4.0, self.gate)
    }
}

#[derive(Clone)]
pub struct Fit {
    pub sightings: Vec<Sighting>,
    pub place: DVec3,
    /// The RMS and the largest of the misses, in pixels.
    pub error: f64,
    pub worst: f64,
}

impl Fit {
    pub fn new(cameras: &[Camera], sightings: Vec<Sighting>) -> Option<Self> {
        let first = sightings.first()?.glimpse.ray;
        sightings.iter().find(|sighting| first.cross(sighting.glimpse.ray).length() >= LEAST_PARALLAX)?;
        let rough = intersect(cameras, &sightings, |_| 1.0);
        // So weighted, distances from the rays are very nearly distances in the pictures.
        let place = intersect(cameras, &sightings, |it| it.focal * it.focal / it.centre.distance_squared(rough));
        let (mut sum, mut worst) = (0.0, 0.0_f64);
        for sighting in &sightings {
            let miss = cameras[sighting.camera].pixel(place)?.distance_squared(sighting.glimpse.pixel);
            (sum, worst) = (sum + miss, worst.max(miss));
        }
        let error = (sum / sightings.len() as f64).sqrt();
        error.is_finite().then(|| Self { sightings, place, error, worst: worst.sqrt() })
    }

    /// Leaves out, one by one, the sightings that spoil it: another marker's, or two that have run together.
    pub fn robust(cameras: &[Camera], mut sightings: Vec<Sighting>, tolerance: Tolerance) -> Option<Self> {
        loop {
            let count = sightings.len();
            let whole = Self::new(cameras, sightings.clone()).filter(|fit| fit.worst <= tolerance.gate);
            // Of three, any two agree better, so they cannot tell a slight culprit.
            if count <= 2 || whole.as_ref().is_some_and(|fit| count == 3 || fit.worst <= tolerance.tight()) {
                return whole;
            }
            let without = |at: usize| Self::new(cameras, [&sightings[..at], &sightings[at + 1..]].concat());
            match ((0..count).filter_map(without).min_by(|a, b| a.error.total_cmp(&b.error)), whole) {
                (Some(rest), None) => sightings = rest.sightings,
                (Some(rest), Some(whole)) if rest.error < 0.7 * whole.error => sightings = rest.sightings,
                (_, whole) => return whole,
            }
        }
    }

    pub fn sure_count(&self) -> usize {
        self.sightings.iter().filter(|sighting| sighting.is_sure()).count()
    }
}

/// The place with the least weighted sum of squared distances from the rays.
fn intersect(cameras: &[Camera], sightings: &[Sighting], weight: impl Fn(&Camera) -> f64) -> DVec3 {
    // Taken from one of the cameras, so that a distant origin costs no precision.
    let origin = cameras[sightings[0].camera].centre;
    let (mut matrix, mut target) = (DMat3::ZERO, DVec3::ZERO);
    for sighting in sightings {
        let (camera, ray) = (&cameras[sighting.camera], sighting.glimpse.ray);
        let across = (DMat3::IDENTITY - DMat3::from_cols(ray * ray.x, ray * ray.y, ray * ray.z)) * weight(camera);
        (matrix, target) = (matrix + across, target + across * (camera.centre - origin));
    }
    origin + matrix.inverse() * target
}
