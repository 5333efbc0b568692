//! The `[calibration]` table of the configuration.

use crate::frame::MAX_SIDE;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use std::fmt;
use std::path::PathBuf;

/// The `[calibration]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalibrationSettings {
    /// Intrinsics from OpenCV, ROS, Kalibr or PhotonVision.
    pub file: Option<PathBuf>,
    /// Which camera, where the file holds several.
    pub camera: Option<CameraChoice>,
    /// From undistorted pixels to the world: nine numbers, or three rows of three.
    #[serde(deserialize_with = "nine_numbers")]
    #[schemars(with = "Option<Homography>")]
    pub homography: Option<[f64; 9]>,
    /// The width and height of the frames that the homography was made for. By default, those of any frame.
    #[schemars(inner(range(min = 1, max = MAX_SIDE)))]
    pub homography_size: Option<[u32; 2]>,
}

/// A camera's name in a calibration file, or the number that ends its name.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "must be a camera's name in quotes, or its number")]
pub enum CameraChoice {
    Number(u32),
    Name(String),
}

impl fmt::Display for CameraChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it tells the schema what `nine_numbers` reads")]
enum Homography {
    Numbers([f64; 9]),
    Rows([[f64; 3]; 3]),
}

fn nine_numbers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<[f64; 9]>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "must hold numbers without quotes, or rows of 3 such numbers")]
    enum Item {
        Number(f64),
        Row([f64; 3]),
    }
    let Some(items) = Option::<Vec<Item>>::deserialize(deserializer)? else { return Ok(None) };
    let numbers: Vec<f64> = (items.iter())
        .flat_map(|item| match item {
            Item::Number(number) => std::slice::from_ref(number),
            Item::Row(row) => row,
        })
        .copied()
        .collect();
    match (items.len(), numbers[..].try_into()) {
        (3 | 9, Ok(matrix)) => Ok(Some(matrix)),
        (items, _) => {
            let found = format!("a list of {items} that holds {} numbers", numbers.len());
            let found = if items == numbers.len() { format!("a list of {items}") } else { found };
            Err(D::Error::custom(format!("must be a list of 9 numbers, or of 3 rows of 3, not {found}")))
        }
    }
}
