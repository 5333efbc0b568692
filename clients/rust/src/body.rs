//! Where a rigid body is.

use serde::{Deserialize, Serialize};

/// The pose of a `[body.*]`, as measured in one frame.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Body {
    pub name: String,
    /// The body's origin in the camera's frame: x right, y down and z forward, in the units of its points.
    pub position: [f64; 3],
    /// From the body's frame to the camera's, as a unit quaternion: w, x, y, z.
    pub rotation: [f64; 4],
    /// How far its points were seen from where this pose puts them: the root mean square, in pixels.
    pub error: f64,
    /// How many of its points were seen.
    pub seen: u32,
    /// The pose with the opposite tilt fits about as well, as happens to a flat target that is small in the frame.
    pub ambiguous: bool,
    /// For drawing: the pixels of its origin and of a point on each of its x, y and z axes, if all are in front.
    pub axes: Option<[[f64; 2]; 4]>,
}
