//! How a track moves, and how well that has foretold where it went.

use super::sighting::{minus, squared};
use crate::frame::Stamp;

/// How much of the earlier steps' weight is left after each new step.
const MEMORY: f64 = 0.7;
/// For each frame that passes, a prediction reaches at most this many times as far ahead as the
/// velocity looks back. So two frames stamped a moment apart cannot fling a new track away.
const MAX_REACH: f64 = 2.0;
/// Errors are averaged over about this many steps.
const ERROR_STEPS: f64 = 12.0;
/// No error is taken to be less, in pixels squared.
const LEAST_ERROR: f64 = 1e-4;

/// The mean squared error, along one axis and over one frame, of two ways to predict a track.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    /// That it stays where it is.
    pub resting: f64,
    /// That it keeps its velocity.
    pub coasting: f64,
}

impl Errors {
    /// The share of the velocity to go by: 1 for a steady course, and less for a random walk.
    fn trust(self) -> f64 {
        let [resting, coasting] = [self.resting, self.coasting].map(|error| error * error * error);
        resting / (resting + coasting)
    }
}

/// What a track that has not yet moved takes from others.
#[derive(Clone, Copy, Debug)]
pub struct Guess {
    /// In pixels a frame.
    pub pace: [f64; 2],
    pub errors: Errors,
}

#[derive(Clone, Debug)]
pub struct Motion {
    /// When it was last part of an object, and where.
    pub seen: Stamp,
    pub position: [f64; 2],
    /// Fading sums of its steps and of their durations. Their ratio is the velocity: the errors of
    /// successive timestamps cancel in it, as they would not in a mean of each step's velocity.
    travel: [f64; 2],
    seconds: f64,
    frames: f64,
    pub errors: Errors,
    trust: f64,
    /// How many steps the errors rest on.
    steps: f64,
    /// The pace of its neighbours, until it has its own.
    borrowed: Option<[f64; 2]>,
}

impl Motion {
    pub fn new(position: [f64; 2], seen: Stamp) -> Self {
        let errors = Errors { resting: LEAST_ERROR, coasting: LEAST_ERROR };
        Self {
            seen,
            position,
            travel: [0.0; 2],
            seconds: 0.0,
            frames: 0.0,
            errors,
            trust: 1.0,
            steps: 0.0,
            borrowed: None,
        }
    }

    pub fn borrow(&mut self, Guess { pace, errors }: Guess) {
        (self.borrowed, self.errors, self.steps) = (Some(pace), errors, 2.0);
    }

    pub fn has_moved(&self) -> bool {
        self.frames > 0.0
    }

    /// Whether nothing is known of how it moves.
    pub fn is_unknown(&self) -> bool {
        !self.has_moved() && self.borrowed.is_none()
    }

    /// In pixels a second.
    pub fn velocity(&self) -> Option<[f64; 2]> {
        (self.seconds > 0.0).then(|| self.travel.map(|pixels| pixels / self.seconds))
    }

    /// The step to expect of it in one frame.
    pub fn pace(&self) -> [f64; 2] {
        let share = if self.has_moved() { self.trust / self.frames } else { 0.0 };
        self.borrowed.unwrap_or(self.travel.map(|pixels| share * pixels))
    }

    /// Since it was seen, dropped ones included.
    pub fn frames_until(&self, now: Stamp) -> f64 {
        now.seq.saturating_sub(self.seen.seq).max(1) as f64
    }

    /// How far it should have gone by `now`.
    pub fn step_until(&self, now: Stamp) -> [f64; 2] {
        self.coasted_until(now).map(|pixels| self.trust * pixels)
    }

    /// The variance of that step along one axis, given the least to assume for one frame.
    pub fn variance_at(&self, now: Stamp, least: f64) -> f64 {
        // An average of few errors may be small by luck.
        let error = self.errors.resting.min(self.errors.coasting) * (1.0 + 2.0 / self.steps.max(1.0));
        (error + least) * self.growth(self.frames_until(now))
    }

    /// Judges both ways to predict by a step that it was seen to take.
    #[inline]
    pub fn learn(&mut self, step: [f64; 2], now: Stamp) {
        let frames = self.frames_until(now);
        let resting = squared(step) / (2.0 * frames);
        let coasting = if self.is_unknown() {
            // Most things keep their course.
            resting / 4.0
        } else {
            squared(minus(step, self.coasted_until(now))) / (2.0 * self.growth(frames))
        };
        self.steps = (self.steps + 1.0).min(ERROR_STEPS);
        let share = 1.0 / self.steps;
        let blend = |mean: f64, error: f64| (mean + share * (error - mean)).max(LEAST_ERROR);
        self.errors =
            Errors { resting: blend(self.errors.resting, resting), coasting: blend(self.errors.coasting, coasting) };
        self.trust = self.errors.trust();
    }

    /// `step` is the part of the way to `position` that was motion, and not a change of shape.
    pub fn move_to(&mut self, position: [f64; 2], step: [f64; 2], now: Stamp) {
        self.travel = [0, 1].map(|axis| MEMORY * self.travel[axis] + step[axis]);
        // Left to fade, a resting object's travel would end as a slow, subnormal number.
        self.travel = self.travel.map(|pixels| if pixels.abs() < 1e-9 { 0.0 } else { pixels });
        self.seconds = MEMORY * self.seconds + self.seconds_until(now);
        self.frames = MEMORY * self.frames + self.frames_until(now);
        (self.position, self.seen, self.borrowed) = (position, now, None);
    }

    /// How far it would have gone by `now` at its whole velocity.
    pub fn coasted_until(&self, now: Stamp) -> [f64; 2] {
        let frames = self.frames_until(now);
        if let Some(pace) = self.borrowed {
            return pace.map(|pixels| frames * pixels);
        }
        let reach = if self.seconds > 0.0 { self.seconds_until(now) / self.seconds } else { 0.0 };
        self.travel.map(|pixels| reach.clamp(0.0, MAX_REACH * frames) * pixels)
    }

    /// A random walk's variance grows with time, and that of a course with its square.
    fn growth(&self, frames: f64) -> f64 {
        frames * (1.0 + 0.5 * self.trust * (frames - 1.0))
    }

    fn seconds_until(&self, now: Stamp) -> f64 {
        now.t_us.wrapping_sub(self.seen.t_us) as i64 as f64 / 1e6
    }
}
