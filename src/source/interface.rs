//! What every source can do.

use super::events::{Description, Event};
use super::v4l2::Controls;
use crate::recording::Recorded;
use crate::ring::Slots;
use anyhow::Result;
use std::sync::Arc;

/// Fills ring slots with frames.
pub trait Source: Send {
    /// The next thing that happens. It waits only a fraction of a second for a camera or a pipe, but
    /// decoding a file may take longer. An error is final.
    fn next(&mut self, slots: &mut Slots) -> Result<Event>;

    /// True if frames come at their own pace and carry `CLOCK_MONOTONIC` times, as a camera's do.
    /// Other sources give frames as fast as they are asked, with the file's own times.
    fn is_live(&self) -> bool {
        false
    }

    /// A camera's controls, which can be changed from another thread without losing frames.
    fn controls(&self) -> Option<Arc<Controls>> {
        None
    }

    /// If the last frame came from a recording, the settings that it was recorded with.
    fn recorded(&self) -> Option<Arc<Recorded>> {
        None
    }

    /// The number of the video that the last frame came from. Stills in a row count as one.
    fn video(&self) -> u64 {
        0
    }

    /// What the source is at present. A camera's answer changes as it is found and set up.
    fn describe(&self) -> Description;

    /// The share of its frames that it has given, if that is known.
    fn progress(&self) -> Option<f64> {
        None
    }
}
