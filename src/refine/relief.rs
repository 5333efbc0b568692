//! A height for each pixel of one region. Only those pixels are touched, so a thin region in a large box costs little.

use super::measure::Plane;
use crate::backend::Blob;
use crate::objects::Run;

/// The height of all other pixels.
pub const OUTSIDE: f32 = f32::NEG_INFINITY;

#[derive(Default)]
pub struct Relief {
    /// The region's box, with a margin of one pixel.
    pub heights: Vec<f32>,
    pub stride: usize,
    corner: [usize; 2],
    column: Vec<i32>,
    /// The rows whose parabolas are lowest somewhere in the column, each with the first row at which it is.
    envelope: Vec<[i32; 2]>,
}

impl Relief {
    /// Makes room for a region of this extent. The one before must have been [erased](Self::erase).
    pub fn frame(&mut self, extent: &Blob) {
        let bbox = extent.bbox();
        (self.stride, self.corner) = (bbox.width as usize + 2, [extent.left.into(), extent.top.into()]);
        self.heights.resize(self.heights.len().max(self.stride * (bbox.height as usize + 2)), OUTSIDE);
    }

    pub fn index(&self, x: u16, y: u16) -> usize {
        (usize::from(y) + 1 - self.corner[1]) * self.stride + usize::from(x) + 1 - self.corner[0]
    }

    pub fn indices(&self, run: Run) -> std::ops::Range<usize> {
        let start = self.index(run.start, run.y);
        start..start + run.columns().len()
    }

    fn row(&mut self, run: Run) -> &mut [f32] {
        let indices = self.indices(run);
        &mut self.heights[indices]
    }

    pub fn erase(&mut self, region: &[Run]) {
        region.iter().for_each(|&run| self.row(run).fill(OUTSIDE));
    }

    /// Each pixel's value times `sign`.
    pub fn take_values(&mut self, region: &[Run], values: Plane<u16>, sign: f32) {
        for &run in region {
            self.row(run).iter_mut().zip(values.of(run)).for_each(|(height, &value)| *height = sign * f32::from(value));
        }
    }

    /// Each pixel's exact Euclidean distance from the nearest that is not in the region, by Meijster's two passes.
    pub fn take_distances(&mut self, region: &[Run]) {
        for &run in region {
            let length = i32::from(run.end - run.start);
            self.row(run).iter_mut().zip(0..).for_each(|(height, x)| *height = (length - x).min(x + 1) as f32);
        }
        for &run in region {
            for index in self.indices(run) {
                if self.heights[index - self.stride] == OUTSIDE {
                    self.finish_column(index);
                }
            }
        }
    }

    /// Turns the distances along rows into true ones, from `top` down to the region's next border.
    fn finish_column(&mut self, top: usize) {
        let Self { heights, stride, column, envelope, .. } = self;
        let along_rows = heights[top..].iter().step_by(*stride).take_while(|&&height| height != OUTSIDE);
        column.clear();
        column.push(0);
        column.extend(along_rows.map(|&distance| distance as i32 * distance as i32));
        column.push(0);
        let squared = |row: i32, from: i32| (row - from) * (row - from) + column[from as usize];
        let last = column.len() as i32 - 1;
        envelope.clear();
        envelope.push([0, 0]);
        for next in 1..=last {
            // Nothing is nearer to row 0 than itself, so the first entry stays.
            while envelope.pop_if(|&mut [from, row]| squared(row, from) > squared(row, next)).is_some() {}
            let [from, _] = envelope[envelope.len() - 1];
            let takes_over = 1 + (squared(0, next) - squared(0, from)) / (2 * (next - from));
            if takes_over < last {
                envelope.push([next, takes_over]);
            }
        }
        for row in (1..last).rev() {
            envelope.pop_if(|&mut [_, first]| first > row);
            heights[top + (row as usize - 1) * *stride] = (squared(row, envelope[envelope.len() - 1][0]) as f32).sqrt();
        }
    }
}
