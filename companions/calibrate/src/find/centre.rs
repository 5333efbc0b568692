//! Locates a corner or a dot to a small part of a pixel. Both look the same when turned by half a turn, from any
//! angle and through any blur, so the centre is where opposite points differ least.

use super::grey::Grey;
use crate::board::Point;
use nalgebra::Matrix2;

const MAX_STEPS: usize = 12;
/// In pixels.
const PRECISION: f64 = 0.004;
/// Of the variance within pairs of opposite points to that between pairs.
const MAX_ODD_SHARE: f64 = 0.3;
/// A larger window is sampled more thinly.
const MAX_SAMPLES_OUTWARD: f64 = 24.0;

/// The window is the ellipse that has `radii` as conjugate radii. `None` if it has no centre near `start`.
pub fn centre(smooth: &Grey, start: Point, radii: [Point; 2]) -> Option<Point> {
    let [across, down] = radii.map(|radius| radius.norm().ceil().min(MAX_SAMPLES_OUTWARD) as i32);
    let half =
        (0..=down).flat_map(|row| (if row == 0 { 1 } else { -across }..=across).map(move |column| (column, row)));
    let offsets: Vec<Point> = half
        .map(|(column, row)| Point::new(f64::from(column) / f64::from(across), f64::from(row) / f64::from(down)))
        .filter(|share| share.norm_squared() <= 1.0)
        .map(|share| radii[0] * share.x + radii[1] * share.y)
        .filter(|offset| smooth.holds(start + offset, 1.0) && smooth.holds(start - offset, 1.0))
        .collect();
    let mut place = start;
    for _ in 0..MAX_STEPS {
        let (mut normal, mut pull) = (Matrix2::zeros(), Point::zeros());
        for offset in &offsets {
            let [(near, near_slope), (far, far_slope)] = [place + offset, place - offset].map(|at| sample(smooth, at));
            let slope = near_slope - far_slope;
            normal += slope * slope.transpose();
            pull += slope * (far - near);
        }
        let step = normal.try_inverse()? * pull;
        place += step;
        if step.norm() < PRECISION {
            break;
        }
    }
    let is_near = (place - start).norm() < 0.75 * radii[0].norm().min(radii[1].norm());
    let opposites = offsets.iter().map(|offset| [place + offset, place - offset].map(|at| smooth.at(at.x, at.y)));
    contrast(opposites).filter(|_| is_near).map(|_| place)
}

/// Between the light and dark pairs of opposite values, unless the two of a pair differ about as much.
pub fn contrast(opposites: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    let [mut count, mut sum, mut squares, mut odd] = [0.0; 4];
    for [near, far] in opposites {
        let (mean, difference) = ((near + far) / 2.0, (near - far) / 2.0);
        [count, sum, squares, odd] = [count + 1.0, sum + mean, squares + mean * mean, odd + difference * difference];
    }
    let even = squares - sum * sum / count;
    (odd < MAX_ODD_SHARE * even).then(|| 2.0 * (even / count).sqrt())
}

/// The brightness and its gradient.
fn sample(smooth: &Grey, at: Point) -> (f64, Point) {
    let (x, y) = (at.x, at.y);
    let slope =
        Point::new(smooth.at(x + 0.5, y) - smooth.at(x - 0.5, y), smooth.at(x, y + 0.5) - smooth.at(x, y - 0.5));
    (smooth.at(x, y), slope)
}
