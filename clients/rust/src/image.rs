//! A frame's pixels.

use crate::Frame;
use serde::{Deserialize, Serialize};

/// How a raw frame lies in its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ImageLayout {
    pub width: u32,
    pub height: u32,
    /// The order of the samples, such as `gray`, `yuyv` or `bayer_rggb`.
    pub format: String,
    /// A sample of more than 8 bits starts `shift` bits up a little-endian 16-bit word.
    pub bits: u8,
    pub shift: u8,
    /// For YUV formats: `bt601`, `bt709` or `bt2020`, and whether black to white spans all values.
    pub matrix: String,
    pub full_range: bool,
    pub planes: Vec<ImagePlane>,
    /// The length of the whole frame.
    pub bytes: usize,
}

/// Where a plane starts, and the distance between its rows, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ImagePlane {
    pub offset: usize,
    pub stride: usize,
}

impl ImagePlane {
    pub fn new(offset: usize, stride: usize) -> Self {
        Self { offset, stride }
    }
}

/// A frame's measurements with the pixels that gave them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Snapshot {
    pub frame: Frame,
    pub image: ImageLayout,
    /// The region of interest: x, y, width and height.
    pub roi: [u32; 4],
    /// In the order of the bits in `masks`.
    pub classes: Vec<String>,
    /// How many objects each of `classes` has, those beyond `detect.max_objects` included. Empty from release 0.1.0.
    #[serde(default)]
    pub counts: Vec<u64>,
    #[serde(skip)]
    pub pixels: Vec<u8>,
    /// If asked for, a byte for each pixel in raster order. Bit `i` says that it matches `classes[i]`.
    #[serde(skip)]
    pub masks: Vec<u8>,
    /// If asked for, red, green and blue for each pixel in raster order, with the objects drawn in.
    #[serde(skip)]
    pub overlay: Vec<u8>,
    /// If asked for, a number for each pixel in raster order: 1 more than its object's index in `frame`, or 0.
    #[serde(skip)]
    pub labels: Vec<u32>,
}

/// What to send with a frame's pixels. See [`Snapshot`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Extras {
    pub masks: bool,
    pub overlay: bool,
    // Release 0.1.0 would not know it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub labels: bool,
}

impl Extras {
    #[must_use]
    pub fn with_masks(self, masks: bool) -> Self {
        Self { masks, ..self }
    }

    #[must_use]
    pub fn with_overlay(self, overlay: bool) -> Self {
        Self { overlay, ..self }
    }

    #[must_use]
    pub fn with_labels(self, labels: bool) -> Self {
        Self { labels, ..self }
    }
}
