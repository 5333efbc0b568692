//! One `[class.*]` table.

use super::level::{Level, Threshold};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The keys that only some kinds take are optional, so that a misplaced one can be told.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClassSettings {
    pub kind: ClassKind,
    /// With `max`, bounds on a pixel's value or on its difference.
    pub min: Option<Threshold>,
    pub max: Option<Level>,
    /// In degrees. It wraps through 0 if the first is the larger.
    pub hue: Option<[f64; 2]>,
    /// In percent, as is `value`.
    pub saturation: Option<[f64; 2]>,
    pub value: Option<[f64; 2]>,
    pub polarity: Option<Polarity>,
    /// An image of the empty scene. Unset: the median of the first frames.
    pub reference: Option<PathBuf>,
    /// The share of each frame that the background takes in.
    pub learn_rate: Option<f64>,
    /// How many frames the median takes, and how many frames apart.
    pub median_frames: Option<u32>,
    pub median_step: Option<u32>,
    /// The side of the square whose mean a pixel is compared with.
    pub window: Option<u32>,
    pub weighting: Weighting,
    pub baseline: Option<Level>,
    /// False: all matching pixels are one object.
    pub split: bool,
    /// The radii of the squares with which the matching pixels are opened, then closed.
    pub open: u32,
    pub close: u32,
    pub min_area: u32,
    pub max_area: Option<u32>,
    /// The box's width over its height.
    pub min_aspect: Option<f64>,
    pub max_aspect: Option<f64>,
    /// The area over the box's.
    pub min_fill: Option<f64>,
    pub max_fill: Option<f64>,
    /// False: objects that touch the ROI's border are dropped.
    pub allow_edge: bool,
}

impl ClassSettings {
    /// The largest `open` and `close`.
    pub const MAX_RADIUS: u32 = 31;
    pub const MAX_WINDOW: u32 = 4095;
}

impl Default for ClassSettings {
    fn default() -> Self {
        Self {
            kind: ClassKind::Brightness,
            min: None,
            max: None,
            hue: None,
            saturation: None,
            value: None,
            polarity: None,
            reference: None,
            learn_rate: None,
            median_frames: None,
            median_step: None,
            window: None,
            weighting: Weighting::None,
            baseline: None,
            split: true,
            open: 0,
            close: 0,
            min_area: 1,
            max_area: None,
            min_aspect: None,
            max_aspect: None,
            min_fill: None,
            max_fill: None,
            allow_edge: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClassKind {
    Brightness,
    Color,
    Background,
    Local,
}

impl ClassKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Brightness => "brightness",
            Self::Color => "color",
            Self::Background => "background",
            Self::Local => "local",
        }
    }
}

/// On which side of its base a pixel must lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Polarity {
    Lighter,
    Darker,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weighting {
    None,
    Intensity,
}
