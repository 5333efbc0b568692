//! Foresees when the next frame will come.
//!
//! A core that has slept since the last frame takes longer to wake and to refill its caches than a fast GPU takes over
//! the frame. So where frames keep time, processing wakes just before each.

use std::ops::Range;

/// How long before a frame is due the timer goes off. That covers waking, warming up, and a frame that is early.
const LEAD_US: u64 = 300;
/// A frame that is later than this is not watched for.
const GRACE_US: u64 = 200;
/// With frames closer together than this, watching would take too much of a core.
const LEAST_PERIOD_US: u64 = 2500;
const INTERVALS: usize = 15;

#[derive(Default)]
pub struct Cadence {
    latest_us: u64,
    /// Between the latest frames, the newest first.
    intervals_us: [u64; INTERVALS],
    /// When to be awake for the next frame.
    pub watch_us: Option<Range<u64>>,
}

impl Cadence {
    pub fn note(&mut self, arrived_us: u64) {
        self.intervals_us.rotate_right(1);
        self.intervals_us[0] = arrived_us.saturating_sub(std::mem::replace(&mut self.latest_us, arrived_us));
        let mut sorted_us = self.intervals_us;
        sorted_us.sort_unstable();
        let period_us = sorted_us[INTERVALS / 2];
        let on_time = sorted_us.iter().filter(|interval_us| interval_us.abs_diff(period_us) <= GRACE_US).count();
        // A frame that was late does not put off the next. One that was lost leaves the others in step.
        let late_us = Some(self.intervals_us[0].saturating_sub(period_us)).filter(|late_us| 2 * late_us < period_us);
        let due_us = arrived_us + period_us - late_us.unwrap_or(0);
        self.watch_us =
            (period_us >= LEAST_PERIOD_US && on_time > INTERVALS / 2).then(|| due_us - LEAD_US..due_us + GRACE_US);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How long after the last of these intervals the next frame is due.
    fn due_after(intervals_us: impl IntoIterator<Item = u64>) -> Option<u64> {
        let mut cadence = Cadence::default();
        intervals_us.into_iter().for_each(|interval_us| cadence.note(cadence.latest_us + interval_us));
        cadence.watch_us.map(|watch_us| watch_us.start + LEAD_US - cadence.latest_us)
    }

    #[test]
    fn steady_frames_are_foreseen_once_there_have_been_a_few() {
        assert_eq!((due_after([8000; 7]), due_after([8000; 8])), (None, Some(8000)));
        assert_eq!(due_after([[8000; 20], [33_000; 20]].concat()), Some(33_000));
    }

    #[test]
    fn a_late_or_a_lost_frame_leaves_the_beat_where_it_was() {
        let after = |last_us: &[u64]| due_after([&[8000; 20], last_us].concat());
        assert_eq!([&[8900][..], &[8900, 7100], &[16_000]].map(after), [7100, 8000, 8000].map(Some));
    }

    #[test]
    fn fast_or_irregular_frames_are_not_watched_for() {
        assert_eq!(due_after([1000; 40]), None);
        assert_eq!(due_after((0..40).map(|frame| 5000 + frame * 1700 % 6000)), None);
    }
}
