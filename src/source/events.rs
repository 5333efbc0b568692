//! What a source tells.

use crate::frame::Layout;
use crate::ring::Slot;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// For people: the camera or the file.
    pub name: String,
    /// The nominal frame rate, if there is one.
    pub fps: Option<f64>,
    pub clock: Clock,
}

/// Where a source's frame times come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The driver's stamp.
    Driver,
    /// The driver's stamp, moved onto `CLOCK_MONOTONIC`.
    Corrected,
    /// The time at which the frame was dequeued.
    Arrival,
    /// The file's own time.
    File,
}

pub enum Event {
    Frame(Picture),
    /// Frames that the source took but cannot deliver. Each uses up a sequence number.
    Lost {
        frames: u64,
        cause: Loss,
    },
    /// No frame for now, and why. The same reason may be given many times in a row.
    Idle {
        state: Idle,
        reason: Arc<str>,
    },
    /// There will be no more frames.
    Ended,
}

/// A frame before it has a sequence number.
pub struct Picture {
    pub slot: Slot,
    pub layout: Layout,
    /// Microseconds; see [`Source::is_live`].
    pub t_us: u64,
    /// The name of the file it came from, if any.
    pub input: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The driver skipped sequence numbers.
    Driver,
    /// The frame was flagged bad, short or undecodable.
    Corrupt,
    /// Decoding fell behind, so the frame made way for a newer one.
    Overload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idle {
    /// The next frame is not due yet; nothing is wrong.
    BetweenFrames,
    /// The source has not given its first frame.
    Waiting,
    /// The source is there, but its frames have stopped.
    Stalled,
    /// The source has gone, and is being looked for.
    Lost,
}
