//! One `[class.*]` table.

use super::level::{Level, Threshold};
use super::median_step::MedianStep;
use super::separation::{Prominence, Separation};
use crate::backend::planes::Exports;
use crate::frame::MAX_SIDE;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Which pixels belong to one kind of object, and which of those objects to keep.
// The keys that only some kinds take are optional, so that a misplaced one can be told.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClassSettings {
    /// How pixels are matched: by brightness, by colour, or against the empty scene or their surroundings.
    #[schemars(title = "Kind")]
    pub kind: ClassKind,
    /// Averages each pixel with its neighbours this many times, which brings faint objects out of the noise.
    #[schemars(title = "Smoothing", range(max = Self::MAX_SMOOTH))]
    #[schemars(extend("x-kinds" = {"brightness": 0, "background": 0, "local": 0}))]
    pub smooth: Option<u32>,
    /// The least value, or difference, that matches.
    #[schemars(title = "Lowest level", extend("x-kinds" = {
        "brightness": Self::DEFAULT_BRIGHTNESS, "background": Self::DEFAULT_DIFFERENCE, "local": Self::DEFAULT_DIFFERENCE,
    }))]
    pub min: Option<Threshold>,
    /// The greatest value, or difference, that matches.
    #[schemars(title = "Highest level", extend("x-kinds" = {"brightness": null, "background": null, "local": null}))]
    pub max: Option<Level>,
    /// The hues that match. They wrap through 0 if the first is the larger.
    #[schemars(title = "Hue", inner(range(min = 0, max = 360)))]
    #[schemars(extend("x-unit" = "°", "x-wraps" = true, "x-kinds" = {"color": [0, 360]}))]
    pub hue: Option<[f64; 2]>,
    /// How pure the colour may be, from grey to vivid.
    #[schemars(title = "Saturation", inner(range(min = 0, max = 100)))]
    #[schemars(extend("x-unit" = "%", "x-kinds" = {"color": [0, 100]}))]
    pub saturation: Option<[f64; 2]>,
    /// How bright the strongest of red, green and blue may be.
    #[schemars(title = "Value", inner(range(min = 0, max = 100)))]
    #[schemars(extend("x-unit" = "%", "x-kinds" = {"color": [0, 100]}))]
    pub value: Option<[f64; 2]>,
    /// Whether objects are lighter or darker than what they are compared with.
    #[schemars(title = "Polarity", extend("x-kinds" = {"background": "both", "local": "lighter"}))]
    pub polarity: Option<Polarity>,
    /// An image of the empty scene. Unset: the median of the first frames.
    #[schemars(title = "Background image", extend("x-kinds" = {"background": null}))]
    pub reference: Option<PathBuf>,
    /// The share of each frame that the background takes in.
    #[schemars(title = "Learning rate", range(min = 0, max = 1))]
    #[schemars(extend("x-slider" = [0, 0.2], "x-kinds" = {"background": 0}))]
    pub learn_rate: Option<f64>,
    /// The background does not take in objects, so one that rests is still found. It needs a learning rate.
    #[schemars(title = "Keep resting objects", extend("x-kinds" = {"background": false}))]
    pub protect: Option<bool>,
    /// Divides out a change in the whole scene's brightness.
    #[schemars(title = "Follow the light", extend("x-kinds" = {"background": false}))]
    pub normalize: Option<bool>,
    /// How many frames a learned background is the median of. They are all held in memory.
    #[schemars(title = "Frames to learn from", range(min = 1, max = 99))]
    #[schemars(extend("x-kinds" = {"background": Self::DEFAULT_MEDIAN_FRAMES}))]
    pub median_frames: Option<u32>,
    /// How far apart those frames are. With "spread", `analyze` takes them from the whole file.
    #[schemars(title = "Step between them")]
    #[schemars(extend("x-unit" = "frames", "x-slider" = [1, 100], "x-kinds" = {"background": Self::DEFAULT_MEDIAN_STEP}))]
    pub median_step: Option<MedianStep>,
    /// The side of the square whose mean a pixel is compared with. It is odd.
    #[schemars(title = "Window", range(min = 3, max = Self::MAX_WINDOW), extend("x-step" = 2))]
    #[schemars(extend("x-unit" = "px", "x-slider" = [3, 255], "x-kinds" = {"local": Self::DEFAULT_WINDOW}))]
    pub window: Option<u32>,
    /// Whether brighter pixels count for more, which locates small spots better.
    #[schemars(title = "Weighting")]
    pub weighting: Weighting,
    /// The level at which a pixel weighs nothing.
    #[schemars(title = "Baseline", extend("x-kinds" = {"brightness": 0, "color": 0}))]
    pub baseline: Option<Level>,
    /// Without this, all matching pixels are one object.
    #[schemars(title = "Split into objects")]
    pub split: bool,
    /// Removes what a square of this radius does not fit in.
    #[schemars(title = "Remove specks", range(max = Self::MAX_RADIUS), extend("x-unit" = "px", "x-slider" = [0, 15]))]
    pub open: u32,
    /// Then fills the gaps that a square of this radius does not fit in.
    #[schemars(title = "Fill gaps", range(max = Self::MAX_RADIUS), extend("x-unit" = "px", "x-slider" = [0, 15]))]
    pub close: u32,
    /// Whatever an object encloses becomes part of it.
    #[schemars(title = "Fill holes")]
    pub fill_holes: bool,
    /// Cuts touching objects apart: at their necks, between their peaks, or among the tracks that ran together.
    #[schemars(title = "Separate by")]
    pub separate: Separation,
    /// How far a peak must rise above its saddle to be an object. Unset: 1 pixel by shape, and "1 sigma" by peaks.
    #[schemars(title = "Prominence")]
    pub prominence: Option<Prominence>,
    /// Objects with fewer pixels are dropped.
    #[schemars(title = "Least area", extend("x-unit" = "px"))]
    pub min_area: u32,
    /// Objects with more pixels are dropped.
    #[schemars(title = "Greatest area", range(min = 1, max = u32::MAX), extend("x-unit" = "px"))]
    pub max_area: Option<u32>,
    /// The least that the box's width over its height may be.
    #[schemars(title = "Least aspect", range(min = 0, max = MAX_SIDE), extend("x-slider" = [0.05, 20]))]
    pub min_aspect: Option<f64>,
    /// The most that the box's width over its height may be.
    #[schemars(title = "Greatest aspect", range(min = 0, max = MAX_SIDE), extend("x-slider" = [0.05, 20]))]
    pub max_aspect: Option<f64>,
    /// The least share of its box that an object may fill. A disc fills 0.785.
    #[schemars(title = "Least fill", range(min = 0, max = 1))]
    pub min_fill: Option<f64>,
    /// The greatest share of its box that an object may fill.
    #[schemars(title = "Greatest fill", range(min = 0, max = 1))]
    pub max_fill: Option<f64>,
    /// The least that the major axis over the minor may be.
    #[schemars(title = "Least elongation", range(min = 1, max = MAX_SIDE), extend("x-slider" = [1, 20]))]
    pub min_elongation: Option<f64>,
    /// The most that the major axis over the minor may be.
    #[schemars(title = "Greatest elongation", range(min = 1, max = MAX_SIDE), extend("x-slider" = [1, 20]))]
    pub max_elongation: Option<f64>,
    /// The least share of its convex hull that an object may fill.
    #[schemars(title = "Least solidity", range(min = 0, max = 1))]
    pub min_solidity: Option<f64>,
    /// The greatest share of its convex hull that an object may fill.
    #[schemars(title = "Greatest solidity", range(min = 0, max = 1))]
    pub max_solidity: Option<f64>,
    /// How round its outline must be. A disc of pixels has about 0.88, and a square 0.785.
    #[schemars(title = "Least circularity", range(min = 0, max = 1))]
    pub min_circularity: Option<f64>,
    /// How round its outline may be.
    #[schemars(title = "Greatest circularity", range(min = 0, max = 1))]
    pub max_circularity: Option<f64>,
    /// The angles that the major axis may have, from +x toward +y. They wrap through ±90 if the first is the larger.
    #[schemars(title = "Tilt", inner(range(min = -90, max = 90)), extend("x-unit" = "°", "x-wraps" = true))]
    pub tilt: Option<[f64; 2]>,
    /// Without this, objects that touch the region's border are dropped.
    #[schemars(title = "Keep objects at the edge")]
    pub allow_edge: bool,
    /// Objects whose boxes have at most this many pixels between them are one.
    #[schemars(title = "Group within", range(max = 4096), extend("x-unit" = "px", "x-slider" = [0, 200]))]
    pub group: Option<u32>,
    /// Locates each spot with a Gaussian window of this σ, which is best near the spot's own.
    #[schemars(title = "Refine positions", range(min = 0.5, max = 16), extend("x-unit" = "px"))]
    pub refine: Option<f64>,
    /// How many objects the scene holds. The best-established tracks are kept, or without tracking the largest objects.
    #[schemars(title = "Known count", range(min = 1, max = 65_536), extend("x-slider" = [1, 50]))]
    pub count: Option<u32>,
    /// Which of its objects comes first. "nearest" is to the crosshair, and "oldest" needs tracking.
    #[schemars(title = "Order")]
    pub order: Order,
    /// The x and y that the order "nearest" measures from. Unset: the frame's centre.
    #[schemars(title = "Crosshair", inner(range(min = -1e6, max = 1e6)), extend("x-unit" = "px"))]
    pub crosshair: Option<[f64; 2]>,
    /// How far its objects' centres are above the floor, for their `range`. Unset: on the floor.
    #[schemars(title = "Target's height", range(min = -1e9, max = 1e9), extend("x-slider" = [0, 5]))]
    pub target_height: Option<f64>,
}

impl ClassSettings {
    /// The largest `open` and `close`.
    pub const MAX_RADIUS: u32 = 31;
    pub const MAX_SMOOTH: u32 = 4;
    pub const MAX_WINDOW: u32 = 4095;
    pub const DEFAULT_WINDOW: u32 = 51;
    pub const DEFAULT_BRIGHTNESS: Level = Level::Percent(50.0);
    pub const DEFAULT_DIFFERENCE: Level = Level::Percent(10.0);
    pub const DEFAULT_MEDIAN_FRAMES: u32 = 9;
    pub const DEFAULT_MEDIAN_STEP: u32 = 3;

    pub fn judges_axes(&self) -> bool {
        self.min_elongation.or(self.max_elongation).is_some() || self.tilt.is_some()
    }

    pub fn judges_outlines(&self) -> bool {
        [self.min_solidity, self.max_solidity, self.min_circularity, self.max_circularity].iter().any(Option::is_some)
    }

    /// Whether a step between joining and the cap needs its objects' pixels, or more than a back end's filters.
    pub fn is_rebuilt(&self) -> bool {
        let changes_pixels = self.fill_holes || self.separate != Separation::None || self.group.is_some();
        changes_pixels || self.judges_axes() || self.judges_outlines()
    }

    pub fn prominence(&self) -> Prominence {
        let unset = if self.separate == Separation::Peaks { Prominence::Sigmas } else { Prominence::Fixed };
        self.prominence.unwrap_or(unset(1.0))
    }

    /// What the steps after the back end need of it, whatever the fields.
    pub fn exports(&self) -> Exports {
        let has_peaks = self.separate == Separation::Peaks;
        Exports {
            bits: self.is_rebuilt(),
            values: has_peaks || self.is_rebuilt() && self.weighting != Weighting::None,
            differences: self.refine.is_some() && self.kind == ClassKind::Background,
            noise: has_peaks && matches!(self.prominence(), Prominence::Sigmas(_)),
        }
    }
}

impl Default for ClassSettings {
    fn default() -> Self {
        Self {
            kind: ClassKind::Brightness,
            smooth: None,
            min: None,
            max: None,
            hue: None,
            saturation: None,
            value: None,
            polarity: None,
            reference: None,
            learn_rate: None,
            protect: None,
            normalize: None,
            median_frames: None,
            median_step: None,
            window: None,
            weighting: Weighting::None,
            baseline: None,
            split: true,
            open: 0,
            close: 0,
            fill_holes: false,
            separate: Separation::None,
            prominence: None,
            min_area: 1,
            max_area: None,
            min_aspect: None,
            max_aspect: None,
            min_fill: None,
            max_fill: None,
            min_elongation: None,
            max_elongation: None,
            min_solidity: None,
            max_solidity: None,
            min_circularity: None,
            max_circularity: None,
            tilt: None,
            allow_edge: true,
            group: None,
            refine: None,
            count: None,
            order: Order::Largest,
            crosshair: None,
            target_height: None,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Largest,
    Smallest,
    Nearest,
    Highest,
    Lowest,
    Leftmost,
    Rightmost,
    Oldest,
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
