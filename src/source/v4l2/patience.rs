//! How long to wait for a frame before the stream is started again.
//!
//! A stream that starts while its camera is out of order may stay dead, so each wait for a first frame delays the
//! camera's return. Waits are therefore little longer than this camera is known to need.

const SECOND_US: u64 = 1_000_000;
/// A stream stalls when this many frames fail to come, and a second has passed.
const MISSED_FRAMES: u64 = 4;
/// The waits for a camera that has not shown how long it takes. After the last, each is as long as the first.
const FIRST_STARTS_US: [u64; 4] = [3 * SECOND_US, 6 * SECOND_US, 12 * SECOND_US, 20 * SECOND_US];
/// One that has shown it gets twice its time and this margin.
const MARGIN_US: u64 = 200_000;
const SHORTEST_START_US: u64 = 400_000;
const LONGEST_START_US: u64 = 20 * SECOND_US;
/// It may have become slower than that, so a long outage has a few slow starts.
const SLOW_START_US: u64 = 5 * SECOND_US;
const SLOW_START_AFTER_US: u64 = 60 * SECOND_US;
const SLOW_START_EVERY_US: u64 = 600 * SECOND_US;

#[derive(Default)]
pub struct Patience {
    /// `source.stall_ms`.
    configured_us: Option<u64>,
    /// How long the camera took over its very first frame.
    first_start_us: Option<u64>,
    /// How long it took in its latest stream.
    last_start_us: u64,
    /// The time between its last two frames, which a long exposure stretches.
    interval_us: u64,
    /// Streams in a row that gave no frame.
    failed_starts: usize,
    /// When the next slow start is due, during an outage.
    slow_start_due_us: Option<u64>,
    is_slow_start: bool,
    /// The start of the stream, or its last good frame.
    since_us: u64,
    is_flowing: bool,
}

impl Patience {
    pub fn new(stall_ms: Option<u32>) -> Self {
        Self { configured_us: stall_ms.map(|ms| u64::from(ms) * 1000), ..Self::default() }
    }

    /// True once this stream has given a frame.
    pub fn is_flowing(&self) -> bool {
        self.is_flowing
    }

    pub fn stream_started(&mut self, now_us: u64) {
        (self.since_us, self.is_flowing) = (now_us, false);
        let due_us = self.slow_start_due_us.get_or_insert(now_us + SLOW_START_AFTER_US);
        self.is_slow_start = now_us >= *due_us;
        if self.is_slow_start {
            *due_us = now_us + SLOW_START_EVERY_US;
        }
    }

    pub fn frame_came(&mut self, now_us: u64) {
        let waited_us = now_us - self.since_us;
        if self.is_flowing {
            self.interval_us = waited_us.min(SECOND_US);
        } else {
            self.first_start_us.get_or_insert(waited_us);
            self.last_start_us = waited_us;
        }
        (self.since_us, self.is_flowing, self.failed_starts, self.slow_start_due_us) = (now_us, true, 0, None);
    }

    /// True if the stream should be given up.
    pub fn runs_out(&mut self, now_us: u64, period_us: u64) -> bool {
        let limit_us = if self.is_flowing {
            self.configured_us.unwrap_or(SECOND_US.max(MISSED_FRAMES * period_us))
        } else {
            self.configured_us.unwrap_or(MISSED_FRAMES * period_us).max(self.start_us())
        };
        let has_run_out = now_us - self.since_us >= limit_us;
        self.failed_starts += usize::from(has_run_out && !self.is_flowing);
        has_run_out
    }

    fn start_us(&self) -> u64 {
        let usual_us = match self.first_start_us {
            None => *FIRST_STARTS_US.get(self.failed_starts).unwrap_or(&FIRST_STARTS_US[0]),
            Some(first_us) => 2 * first_us.max(self.last_start_us).max(self.interval_us) + MARGIN_US,
        };
        usual_us.clamp(if self.is_slow_start { SLOW_START_US } else { SHORTEST_START_US }, LONGEST_START_US)
    }
}
