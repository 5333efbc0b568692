//! One object's way through one camera's pictures, and where it was between two frames.

use glam::{DVec2, DVec3, Vec2, Vec3};
use std::collections::VecDeque;

/// A gap of up to this many frame periods is bridged.
pub const BRIDGED_PERIODS: f64 = 3.5;

/// Single precision is good to a ten-thousandth of a pixel, and halves what the search for a clock's skew must read.
#[derive(Clone, Copy)]
pub struct Sample {
    pub time: i64,
    pub pixel: Vec2,
    pub ray: Vec3,
    /// Numbers the unbroken stretches, between which a tracker may have taken one marker for another. 0 is doubtful.
    pub stretch: u32,
}

/// A sample at any time.
#[derive(Clone, Copy)]
pub struct Glimpse {
    pub pixel: DVec2,
    pub ray: DVec3,
    pub stretch: u32,
}

pub struct Trail {
    pub class: usize,
    pub samples: VecDeque<Sample>,
    stretches: u32,
}

impl Trail {
    pub fn new(class: usize) -> Self {
        Self { class, samples: VecDeque::new(), stretches: 0 }
    }

    pub fn add(&mut self, time: i64, pixel: DVec2, ray: DVec3, is_doubtful: bool, period: i64) {
        let goes_on = self.samples.back().is_some_and(|last| last.stretch > 0 && is_bridged(last.time, time, period));
        if !goes_on {
            self.stretches = self.stretches % u32::MAX + 1;
        }
        let stretch = if is_doubtful { 0 } else { self.stretches };
        self.samples.push_back(Sample { time, pixel: pixel.as_vec2(), ray: ray.as_vec3(), stretch });
    }

    /// Up to `horizon`, it is carried on past its last sample.
    pub fn at(&self, time: i64, period: i64, horizon: i64) -> Option<Glimpse> {
        let samples = &self.samples;
        if time > horizon.max(samples.back()?.time) {
            return None;
        }
        let before = self.count_until(time, period).checked_sub(1)?;
        if samples[before].time == time {
            return Some(curve([&samples[before]], time, samples[before].stretch));
        }
        let first = if before + 1 < samples.len() { before } else { before.checked_sub(1)? };
        let (early, late) = (&samples[first], &samples[first + 1]);
        if !is_bridged(early.time, late.time, period) {
            return None;
        }
        let stretch = early.stretch.min(late.stretch);
        // The earlier is preferred, since a live camera has no later one yet.
        let mut thirds = [first.wrapping_sub(1), first + 2].into_iter().filter_map(|index| samples.get(index));
        Some(match thirds.find(|third| stretch > 0 && third.stretch == stretch) {
            Some(third) => curve([early, late, third], time, stretch),
            None => curve([early, late], time, stretch),
        })
    }

    /// How many samples are no later than `time`. Frames come evenly, so a guess mostly spares a search's cache misses.
    pub fn count_until(&self, time: i64, period: i64) -> usize {
        let samples = &self.samples;
        let age = samples.back().map_or(0, |last| last.time - time).max(0);
        let guess = samples.len().saturating_sub((age / period.max(1)) as usize);
        let is_right = |&count: &usize| {
            (count == 0 || samples[count - 1].time <= time) && samples.get(count).is_none_or(|next| next.time > time)
        };
        let mut guesses = [guess.saturating_sub(1), guess].into_iter();
        guesses.find(is_right).unwrap_or_else(|| samples.partition_point(|sample| sample.time <= time))
    }

    /// Only if it is within the same stretch.
    pub fn within(&self, stretch: u32, time: i64, period: i64) -> Option<Glimpse> {
        self.at(time, period, i64::MIN).filter(|glimpse| stretch > 0 && glimpse.stretch == stretch)
    }
}

/// A camera's period is 0 until its second frame.
pub fn is_bridged(early: i64, late: i64, period: i64) -> bool {
    period == 0 || (late - early) as f64 <= BRIDGED_PERIODS * period as f64
}

/// Lagrange's polynomial. A straight line would cut a falling marker's corner by 1.4 mm at 30 frames a second.
fn curve<const N: usize>(nodes: [&Sample; N], time: i64, stretch: u32) -> Glimpse {
    let (mut pixel, mut ray) = (DVec2::ZERO, DVec3::ZERO);
    for node in nodes {
        let others = nodes.iter().filter(|other| other.time != node.time);
        let weight: f64 = others.map(|other| (time - other.time) as f64 / (node.time - other.time) as f64).product();
        pixel += weight * node.pixel.as_dvec2();
        ray += weight * node.ray.as_dvec3();
    }
    Glimpse { pixel, ray: ray.normalize_or_zero(), stretch }
}
