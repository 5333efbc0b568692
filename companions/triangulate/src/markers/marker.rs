//! One marker, from instant to instant.

use super::fit::{Fit, Tolerance};
use super::moment::{Moment, Sighting};
use glam::DVec3;

/// A marker that no camera sees keeps its id for this long.
const PATIENCE_US: i64 = 1_000_000;
/// How fast an unseen marker may stray from its course, in radians a second as a camera sees it.
const STRAYING: f64 = 0.5;

pub struct Marker {
    pub id: u64,
    pub class: usize,
    /// Else it is not followed, and must be found afresh each time.
    pub is_proven: bool,
    /// When it last had a place.
    pub time: i64,
    /// Its trail in each camera that last saw it.
    pub trails: Vec<(usize, u64)>,
    place: DVec3,
    /// In units a microsecond.
    velocity: DVec3,
    /// When any camera last saw it.
    glimpsed: i64,
}

impl Marker {
    pub fn new(id: u64, time: i64, fit: &Fit) -> Self {
        let (class, place) = (fit.sightings[0].class, fit.place);
        Self { id, class, is_proven: false, time, trails: Vec::new(), place, velocity: DVec3::ZERO, glimpsed: time }
    }

    pub fn expected(&self, time: i64) -> DVec3 {
        self.place + self.velocity * (time - self.time).clamp(0, PATIENCE_US) as f64
    }

    /// Looks for it where it is expected, and along its trails. It takes nothing yet.
    pub fn follow(&self, moment: &Moment, tolerance: Tolerance) -> Option<Fit> {
        let (expected, radius) = (self.expected(moment.time), 2.0 * tolerance.gate);
        let pick = |&camera: &usize| {
            let own = self.trails.iter().find(|trail| trail.0 == camera).and_then(|it| moment.of_trail(camera, it.1));
            let Some(pixel) = moment.cameras[camera].pixel(expected) else { return own };
            // A tracker can swap two markers' ids, and a bounce can spoil the expectation.
            own.filter(|own| own.glimpse.pixel.distance(pixel) <= radius)
                .or_else(|| moment.nearest(camera, self.class, pixel, radius))
                .or(own)
        };
        let (sure, doubtful): (Vec<Sighting>, Vec<_>) =
            moment.usable.iter().filter_map(pick).partition(|it| it.is_sure());
        if sure.len() == 1 {
            // Along the baseline a blend of two markers fits as well as either, at a depth that is neither's.
            let camera = &moment.cameras[sure[0].camera];
            let reach = radius / camera.focal * camera.centre.distance(expected);
            let fit = Fit::robust(moment.cameras, [sure, doubtful].concat(), tolerance);
            return fit.filter(|fit| fit.sure_count() > 0 && fit.place.distance(expected) <= reach);
        }
        let fit = Fit::robust(moment.cameras, sure.clone(), tolerance)?;
        let is_new = |more: &Sighting| sure.iter().all(|tried| (tried.camera, tried.key) != (more.camera, more.key));
        let more: Vec<_> = moment.more(&fit.sightings, fit.place, radius).filter(is_new).collect();
        if more.is_empty() {
            return Some(fit);
        }
        Fit::robust(moment.cameras, [&fit.sightings[..], &more].concat(), tolerance).or(Some(fit))
    }

    pub fn arrive(&mut self, time: i64, fit: &Fit) {
        // Where it has run together with another, its own course is the better guide to where they part.
        if fit.sure_count() >= 2 {
            if time > self.time {
                self.velocity = (fit.place - self.place) / (time - self.time) as f64;
            }
            self.place = fit.place;
        } else {
            self.place = self.expected(time).lerp(fit.place, 0.3);
        }
        (self.time, self.glimpsed) = (time, time);
        self.trails.clear();
        self.trails.extend(fit.sightings.iter().map(|sighting| (sighting.camera, sighting.key)));
    }

    /// For one that has no place now: whether it is still worth keeping.
    pub fn linger(&mut self, moment: &Moment) -> bool {
        self.trails.retain(|&(camera, key)| moment.of_trail(camera, key).is_none_or(|own| moment.is_free(own)));
        if self.trails.iter().any(|&(camera, key)| moment.of_trail(camera, key).is_some()) {
            self.glimpsed = moment.time;
        }
        (moment.time - self.glimpsed).abs() <= PATIENCE_US
    }

    /// How far `fit` is from where it is expected, as a share of what is credible.
    pub fn surprise(&self, moment: &Moment, fit: &Fit, gate: f64) -> f64 {
        let camera = &moment.cameras[fit.sightings[0].camera];
        let unseen = (moment.time - self.time).clamp(0, PATIENCE_US) as f64 / 1e6;
        let credible = (3.0 * gate / camera.focal + STRAYING * unseen) * camera.centre.distance(fit.place);
        self.expected(moment.time).distance(fit.place) / credible
    }
}
