//! Waits for the kernels as `compute.wait` says.

use super::lane::Lane;
use crate::backend::Wait;
use anyhow::Result;
use std::time::{Duration, Instant};

/// How long before a result is due a timer must go off, for the thread to be running by then.
const WAKING: Duration = Duration::from_micros(200);
/// How long `auto` watches for a result before it leaves that to the driver.
const MOST_WATCHING: Duration = Duration::from_micros(500);
/// How long a watch lasts before it asks the driver whether all is well.
const QUERY_INTERVAL: Duration = Duration::from_micros(200);

pub struct Waiter {
    wait: Wait,
    /// How long the next wait should take.
    expected: Duration,
}

impl Waiter {
    pub fn new(wait: Wait) -> Self {
        Self { wait, expected: Duration::ZERO }
    }

    /// Returns once the result has arrived in host memory, or `lane` has finished.
    pub fn wait(&mut self, lane: &Lane, has_arrived: impl Fn() -> bool) -> Result<()> {
        match self.wait {
            Wait::Auto => self.sleep_then_watch(lane, has_arrived),
            Wait::Block => lane.sleep(),
            Wait::Spin => watch(lane, has_arrived, Duration::MAX).map(drop),
        }
    }

    /// Being woken by the driver takes longer than the kernels do on a fast GPU. Frames take about as long as the
    /// ones before them, so a timer can wake the thread ahead of time instead.
    fn sleep_then_watch(&mut self, lane: &Lane, has_arrived: impl Fn() -> bool) -> Result<()> {
        let began = Instant::now();
        let sleeps = self.expected > WAKING && !has_arrived();
        if sleeps {
            // The query makes a driver that gathers launches send them.
            lane.has_finished()?;
            std::thread::sleep(self.expected - WAKING);
        }
        let has_overslept = sleeps && has_arrived();
        if !watch(lane, has_arrived, MOST_WATCHING)? {
            lane.sleep()?;
        }
        self.expected = next_expectation(self.expected, (!has_overslept).then(|| began.elapsed()));
        Ok(())
    }
}

/// It falls at once and rises slowly, so that one slow frame does not delay the next.
/// `taken` is unknown if the result came during the sleep.
fn next_expectation(expected: Duration, taken: Option<Duration>) -> Duration {
    taken.map_or(expected / 2, |taken| taken.min(expected + expected / 8 + WAKING / 8))
}

/// Whether the wait ended within `limit`. Results reach memory microseconds before the driver reports their kernel's end.
fn watch(lane: &Lane, has_arrived: impl Fn() -> bool, limit: Duration) -> Result<bool> {
    let (began, mut next_query) = (Instant::now(), QUERY_INTERVAL);
    while !has_arrived() {
        let watched = began.elapsed();
        if watched > limit {
            return Ok(false);
        }
        if watched > next_query {
            if lane.has_finished()? {
                break;
            }
            next_query = watched + QUERY_INTERVAL;
        }
        std::hint::spin_loop();
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How late each result is seen, if the timer is exact.
    fn delays(micros: impl IntoIterator<Item = u64>) -> (Vec<u128>, Duration) {
        let mut expected = Duration::ZERO;
        let delay = |taken: Duration| {
            let slept = expected.saturating_sub(WAKING);
            expected = next_expectation(expected, (slept < taken).then_some(taken));
            slept.saturating_sub(taken).as_micros()
        };
        (micros.into_iter().map(Duration::from_micros).map(delay).collect(), expected)
    }

    #[test]
    fn steady_frames_are_slept_through_without_delay() {
        assert_eq!(delays([3000; 40]), (vec![0; 40], Duration::from_millis(3)));
    }

    #[test]
    fn one_slow_frame_delays_no_other() {
        assert_eq!(delays([[80; 20], [80; 20]].join(&50_000)).0, [0; 41]);
    }

    #[test]
    fn a_scene_that_gets_easier_is_followed_within_a_few_frames() {
        assert_eq!(delays([[3000; 40], [300; 40]].concat()).0[40..45], [2500, 1000, 250, 0, 0]);
    }
}
