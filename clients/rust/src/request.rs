//! What a client sends.

use crate::Extras;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One request. On the wire it may also have an `id`, which the reply repeats.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(tag = "cmd", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Request {
    /// Starts a stream of frames and events, or changes the one that is running.
    Subscribe(Subscription),
    /// The newest frame.
    #[non_exhaustive]
    Latest { fields: Option<Vec<Field>> },
    /// The next frame to come.
    #[non_exhaustive]
    Next { fields: Option<Vec<Field>>, timeout_ms: Option<u64> },
    /// Starts a stream of the events of zones and lines: those numbered above `since`, or else those to come.
    #[non_exhaustive]
    Events { since: Option<u64> },
    /// Health and counters.
    #[non_exhaustive]
    Status,
    /// The running configuration.
    #[non_exhaustive]
    Get,
    /// Changes all of the dotted keys in `values`, or none. `null` unsets a key or a whole class.
    #[non_exhaustive]
    Set {
        values: Map<String, Value>,
        /// Also writes these keys to the configuration file.
        #[serde(default)]
        save: bool,
    },
    /// Writes every unsaved change to the configuration file.
    #[non_exhaustive]
    Save,
    /// Rereads the configuration file and discards unsaved changes.
    #[non_exhaustive]
    Reload,
    /// The next frame with its pixels.
    Image(Extras),
    /// Saves the next frame in a file of the daemon's choosing, to be a class's `reference`.
    #[non_exhaustive]
    Background,
    /// Starts every background again: from its reference, or else from a new median.
    #[non_exhaustive]
    Relearn,
    /// The camera's controls.
    #[non_exhaustive]
    Controls,
}

impl Request {
    pub fn latest(fields: Option<Vec<Field>>) -> Self {
        Self::Latest { fields }
    }

    pub fn next(fields: Option<Vec<Field>>, timeout_ms: Option<u64>) -> Self {
        Self::Next { fields, timeout_ms }
    }

    pub fn events(since: Option<u64>) -> Self {
        Self::Events { since }
    }

    pub fn set(values: Map<String, Value>, save: bool) -> Self {
        Self::Set { values, save }
    }

    pub fn status() -> Self {
        Self::Status
    }

    pub fn get() -> Self {
        Self::Get
    }

    pub fn save() -> Self {
        Self::Save
    }

    pub fn reload() -> Self {
        Self::Reload
    }

    pub fn background() -> Self {
        Self::Background
    }

    pub fn relearn() -> Self {
        Self::Relearn
    }

    pub fn controls() -> Self {
        Self::Controls
    }
}

/// What a subscriber wants. The default is the newest frame, with the configured fields of every class.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Subscription {
    pub mode: Mode,
    /// Unset: the daemon's `output.fields`.
    pub fields: Option<Vec<Field>>,
    /// Unset: every class.
    pub classes: Option<Vec<String>>,
    /// The most frames a second; the others count as skipped.
    pub max_fps: Option<f64>,
    /// Attaches each frame's pixels, and announces each configuration ahead of its frames.
    pub images: bool,
    pub encoding: Encoding,
}

impl Subscription {
    #[must_use]
    pub fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    #[must_use]
    pub fn with_fields(self, fields: Option<Vec<Field>>) -> Self {
        Self { fields, ..self }
    }

    #[must_use]
    pub fn with_classes(self, classes: Option<Vec<String>>) -> Self {
        Self { classes, ..self }
    }

    #[must_use]
    pub fn with_max_fps(self, max_fps: Option<f64>) -> Self {
        Self { max_fps, ..self }
    }

    #[must_use]
    pub fn with_images(self, images: bool) -> Self {
        Self { images, ..self }
    }

    #[must_use]
    pub fn with_encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }
}

/// How a subscriber is sent each frame's objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Encoding {
    /// In the frame's line.
    #[default]
    Json,
    /// As records of fixed size after the line, which is far quicker for a crowd.
    Packed,
}

/// What happens to frames while a subscriber is not reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// At most one waits unread, and the newest follows it.
    #[default]
    Latest,
    /// They queue, up to a bound.
    All,
}

/// An optional part of each object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Field {
    /// The ten raw moments, as exact integers.
    Moments,
    /// Moments about the centroid.
    Central,
    /// Central moments made independent of scale.
    Normalized,
    /// Hu's seven invariants.
    Hu,
    /// The frame's `sums`.
    Channels,
    /// The pixels of the outer boundary. Only JSON has it.
    Outline,
    /// Perimeter, circularity, solidity and holes.
    Shape,
    /// The four-sided figure that fits best.
    Corners,
    /// The mean, least and greatest value of its pixels.
    Intensity,
    /// The direction of its blunt end.
    Heading,
}
