//! The daemon's clock, and Unix time.

use rustix::time::{ClockId, clock_gettime};
use std::time::{Duration, Instant, SystemTime};

/// The time on the clock of a frame's `t_us`.
pub fn now_us() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000 + now.tv_nsec as u64 / 1000
}

pub fn age(t_us: u64) -> Duration {
    Duration::from_micros(now_us().saturating_sub(t_us))
}

/// By the system's clock as it is set now. A board often learns the date long after the daemon's greeting gave one.
pub fn unix(t_us: u64) -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(age(t_us))
}

/// The inverse of [`unix`]. An instant that is yet to come is taken for now.
pub fn from_unix(unix: Duration) -> u64 {
    let age = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(unix);
    now_us().saturating_sub(age.as_micros() as u64)
}

/// Paces what is said at once when it changes, and again each second.
#[derive(Default)]
pub struct Reminder<T>(Option<(T, Instant)>);

impl<T: PartialEq> Reminder<T> {
    pub fn is_due(&mut self, value: T) -> bool {
        let is_due = self.0.as_ref().is_none_or(|(last, at)| *last != value || at.elapsed() >= Duration::from_secs(1));
        if is_due {
            self.0 = Some((value, Instant::now()));
        }
        is_due
    }
}
