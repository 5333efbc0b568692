//! One `[body.*]` table of the configuration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MAX_BODIES: usize = 16;
pub const MAX_MARKERS: usize = 32;
/// Three points fit some pose wherever they are, so it takes a fourth to tell a body from chance.
pub const MIN_POINTS: usize = 4;

/// A rigid thing of known shape, whose position and rotation are published.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BodySettings {
    /// The class whose objects it is made of. It may be left out if there is only one.
    #[schemars(title = "Class")]
    pub class: Option<String>,
    /// The x, y and z of four or more markers, each of which is seen as one object.
    #[schemars(title = "Markers", length(min = MIN_POINTS, max = MAX_MARKERS))]
    pub markers: Option<Vec<[f64; 3]>>,
    /// The x, y and z of the points that are seen as one object's corners, clockwise from the top left.
    #[schemars(title = "Corners")]
    pub corners: Option<[[f64; 3]; 4]>,
    /// The greatest `error` of a pose. Unset: 1% of the body's size in the frame and at least 1, or 3% for corners.
    #[schemars(title = "Greatest error", range(min = 0.001, max = 1000))]
    #[schemars(extend("x-unit" = "px", "x-slider" = [0.1, 20]))]
    pub max_error: Option<f64>,
}

impl BodySettings {
    /// Its markers, or else its corners.
    pub fn points(&self) -> &[[f64; 3]] {
        self.markers.as_deref().or(self.corners.as_ref().map(|corners| &corners[..])).unwrap_or_default()
    }
}
