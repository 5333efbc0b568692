//! One object's history, and where it is expected next.

use crate::backend::Blob;
use crate::frame::Stamp;
use crate::objects::Identity;

/// How much of the earlier steps' weight is left after each new step.
const MEMORY: f64 = 0.7;
/// For each frame that passes, a prediction reaches at most this many times as far ahead as the
/// velocity looks back. So two frames stamped a moment apart cannot fling a new track away.
const MAX_REACH: f64 = 2.0;

/// An object as the tracker needs it. Pairs are x, then y.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub position: [f64; 2],
    /// The corners of its box.
    pub low: [f64; 2],
    pub high: [f64; 2],
    pub area: u32,
}

impl Sighting {
    /// The longer side of its box.
    pub fn extent(&self) -> f64 {
        (self.high[0] - self.low[0]).max(self.high[1] - self.low[1]) + 1.0
    }

    /// How far `point` is outside its box; less than 0 inside.
    pub fn distance_outside(&self, point: [f64; 2]) -> f64 {
        let along = |axis: usize| (self.low[axis] - point[axis]).max(point[axis] - self.high[axis]);
        along(0).max(along(1))
    }
}

impl From<&Blob> for Sighting {
    fn from(blob: &Blob) -> Self {
        let (low, high) = ([blob.left, blob.top].map(f64::from), [blob.right, blob.bottom].map(f64::from));
        Self { position: blob.centroid().into(), low, high, area: blob.area }
    }
}

#[derive(Clone, Debug)]
pub struct Track {
    pub id: u64,
    first_seq: u64,
    /// When it was last part of an object, and where.
    pub seen: Stamp,
    position: [f64; 2],
    /// Fading sums of its steps and of their durations. Their ratio is the velocity: the errors of
    /// successive timestamps cancel in it, as they would not in a mean of each step's velocity.
    travel: [f64; 2],
    seconds: f64,
    /// Where it should be in the present frame.
    pub expected: [f64; 2],
    /// Its latest sighting as an object of its own, and the number of those.
    pub alone: Sighting,
    pub times_alone: u64,
    /// The object that it was last part of, and that object's id.
    pub host: Sighting,
    pub host_id: u64,
    pub is_merged: bool,
    /// For how many frames in a row it has been merged into an object too small to show that.
    pub unproven: u64,
}

impl Track {
    pub fn new(id: u64, sighting: &Sighting, now: Stamp) -> Self {
        Self {
            id,
            first_seq: now.seq,
            seen: now,
            position: sighting.position,
            travel: [0.0; 2],
            seconds: 0.0,
            expected: sighting.position,
            alone: *sighting,
            times_alone: 1,
            host: *sighting,
            host_id: id,
            is_merged: false,
            unproven: 0,
        }
    }

    /// The frames between its last sighting and `now`, dropped ones included.
    pub fn gap(&self, now: Stamp) -> u64 {
        now.seq.saturating_sub(self.seen.seq + 1)
    }

    pub fn predict(&mut self, now: Stamp) {
        let limit = MAX_REACH * (self.gap(now) + 1) as f64;
        let reach = if self.seconds > 0.0 { (self.seconds_until(now) / self.seconds).clamp(0.0, limit) } else { 0.0 };
        self.expected = [0, 1].map(|axis| self.position[axis] + reach * self.travel[axis]);
    }

    pub fn see_alone(&mut self, sighting: &Sighting, now: Stamp) {
        self.move_to(sighting.position, now);
        (self.alone, self.host, self.host_id) = (*sighting, *sighting, self.id);
        (self.is_merged, self.unproven) = (false, 0);
        self.times_alone += 1;
    }

    pub fn move_to(&mut self, position: [f64; 2], now: Stamp) {
        self.travel = [0, 1].map(|axis| MEMORY * self.travel[axis] + (position[axis] - self.position[axis]));
        // Left to fade, a resting object's travel would end as a slow, subnormal number.
        self.travel = self.travel.map(|pixels| if pixels.abs() < 1e-9 { 0.0 } else { pixels });
        self.seconds = MEMORY * self.seconds + self.seconds_until(now);
        (self.position, self.seen) = (position, now);
    }

    pub fn identity(&self) -> Identity {
        Identity {
            id: self.id,
            age: self.seen.seq.saturating_sub(self.first_seq),
            velocity: (self.seconds > 0.0).then(|| self.travel.map(|pixels| pixels / self.seconds)),
            is_merged: self.is_merged,
        }
    }

    fn seconds_until(&self, now: Stamp) -> f64 {
        now.t_us.wrapping_sub(self.seen.t_us) as i64 as f64 / 1e6
    }
}
