//! The `[calibration]` table of the configuration.

use super::floor;
use super::homography::is_invertible;
use super::lens::Mismatch;
use crate::frame::MAX_SIDE;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use std::fmt;
use std::path::PathBuf;

pub const NEEDS_LENS: &str = "needs a lens: set calibration.file or calibration.fov";

/// The `[calibration]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalibrationSettings {
    /// Intrinsics from OpenCV, ROS, Kalibr or PhotonVision.
    #[schemars(title = "Lens file")]
    pub file: Option<PathBuf>,
    /// Which camera, where the file holds several.
    pub camera: Option<CameraChoice>,
    /// In place of a file: the angle between the frame's left and right edges, for a lens with little distortion.
    #[schemars(title = "Field of view", range(min = 0.01, max = 179), extend("x-unit" = "°", "x-slider" = [10, 150]))]
    pub fov: Option<f64>,
    /// From undistorted pixels to the world: nine numbers, or three rows of three.
    #[serde(deserialize_with = "nine_numbers")]
    #[schemars(with = "Option<Homography>")]
    pub homography: Option<[f64; 9]>,
    /// In place of a homography: four or more points, each with its x and y as seen and its X and Y on the plane.
    #[schemars(title = "Floor points")]
    pub points: Option<Vec<[f64; 4]>>,
    /// The width and height of the frames that the homography or the points were made for. By default, those of any frame.
    #[schemars(inner(range(min = 1, max = MAX_SIDE)))]
    pub homography_size: Option<[u32; 2]>,
    /// How far the camera is above the floor. With a lens, it gives each object's `range` in the same units.
    #[schemars(title = "Camera's height", range(min = -1e9, max = 1e9), extend("x-slider" = [0, 5]))]
    pub height: Option<f64>,
    /// How far above the horizon the camera looks. It is negative for one that looks down. Unset: level.
    #[schemars(title = "Camera's pitch", range(min = -90, max = 90), extend("x-unit" = "°"))]
    pub pitch: Option<f64>,
}

impl CalibrationSettings {
    pub fn has_lens(&self) -> bool {
        self.file.is_some() || self.fov.is_some()
    }

    pub fn has_plane(&self) -> bool {
        self.homography.is_some() || self.points.is_some() || self.height.is_some()
    }

    /// The rules between its keys.
    pub fn check(&self) -> Result<(), Mismatch> {
        let (key, complaint) = match self {
            Self { file: Some(_), fov: Some(_), .. } => ("fov", "cannot be set together with calibration.file"),
            Self { homography: Some(_), points: Some(_), .. } => {
                ("points", "cannot be set together with calibration.homography")
            }
            Self { homography: Some(matrix), .. } if !is_invertible(matrix) => {
                ("homography", "must be an invertible 3x3 matrix, row by row")
            }
            Self { height: Some(_), .. } if !self.has_lens() => ("height", NEEDS_LENS),
            Self { height: None, pitch: Some(_), .. } => ("pitch", "needs calibration.height"),
            _ => return self.points.as_ref().map_or(Ok(()), |points| floor::check(points, self.file.is_some())),
        };
        Err(Mismatch { key, complaint: complaint.to_owned() })
    }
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
