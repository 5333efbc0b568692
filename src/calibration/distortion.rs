//! OpenCV's lens models, inverted by Newton's method. Points are in normalised coordinates.

use super::homography::project;
use std::f64::consts::FRAC_PI_2;

/// About a billionth of a pixel.
const TOLERANCE: f64 = 1e-12;
const MAX_STEPS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distortion {
    /// k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, τx, τy. Simpler models end in zeros.
    Pinhole([f64; 14]),
    /// k1 to k4 of the equidistant model.
    Fisheye([f64; 4]),
}

impl Distortion {
    /// Where the lens puts a point of the camera's frame.
    pub fn apply(&self, [x, y, z]: [f64; 3]) -> [f64; 2] {
        match *self {
            Self::Pinhole(ref all @ [.., tilt_x, tilt_y]) => tilt(bend(all, [x / z, y / z]), tilt_x, tilt_y),
            Self::Fisheye(k) => {
                let radius = (x * x + y * y).sqrt();
                let angle = libm::atan2(radius, z);
                [x, y].map(|value| if radius > 0.0 { value / radius * angle * series(angle * angle, k) } else { 0.0 })
            }
        }
    }

    /// The point that the lens moves to `seen`, if there is one.
    pub fn undo(&self, seen: [f64; 2]) -> Option<[f64; 2]> {
        match *self {
            Self::Pinhole(ref all @ [.., tilt_x, tilt_y]) => {
                invert(untilt(seen, tilt_x, tilt_y)?, |point| bend(all, point))
            }
            Self::Fisheye(k) => {
                // This point's length is the ray's angle from the axis.
                let [x, y] = invert(seen, |[x, y]| [x, y].map(|value| value * series(x * x + y * y, k)))?;
                let angle = (x * x + y * y).sqrt();
                let stretch = if angle > 0.0 { libm::tan(angle) / angle } else { 1.0 };
                (angle < FRAC_PI_2).then_some([x * stretch, y * stretch])
            }
        }
    }
}

#[inline(always)]
fn bend(&[k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, ..]: &[f64; 14], [x, y]: [f64; 2]) -> [f64; 2] {
    let r2 = x * x + y * y;
    let radial = series(r2, [k1, k2, k3]) / series(r2, [k4, k5, k6]);
    [
        x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x) + r2 * (s1 + r2 * s2),
        y * radial + 2.0 * p2 * x * y + p1 * (r2 + 2.0 * y * y) + r2 * (s3 + r2 * s4),
    ]
}

/// 1 + k₁r² + k₂r⁴ + …
fn series<const N: usize>(r2: f64, coefficients: [f64; N]) -> f64 {
    1.0 + coefficients.iter().rfold(0.0, |sum, k| (sum + k) * r2)
}

/// Projects onto a sensor that is turned about its x axis, then its y axis.
fn tilt([x, y]: [f64; 2], about_x: f64, about_y: f64) -> [f64; 2] {
    if about_x == 0.0 && about_y == 0.0 {
        return [x, y];
    }
    let ((sin_x, cos_x), (sin_y, cos_y)) = (libm::sincos(about_x), libm::sincos(about_y));
    let depth = sin_y * x - cos_y * sin_x * y + cos_y * cos_x;
    [cos_x * x / depth, (cos_y * y - sin_x * sin_y * x) / depth]
}

fn untilt(seen: [f64; 2], about_x: f64, about_y: f64) -> Option<[f64; 2]> {
    if about_x == 0.0 && about_y == 0.0 {
        return Some(seen);
    }
    let ((sin_x, cos_x), (sin_y, cos_y)) = (libm::sincos(about_x), libm::sincos(about_y));
    project(&[cos_y, 0.0, 0.0, sin_x * sin_y, cos_x, 0.0, -cos_x * sin_y, sin_x, 1.0], seen)
}

/// Walks out from the centre. Far from it a fitted polynomial folds back and gives false
/// solutions, so a step is halved until it brings the error down and stays clear of a fold.
fn invert(target: [f64; 2], distort: impl Fn([f64; 2]) -> [f64; 2]) -> Option<[f64; 2]> {
    const NUDGE: f64 = 1e-7;
    const MAX_STRIDE: f64 = 0.5;
    let length = |[x, y]: [f64; 2]| (x * x + y * y).sqrt();
    let (mut point, mut step, mut error) = ([0.0; 2], target, length(target));
    for _ in 0..MAX_STEPS {
        if error <= TOLERANCE {
            return Some(point);
        }
        let shortening = (MAX_STRIDE * length(point).max(1.0) / length(step)).min(1.0);
        step = step.map(|value| value * shortening);
        let [x, y] = [point[0] + step[0], point[1] + step[1]];
        let [u, v] = distort([x, y]);
        let slope = |[nudged_u, nudged_v]: [f64; 2]| [(nudged_u - u) / NUDGE, (nudged_v - v) / NUDGE];
        let ([du_dx, dv_dx], [du_dy, dv_dy]) = (slope(distort([x + NUDGE, y])), slope(distort([x, y + NUDGE])));
        let determinant = du_dx * dv_dy - du_dy * dv_dx;
        let [miss_u, miss_v] = [target[0] - u, target[1] - v];
        if length([miss_u, miss_v]) < error && determinant > 0.0 && du_dx + dv_dy > 0.0 {
            (point, error) = ([x, y], length([miss_u, miss_v]));
            step = [dv_dy * miss_u - du_dy * miss_v, du_dx * miss_v - dv_dx * miss_u].map(|value| value / determinant);
        } else {
            step = step.map(|value| value / 2.0);
        }
    }
    None
}
