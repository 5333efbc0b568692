//! Where frames come from.

pub mod jpeg;
mod settings;
pub mod v4l2;

pub use settings::{ControlValue, IoMethod, SourceSettings};

use crate::frame::Layout;
use crate::ring::{Slot, Slots};
use anyhow::Result;
use std::sync::Arc;

/// The values of `source.input` that are not paths: Y4M on standard input, and the demo scene.
pub const RESERVED_INPUTS: &[&str] = &["-", "demo"];

/// Fills ring slots with frames.
pub trait Source: Send {
    /// The next thing that happens. A camera returns within a fraction of a second; a pipe may
    /// block for as long as its writer likes. An error is final.
    fn next(&mut self, slots: &mut Slots) -> Result<Event>;

    /// True if frames come at their own pace and carry `CLOCK_MONOTONIC` times, as a camera's do.
    /// Other sources give frames as fast as they are asked, with the file's own times.
    fn is_live(&self) -> bool {
        false
    }

    /// A camera's controls, which can be changed from another thread without losing frames.
    fn controls(&self) -> Option<Arc<v4l2::Controls>> {
        None
    }

    /// What the source is at present. A camera's answer changes as it is found and set up.
    fn describe(&self) -> Description {
        Description { name: String::new(), fps: None, clock: if self.is_live() { Clock::Arrival } else { Clock::File } }
    }
}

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

/// Opens what `settings.input` names. With `settings.repeat`, files start again at their end.
pub fn open(settings: &SourceSettings) -> Result<Box<dyn Source>> {
    v4l2::open(settings)
}
