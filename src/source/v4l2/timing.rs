//! Checks the times that a driver puts on its frames.

use super::device::System;
use crate::source::Clock;

/// How long before its buffer was queued a frame may have begun, beyond one frame's time.
const HEAD_START_US: u64 = 100_000;
/// After a false stamp, this many must be credible before the driver is believed again.
const PROBATION_FRAMES: u32 = 30;

/// What a driver is known to stamp its frames with. The buffer's own claim about its clock counts for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamps {
    Monotonic,
    /// A clock that is this many microseconds ahead of `CLOCK_MONOTONIC_RAW`.
    AheadOfRaw(i64),
    /// They look credible, and may not be the time of capture.
    Misleading,
}

/// Gives each frame a time on `CLOCK_MONOTONIC`.
pub struct Timekeeper {
    stamps: Stamps,
    probation: u32,
    last_stamp_us: i64,
    last_us: u64,
    pub clock: Clock,
}

/// The time for which the driver had a buffer.
#[derive(Clone, Copy)]
pub struct Custody {
    pub queued_us: u64,
    pub arrival_us: u64,
}

impl Timekeeper {
    pub fn new(stamps: Stamps) -> Self {
        Self { stamps, probation: 0, last_stamp_us: 0, last_us: 0, clock: Clock::Arrival }
    }

    pub fn capture_time(&mut self, system: &dyn System, stamp_us: i64, custody: Custody, period_us: u64) -> u64 {
        let credible = custody.queued_us as i64 - (HEAD_START_US + period_us) as i64..=custody.arrival_us as i64;
        let as_stamped = Some((Clock::Driver, stamp_us));
        let readings = match self.stamps {
            Stamps::Monotonic => [as_stamped, None],
            Stamps::AheadOfRaw(lead_us) => {
                [Some((Clock::Corrected, stamp_us.saturating_sub(lead_us + system.raw_lead_us()))), as_stamped]
            }
            Stamps::Misleading => [None; 2],
        };
        let is_sound = |(_, t_us): &(Clock, i64)| credible.contains(t_us) && stamp_us > self.last_stamp_us;
        let reading = readings.into_iter().flatten().find(is_sound);
        self.last_stamp_us = stamp_us;
        self.probation = if reading.is_some() { self.probation.saturating_sub(1) } else { PROBATION_FRAMES };
        (self.clock, self.last_us) = match reading {
            Some((clock, t_us)) if self.probation == 0 => (clock, (t_us.max(0) as u64).max(self.last_us + 1)),
            _ => (Clock::Arrival, custody.arrival_us),
        };
        self.last_us
    }
}
