//! One object's history, and where it is expected next.

use super::motion::Motion;
use super::sighting::{Sighting, View, minus, plus, squared};
use crate::frame::Stamp;

/// Added to areas before they are compared, since a speck's area can double by noise alone.
const AREA_NOISE: f64 = 6.0;
/// The share of each sighting in a track's usual area, and in its mean change of area.
const AREA_RATE: f64 = 0.15;
/// The share of its full area that a track keeps from one sighting to the next.
const FULL_AREA_KEPT: f64 = 0.99;
/// Beyond this [`unlikeness`], a factor of about 1.4, the centroid has moved with the shape.
const RESHAPED: f64 = 0.11;

/// About the square of the logarithm of the two areas' ratio.
pub fn unlikeness(a: f64, b: f64) -> f64 {
    (a - b) * (a - b) / ((a + AREA_NOISE) * (b + AREA_NOISE))
}

/// The track that another may be a piece of.
#[derive(Clone, Copy, Debug)]
pub struct Whole {
    pub serial: u64,
    /// Its extent when the piece came off. Other pieces may fill the rest of that.
    pub extent: f64,
    /// The piece is an object in its own right once it is this far from that track, or after this frame.
    pub clearance: f64,
    pub last_seq: u64,
}

#[derive(Clone, Debug)]
pub struct Track {
    /// Its place in the order in which the class's tracks began.
    pub serial: u64,
    /// A track that a class's `count` leaves out has none.
    pub id: Option<u64>,
    /// It had one, which went to another track while it was missing.
    pub has_resigned: bool,
    pub first_seq: u64,
    pub motion: Motion,
    /// Where it should be in the present frame, and the variance of that along one axis.
    pub expected: [f64; 2],
    pub variance: f64,
    /// Its latest sighting as an object of its own, and the number of those.
    pub alone: Sighting,
    pub times_alone: u64,
    pub usual_area: f64,
    /// The most that this has lately been, as when nothing hid a part of it.
    pub full_area: f64,
    /// The mean [`unlikeness`] of its successive areas.
    pub area_variance: f64,
    /// In how many frames it was looked for since it was seen.
    pub misses: u32,
    /// The object that it was last part of, and the serial of the track that led that.
    pub host: Sighting,
    pub leader: u64,
    pub is_merged: bool,
    /// For how many frames in a row it has been merged into an object too small to show that.
    pub unproven: u64,
    pub whole: Option<Whole>,
    /// It has gone back into that whole, which does not count as merged for it.
    pub is_dormant: bool,
    /// It is dropped before the next frame.
    pub has_ended: bool,
}

impl Track {
    pub fn new(serial: u64, sighting: &Sighting, now: Stamp) -> Self {
        Self {
            serial,
            id: None,
            has_resigned: false,
            first_seq: now.seq,
            motion: Motion::new(sighting.position, now),
            expected: sighting.position,
            variance: 0.0,
            alone: *sighting,
            times_alone: 1,
            usual_area: sighting.area,
            full_area: sighting.area,
            area_variance: 0.05,
            misses: 0,
            host: *sighting,
            leader: serial,
            is_merged: false,
            unproven: 0,
            whole: None,
            is_dormant: false,
            has_ended: false,
        }
    }

    /// The frames between its last sighting and `now`, dropped ones included.
    pub fn gap(&self, now: Stamp) -> u64 {
        now.seq.saturating_sub(self.motion.seen.seq + 1)
    }

    #[inline]
    pub fn predict(&mut self, now: Stamp) {
        self.expected = plus(self.motion.position, self.motion.step_until(now));
        // However steady it has been, a centroid wavers with the pixels, the outline and the speed.
        let least = 0.1 + 0.001 * self.alone.area + 0.005 * squared(self.motion.pace());
        self.variance = self.motion.variance_at(now, least);
    }

    /// Its own box, where it is expected.
    pub fn expected_shape(&self) -> Sighting {
        self.alone.moved_to(self.expected)
    }

    /// Whether it was going out over the border when it was last seen, and has been missed since.
    pub fn has_left(&self, view: &View) -> bool {
        if self.misses == 0 || !self.motion.has_moved() {
            return false;
        }
        let last = self.alone.moved_to(self.motion.position);
        let was_close = view.clips(&last) || view.depth(&last) <= 2.0 * squared(self.motion.pace()).sqrt();
        // A particle that jitters at the border has no course to leave by.
        let has_course = self.motion.errors.coasting < self.motion.errors.resting;
        was_close && has_course && (!view.holds(self.expected) || view.depth(&self.expected_shape()) <= 0.0)
    }

    #[inline]
    pub fn see_alone(&mut self, sighting: &Sighting, now: Stamp) {
        let change = unlikeness(self.alone.area, sighting.area);
        let mut step = minus(sighting.position, self.motion.position);
        if change > RESHAPED {
            // It has moved as far as one side of its box or the other, or anything in between.
            let (last, coasted) = (self.alone.moved_to(self.motion.position), self.motion.coasted_until(now));
            let (low, high) = (minus(sighting.low, last.low), minus(sighting.high, last.high));
            step = [0, 1].map(|axis| match self.motion.is_unknown() {
                true => step[axis],
                false => coasted[axis].clamp(low[axis].min(high[axis]), low[axis].max(high[axis])),
            });
        }
        if !self.is_merged {
            self.motion.learn(step, now);
        }
        self.motion.move_to(sighting.position, step, now);
        self.usual_area += AREA_RATE.max(1.0 / (self.times_alone + 1) as f64) * (sighting.area - self.usual_area);
        self.full_area = self.usual_area.max(FULL_AREA_KEPT * self.full_area);
        self.area_variance += AREA_RATE * (change.clamp(1e-4, 0.5) - self.area_variance);
        (self.alone, self.host, self.leader) = (*sighting, *sighting, self.serial);
        (self.is_merged, self.is_dormant, self.unproven, self.misses) = (false, false, 0, 0);
        self.times_alone += 1;
    }

    /// Gives up its id, and the first frame that goes with it.
    pub fn resign(&mut self, now: Stamp) -> (Option<u64>, u64) {
        self.has_resigned = self.misses > 0;
        (self.id.take(), std::mem::replace(&mut self.first_seq, now.seq))
    }
}

/// The index of a track among those of its class.
pub fn find(tracks: &[Track], serial: u64) -> Option<usize> {
    tracks.binary_search_by_key(&serial, |track| track.serial).ok()
}
