//! From a pixel to its ray and back, for one camera.

use super::distortion::Distortion;
use super::resize::Resize;
use glam::{DMat2, DVec2};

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
    pub fn new(focal: [f64; 2], center: [f64; 2], distortion: Distortion) -> Self {
        Self { size: None, focal, center, skew: 0.0, distortion, may_be_fisheye: false }
    }

    /// A lens without distortion, with `degrees` between the left and right edges of a frame of `size`.
    pub fn with_field_of_view(degrees: f64, size: [u32; 2]) -> Self {
        let focal = f64::from(size[0]) / 2.0 / libm::tan(degrees.to_radians() / 2.0);
        Self::new([focal; 2], size.map(|side| (f64::from(side) - 1.0) / 2.0), Distortion::Pinhole([0.0; 14]))
    }

    pub(super) fn resized(&self, resize: Resize) -> Self {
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

    /// Where a point of the camera's frame is seen.
    pub fn pixel(&self, point: [f64; 3]) -> [f64; 2] {
        self.ideal_pixel(self.distortion.apply(point))
    }

    /// How the pixel moves with the ray.
    pub(crate) fn slope(&self, [x, y]: [f64; 2]) -> DMat2 {
        const NUDGE: f64 = 1e-6;
        let [here, right, below] =
            [[x, y], [x + NUDGE, y], [x, y + NUDGE]].map(|[x, y]| DVec2::from(self.pixel([x, y, 1.0])));
        DMat2::from_cols((right - here) / NUDGE, (below - here) / NUDGE)
    }

    /// How the ideal pixel moves with the ray.
    pub(super) fn ideal_slope(&self) -> DMat2 {
        DMat2::from_cols_array(&[self.focal[0], 0.0, self.skew, self.focal[1]])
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
