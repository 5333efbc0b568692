//! Finds the things near a pixel, in a time that does not grow with their number.

use glam::DVec2;

const END: u32 = u32::MAX;

/// Square cells, each with a linked list.
pub struct Grid {
    cells_per_pixel: f64,
    cells: [usize; 2],
    heads: Vec<u32>,
    next: Vec<u32>,
}

impl Grid {
    pub fn new(size: [u32; 2], pixels: impl ExactSizeIterator<Item = DVec2>) -> Self {
        let area = f64::from(size[0]) * f64::from(size[1]);
        let cells_per_pixel = ((pixels.len() + 1) as f64 / area).sqrt();
        let cells = size.map(|side| (f64::from(side) * cells_per_pixel).clamp(1.0, 256.0).ceil() as usize);
        let mut grid = Self { cells_per_pixel, cells, heads: vec![END; cells[0] * cells[1]], next: Vec::new() };
        for (index, pixel) in pixels.enumerate() {
            let [x, y] = grid.cell(pixel);
            grid.next.push(std::mem::replace(&mut grid.heads[y * cells[0] + x], index as u32));
        }
        grid
    }

    /// The index of the nearest thing within `radius`. `place` gives a thing's pixel, or None to pass it over.
    pub fn nearest(&self, pixel: DVec2, radius: f64, place: impl Fn(usize) -> Option<DVec2>) -> Option<usize> {
        let ([left, top], [right, bottom]) = (self.cell(pixel - radius), self.cell(pixel + radius));
        let (mut least, mut nearest) = (radius * radius, None);
        for y in top..=bottom {
            for &head in &self.heads[y * self.cells[0] + left..=y * self.cells[0] + right] {
                let mut index = head;
                while index != END {
                    let distance = place(index as usize).map_or(f64::INFINITY, |own| own.distance_squared(pixel));
                    if distance <= least {
                        (least, nearest) = (distance, Some(index as usize));
                    }
                    index = self.next[index as usize];
                }
            }
        }
        nearest
    }

    fn cell(&self, pixel: DVec2) -> [usize; 2] {
        [0, 1].map(|axis| ((pixel[axis] * self.cells_per_pixel) as usize).min(self.cells[axis] - 1))
    }
}
