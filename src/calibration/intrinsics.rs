//! From a pixel to its ray, for one camera.

use super::distortion::Distortion;
use super::resize::Resize;

/// Pairs are x, then y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    /// Of the frames that were calibrated, if the file says.
    pub size: Option<[u32; 2]>,
    pub focal: [f64; 2],
    pub center: [f64; 2],
    pub skew: f64,
    pub distortion: Distortion,
    /// The file names no model, and its coefficients would fit either.
    pub may_be_fisheye: bool,
}

impl Intrinsics {
    pub fn resized(&self, resize: Resize) -> Self {
        Self {
            size: Some(resize.to),
            focal: [0, 1].map(|axis| self.focal[axis] * resize.scale[axis]),
            center: resize.point(self.center),
            skew: self.skew * resize.scale[0],
            ..*self
        }
    }

    /// The undistorted, normalised point, unless no ray in front of the camera lands on the pixel.
    pub fn ray(&self, [u, v]: [f64; 2]) -> Option<[f64; 2]> {
        let y = (v - self.center[1]) / self.focal[1];
        self.distortion.undo([(u - self.center[0] - self.skew * y) / self.focal[0], y])
    }

    /// Where a lens without distortion would put a ray.
    pub fn ideal_pixel(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.focal[0] * x + self.skew * y + self.center[0], self.focal[1] * y + self.center[1]]
    }

    /// The ideal pixel of the first point that has a ray, on the way from `pixel` to the principal point.
    pub fn nearest_ideal_pixel(&self, pixel: [f64; 2]) -> [f64; 2] {
        const STEPS: u32 = 64;
        let on_the_way = |step| {
            let share = f64::from(step) / f64::from(STEPS);
            [0, 1].map(|axis| pixel[axis] + share * (self.center[axis] - pixel[axis]))
        };
        (0..STEPS).find_map(|step| self.ray(on_the_way(step))).map_or(self.center, |ray| self.ideal_pixel(ray))
    }
}
