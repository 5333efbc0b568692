//! What `centroidd triangulate` makes of several cameras' frames.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The markers' places in 3D at one instant.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Points {
    /// Of the first camera's frame.
    pub seq: u64,
    /// Of that frame, on the clock of its own board.
    pub t_us: u64,
    /// Counts these messages from 0 in each run. Unlike `seq`, it goes on when a camera restarts.
    pub n: u64,
    /// The instant in Unix time, unless it comes from files that do not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_us: Option<i64>,
    /// While the first camera is out, the one whose frame gives `seq` and `t_us`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paced_by: Option<String>,
    /// The cameras that had no part in it, each with the cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unused: BTreeMap<String, String>,
    /// In the order of their ids.
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Point {
    /// Stays with the marker, and is never given to another in the same run.
    pub id: u64,
    pub class: String,
    /// In the rig's frame and units.
    pub position: [f64; 3],
    /// The RMS distance in pixels from where the cameras saw it.
    pub error: f64,
    /// How many cameras it was measured by.
    pub cameras: u32,
}
