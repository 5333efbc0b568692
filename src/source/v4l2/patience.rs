//! How long to wait for a frame before the stream is started again.

const SECOND_US: u64 = 1_000_000;
/// A stream stalls when this many frames fail to come, and a second has passed.
const MISSED_FRAMES: u64 = 4;
/// The shortest wait for a stream's first frame. With the pause before a restart, it stays under two seconds.
const START_US: u64 = 1_200_000;
/// The first wait for a camera that has not shown how long it takes.
const FIRST_START_US: u64 = 3 * SECOND_US;
const LONGEST_START_US: u64 = 20 * SECOND_US;
/// A camera may have become slower than it was, so one in this many failing starts gets the longest wait.
const LONG_WAIT_EVERY: u32 = 16;

#[derive(Default)]
pub struct Patience {
    /// `source.stall_ms`.
    configured_us: Option<u64>,
    /// How long the camera took over its very first frame.
    first_start_us: Option<u64>,
    /// Streams in a row that gave no frame.
    failed_starts: u32,
    /// The start of the stream, or its last good frame.
    since_us: u64,
    is_flowing: bool,
}

impl Patience {
    pub fn new(stall_ms: Option<u32>) -> Self {
        Self { configured_us: stall_ms.map(|ms| u64::from(ms) * 1000), ..Self::default() }
    }

    /// True once this camera has given a frame.
    pub fn is_proven(&self) -> bool {
        self.first_start_us.is_some()
    }

    /// The next camera to come may be a slower one.
    pub fn forget_camera(&mut self) {
        (self.first_start_us, self.failed_starts) = (None, 0);
    }

    pub fn stream_started(&mut self, now_us: u64) {
        (self.since_us, self.is_flowing) = (now_us, false);
    }

    pub fn frame_came(&mut self, now_us: u64) {
        self.first_start_us.get_or_insert(now_us - self.since_us);
        (self.since_us, self.is_flowing, self.failed_starts) = (now_us, true, 0);
    }

    /// True if the stream should be given up.
    pub fn runs_out(&mut self, now_us: u64, period_us: u64) -> bool {
        let stall_us = self.configured_us.unwrap_or(SECOND_US.max(MISSED_FRAMES * period_us));
        let limit_us = if self.is_flowing { stall_us } else { stall_us.max(self.start_us()) };
        let has_run_out = now_us - self.since_us >= limit_us;
        self.failed_starts = self.failed_starts.wrapping_add((has_run_out && !self.is_flowing).into());
        has_run_out
    }

    fn start_us(&self) -> u64 {
        let wait_us = match self.first_start_us {
            None => FIRST_START_US.saturating_mul(2u64.saturating_pow(self.failed_starts)),
            Some(_) if self.failed_starts % LONG_WAIT_EVERY == LONG_WAIT_EVERY - 1 => LONGEST_START_US,
            Some(first_us) => 2 * first_us,
        };
        wait_us.clamp(START_US, LONGEST_START_US)
    }
}
