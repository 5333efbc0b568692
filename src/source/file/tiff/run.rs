//! Pages that follow each other through the channels, slices and times of a stack.

use std::ops::Range;

pub struct PageRun {
    pub pages: Range<u64>,
    /// The place of the first page among the stack's planes.
    pub first_plane: u64,
    /// How many planes in a row have the same channel.
    pub stride: u64,
    pub channels: u64,
}

impl PageRun {
    /// `axes` are the stack's letters and lengths, the fastest first.
    pub fn new(pages: Range<u64>, first_plane: u64, axes: &[(char, u64)]) -> Self {
        let (faster, rest) = axes.split_at(axes.iter().position(|axis| axis.0 == 'C').unwrap_or(axes.len()));
        Self { pages, first_plane, stride: planes(faster), channels: rest.first().map_or(1, |axis| axis.1.max(1)) }
    }

    pub fn channel(&self, page: u64) -> u64 {
        self.first_plane.saturating_add(page - self.pages.start) / self.stride % self.channels
    }

    pub fn mixes_channels(&self) -> bool {
        self.channels > 1 && self.pages.end - self.pages.start > self.stride - self.first_plane % self.stride
    }
}

pub fn planes(axes: &[(char, u64)]) -> u64 {
    axes.iter().fold(1, |product, axis| product.saturating_mul(axis.1.max(1)))
}
