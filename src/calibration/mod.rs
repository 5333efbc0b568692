//! Turns a centroid into a direction from the camera, and into a place on a plane.

mod distortion;
mod document;
mod lens_file;
#[cfg(test)]
mod tests;

use crate::objects::{Location, Objects};
use distortion::Distortion;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The `[calibration]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalibrationSettings {
    /// OpenCV's or ROS's intrinsics.
    pub file: Option<PathBuf>,
    /// From undistorted pixels to the world, row by row.
    pub homography: Option<[f64; 9]>,
    /// What `file` held when the configuration was read.
    #[serde(skip)]
    pub lens: Option<Lens>,
}

/// A camera's intrinsics. Pairs are x, then y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// Of the frames that were calibrated, if the file says.
    size: Option<[u32; 2]>,
    focal: [f64; 2],
    center: [f64; 2],
    skew: f64,
    distortion: Distortion,
}

/// The calibration cannot be that of these frames.
#[derive(Debug, thiserror::Error)]
#[error("calibration.file {0}")]
pub struct Mismatch(String);

impl CalibrationSettings {
    /// Gives every object of a frame of `size` its [`Location`], if anything is calibrated.
    pub fn locate(&self, size: [u32; 2], objects: &mut Objects) -> Result<(), Mismatch> {
        let lens = self.lens_for(size)?;
        if lens.is_none() && self.homography.is_none() {
            return Ok(());
        }
        let mut locations = std::mem::take(&mut objects.locations);
        locations.clear();
        locations.extend(objects.iter().map(|blob| {
            let centroid = blob.centroid().into();
            let ray = lens.as_ref().map(|lens| lens.ray(centroid));
            let pixel = lens.as_ref().map_or(Some(centroid), |lens| ray.flatten().map(|ray| lens.ideal_pixel(ray)));
            Location {
                bearing: ray.map(|ray| ray.map(|ray| ray.map(libm::atan))),
                world: self.homography.as_ref().map(|homography| project(homography, pixel?)),
            }
        }));
        objects.locations = locations;
        Ok(())
    }

    /// The lens, scaled to frames of `size`.
    pub fn lens_for(&self, size: [u32; 2]) -> Result<Option<Lens>, Mismatch> {
        self.lens.as_ref().map(|lens| lens.scaled_to(size)).transpose()
    }
}

impl Lens {
    fn scaled_to(&self, size @ [width, height]: [u32; 2]) -> Result<Self, Mismatch> {
        let Some(own @ [own_width, own_height]) = self.size else {
            if (0..2).all(|axis| (0.0..f64::from(size[axis])).contains(&self.center[axis])) {
                return Ok(*self);
            }
            let cause = "has its principal point outside";
            return Err(Mismatch(format!("{cause} the {width}x{height} frame; add image_width and image_height")));
        };
        if own == size {
            return Ok(*self);
        }
        // The smaller size may have been rounded to a whole pixel, as 854x480 is from 1280x720.
        let disagreement =
            (u64::from(width) * u64::from(own_height)).abs_diff(u64::from(height) * u64::from(own_width));
        if disagreement >= height.max(own_height).min(width.max(own_width)).into() {
            return Err(Mismatch(format!(
                "is for {own_width}x{own_height} frames, and cannot be scaled to {width}x{height}: the aspect ratios differ"
            )));
        }
        let scale = [0, 1].map(|axis| f64::from(size[axis]) / f64::from(own[axis]));
        Ok(Self {
            size: Some(size),
            focal: [0, 1].map(|axis| self.focal[axis] * scale[axis]),
            // It is the frame's corner that stays put, half a pixel from the origin.
            center: [0, 1].map(|axis| (self.center[axis] + 0.5) * scale[axis] - 0.5),
            skew: self.skew * scale[0],
            distortion: self.distortion,
        })
    }

    /// The undistorted, normalised point, unless no ray in front of the camera lands on the pixel.
    fn ray(&self, [u, v]: [f64; 2]) -> Option<[f64; 2]> {
        let y = (v - self.center[1]) / self.focal[1];
        self.distortion.undo([(u - self.center[0] - self.skew * y) / self.focal[0], y])
    }

    /// Where a lens without distortion would put a ray.
    fn ideal_pixel(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.focal[0] * x + self.skew * y + self.center[0], self.focal[1] * y + self.center[1]]
    }
}

/// Applies a homography. A point on its horizon has no image.
fn project(matrix: &[f64; 9], [x, y]: [f64; 2]) -> Option<[f64; 2]> {
    let [u, v, w] = [0, 3, 6].map(|row| matrix[row] * x + matrix[row + 1] * y + matrix[row + 2]);
    Some([u / w, v / w]).filter(|point| point.iter().all(|value| value.is_finite()))
}

/// Whether a homography maps the frame onto a plane, and not onto a line or a point.
pub fn is_invertible(&[a, b, c, d, e, f, g, h, i]: &[f64; 9]) -> bool {
    let terms = [a * e * i, b * f * g, c * d * h, -c * e * g, -b * d * i, -a * f * h];
    terms.iter().sum::<f64>().abs() > 1e-12 * terms.iter().map(|term| term.abs()).sum::<f64>()
}
