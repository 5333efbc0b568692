//! A frame's measurements.

use crate::ImageLayout;
use serde::{Deserialize, Serialize};

/// The objects of one frame.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Frame {
    /// Counts the source's frames from 0.
    pub seq: u64,
    /// Capture time on `CLOCK_MONOTONIC`; from `analyze`, the file's own time.
    pub t_us: u64,
    pub width: u32,
    pub height: u32,
    /// How many objects passed the filters, those beyond `detect.max_objects` included.
    pub found: u64,
    /// Largest first.
    pub objects: Vec<Object>,
    /// The classes that lost objects to `detect.max_objects`.
    #[serde(default)]
    pub truncated: Vec<String>,
    /// From capture until the daemon sent this frame.
    #[serde(default)]
    pub latency_us: u64,
    /// The revision of the configuration that made it.
    #[serde(default)]
    pub rev: u64,
    /// Frames lost before processing, since this client's last frame.
    #[serde(default)]
    pub dropped: u64,
    /// Frames processed but not sent to this client, since its last frame.
    #[serde(default)]
    pub skipped: u64,
    /// From `analyze`, the name of the frame's file.
    pub input: Option<String>,
    /// Each channel's samples, summed over the region of interest.
    pub sums: Option<Vec<u64>>,
    /// How the attached pixels are laid out, for a subscriber that asked for images.
    pub image: Option<ImageLayout>,
}

/// Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Object {
    pub class: String,
    pub x: f64,
    pub y: f64,
    /// In pixels.
    pub area: u32,
    /// x, y, width and height.
    pub bbox: [u32; 4],
    /// Of the major axis, in radians from +x toward +y. A round object has none.
    pub angle: Option<f64>,
    /// The full axes of the ellipse with the same second moments.
    pub major: Option<f64>,
    pub minor: Option<f64>,
    /// It touches the border of the frame or of the region of interest.
    pub edge: bool,
    /// With intensity weighting, whether a pixel is clipped.
    pub saturated: Option<bool>,
    pub moments: Option<RawMoments>,
    pub central: Option<CentralMoments>,
    pub normalized: Option<NormalizedMoments>,
    pub hu: Option<[f64; 7]>,
    /// With tracking, the same from frame to frame.
    pub id: Option<u64>,
    /// With tracking, frames since it was first seen.
    pub age: Option<u64>,
    /// With tracking, pixels a second.
    pub vx: Option<f64>,
    pub vy: Option<f64>,
    /// With tracking, whether it stands for several tracks.
    pub merged: Option<bool>,
    /// With intrinsics, the angles right of and below the optical axis, in radians.
    pub bearing: Option<[f64; 2]>,
    /// With a homography, the centroid on its plane.
    pub world: Option<[f64; 2]>,
}

/// `mPQ` is the exact sum of weight · xᴾ · yᵠ over the object's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct RawMoments {
    pub m00: u128,
    pub m10: u128,
    pub m01: u128,
    pub m20: u128,
    pub m11: u128,
    pub m02: u128,
    pub m30: u128,
    pub m21: u128,
    pub m12: u128,
    pub m03: u128,
}

/// Moments about the centroid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct CentralMoments {
    pub mu20: f64,
    pub mu11: f64,
    pub mu02: f64,
    pub mu30: f64,
    pub mu21: f64,
    pub mu12: f64,
    pub mu03: f64,
}

/// Central moments made independent of scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct NormalizedMoments {
    pub nu20: f64,
    pub nu11: f64,
    pub nu02: f64,
    pub nu30: f64,
    pub nu21: f64,
    pub nu12: f64,
    pub nu03: f64,
}
