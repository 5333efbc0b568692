//! When a frame was taken.

/// A frame's place in its source's stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// Counts the source's frames from 0, lost ones included.
    pub seq: u64,
    /// Capture time in microseconds: on `CLOCK_MONOTONIC` for a live source, else the file's own.
    pub t_us: u64,
}

/// Microseconds on `CLOCK_MONOTONIC`.
pub fn monotonic_us() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000 + now.tv_nsec as u64 / 1_000
}

/// What turns [`monotonic_us`] into Unix time. Read it anew: boards without a battery step their clock long after boot.
pub fn epoch_us() -> i64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64 - monotonic_us() as i64
}
