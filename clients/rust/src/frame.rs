//! A frame's measurements.

use crate::{Body, FrameEvent, ImageLayout, LineTotals, Object, ZoneTotals};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The objects of one frame.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Frame {
    /// Counts the source's frames from 0.
    pub seq: u64,
    /// Capture time on `CLOCK_MONOTONIC`; from `analyze`, the file's own time.
    pub t_us: u64,
    /// The name of its camera: `output.camera`, or else that of the daemon's socket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<String>,
    pub width: u32,
    pub height: u32,
    /// How many objects passed the filters, those beyond `detect.max_objects` included.
    pub found: u64,
    /// Largest first, unless a class sets its `order`. A packed frame has `records` in their place.
    #[serde(default)]
    pub objects: Vec<Object>,
    /// The classes that lost objects to `detect.max_objects`.
    #[serde(default)]
    pub truncated: Vec<String>,
    /// The configured bodies that were found, in the order of their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bodies: Vec<Body>,
    /// The bodies that were not found, and whose class had too many objects to try them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub abandoned: Vec<String>,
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
    /// Each zone's running totals, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub zones: BTreeMap<String, ZoneTotals>,
    /// Each line's running totals, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lines: BTreeMap<String, LineTotals>,
    /// What zones and lines counted in this frame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<FrameEvent>,
    /// How the attached pixels are laid out, for a subscriber that asked for images.
    pub image: Option<ImageLayout>,
    /// In a packed frame, the names of the classes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// In a packed frame, the name and NumPy type of each part of a record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<(String, String)>,
    /// In a packed frame, a record for each object, in the same order. [`Frame::column`] reads them.
    #[serde(skip)]
    pub records: Vec<u8>,
}
