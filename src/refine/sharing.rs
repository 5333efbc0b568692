//! Shares out a region's pixels among the bodies in it.
//!
//! Each pixel goes to the body that it is nearest to, measured in that body's own radii. The bodies then move and turn
//! to their pieces, but keep their size, so that none grows at another's cost.

use super::bodies::Body;
use super::measure;
use super::runs::{self, Pieces};
use crate::objects::Run;

const ROUNDS: usize = 5;

/// Kept only for its memory.
#[derive(Default)]
pub struct Sharing {
    bodies: Vec<Body>,
    forms: Vec<([f64; 2], [f64; 3])>,
}

impl Sharing {
    pub fn among(&mut self, region: &[Run], bodies: impl Iterator<Item = Body>, pieces: &mut Pieces) {
        self.bodies.clear();
        self.bodies.extend(bodies);
        for _ in 0..ROUNDS {
            self.forms.clear();
            self.forms.extend(self.bodies.iter().map(|body| (body.position, body.form())));
            pieces.cut(region, self.forms.len(), |x, y| nearest(&self.forms, x.into(), y.into()));
            for (body, piece) in self.bodies.iter_mut().zip(pieces.figures.iter()) {
                let moments = measure::moments(piece, None);
                body.position = moments.centroid().map_or(body.position, Into::into);
                body.turn_to(moments.ellipse());
            }
        }
    }

    /// With nothing known of them, `count` round bodies start in a row along the region's length.
    pub fn evenly(&mut self, region: &[Run], count: usize, pieces: &mut Pieces) {
        let moments = measure::moments(region, None);
        let ((x, y), ellipse) = (moments.centroid().unwrap_or_default(), moments.ellipse());
        let (sin, cos) = libm::sincos(ellipse.and_then(|ellipse| ellipse.angle).unwrap_or(0.0));
        let (length, area) =
            (ellipse.map_or(1.0, |ellipse| ellipse.major), f64::from(runs::area(region)) / count as f64);
        let body = |place: usize| {
            let along = length * ((place as f64 + 0.5) / count as f64 - 0.5);
            Body::round([x + along * cos, y + along * sin], area)
        };
        self.among(region, (0..count).map(body), pieces);
    }
}

#[inline]
fn nearest(forms: &[([f64; 2], [f64; 3])], x: f64, y: f64) -> u32 {
    let mut nearest = (f64::INFINITY, 0);
    for (&(centre, [a, b, c]), index) in forms.iter().zip(0..) {
        let (dx, dy) = (x - centre[0], y - centre[1]);
        let distance = a * dx * dx + 2.0 * b * dx * dy + c * dy * dy;
        nearest = if distance < nearest.0 { (distance, index) } else { nearest };
    }
    nearest.1
}
