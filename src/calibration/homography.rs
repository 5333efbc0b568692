//! From undistorted pixels to places on a plane.

use super::intrinsics::Intrinsics;
use super::resize::Resize;
use glam::{DMat2, DMat3, DVec2, DVec3};

/// The part of a homography's plane that lies in front of the camera.
#[derive(Clone, Debug)]
pub struct Ground {
    homography: [f64; 9],
    /// To the frames that the homography was made for.
    resize: Option<Resize>,
    /// The sign of the third coordinate on the ground. A homography's own sign is arbitrary.
    side: f64,
}

impl Ground {
    /// The ground is on the side of the horizon where the pixel `foot` is.
    pub fn new(homography: [f64; 9], resize: Option<Resize>, foot: [f64; 2]) -> Self {
        let [.., rightward, downward, _] = homography;
        let [.., depth] = multiply(&homography, resize.map_or(foot, |resize| resize.point(foot)));
        // From a foot on the horizon itself, the ground is further down.
        let side = [depth, downward, rightward].into_iter().find(|value| *value != 0.0).map_or(1.0, f64::signum);
        Self { homography, resize, side }
    }

    /// The level plane that is `rise` above a camera which looks `pitch` degrees up. X is to the right and Y ahead.
    pub fn level(lens: &Intrinsics, pitch: f64, rise: f64) -> Self {
        let (sin, cos) = libm::sincos(pitch.to_radians());
        let from_ray = DMat3::from_cols_array(&[rise, 0.0, 0.0, 0.0, rise * sin, -cos, 0.0, rise * cos, sin]);
        let slope = lens.ideal_slope();
        let to_pixel =
            DMat3::from_cols(slope.x_axis.extend(0.0), slope.y_axis.extend(0.0), DVec2::from(lens.center).extend(1.0));
        Self {
            homography: (from_ray * to_pixel.inverse()).transpose().to_cols_array(),
            resize: None,
            side: rise.signum(),
        }
    }

    /// The pixel's place, and how that moves with the pixel.
    pub fn place(&self, pixel: [f64; 2]) -> Option<([f64; 2], DMat2)> {
        let product = multiply(&self.homography, self.resize.map_or(pixel, |resize| resize.point(pixel)));
        let place = divide(product).filter(|_| product[2] * self.side > 0.0)?;
        let [across, down] = [0, 1].map(|axis| {
            let column = DVec3::from([0, 3, 6].map(|row| self.homography[row + axis]));
            let scale = self.resize.map_or(1.0, |resize| resize.scale[axis]);
            (column.truncate() - DVec2::from(place) * column.z) * scale / product[2]
        });
        Some((place, DMat2::from_cols(across, down)))
    }
}

/// Applies a homography. A point on its horizon has no image.
pub fn project(matrix: &[f64; 9], point: [f64; 2]) -> Option<[f64; 2]> {
    divide(multiply(matrix, point))
}

/// Whether a homography maps the frame onto a plane, and not onto a line or a point.
pub fn is_invertible(&[a, b, c, d, e, f, g, h, i]: &[f64; 9]) -> bool {
    let terms = [a * e * i, b * f * g, c * d * h, -c * e * g, -b * d * i, -a * f * h];
    terms.iter().sum::<f64>().abs() > 1e-12 * terms.iter().map(|term| term.abs()).sum::<f64>()
}

fn multiply(matrix: &[f64; 9], [x, y]: [f64; 2]) -> [f64; 3] {
    [0, 3, 6].map(|row| matrix[row] * x + matrix[row + 1] * y + matrix[row + 2])
}

fn divide([u, v, w]: [f64; 3]) -> Option<[f64; 2]> {
    Some([u / w, v / w]).filter(|point| point.iter().all(|value| value.is_finite()))
}
