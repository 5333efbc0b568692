//! The launches of `kernels/morphology.cuh`, which explains the fields.

use super::pixels::{Region, TILE, WARP};
use crate::backend::ClassPlan;

const LANE_ROWS: u32 = 4;
/// How far one launch reaches.
const MOST_REACH: u32 = TILE / 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MorphJob {
    pub region: Region,
    from: u64,
    pub to: u64,
    radii: [u32; 3],
    margin: u32,
}

const _: () = assert!(size_of::<MorphJob>() == 80);

impl MorphJob {
    /// The jobs that open and close the first of `planes`. They go back and forth between the two.
    pub fn all(class: &ClassPlan, mut region: Region, [mut from, mut to]: [u64; 2]) -> Vec<Self> {
        // Opening ends with a dilation, and closing starts with one.
        let (mut remaining, mut jobs) = ([class.open, class.open + class.close, class.close], Vec::new());
        while remaining != [0; 3] {
            let mut reach = 0;
            let radii = remaining.each_mut().map(|left| {
                let radius = (*left).min(MOST_REACH - reach);
                (*left, reach) = (*left - radius, reach + radius);
                radius
            });
            jobs.push(Self { region, from, to, radii, margin: reach.next_multiple_of(LANE_ROWS) });
            (from, to, region.mask) = (to, from, 0);
        }
        jobs
    }

    /// By at most half a tile.
    pub fn dilation(radius: u32, region: Region, [from, to]: [u64; 2]) -> Self {
        Self { region, from, to, radii: [0, radius, 0], margin: radius.next_multiple_of(LANE_ROWS) }
    }

    /// Warps across, and down.
    pub fn warps(&self) -> (u32, u32) {
        (self.region.tiles_across, (self.region.bottom - self.region.top).div_ceil(WARP * LANE_ROWS - 2 * self.margin))
    }
}
