//! Locates a spot by moving a Gaussian window until it is centred on it.
//!
//! That place is the peak of the image blurred by the window, so Newton's method finds it in a few steps, and an even
//! background has no pull on it.

use crate::frame::Rect;
use crate::objects::Run;

/// The patch reaches this many σ from the centroid, and the window may move half as far.
const REACH: f64 = 4.0;
const MAX_STEPS: usize = 12;
/// A step this short, in pixels, leaves an error of about its square.
const SETTLED: f64 = 1e-3;

/// Kept only for its memory.
#[derive(Default)]
pub struct Spotter {
    patch: Vec<f64>,
    /// For each column and row: the window's weight, and that times the offset and its square.
    weights: [Vec<[f64; 3]>; 2],
}

impl Spotter {
    /// `read` appends a run's signal. `None` if no spot lies near `centroid`.
    pub fn locate(
        &mut self,
        centroid: [f64; 2],
        sigma: f64,
        roi: Rect,
        mut read: impl FnMut(Run, &mut Vec<f64>),
    ) -> Option<[f64; 2]> {
        let radius = (REACH * sigma).ceil() as u32 + 1;
        let [x, y] = centroid.map(|place| place.round() as u32);
        let corner = [x.saturating_sub(radius).max(roi.x), y.saturating_sub(radius).max(roi.y)];
        let end = [roi.right().min(x + radius + 1), roi.bottom().min(y + radius + 1)];
        self.patch.clear();
        for y in corner[1]..end[1] {
            read(Run { y: y as u16, start: corner[0] as u16, end: end[0] as u16 }, &mut self.patch);
        }
        let size = [0, 1].map(|axis| (end[axis] - corner[axis]) as usize);
        self.remove_background(size);

        let start = [0, 1].map(|axis| centroid[axis] - f64::from(corner[axis]));
        let mut centre = start;
        for _ in 0..MAX_STEPS {
            let step = self.step(centre, sigma, size)?;
            centre = [0, 1].map(|axis| centre[axis] + step[axis]);
            if length([0, 1].map(|axis| centre[axis] - start[axis])) > REACH / 2.0 * sigma {
                return None;
            }
            if length(step) < SETTLED {
                return Some([0, 1].map(|axis| centre[axis] + f64::from(corner[axis])));
            }
        }
        None
    }

    /// The background matters only where the border cuts the window off. It is taken from the patch's rim.
    fn remove_background(&mut self, [width, height]: [usize; 2]) {
        let ends = self.patch[..width].iter().chain(&self.patch[(height - 1) * width..]);
        let sides = self.patch.chunks_exact(width).flat_map(|row| [&row[0], &row[width - 1]]);
        let background = ends.chain(sides).sum::<f64>() / (2 * (width + height)) as f64;
        self.patch.iter_mut().for_each(|value| *value -= background);
    }

    fn step(&mut self, centre: [f64; 2], sigma: f64, size: [usize; 2]) -> Option<[f64; 2]> {
        for (axis, weights) in self.weights.iter_mut().enumerate() {
            weights.clear();
            weights.extend((0..size[axis]).map(|place| {
                let offset = (place as f64 - centre[axis]) / sigma;
                let weight = libm::exp(-0.5 * offset * offset);
                [weight, weight * offset, weight * offset * offset]
            }));
        }
        let mut sums = [0.0; 6];
        for (row, down) in self.patch.chunks_exact(size[0]).zip(&self.weights[1]) {
            let add =
                |sums: [f64; 3], (value, across): (&f64, &[f64; 3])| [0, 1, 2].map(|p| sums[p] + value * across[p]);
            let [s0, s1, s2] = row.iter().zip(&self.weights[0]).fold([0.0; 3], add);
            let terms = [s0 * down[0], s1 * down[0], s0 * down[1], s2 * down[0], s1 * down[1], s0 * down[2]];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        // Dividing by the total makes a dark spot a light one. These are the slope and the curvature of its logarithm,
        // which for a Gaussian spot is a parabola.
        let [_, x, y, xx, xy, yy] = sums.map(|sum| sum / sums[0]);
        let (xx, xy, yy) = (1.0 - xx + x * x, x * y - xy, 1.0 - yy + y * y);
        let determinant = xx * yy - xy * xy;
        let is_peaked = xx > 0.0 && determinant > 1e-4;
        let step = if is_peaked { [yy * x - xy * y, xx * y - xy * x].map(|part| part / determinant) } else { [x, y] };
        let scale = sigma / length(step).max(1.0);
        length(step).is_finite().then(|| step.map(|part| scale * part))
    }
}

fn length([x, y]: [f64; 2]) -> f64 {
    (x * x + y * y).sqrt()
}
