//! Turns a centroid into a direction from the camera, and into a place on a plane.

mod camera_entry;
mod distortion;
mod document;
mod homography;
mod intrinsics;
mod keys;
mod lens;
mod resize;
mod settings;
#[cfg(test)]
mod tests;

pub use homography::is_invertible;
pub use lens::{Lens, Mismatch};
pub use settings::CalibrationSettings;

use crate::frame::Rect;
use crate::objects::{Location, Objects};
use homography::Ground;
use intrinsics::Intrinsics;
use resize::Resize;

const CROP_DANGER: &str = "That is right for a binned or resized mode, but not for one that crops the sensor \
    differently, as a CSI camera's modes often do; calibrate in the mode that you use";

/// The settings and the lens, fitted to frames of one size and their region of interest.
#[derive(Clone, Debug, Default)]
pub struct Calibration {
    intrinsics: Option<Intrinsics>,
    ground: Option<Ground>,
    warnings: Vec<String>,
}

impl Calibration {
    /// `lens` is what `settings.file` holds.
    pub fn new(
        settings: &CalibrationSettings,
        lens: Option<&Lens>,
        size: [u32; 2],
        roi: Rect,
    ) -> Result<Self, Mismatch> {
        let mut calibration = Self::default();
        let chosen = lens.map(|lens| lens.chosen(settings)).transpose()?;
        if let Some(intrinsics) = chosen {
            calibration.fit_lens(intrinsics, size)?;
        }
        if let Some(homography) = settings.homography {
            let resize = calibration.homography_resize(settings, chosen.and_then(|lens| lens.size), size)?;
            let foot = [f64::from(roi.x) + (f64::from(roi.width) - 1.0) / 2.0, f64::from(roi.bottom()) - 1.0];
            let foot = calibration.intrinsics.map_or(foot, |intrinsics| intrinsics.nearest_ideal_pixel(foot));
            calibration.ground = Some(Ground::new(homography, resize, foot));
        }
        Ok(calibration)
    }

    /// Why its results may be wrong, each with a remedy.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    /// Gives every object its [`Location`], if anything is calibrated.
    pub fn locate(&self, objects: &mut Objects) {
        if self.intrinsics.is_none() && self.ground.is_none() {
            return;
        }
        let mut locations = std::mem::take(&mut objects.locations);
        locations.clear();
        locations.extend(objects.positions().map(|position| self.location(position)));
        objects.locations = locations;
    }

    fn location(&self, centroid: [f64; 2]) -> Location {
        let lens = self.intrinsics.as_ref();
        let ray = lens.map(|lens| lens.ray(centroid));
        let pixel = lens.map_or(Some(centroid), |lens| ray.flatten().map(|ray| lens.ideal_pixel(ray)));
        Location {
            bearing: ray.map(|ray| ray.map(|ray| ray.map(libm::atan))),
            world: self.ground.as_ref().map(|ground| ground.place(pixel?)),
        }
    }

    fn fit_lens(&mut self, intrinsics: Intrinsics, size: [u32; 2]) -> Result<(), Mismatch> {
        if intrinsics.may_be_fisheye {
            self.warnings.push(
                "calibration.file has four distortion coefficients and names no model, so it is read as an ordinary \
                 lens. If it is a fisheye's, add \"distortion_model: fisheye\" to it; if not, \"distortion_model: \
                 plumb_bob\""
                    .to_owned(),
            );
        }
        self.intrinsics = Some(match intrinsics.size {
            Some(own) if own != size => {
                let resize = Resize::new(own, size).ok_or_else(|| other_shape("file", own, size))?;
                self.warn_of_scaling("file", own, size);
                intrinsics.resized(resize)
            }
            None if !(0..2).all(|axis| (0.0..f64::from(size[axis])).contains(&intrinsics.center[axis])) => {
                let remedy = "add image_width and image_height";
                let complaint = format!("has its principal point outside the {} frame; {remedy}", shown(size));
                return Err(Mismatch { key: "file", complaint });
            }
            _ => intrinsics,
        });
        Ok(())
    }

    /// From frames of `size` to those that the homography was made for.
    fn homography_resize(
        &mut self,
        settings: &CalibrationSettings,
        lens_size: Option<[u32; 2]>,
        size: [u32; 2],
    ) -> Result<Option<Resize>, Mismatch> {
        match (settings.homography_size, lens_size) {
            (Some(own), _) if own != size => {
                let resize = Resize::new(size, own).ok_or_else(|| other_shape("homography", own, size))?;
                self.warn_of_scaling("homography", own, size);
                return Ok(Some(resize));
            }
            (None, Some(lens_size)) if lens_size != size => self.warnings.push(format!(
                "calibration.homography is not scaled as calibration.file is, so \"world\" is wrong unless it was made \
                 for {} frames; state the size that it was made for, such as calibration.homography_size = {lens_size:?}",
                shown(size)
            )),
            _ => {}
        }
        Ok(None)
    }

    fn warn_of_scaling(&mut self, key: &str, own: [u32; 2], size: [u32; 2]) {
        let (own, size) = (shown(own), shown(size));
        self.warnings.push(format!("calibration.{key} is for {own} frames, and is scaled to {size}. {CROP_DANGER}"));
    }
}

fn other_shape(key: &'static str, own: [u32; 2], size: [u32; 2]) -> Mismatch {
    let (own, size) = (shown(own), shown(size));
    Mismatch {
        key,
        complaint: format!("is for {own} frames, and cannot be scaled to {size}: the aspect ratios differ"),
    }
}

fn shown([width, height]: [u32; 2]) -> String {
    format!("{width}x{height}")
}
