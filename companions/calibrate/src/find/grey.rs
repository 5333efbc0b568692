//! A picture's brightness, which can be read between its pixels.

use crate::board::Point;
use anyhow::Result;
use centroidd::backend::cpu::pixel_values;
use centroidd::frame::{Format, Layout};
use centroidd::ring::Slot;

/// White is about 1.
#[derive(Clone)]
pub struct Grey {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Grey {
    /// A dim frame is brightened, and a hundredth of the pixels may be whiter than white.
    pub fn of(layout: Layout, slot: &Slot) -> Self {
        let samples = pixel_values(layout, slot);
        let mut some: Vec<_> = samples.iter().step_by(samples.len() / 9973 + 1).copied().collect();
        let rank = some.len() * 99 / 100;
        let gain = 1.0 / f32::from((*some.select_nth_unstable(rank).1).max(layout.depth().full_scale() / 64).max(1));
        let values = samples.iter().map(|&sample| f32::from(sample) * gain).collect();
        Self { width: layout.width() as usize, height: layout.height() as usize, values }
    }

    /// As a frame of 8 bits.
    pub fn frame(&self) -> Result<(Layout, Slot)> {
        let layout =
            Layout::packed(self.width as u32, self.height as u32, Format::Gray, centroidd::frame::Depth::EIGHT)?;
        Ok((layout, Slot::holding(&Vec::from_iter(self.values.iter().map(|value| (value * 230.0) as u8)))?))
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    /// Whether everything within `margin` of the point is in the picture.
    pub fn holds(&self, point: Point, margin: f64) -> bool {
        (margin..self.width as f64 - 1.0 - margin).contains(&point.x)
            && (margin..self.height as f64 - 1.0 - margin).contains(&point.y)
    }

    /// Beyond the border, it is the border's.
    #[inline]
    pub fn at(&self, x: f64, y: f64) -> f64 {
        let (left, top) = ((x as usize).min(self.width - 2), (y as usize).min(self.height - 2));
        let (across, down) = ((x - left as f64).clamp(0.0, 1.0) as f32, (y - top as f64).clamp(0.0, 1.0) as f32);
        let along = |at: usize| self.values[at] + across * (self.values[at + 1] - self.values[at]);
        let (upper, lower) = (along(top * self.width + left), along((top + 1) * self.width + left));
        (upper + down * (lower - upper)).into()
    }

    /// By a binomial kernel with a σ of one pixel.
    pub fn blurred(&self) -> Self {
        let weigh = |a: f32, b: f32, c: f32, d: f32, e: f32| (a + e + 4.0 * (b + d) + 6.0 * c) / 16.0;
        let (mut values, mut line) = (Vec::with_capacity(self.values.len()), vec![0.0; self.width + 4]);
        for y in 0..self.height {
            let [a, b, c, d, e] =
                [0, 1, 2, 3, 4].map(|step| self.row((y + step).saturating_sub(2).min(self.height - 1)));
            for (x, value) in line[2..][..self.width].iter_mut().enumerate() {
                *value = weigh(a[x], b[x], c[x], d[x], e[x]);
            }
            let (first, last) = (line[2], line[self.width + 1]);
            line[..2].fill(first);
            line[self.width + 2..].fill(last);
            values.extend(line.array_windows().map(|&[a, b, c, d, e]| weigh(a, b, c, d, e)));
        }
        Self { values, ..*self }
    }

    /// Each pixel is the darkest of the nine around it.
    pub fn darkened(&self) -> Self {
        let mut values = self.values.clone();
        for y in 1..self.height - 1 {
            let [above, level, below] = [y - 1, y, y + 1].map(|y| self.row(y).array_windows::<3>());
            for (value, ((above, level), below)) in
                values[y * self.width + 1..].iter_mut().zip(above.zip(level).zip(below))
            {
                *value = [above, level, below].into_iter().flatten().copied().fold(*value, f32::min);
            }
        }
        Self { values, ..*self }
    }

    /// Each pixel is the mean of four.
    pub fn halved(&self) -> Self {
        let (width, height) = (self.width / 2, self.height / 2);
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            let pairs = self.row(2 * y).chunks_exact(2).zip(self.row(2 * y + 1).chunks_exact(2));
            values.extend(pairs.map(|(upper, lower)| (upper[0] + upper[1] + lower[0] + lower[1]) / 4.0));
        }
        Self { width, height, values }
    }
}
