//! What the reader of each format provides.

use crate::frame::Layout;
use crate::recording::Recorded;
use crate::ring::{Slot, Slots};
use anyhow::{Result, anyhow, bail};
use image::ImageError;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use tiff::TiffError;

pub const EMPTY: &str = "it holds no frames";
pub const CUT_SHORT: &str = "it is cut short";

/// The frames of one file.
pub trait Clip: Send {
    /// `None` after the last frame.
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>>;

    fn fps(&self) -> Option<f64> {
        None
    }

    fn recorded(&self) -> Option<Arc<Recorded>> {
        None
    }

    /// An estimate, for showing progress.
    fn frame_count(&self) -> Option<u64> {
        None
    }

    /// How many bits of a sample are significant, if the file's notes say.
    fn noted_bits(&self) -> Option<u8> {
        None
    }

    /// Whether it holds only channels other than the chosen one, as one file of a set may.
    fn is_left_out(&self) -> bool {
        false
    }
}

pub struct Decoded {
    pub slot: Slot,
    pub layout: Layout,
    /// In microseconds, if the file keeps time.
    pub t_us: Option<u64>,
}

/// When frame `index` is due.
pub fn time_us(index: u64, fps: f64) -> u64 {
    (index as f64 * 1e6 / fps).round() as u64
}

/// A rate written as a fraction, such as `30000/1001`. Files write zeros for an unknown one.
pub fn parse_rate(text: &str) -> Option<f64> {
    let (frames, seconds) = text.split_once([':', '/'])?;
    let (frames, seconds): (u32, u32) = (frames.parse().ok()?, seconds.parse().ok()?);
    (frames > 0 && seconds > 0).then(|| f64::from(frames) / f64::from(seconds))
}

/// A buffer for decoding into. Its pages cost nothing until they are written.
pub fn zeroed(length: usize) -> Result<Vec<u8>> {
    bytemuck::allocation::try_zeroed_vec(length).or_else(|()| bail!("cannot allocate {length} bytes to decode it"))
}

/// Image libraries panic on a few odd files. The error should still name the file.
pub fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| bail!("its decoder failed")).map_err(plainly)
}

/// Image libraries repeat an error's cause, and report a cut file as a buffer that they could not fill.
pub fn plainly(error: anyhow::Error) -> anyhow::Error {
    let io = match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(ImageError::IoError(io)), ..)
        | (_, Some(TiffError::IoError(io)), _)
        | (.., Some(png::DecodingError::IoError(io))) => Some(io),
        _ => error.downcast_ref::<io::Error>(),
    };
    match io {
        Some(io) if io.kind() == io::ErrorKind::UnexpectedEof => anyhow!(CUT_SHORT),
        _ if error.is::<ImageError>() || error.is::<TiffError>() => anyhow!("{error}"),
        _ => error,
    }
}
