//! What a scripted camera is, what will happen to it, and what has.

use crate::frame::YuvEncoding;
use crate::source::v4l2::device::{Capabilities, Control, Memory, Mode, ValuesById};
use crate::source::v4l2::l4t::L4t;
use crate::source::v4l2::pixel::{Coding, Fourcc, ImageFormat, PlaneFormat};
use rustix::io::Errno;
use std::collections::VecDeque;

/// How long before its arrival a frame is stamped.
pub const READOUT_US: u64 = 5000;

/// What happens to one frame.
pub enum Mishap {
    Flagged,
    /// These bytes are sent in its place.
    Replaced(Vec<u8>),
    /// It comes with this sequence number, and the count goes on from there.
    Numbered(u32),
    Stamped(i64),
    Fails(Errno),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Userptr {
    #[default]
    Works,
    Refused,
    NeverFilled,
}

/// When a USB camera ignores a manual exposure, though it reads it back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Deafness {
    #[default]
    Never,
    UntilStreaming,
    /// Until its automatic mode has been on while it streams.
    UntilToggled,
}

#[derive(Default)]
pub struct Script {
    pub capabilities: Capabilities,
    pub modes: Vec<Mode>,
    pub usb_label: Option<String>,
    /// The release, if the driver is `tegra-video`.
    pub l4t: Option<L4t>,
    /// The true format and rate of each of a CSI sensor's modes.
    pub sensor_modes: Vec<(Fourcc, i64)>,
    /// The frame time that a CSI sensor was last given, in this stream or an earlier one.
    pub longest_exposure: i64,
    pub deafness: Deafness,
    pub controls: Vec<Control>,
    pub values: ValuesById,
    /// The control values that have reached the sensor.
    pub sensor: ValuesById,
    pub mode: usize,
    pub stride: usize,
    pub fps: f64,
    /// The bytes of every frame. If there are none, frames are black.
    pub frame: Vec<u8>,
    pub mishaps: VecDeque<Mishap>,
    pub userptr: Userptr,
    pub open_error: Option<Errno>,
    pub start_error: Option<Errno>,
    pub is_unplugged: bool,
    /// Streams that start now, or run, give no more frames.
    pub is_stalled: bool,
    pub start_delay_us: u64,
    /// How long a look at a mapped buffer takes, as if decoding did.
    pub read_delay_us: u64,
    pub stamp_lead_us: i64,
    /// Another program is streaming from it.
    pub is_taken: bool,
    /// This stream's first frame has begun.
    pub is_running: bool,
    /// The kind of buffers that are allocated.
    pub memory: Option<Memory>,
    pub streams: usize,
    /// How often a buffer came with another address than before.
    pub pinnings: usize,
}

impl Script {
    pub fn control(&self, name: &str) -> Option<&Control> {
        self.controls.iter().find(|control| control.name == name)
    }

    /// What a control reads back.
    pub fn value(&self, name: &str) -> Option<i64> {
        Some(self.values[&self.control(name)?.id])
    }

    /// What the sensor has for a control.
    pub fn in_sensor(&self, name: &str) -> i64 {
        self.sensor[&self.control(name).unwrap().id]
    }

    pub fn period_us(&self) -> u64 {
        (1e6 / self.fps) as u64
    }

    pub fn image(&self) -> ImageFormat {
        let (fourcc, (width, height)) = (self.modes[self.mode].fourcc, self.modes[self.mode].largest());
        let pixel_bytes = match fourcc.coding() {
            Some(Coding::Raw(raw)) => raw.format.samples_per_pixel() * raw.depth.bytes(),
            _ => 2,
        };
        let stride = self.stride.max(width as usize * pixel_bytes);
        let planes = vec![PlaneFormat { stride, bytes: stride * height as usize }];
        ImageFormat { fourcc, width, height, planes, encoding: YuvEncoding::default() }
    }
}
