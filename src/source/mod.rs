//! Where frames come from.

mod demo;
mod file;
pub mod jpeg;
pub(crate) mod notices;
mod settings;
pub mod v4l2;

pub use file::Image;
pub use settings::{ControlValue, IoMethod, Reading, SourceSettings};

use crate::frame::Layout;
use crate::recording::Recorded;
use crate::ring::{Slot, Slots};
use anyhow::Result;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The input that stands for Y4M on standard input.
pub const STDIN: &str = "-";
/// The input that stands for the built-in scene.
pub const DEMO: &str = "demo";
/// The values of `source.input` that are not paths.
pub const RESERVED_INPUTS: &[&str] = &[STDIN, DEMO];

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
    fn controls(&self) -> Option<Arc<v4l2::Controls>> {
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
    match &settings.input {
        Some(input) if !is_camera(input) => open_files(std::slice::from_ref(input), settings),
        _ => {
            if (Reading { bit_shift: None, ..settings.reading() }) != Reading::default() {
                log::warn!("source.bits, scale, offset and channel are for files; a camera's format gives its depth");
            }
            v4l2::open(settings)
        }
    }
}

/// Plays `inputs` in turn, in place of `settings.input`. The demo scene has no end, so it stands alone.
pub fn open_files(inputs: &[PathBuf], settings: &SourceSettings) -> Result<Box<dyn Source>> {
    Ok(match inputs {
        [input] if input == DEMO => Box::new(demo::Scene::new(settings)?),
        _ => Box::new(file::Files::new(inputs, settings)?),
    })
}

/// Whether `input` can be read only once, and at the pace of its writer.
pub fn is_pipe(input: &Path) -> bool {
    input == STDIN || input.metadata().is_ok_and(|file| file.file_type().is_fifo())
}

/// Whether `input` is a device, or the place where one will appear when it is plugged in.
pub fn is_camera(input: &Path) -> bool {
    let is_device_path = |path: &Path| path.starts_with("/dev") && !path.starts_with("/dev/shm");
    match input.metadata() {
        _ if RESERVED_INPUTS.iter().any(|reserved| input == *reserved) => false,
        Ok(metadata) => metadata.file_type().is_char_device(),
        Err(_) => is_device_path(input) || input.read_link().is_ok_and(|target| is_device_path(&target)),
    }
}
