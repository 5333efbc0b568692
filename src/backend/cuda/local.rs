//! The arguments of `kernels/sum_columns.cuh` and `kernels/compare_locally.cuh`, which explain the fields.

use super::job::polarity_code;
use super::memory::Buffer;
use super::needs::Needs;
use super::pixels::{CHUNK, Pixels, Region, TILE, WARP, holds_plain_values};
use crate::backend::{Difference, Plan};
use crate::frame::Depth;
use anyhow::Result;

const GROUP_ROWS: u32 = 8;
const SECTION_ROWS: u32 = 16 * GROUP_ROWS;
const BAND_ROWS: u32 = 8;
/// The most in a block of `compare_locally`, and of `compare_widely`.
pub const LOCAL_THREADS: u32 = 256;
pub const WIDE_THREADS: u32 = 352;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Surroundings {
    sums: u64,
    values: u64,
    stride: u32,
    fills_values: u32,
    chunks_across: u32,
    left: u32,
    top: u32,
    right: u32,
    bottom: u32,
}

#[repr(C)]
pub struct ColumnJob {
    pub pixels: Pixels,
    pub around: Surroundings,
}

impl ColumnJob {
    /// Warps across, and down.
    pub fn warps(&self) -> (u32, u32) {
        (self.around.chunks_across.div_ceil(2), (self.around.bottom - self.around.top).div_ceil(SECTION_ROWS))
    }
}

/// The memory that all local classes share.
#[derive(Default)]
pub struct Columns {
    sums: Buffer,
    values: Buffer,
    around: Option<Surroundings>,
}

impl Columns {
    pub fn prepare(&mut self, plan: &Plan, region: &Region) -> Result<()> {
        self.around = None;
        let Some(radius) = Needs::of_each(plan).filter_map(|needs| needs.window).max() else { return Ok(()) };
        let (layout, bytes) = (&plan.layout, plan.layout.depth().bytes() as u32);
        let (left, top) = (region.tiles_x.saturating_sub(radius) / TILE * TILE, region.top.saturating_sub(radius));
        let (right, bottom) =
            ((region.right + radius).min(layout.width()), (region.bottom + radius).min(layout.height()));
        let chunks_across = (right - left).div_ceil(CHUNK);
        let sums =
            self.sums.reserve(((bottom - top).div_ceil(GROUP_ROWS) * chunks_across * CHUNK * 2 * bytes) as usize)?;
        let (values, stride) = if holds_plain_values(layout) {
            (0, layout.planes()[0].stride as u32)
        } else {
            let stride = region.plane_width * bytes;
            (self.values.reserve((stride * layout.height()) as usize)?, stride)
        };
        let fills_values = u32::from(values != 0);
        self.around =
            Some(Surroundings { sums, values, stride, fills_values, chunks_across, left, top, right, bottom });
        Ok(())
    }

    /// `None` if no class is local.
    pub fn job(&self, pixels: Pixels) -> Option<ColumnJob> {
        let around = self.around?;
        let values = if around.fills_values == 0 { pixels.data } else { around.values };
        Some(ColumnJob { pixels, around: Surroundings { values, ..around } })
    }
}

#[repr(C)]
pub struct LocalJob {
    region: Region,
    around: Surroundings,
    pub matches: u64,
    pub weights: u64,
    is_deep: u32,
    radius: u32,
    band_width: u32,
    polarity: u32,
    min: u32,
    beyond: u32,
    pub weighs_all: u32,
}

/// The argument of `kernels/subtract_means.cuh`.
#[repr(C)]
pub struct MeanJob {
    pub local: LocalJob,
    pub levels: u64,
    pub is_wide: u32,
}

const _: () = assert!(size_of::<ColumnJob>() == 112 && size_of::<LocalJob>() == 144 && size_of::<MeanJob>() == 160);

/// How one local class is launched.
pub struct LocalLaunch {
    pub job: LocalJob,
    /// Whether it takes `compare_widely`, for sums of 64 bits or for more threads.
    pub is_wide: bool,
}

impl LocalLaunch {
    /// Without its planes.
    pub fn new(region: Region, around: Surroundings, depth: Depth, radius: u32, difference: Difference) -> Self {
        let job = LocalJob {
            region,
            around,
            matches: 0,
            weights: 0,
            is_deep: u32::from(depth.bytes() == 2),
            radius,
            band_width: (region.right - region.tiles_x).next_multiple_of(TILE),
            polarity: polarity_code(difference.polarity),
            min: difference.min.into(),
            beyond: if difference.max < depth.full_scale() { u32::from(difference.max) + 1 } else { 0 },
            weighs_all: 0,
        };
        let area = u64::from((2 * radius + 1).min(around.right)) * u64::from((2 * radius + 1).min(around.bottom));
        let mut launch = Self { job, is_wide: area << depth.bits > 1 << 30 };
        // Most of a block's threads should have pixels of their own.
        launch.is_wide |= launch.threads() > LOCAL_THREADS && 4 * radius > LOCAL_THREADS * CHUNK;
        while launch.threads() > if launch.is_wide { WIDE_THREADS } else { LOCAL_THREADS } {
            launch.job.band_width -= TILE;
        }
        launch
    }

    pub fn blocks(&self) -> (u32, u32) {
        let LocalJob { region, band_width, .. } = self.job;
        ((region.right - region.tiles_x).div_ceil(band_width), (region.bottom - region.top).div_ceil(BAND_ROWS))
    }

    /// One for each chunk of a band and its windows.
    pub fn threads(&self) -> u32 {
        let LocalJob { band_width, radius, around, .. } = self.job;
        ((band_width + 2 * radius.next_multiple_of(TILE)) / CHUNK).min(around.chunks_across).next_multiple_of(WARP)
    }

    pub fn shared_bytes(&self) -> u32 {
        (self.threads() * (CHUNK + 1) + 1) * if self.is_wide { 8 } else { 4 }
    }
}
