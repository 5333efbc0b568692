//! Checks the times and sequence numbers that a driver puts on its frames.

use super::device::System;
use super::tegra::Tegra;
use crate::source::Clock;

/// How long before its buffer was queued a frame may have begun, beyond one frame's time.
const HEAD_START_US: i64 = 100_000;
/// After a false stamp, this many must be credible before the driver is believed again.
const PROBATION_FRAMES: u32 = 30;
/// A longer jump of the sequence number is a reset, not lost frames.
const MOST_LOST: u32 = 1 << 24;

/// Gives each frame a time on `CLOCK_MONOTONIC`. The buffer's own claim about its clock counts for nothing.
pub struct Timekeeper {
    /// Set if the driver may stamp by another clock: how far that is ahead of `CLOCK_MONOTONIC_RAW`.
    lead_over_raw_us: Option<i64>,
    head_start_us: i64,
    probation: u32,
    last_stamp_us: i64,
    last_us: u64,
    pub clock: Clock,
}

impl Timekeeper {
    pub fn new(system: &dyn System, tegra: Option<Tegra>, period_us: u64) -> Self {
        let lead_over_raw_us = tegra.map(|tegra| match tegra {
            Tegra::X1 => 0,
            Tegra::X2 | Tegra::Xavier => system.counter_lead_us().unwrap_or(0),
        });
        let head_start_us = HEAD_START_US + period_us as i64;
        Self { lead_over_raw_us, head_start_us, probation: 0, last_stamp_us: 0, last_us: 0, clock: Clock::Arrival }
    }

    /// The capture time of a frame whose buffer was with the driver from `queued_us` to `arrival_us`.
    pub fn capture_time(&mut self, system: &dyn System, stamp_us: i64, queued_us: u64, arrival_us: u64) -> u64 {
        let credible = queued_us as i64 - self.head_start_us..=arrival_us as i64;
        let corrected = self.lead_over_raw_us.map(|lead| stamp_us.saturating_sub(lead + system.raw_lead_us()));
        let mut readings =
            corrected.map(|t_us| (Clock::Corrected, t_us)).into_iter().chain([(Clock::Driver, stamp_us)]);
        let reading = readings.find(|(_, t_us)| credible.contains(t_us) && stamp_us > self.last_stamp_us);
        self.last_stamp_us = stamp_us;
        self.probation = if reading.is_some() { self.probation.saturating_sub(1) } else { PROBATION_FRAMES };
        (self.clock, self.last_us) = match reading {
            Some((clock, t_us)) if self.probation == 0 => (clock, (t_us.max(0) as u64).max(self.last_us + 1)),
            _ => (Clock::Arrival, arrival_us),
        };
        self.last_us
    }
}

/// How many frames the driver dropped between two that it delivered.
pub fn frames_between(earlier: u32, later: u32) -> u64 {
    // A driver that does not count, or counts from 0 again, lands beyond the limit too.
    Some(later.wrapping_sub(earlier).wrapping_sub(1)).filter(|&lost| lost < MOST_LOST).map_or(0, u64::from)
}
