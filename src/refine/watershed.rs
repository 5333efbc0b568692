//! Cuts a region along the valleys between its prominent peaks.
//!
//! Each pixel climbs to a peak by the steepest way. The peaks' basins are then joined across their saddles, the highest
//! first, unless both rise far enough above it. So only the pixels between basins are ever sorted.

use super::relief::{OUTSIDE, Relief};
use super::runs::{Pieces, Sets};
use crate::backend::Connectivity;
use crate::objects::Run;
use std::f32::consts::FRAC_1_SQRT_2;

/// Marks a link that is a basin's number, and not the index of the next pixel up.
const BASIN: u32 = 1 << 31;
/// A border between two basins goes on from row to row, so its saddle is usually among this many of the latest.
const RECENT_SADDLES: usize = 16;

#[derive(Default)]
pub struct Watershed {
    links: Vec<u32>,
    /// The steepest yet, along one run.
    slopes: Vec<f32>,
    /// The height of each basin, or of the highest that has joined it.
    peaks: Vec<f32>,
    saddles: Vec<(f32, [u32; 2])>,
    basins: Sets,
}

impl Watershed {
    /// Returns whether there are several `pieces`. If not, they are left as they were.
    pub fn cut(
        &mut self,
        region: &[Run],
        relief: &Relief,
        (prominence, connectivity): (f32, Connectivity),
        pieces: &mut Pieces,
    ) -> bool {
        self.links.resize(self.links.len().max(relief.heights.len()), 0);
        let (stride, has_corners) = (relief.stride, connectivity == Connectivity::Eight);
        self.climb(region, relief, if has_corners { FRAC_1_SQRT_2 } else { 0.0 });
        if self.peaks.len() == 1 {
            return false;
        }
        self.find_saddles(region, relief, &[1, stride, stride - 1, stride + 1][..if has_corners { 4 } else { 2 }]);
        let count = self.join_basins(prominence);
        if count > 1 {
            let numbers = self.basins.numbers();
            pieces.cut(region, count, |x, y| numbers[(self.links[relief.index(x, y)] ^ BASIN) as usize]);
        }
        count > 1
    }

    /// Links each pixel to the neighbour up its steepest slope. A rise across a corner counts `diagonal` times.
    fn climb(&mut self, region: &[Run], relief: &Relief, diagonal: f32) {
        let (heights, stride) = (&relief.heights, relief.stride as isize);
        let ways = [-1, 1, -stride, stride, -stride - 1, -stride + 1, stride - 1, stride + 1];
        self.peaks.clear();
        for &run in region {
            let indices = relief.indices(run);
            let (own, links) = (&heights[indices.clone()], &mut self.links[indices.clone()]);
            self.slopes.clear();
            self.slopes.resize(own.len(), 0.0);
            links.fill(0);
            // One way at a time, so that the compiler can vectorise it.
            for (number, way) in ways.into_iter().enumerate() {
                let (others, scale) =
                    (&heights[indices.start.wrapping_add_signed(way)..], if number < 4 { 1.0 } else { diagonal });
                for ((steepest, link), (other, height)) in
                    self.slopes.iter_mut().zip(&mut *links).zip(others.iter().zip(own))
                {
                    let slope = (other - height) * scale;
                    let is_steeper = slope > *steepest;
                    (*steepest, *link) =
                        (if is_steeper { slope } else { *steepest }, if is_steeper { way as u32 } else { *link });
                }
            }
            for (link, index) in links.iter_mut().zip(indices) {
                // A plateau leans toward its first pixel, so that it does not make a basin of each one.
                let level =
                    || [index - 1, index - relief.stride].into_iter().find(|&other| heights[other] == heights[index]);
                *link = match *link {
                    0 => level().map(|other| other as u32).unwrap_or_else(|| {
                        self.peaks.push(heights[index]);
                        BASIN | (self.peaks.len() as u32 - 1)
                    }),
                    way => way.wrapping_add(index as u32),
                };
            }
        }
    }

    /// Follows the links from `index`, and leaves the basin that they end in all along the way.
    fn basin(&mut self, mut index: usize) -> u32 {
        let mut end = self.links[index];
        while end < BASIN {
            end = self.links[end as usize];
        }
        while self.links[index] < BASIN {
            index = std::mem::replace(&mut self.links[index], end) as usize;
        }
        end ^ BASIN
    }

    /// `steps` lead back to the neighbours that come earlier in raster order.
    fn find_saddles(&mut self, region: &[Run], relief: &Relief, steps: &[usize]) {
        self.saddles.clear();
        for &run in region {
            for index in relief.indices(run) {
                let own = self.basin(index);
                for other in steps.iter().map(|step| index - step) {
                    let theirs = self.links[other] ^ BASIN;
                    if theirs != own && relief.heights[other] != OUTSIDE {
                        self.add_saddle(
                            relief.heights[index].min(relief.heights[other]),
                            [own.min(theirs), own.max(theirs)],
                        );
                    }
                }
            }
        }
    }

    fn add_saddle(&mut self, height: f32, pair: [u32; 2]) {
        match self.saddles.iter_mut().rev().take(RECENT_SADDLES).find(|saddle| saddle.1 == pair) {
            Some(known) => known.0 = known.0.max(height),
            None => self.saddles.push((height, pair)),
        }
    }

    /// Returns how many are left.
    fn join_basins(&mut self, prominence: f32) -> usize {
        self.saddles.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.basins.reset(self.peaks.len());
        for &(height, pair) in &self.saddles {
            let [a, b] = pair.map(|basin| self.basins.root(basin as usize));
            let rise = self.peaks[a].min(self.peaks[b]) - height;
            if rise < prominence || rise <= 0.0 {
                self.peaks[a.min(b)] = self.peaks[a].max(self.peaks[b]);
                self.basins.unite(a, b);
            }
        }
        self.basins.number()
    }
}
