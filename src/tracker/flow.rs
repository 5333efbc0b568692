//! Guesses how new tracks move from how their neighbours do.

use super::motion::{Errors, Guess};
use super::nearby::{Nearby, Neighbor};
use super::sighting::{Sighting, View, minus, plus, squared};
use super::track::Track;
use crate::frame::Stamp;

/// A common shift is proposed by this many tracks, each with this many objects, and judged by this many tracks.
const PROPOSERS: usize = 4;
const PROPOSALS: usize = 12;
const VOTERS: usize = 32;
/// How many streams are looked for, and the fewest tracks that make one.
const STREAMS: usize = 3;
const FEWEST: usize = 3;

/// The mean of the neighbours that have moved, each given with its squared distance. The nearest count most.
pub fn of_neighbors<'a>(neighbors: impl Iterator<Item = (&'a Track, f64)>) -> Option<Guess> {
    let (mut total, mut pace, mut speed_squared, mut resting, mut coasting) = (0.0, [0.0; 2], 0.0, 0.0, 0.0);
    for (track, distance_squared) in neighbors.filter(|(track, _)| track.motion.has_moved()) {
        let (weight, own) = (1.0 / ((distance_squared + 1.0) * (distance_squared + 1.0)), track.motion.pace());
        total += weight;
        pace = plus(pace, own.map(|pixels| weight * pixels));
        speed_squared += weight * squared(own);
        resting += weight * track.motion.errors.resting;
        coasting += weight * track.motion.errors.coasting;
    }
    (total > 0.0).then(|| {
        let pace = pace.map(|pixels| pixels / total);
        let disagreement = (speed_squared / total - squared(pace)).max(0.0) / 2.0;
        Guess { pace, errors: Errors { resting: resting / total, coasting: coasting / total + disagreement } }
    })
}

/// Finds the shifts that carry many new tracks onto objects, for when no neighbour has moved yet.
pub struct Vote<'a> {
    pub sightings: &'a [Sighting],
    pub nearby: &'a Nearby,
    pub view: View,
    pub gate: f64,
    pub found: &'a mut Vec<Neighbor>,
}

impl Vote<'_> {
    /// Takes the tracks that it can guide out of `unknown`.
    pub fn guide(&mut self, tracks: &mut [Track], unknown: &mut Vec<usize>, now: Stamp) {
        for _ in 0..STREAMS {
            if unknown.len() < FEWEST || self.sightings.len() < FEWEST {
                return;
            }
            let spread =
                |most: usize| unknown.iter().step_by(unknown.len().div_ceil(most)).map(|&at| &tracks[at].alone);
            let tolerance = 0.25 * self.spacing().min(self.gate);
            let Some(shift) = self.best_shift(spread(PROPOSERS), spread(VOTERS), tolerance) else { return };
            unknown.retain(|&at| {
                let track = &mut tracks[at];
                let fits = self.miss(&track.alone, shift, tolerance).is_none_or(|miss| miss < 1.0);
                if fits {
                    let (frames, coasting) = (track.motion.frames_until(now), tolerance * tolerance / 8.0);
                    let pace = shift.map(|pixels| pixels / frames);
                    let errors = Errors { resting: coasting + squared(pace) / 2.0, coasting };
                    track.motion.borrow(Guess { pace, errors });
                    track.predict(now);
                }
                !fits
            });
        }
    }

    /// The mean distance from an object to the next, up to the gate.
    fn spacing(&mut self) -> f64 {
        let sample = self.sightings.iter().step_by(self.sightings.len().div_ceil(VOTERS));
        let count = sample.len() as f64;
        let distances = sample.map(|sighting| {
            self.nearby.find(sighting.position, self.gate, 2, self.found);
            if let [a, b] = self.found[..] { (a.distance_squared + b.distance_squared).sqrt() } else { self.gate }
        });
        distances.sum::<f64>() / count
    }

    fn best_shift<'s>(
        &mut self,
        proposers: impl Iterator<Item = &'s Sighting>,
        voters: impl ExactSizeIterator<Item = &'s Sighting> + Clone,
        tolerance: f64,
    ) -> Option<[f64; 2]> {
        let mut best = (f64::INFINITY, None);
        for proposer in proposers {
            self.nearby.find(proposer.position, self.gate, PROPOSALS, self.found);
            let mut shifts = [None; PROPOSALS];
            for (shift, near) in shifts.iter_mut().zip(self.found.iter()) {
                *shift = Some(minus(self.sightings[near.index as usize].position, proposer.position));
            }
            for shift in shifts.into_iter().flatten() {
                // An evenly spaced row fits several shifts equally, and then the shortest wins.
                let (mut misfit, mut hits) = (0.2 * squared(shift).sqrt() / tolerance, 0);
                for voter in voters.clone() {
                    let miss = self.miss(voter, shift, tolerance);
                    misfit += miss.unwrap_or(0.0);
                    hits += usize::from(miss.is_some_and(|miss| miss < 0.5));
                    if misfit >= best.0 {
                        break;
                    }
                }
                if misfit < best.0 {
                    best = (misfit, (hits >= FEWEST.max(voters.len() / 3)).then_some(shift));
                }
            }
        }
        best.1
    }

    /// From 0 if `shift` carries `from` right onto an object, to 1 if it misses by the tolerance or more.
    /// `None` if the border hides the answer.
    fn miss(&mut self, from: &Sighting, shift: [f64; 2], tolerance: f64) -> Option<f64> {
        let to = from.moved_to(plus(from.position, shift));
        if self.view.clips(from) || self.view.clips(&to) {
            return None;
        }
        self.nearby.find(to.position, tolerance, 1, self.found);
        Some(self.found.first().map_or(1.0, |near| near.distance_squared / (tolerance * tolerance)))
    }
}
