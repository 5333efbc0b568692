//! Remembers each tracked object's size and direction, for when it touches another.

use crate::moments::Ellipse;
use crate::objects::Objects;
use crate::tracker::Forecast;

/// The share of each sighting in a body's size, when it is alone and when it is cut out of a region.
const RATES: [f64; 2] = [0.15, 0.01];

/// An ellipse that is as good as an object, for telling whose a pixel is.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub id: u64,
    pub class: usize,
    pub position: [f64; 2],
    /// Half its length and half its width.
    pub radii: [f64; 2],
    /// The sine and cosine of its major axis.
    pub direction: (f64, f64),
    pub area: f64,
    pub times_alone: u64,
    /// For how many frames in a row it has shared a region too small to show it.
    pub unproven: u64,
}

impl Body {
    pub fn round(position: [f64; 2], area: f64) -> Self {
        let radii = [(area / std::f64::consts::PI).sqrt(); 2];
        Self { id: 0, class: 0, position, radii, direction: (0.0, 1.0), area, times_alone: 0, unproven: 0 }
    }

    /// (a, b, c), such that a·x² + 2b·x·y + c·y² is 1 on its border.
    pub fn form(&self) -> [f64; 3] {
        let ([along, across], (sin, cos)) = (self.radii.map(|radius| 1.0 / (radius * radius)), self.direction);
        [along * cos * cos + across * sin * sin, (along - across) * sin * cos, along * sin * sin + across * cos * cos]
    }

    pub fn turn_to(&mut self, ellipse: Option<Ellipse>) {
        self.direction = ellipse.and_then(|ellipse| ellipse.angle).map_or(self.direction, libm::sincos);
    }
}

#[derive(Default)]
pub struct Bodies {
    /// In order of id.
    pub list: Vec<Body>,
}

impl Bodies {
    /// Moves them to where their tracks are expected, and forgets the others. `forecasts` are in order of id.
    pub fn follow(&mut self, forecasts: &[Forecast]) {
        self.list.retain_mut(|body| {
            let forecast = forecasts.binary_search_by_key(&body.id, |forecast| forecast.id).map(|at| forecasts[at]);
            forecast.map(|forecast| (body.class, body.position) = (forecast.class, forecast.position)).is_ok()
        });
    }

    /// Learns from a frame's tracked objects, as far as they are of classes that are `wanted`.
    pub fn learn(&mut self, objects: &Objects, wanted: impl Fn(usize) -> bool) {
        let known = self.list.len();
        for (index, (blob, identity)) in objects.iter().zip(&objects.identities).enumerate() {
            if identity.is_merged || !wanted(blob.class.into()) {
                continue;
            }
            let at = self.list[..known].binary_search_by_key(&identity.id, |body| body.id).unwrap_or_else(|_| {
                self.list.push(Body { id: identity.id, ..Body::round([0.0; 2], blob.area.into()) });
                self.list.len() - 1
            });
            let (body, ellipse) = (&mut self.list[at], blob.moments.ellipse());
            let is_shared = objects.detail(index).is_some_and(|detail| detail.is_shared);
            // Only a new object, or one that was found to be several, halves or doubles at once.
            let has_changed = !is_shared && !(0.6..1.7).contains(&(f64::from(blob.area) / body.area));
            let rate =
                if at >= known || has_changed && body.times_alone < 10 { 1.0 } else { RATES[usize::from(is_shared)] };
            let radii =
                ellipse.map_or(body.radii, |ellipse| [ellipse.major, ellipse.minor].map(|axis| axis / 2.0 + 0.5));
            body.radii = [0, 1].map(|axis| body.radii[axis] + rate * (radii[axis] - body.radii[axis]));
            body.area += rate * (f64::from(blob.area) - body.area);
            body.turn_to(ellipse);
            if !is_shared {
                (body.times_alone, body.unproven) = (body.times_alone + 1, 0);
            }
        }
        self.list.sort_unstable_by_key(|body| body.id);
    }
}
