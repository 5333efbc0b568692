//! Turns a centroid into a direction from the camera, and into a place on a plane.

mod camera_entry;
mod distortion;
mod document;
mod floor;
mod homography;
mod intrinsics;
mod keys;
mod lens;
mod resize;
mod rig;
mod settings;
mod survey;
#[cfg(test)]
mod tests;

pub use distortion::Distortion;
pub use intrinsics::Intrinsics;
pub use lens::{Lens, Mismatch};
pub use rig::{RigCamera, parse_rig, read_rig};
pub use settings::{CalibrationSettings, NEEDS_LENS};
pub use survey::fit_homography;

use crate::frame::Rect;
use crate::objects::{Location, Objects};
use glam::{DMat2, DVec2};
use homography::Ground;
use resize::Resize;

const CROP_DANGER: &str = "That is right for a binned or resized mode, but not for one that crops the sensor \
    differently, as a CSI camera's modes often do; calibrate in the mode that you use";

/// The settings and the lens, fitted to frames of one size and their region of interest.
#[derive(Clone, Debug, Default)]
pub struct Calibration {
    intrinsics: Option<Intrinsics>,
    ground: Option<Ground>,
    /// With the camera's height: for each class, the plane that its targets are on, unless the camera is on it too.
    levels: Vec<Option<Ground>>,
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
        if let Some(degrees) = settings.fov {
            calibration.intrinsics = Some(Intrinsics::with_field_of_view(degrees, size));
        }
        let lens_size = chosen.and_then(|lens| lens.size);
        if let Some(points) = &settings.points {
            let resize = calibration.plane_resize("points", settings, lens_size, size)?;
            let resize = resize.and_then(|resize| Resize::new(resize.to, size));
            let (ground, warning) = floor::ground(points, calibration.intrinsics.as_ref(), resize)?;
            calibration.ground = Some(ground);
            calibration.warnings.extend(warning);
        }
        if let Some(homography) = settings.homography {
            let resize = calibration.plane_resize("homography", settings, lens_size, size)?;
            let foot = [f64::from(roi.x) + (f64::from(roi.width) - 1.0) / 2.0, f64::from(roi.bottom()) - 1.0];
            let foot = calibration.intrinsics.map_or(foot, |intrinsics| intrinsics.nearest_ideal_pixel(foot));
            calibration.ground = Some(Ground::new(homography, resize, foot));
        }
        Ok(calibration)
    }

    /// Gives ranges, if the camera's height is set. `targets` are the name of each class and the height of its objects.
    pub fn with_targets<'a>(
        mut self,
        settings: &CalibrationSettings,
        targets: impl IntoIterator<Item = (&'a str, Option<f64>)>,
    ) -> Self {
        for (class, target) in targets {
            let Some((lens, height)) = self.intrinsics.as_ref().zip(settings.height) else {
                let warning = |_| format!("class.{class}.target_height does nothing without calibration.height");
                self.warnings.extend(target.map(warning));
                continue;
            };
            let rise = target.unwrap_or(0.0) - height;
            if rise == 0.0 {
                let remedy = "only what is above or below the camera has one";
                self.warnings.push(format!(
                    "class.{class}.target_height equals calibration.height, so it has no range; {remedy}"
                ));
            }
            self.levels.push((rise != 0.0).then(|| Ground::level(lens, settings.pitch.unwrap_or(0.0), rise)));
        }
        self
    }

    /// The lens, as it is for these frames.
    pub fn intrinsics(&self) -> Option<Intrinsics> {
        self.intrinsics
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
        let each = objects.iter().enumerate();
        locations.extend(each.map(|(index, blob)| self.location(objects.position(index, &blob), blob.class.into())));
        objects.locations = locations;
    }

    fn location(&self, centroid: [f64; 2], class: usize) -> Location {
        let lens = self.intrinsics.as_ref();
        let ray = lens.map(|lens| lens.ray(centroid));
        let pixel = lens.map_or(Some(centroid), |lens| ray.flatten().map(|ray| lens.ideal_pixel(ray)));
        let on_level = self.levels.get(class).map(|level| level.as_ref()?.place(pixel?));
        let on_plane = self.ground.as_ref().map(|ground| ground.place(pixel?)).or(on_level);
        let undistortion = |(lens, ray): (&Intrinsics, _)| lens.ideal_slope() * lens.slope(ray).inverse();
        let scale = |slope: DMat2| slope * lens.zip(ray.flatten()).map_or(DMat2::IDENTITY, undistortion);
        Location {
            bearing: ray.map(|ray| ray.map(|ray| ray.map(libm::atan))),
            world: on_plane.map(|found| found.map(|(place, _)| place)),
            scale: on_plane.flatten().map(|(_, slope)| scale(slope).to_cols_array_2d()),
            range: on_level.map(|found| found.map(|(place, _)| DVec2::from(place).length())),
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

    /// From frames of `size` to those that the plane's `key` was made for.
    fn plane_resize(
        &mut self,
        key: &'static str,
        settings: &CalibrationSettings,
        lens_size: Option<[u32; 2]>,
        size: [u32; 2],
    ) -> Result<Option<Resize>, Mismatch> {
        match (settings.homography_size, lens_size) {
            (Some(own), _) if own != size => {
                let resize = Resize::new(size, own).ok_or_else(|| other_shape(key, own, size))?;
                self.warn_of_scaling(key, own, size);
                return Ok(Some(resize));
            }
            (None, Some(lens_size)) if lens_size != size => self.warnings.push(format!(
                "calibration.{key} is not scaled as calibration.file is, so \"world\" is wrong unless it was made \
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
