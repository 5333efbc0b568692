//! The `[zone.*]` and `[line.*]` tables.

use super::shape::{Point, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_MARGIN: f64 = 3.0;

/// A region whose tracks are counted as they enter and leave. It turns tracking on.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ZoneSettings {
    /// The x and y of its centre, and its radius.
    #[schemars(title = "Circle", extend("x-unit" = "px"))]
    pub circle: Option<[f64; 3]>,
    /// In place of a circle: the x and y of each corner, in order.
    #[schemars(title = "Corners", extend("x-unit" = "px"))]
    pub polygon: Option<Vec<Point>>,
    /// How far past the border an object must get, so that one that idles there counts once.
    #[schemars(title = "Margin", range(min = 0, max = 10_000), extend("x-unit" = "px", "x-slider" = [0, 50]))]
    pub margin: f64,
    /// The point of an object that counts.
    #[schemars(title = "Anchor")]
    pub anchor: Anchor,
    /// The classes that are counted. Unset: all.
    #[schemars(title = "Counted classes")]
    pub classes: Option<Vec<String>>,
}

/// A line whose crossings are counted each way. It turns tracking on.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LineSettings {
    /// The x and y of its two ends. From the top down, forward is to the right.
    #[schemars(title = "Ends", extend("x-unit" = "px"))]
    pub points: Option<[Point; 2]>,
    /// How far past the line an object must get, so that one that idles there counts once.
    #[schemars(title = "Margin", range(min = 0, max = 10_000), extend("x-unit" = "px", "x-slider" = [0, 50]))]
    pub margin: f64,
    /// The point of an object that counts.
    #[schemars(title = "Anchor")]
    pub anchor: Anchor,
    /// The classes that are counted. Unset: all.
    #[schemars(title = "Counted classes")]
    pub classes: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Anchor {
    #[default]
    Centroid,
    /// The middle of its box's lower edge.
    Foot,
}

impl Default for ZoneSettings {
    fn default() -> Self {
        Self { circle: None, polygon: None, margin: DEFAULT_MARGIN, anchor: Anchor::default(), classes: None }
    }
}

impl Default for LineSettings {
    fn default() -> Self {
        Self { points: None, margin: DEFAULT_MARGIN, anchor: Anchor::default(), classes: None }
    }
}

/// The key of a table that is at fault, unless it is the whole table, and a complaint that reads on from there.
pub type Flaw = (Option<&'static str>, String);

impl ZoneSettings {
    pub fn shape(&self) -> Result<Shape, Flaw> {
        match (self.circle, &self.polygon) {
            (Some(circle), None) => Shape::circle(circle).map_err(|complaint| (Some("circle"), complaint)),
            (None, Some(corners)) => Shape::polygon(corners).map_err(|complaint| (Some("polygon"), complaint)),
            (Some(_), Some(_)) => Err((None, "has both a circle and a polygon; keep one".to_owned())),
            (None, None) => Err((None, "needs circle = [x, y, radius] or polygon = [[x, y], …]".to_owned())),
        }
    }
}

impl LineSettings {
    pub fn shape(&self) -> Result<Shape, Flaw> {
        let ends = self.points.ok_or((None, "needs points = [[x, y], [x, y]]".to_owned()))?;
        Shape::line(ends).map_err(|complaint| (Some("points"), complaint))
    }
}
