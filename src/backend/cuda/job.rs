//! The argument of every kernel. `kernels/job.cuh` has the same layout, and explains each field.

use crate::backend::{MAX_CLASSES, Plan, Segmenter};
use crate::frame::{Depth, Format, Layout};

pub const TILE: u32 = 32;
pub const TILES_PER_BLOCK: u32 = 4;

/// The sizes of the records that only the kernels look into.
pub const QUAD_BYTES: usize = 16;
pub const PIECE_BYTES: usize = 64;
pub const HIGH_MOMENTS_BYTES: usize = 48;
pub const TOTAL_BYTES: usize = 128;
pub const COUNTERS_BYTES: usize = 32;

/// A sample in each byte of a word or, for deep samples, in each half.
pub fn repeat(sample: u16, depth: Depth) -> u32 {
    u32::from(sample) * if depth.bytes() == 1 { 0x0101_0101 } else { 0x0001_0001 }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Bound {
    addend: u32,
    is_low: u32,
}

impl Bound {
    pub fn at_least(level: u16, depth: Depth) -> Self {
        let top_bit = 1 << (8 * depth.bytes() - 1);
        Self { addend: repeat(top_bit - level % top_bit, depth), is_low: if level < top_bit { !0 } else { 0 } }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Class {
    pub borders: u64,
    pub border_nodes: u64,
    pub pieces: u64,
    pub high_moments: u64,
    pub parents: u64,
    pub totals: u64,
    pub keys: u64,
    pub counters: u64,
    pub blobs: u64,
    pub found: u64,
    pub from: Bound,
    pub beyond: Bound,
    pub has_max: u32,
    pub weight_bytes: u32,
    pub baseline: u32,
    pub split: u32,
    pub needs_wide_sums: u32,
    pub min_area: u32,
    pub max_area: u32,
    pub open_capacity: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(u32)]
enum PixelFormat {
    #[default]
    Gray,
    YuvPairs,
    ThreeChannels,
    FourChannels,
    Bayer,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Pixels {
    data: u64,
    stride: u32,
    is_aligned: u32,
    format: PixelFormat,
    is_deep: u32,
    shift: u32,
    full_scale: u32,
    luma: [u32; 3],
    phase_x: u32,
    phase_y: u32,
    saturation: Bound,
}

impl Pixels {
    fn new(layout: &Layout) -> Self {
        const RGB: [u32; 3] = [77, 150, 29];
        let (format, luma, (phase_x, phase_y)) = match layout.format() {
            Format::Gray | Format::Nv12 | Format::Planar { .. } => (PixelFormat::Gray, RGB, (0, 0)),
            Format::Yuyv => (PixelFormat::YuvPairs, RGB, (0, 0)),
            Format::Uyvy => (PixelFormat::YuvPairs, RGB, (1, 0)),
            Format::Yuv => (PixelFormat::ThreeChannels, [256, 0, 0], (0, 0)),
            Format::Rgb => (PixelFormat::ThreeChannels, RGB, (0, 0)),
            Format::Bgr => (PixelFormat::ThreeChannels, [RGB[2], RGB[1], RGB[0]], (0, 0)),
            Format::Rgba => (PixelFormat::FourChannels, RGB, (0, 0)),
            Format::Bayer(order) => (PixelFormat::Bayer, RGB, order.red()),
        };
        let (depth, plane) = (layout.depth(), layout.planes()[0]);
        Self {
            data: 0,
            stride: plane.stride as u32,
            is_aligned: u32::from((plane.offset | plane.stride) % QUAD_BYTES == 0),
            format,
            is_deep: u32::from(depth.bytes() == 2),
            shift: depth.shift.into(),
            full_scale: depth.full_scale().into(),
            luma,
            phase_x: phase_x as u32,
            phase_y: phase_y as u32,
            saturation: Bound::at_least(depth.full_scale(), depth),
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Job {
    pub pixels: Pixels,
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
    pub tiles_x: u32,
    pub tiles_across: u32,
    pub tile_count: u32,
    pub is_eight_connected: u32,
    pub keeps_values: u32,
    pub blob_capacity: u32,
    pub max_objects: u32,
    pub applies_cutoff: u32,
    pub class_count: u32,
    pub classes: [Class; MAX_CLASSES],
}

const _: () = assert!(size_of::<Job>() == 1144);

impl Job {
    /// Frames with up to this many objects in a class take one pass, whatever the cap.
    const LEAST_BLOB_CAPACITY: u32 = 16_384;

    /// The job of a plan, without any addresses yet.
    pub fn new(plan: &Plan) -> Self {
        let (roi, depth) = (plan.roi, plan.layout.depth());
        let tiles_x = roi.x / TILE * TILE;
        let tiles_across = (roi.right() - tiles_x).div_ceil(TILE).next_multiple_of(TILES_PER_BLOCK);
        let mut job = Self {
            pixels: Pixels::new(&plan.layout),
            left: roi.x,
            top: roi.y,
            right: roi.right(),
            bottom: roi.bottom(),
            tiles_x,
            tiles_across,
            tile_count: tiles_across * roi.height.div_ceil(TILE),
            is_eight_connected: u32::from(plan.connectivity == crate::backend::Connectivity::Eight),
            keeps_values: u32::from(plan.classes.iter().any(|class| class.baseline.is_some())),
            blob_capacity: plan.max_objects.max(Self::LEAST_BLOB_CAPACITY),
            max_objects: plan.max_objects,
            class_count: plan.classes.len() as u32,
            ..Self::default()
        };
        for (to, class) in job.classes.iter_mut().zip(&plan.classes) {
            let Segmenter::Brightness(values) = &class.segmenter else { continue };
            let (min, max) = values.clone().into_inner();
            *to = Class {
                from: Bound::at_least(min, depth),
                beyond: Bound::at_least(max.saturating_add(1).min(depth.full_scale()), depth),
                has_max: u32::from(max < depth.full_scale()),
                weight_bytes: class.baseline.map_or(0, |_| depth.bytes() as u32),
                baseline: repeat(class.baseline.unwrap_or(0), depth),
                split: class.split.into(),
                needs_wide_sums: plan.needs_wide_sums(class).into(),
                min_area: *class.filter.areas.start(),
                max_area: *class.filter.areas.end(),
                // Every other pixel around a tile may start a piece.
                open_capacity: job.tile_count * if class.split { 2 * (TILE - 1) } else { 1 },
                ..Class::default()
            };
        }
        job
    }

    /// `address` is where the GPU sees the start of the frame's buffer.
    pub fn read_from(&mut self, address: u64, layout: &Layout) {
        self.pixels.data = address + layout.planes()[0].offset as u64;
    }

    /// The dynamic shared memory of `kernels/staging.cuh`.
    pub fn staging_bytes(&self) -> u32 {
        let rows_of_bits = self.class_count * TILES_PER_BLOCK * TILE * 4;
        let row_of_values = TILES_PER_BLOCK * TILE * (1 + self.pixels.is_deep) + QUAD_BYTES as u32;
        rows_of_bits + self.keeps_values * TILE * row_of_values
    }
}
