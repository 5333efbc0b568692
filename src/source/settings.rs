//! The `[source]` table of the configuration.

use crate::frame::{Depth, MAX_SIDE};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSettings {
    /// A camera, image, folder of images, video, `-` or `demo`. Unset: the first camera.
    pub input: Option<PathBuf>,
    #[schemars(range(min = 1, max = MAX_SIDE))]
    pub width: Option<u32>,
    #[schemars(range(min = 1, max = MAX_SIDE))]
    pub height: Option<u32>,
    #[schemars(range(min = 0.001, max = 1_000_000))]
    pub fps: Option<f64>,
    /// The camera's pixel format, such as `YUYV`.
    pub format: Option<String>,
    #[serde(rename = "loop")]
    pub repeat: bool,
    /// Reads a Bayer format as grey.
    pub mono: bool,
    /// How many bits a file's 16-bit samples hold, which sets full scale.
    #[schemars(range(min = 8, max = 16))]
    pub bits: Option<u8>,
    /// How far up their 16-bit words deep samples lie. Unset: by the board for CSI cameras, else 0.
    #[schemars(range(max = 8))]
    pub bit_shift: Option<u8>,
    /// What a file's float, signed or 32-bit samples are multiplied by to give values from 0 to 65535.
    pub scale: Option<f64>,
    /// What is added to a file's float, signed or 32-bit samples after the scale.
    pub offset: Option<f64>,
    /// Which channel to read from a file that has several, counted from 1.
    #[schemars(range(min = 1, max = 65535))]
    pub channel: Option<u16>,
    /// Asks a camera to pad its rows to a multiple of this many bytes. Unset: 256 for CSI cameras, else no padding.
    #[schemars(range(min = 1, max = 4096))]
    pub stride_align: Option<u32>,
    /// The silence after which a source has stalled, and a camera is restarted. Unset: a few frames, at least a second.
    #[schemars(range(min = 100, max = u32::MAX))]
    pub stall_ms: Option<u32>,
    pub io: IoMethod,
    /// How many frames may wait for processing before the oldest is dropped.
    #[schemars(range(min = 1, max = 64))]
    pub queue: usize,
    /// Camera controls, by their `v4l2-ctl` names.
    pub controls: BTreeMap<String, ControlValue>,
}

impl Default for SourceSettings {
    fn default() -> Self {
        Self {
            input: None,
            width: None,
            height: None,
            fps: None,
            format: None,
            repeat: false,
            mono: false,
            bits: None,
            bit_shift: None,
            scale: None,
            offset: None,
            channel: None,
            stride_align: None,
            stall_ms: None,
            io: IoMethod::Auto,
            queue: 2,
            controls: BTreeMap::new(),
        }
    }
}

impl SourceSettings {
    pub fn reading(&self) -> Reading {
        let Self { bits, bit_shift, scale, offset, channel, .. } = *self;
        Reading { bits, bit_shift, scale, offset, channel }
    }
}

/// The settings that say what a file's samples mean. A mask or reference must be read again when they change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Reading {
    pub bits: Option<u8>,
    pub bit_shift: Option<u8>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    pub channel: Option<u16>,
}

impl Reading {
    /// Where the bits lie in a 16-bit word, if that is stated.
    pub fn depth(&self) -> Option<Depth> {
        Some(Depth { bits: self.bits?, shift: self.bit_shift.unwrap_or(0) })
    }

    pub fn is_scaled(&self) -> bool {
        self.scale.is_some() || self.offset.is_some()
    }
}

/// How a camera's frames reach the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum IoMethod {
    /// `Userptr` where that is safe and the driver takes it, else `Mmap`.
    Auto,
    /// The driver writes straight into ring slots.
    Userptr,
    /// The driver fills its own buffers, and each is copied once.
    Mmap,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ControlValue {
    Switch(bool),
    Number(i64),
    /// A menu entry, by name.
    Name(String),
}
