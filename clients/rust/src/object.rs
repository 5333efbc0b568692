//! Generated from src/fields/table.rs by `UPDATE_SCHEMAS=1 cargo test --test schemas`.

use serde::{Deserialize, Serialize};

/// Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Object {
    pub class: String,
    /// The centroid, from the left. In px.
    pub x: f64,
    /// The centroid, from the top. In px.
    pub y: f64,
    /// Its number of pixels. In px.
    pub area: u32,
    /// x, y, width and height. In px.
    pub bbox: [u32; 4],
    /// Of the major axis, from +x toward +y. A round object has none. In rad.
    pub angle: Option<f64>,
    /// The longer full axis of the ellipse with the same second moments. In px.
    pub major: Option<f64>,
    /// The shorter full axis of that ellipse. In px.
    pub minor: Option<f64>,
    /// It touches the border of the frame or of the region of interest.
    pub edge: bool,
    /// With intensity weighting, whether a pixel is clipped: white, or at the limit of one colour.
    pub saturated: Option<bool>,
    /// With `group`, how many objects it is made of.
    pub parts: Option<u32>,
    /// Only an object that is too large to separate, or whose outline is too long to list, has this.
    pub oversized: Option<bool>,
    /// With tracking, the same from frame to frame.
    pub id: Option<u64>,
    /// With tracking, how long ago it was first seen. In frames.
    pub age: Option<u64>,
    /// With tracking, its smoothed speed to the right. In px/s.
    pub vx: Option<f64>,
    /// With tracking, its smoothed speed downward. In px/s.
    pub vy: Option<f64>,
    /// With tracking, whether it stands for several tracks.
    pub merged: Option<bool>,
    /// The ids that a merged object stands for, its own included, in rising order.
    pub members: Option<Vec<u64>>,
    /// With intrinsics, the angles right of and below the optical axis. In rad.
    pub bearing: Option<[f64; 2]>,
    /// With a homography, floor points or the camera's height, the centroid on that plane.
    pub world: Option<[f64; 2]>,
    /// `mPQ` is the exact sum of weight · xᴾ · yᵠ over the object's pixels.
    pub moments: Option<RawMoments>,
    /// Moments about the centroid.
    pub central: Option<CentralMoments>,
    /// Central moments made independent of scale.
    pub normalized: Option<NormalizedMoments>,
    /// Hu's seven invariants.
    pub hu: Option<[f64; 7]>,
    /// Along the major axis toward the blunt end, from +x toward +y. A symmetric object has none. In rad.
    pub heading: Option<f64>,
    /// The length of its outline in pixels, and how round, convex and whole it is.
    pub shape: Option<Shape>,
    /// The mean and the bounds of its pixels' unsmoothed values.
    pub intensity: Option<Intensity>,
    /// The four-sided figure that best fits its hull, clockwise on screen from the top left. In px.
    pub corners: Option<[[f64; 2]; 4]>,
    /// The pixels of its outer boundary, anticlockwise on screen from its first. In px.
    pub outline: Option<Vec<[u32; 2]>>,
    /// With the camera's height, how far it is along the floor.
    pub range: Option<f64>,
    /// With `world`, its area on the plane.
    pub world_area: Option<f64>,
    /// With `world` and tracking, its smoothed velocity on the plane, in the plane's units a second.
    pub world_velocity: Option<[f64; 2]>,
    /// The length of `world_velocity`.
    pub world_speed: Option<f64>,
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

/// The length of its outline in pixels, and how round, convex and whole it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Shape {
    pub perimeter: f64,
    /// 4π times the area within the outline, over the square of its length. A single pixel has none.
    pub circularity: Option<f64>,
    /// The share of its convex hull that it fills.
    pub solidity: f64,
    /// How many gaps it encloses.
    pub holes: u32,
}

/// The mean and the bounds of its pixels' unsmoothed values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Intensity {
    pub mean: f64,
    /// The least.
    pub min: u32,
    /// The greatest.
    pub max: u32,
}
