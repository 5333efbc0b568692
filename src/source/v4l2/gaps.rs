//! Counts the frames that a driver missed between two that it delivered.

use super::device::Filled;
use super::timing::Custody;

/// A longer jump of the sequence number is a reset, not lost frames.
const MOST_LOST: u32 = 1 << 24;
/// The stamps' clock may fall behind ours by one part in this many.
const DRIFT: i64 = 1000;

pub struct Gaps {
    /// The driver numbers its buffers, not the sensor's frames, so a frame that found no buffer leaves no gap.
    counts_buffers: bool,
    last_sequence: Option<u32>,
    last_beat: Option<Beat>,
}

/// When a frame came.
struct Beat {
    stamp_us: i64,
    queued_us: i64,
    /// How soon after its stamp a frame is ready. This includes the distance between the two clocks.
    lag_us: i64,
    /// The last time from one frame to the next while the driver had buffers.
    interval_us: i64,
}

impl Gaps {
    pub fn new(counts_buffers: bool) -> Self {
        Self { counts_buffers, last_sequence: None, last_beat: None }
    }

    /// How many frames were missed just before `filled`.
    pub fn before(&mut self, filled: &Filled, custody: Custody, period_us: u64) -> u64 {
        // A driver that does not count, or counts from 0 again, lands beyond the limit too.
        let jump = self.last_sequence.replace(filled.sequence).map(|last| filled.sequence.wrapping_sub(last));
        let skipped = jump.map(|jump| jump.wrapping_sub(1)).filter(|&lost| lost < MOST_LOST).map_or(0, u64::from);
        if !self.counts_buffers || filled.is_flagged {
            self.last_beat = None;
            return skipped;
        }
        skipped.max(self.unbuffered(filled.timestamp_us, custody, period_us as i64))
    }

    /// A pause in the stamps counts only if the driver had run out of buffers: a sensor may pause by itself.
    fn unbuffered(&mut self, stamp_us: i64, custody: Custody, period_us: i64) -> u64 {
        let (queued_us, arrival_us) = (custody.queued_us as i64, custody.arrival_us as i64);
        let beat = Beat { stamp_us, queued_us, lag_us: arrival_us.saturating_sub(stamp_us), interval_us: 0 };
        let last = self.last_beat.take();
        let (beat, Some(last)) = (self.last_beat.insert(beat), last) else { return 0 };
        let gap_us = stamp_us.saturating_sub(last.stamp_us);
        if !(0..=arrival_us - last.queued_us + period_us).contains(&gap_us) {
            return 0;
        }
        if queued_us <= last.stamp_us.saturating_add(last.lag_us) {
            (beat.lag_us, beat.interval_us) = (beat.lag_us.min(last.lag_us.saturating_add(gap_us / DRIFT)), gap_us);
            return 0;
        }
        (beat.lag_us, beat.interval_us) = (beat.lag_us.min(last.lag_us), last.interval_us);
        let interval_us = last.interval_us.max(period_us).max(1);
        ((gap_us + interval_us / 2) / interval_us - 1).max(0) as u64
    }
}
