//! The argument of the kernels that find objects. `kernels/job.cuh` has the same layout, and explains each field.

use super::needs::Needs;
use crate::backend::{ClassPlan, Connectivity, LUMA, MAX_CLASSES, Plan, Segmenter};
use crate::frame::{self, Depth, Format, Layout};
use std::ops::RangeInclusive;

pub const TILE: u32 = 32;
pub const TILES_PER_BLOCK: u32 = 4;

/// The sizes of the records that only the kernels look into.
pub const QUAD_BYTES: usize = 16;
pub const PIECE_BYTES: usize = 64;
pub const HIGH_MOMENTS_BYTES: usize = 48;
pub const TOTAL_BYTES: usize = 128;
pub const COUNTERS_BYTES: usize = 32;

/// A sample in each byte of a word or, for deep samples, in each half.
fn repeat(sample: u16, depth: Depth) -> u32 {
    u32::from(sample) * if depth.bytes() == 1 { 0x0101_0101 } else { 0x0001_0001 }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Bound {
    addend: u32,
    is_low: u32,
}

impl Bound {
    fn at_least(level: u16, depth: Depth) -> Self {
        let top_bit = 1 << (8 * depth.bytes() - 1);
        Self { addend: repeat(top_bit - level % top_bit, depth), is_low: if level < top_bit { !0 } else { 0 } }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Range {
    from: Bound,
    beyond: Bound,
    has_max: u32,
}

impl Range {
    /// `values` may be empty.
    pub fn new(values: &RangeInclusive<u16>, depth: Depth) -> Self {
        if values.is_empty() {
            return Self::nothing(depth);
        }
        let (from, has_max) = (Bound::at_least(*values.start(), depth), *values.end() < depth.full_scale());
        Self { from, beyond: Bound::at_least(values.end().wrapping_add(1), depth), has_max: has_max.into() }
    }

    fn nothing(depth: Depth) -> Self {
        Self { from: Bound::at_least(0, depth), beyond: Bound::at_least(0, depth), has_max: 1 }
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
    pub matches: u64,
    pub weights: u64,
    pub values: Range,
    pub weight_bytes: u32,
    baseline: u32,
    pub split: u32,
    needs_wide_sums: u32,
    pub min_area: u32,
    max_area: u32,
    pub open_capacity: u32,
    filters_shape: u32,
    allows_edge: u32,
    aspects: [u32; 2],
    fills: [u32; 2],
}

impl Class {
    fn new(plan: &Plan, class: &ClassPlan, tile_count: u32) -> Self {
        let (depth, filter) = (plan.layout.depth(), &class.filter);
        Self {
            values: match &class.segmenter {
                Segmenter::Brightness(values) => Range::new(values, depth),
                Segmenter::Otsu { .. }
                | Segmenter::Color(_)
                | Segmenter::Background { .. }
                | Segmenter::Local { .. }
                | Segmenter::Nothing => Range::nothing(depth),
            },
            weight_bytes: class.baseline.map_or(0, |_| depth.bytes() as u32),
            baseline: repeat(class.baseline.unwrap_or(0), depth),
            split: class.split.into(),
            needs_wide_sums: plan.needs_wide_sums(class).into(),
            min_area: *filter.areas.start(),
            max_area: *filter.areas.end(),
            // Every other pixel around a tile may start a piece.
            open_capacity: tile_count * if class.split { 2 * (TILE - 1) } else { 1 },
            filters_shape: filter.judges_boxes().into(),
            allows_edge: filter.allows_edge.into(),
            aspects: filter.aspects.clone().into_inner().into(),
            fills: filter.fills.clone().into_inner().into(),
            ..Self::default()
        }
    }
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
    pub data: u64,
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
        const RGB: [u32; 3] = [LUMA[0] as u32, LUMA[1] as u32, LUMA[2] as u32];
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
            data: plane.offset as u64,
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
pub struct Channel {
    pub data: u64,
    stride: u32,
    step: u32,
    x_shift: u32,
    y_shift: u32,
}

impl Channel {
    /// `address` is where the GPU sees the start of the frame's buffer.
    pub fn new(channel: &frame::Channel, address: u64) -> Self {
        Self {
            data: address + channel.offset as u64,
            stride: channel.stride as u32,
            step: channel.step as u32,
            x_shift: channel.x_shift.into(),
            y_shift: channel.y_shift.into(),
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(u32)]
enum ColorModel {
    #[default]
    None,
    Rgb,
    Yuv,
    BayerCell,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Colors {
    channels: [Channel; 4],
    model: ColorModel,
    yuv: [i32; 9],
}

impl Colors {
    fn new(plan: &Plan) -> Self {
        let (channels, yuv) = (plan.layout.channels(), plan.yuv.unwrap_or_default());
        Self {
            channels: std::array::from_fn(|index| {
                channels.get(index).map_or_else(Channel::default, |it| Channel::new(it, 0))
            }),
            model: match plan.layout.format() {
                Format::Gray => ColorModel::None,
                Format::Bayer(_) => ColorModel::BayerCell,
                _ if plan.yuv.is_some() => ColorModel::Yuv,
                _ => ColorModel::Rgb,
            },
            yuv: [yuv.y_gain, yuv.y_black, yuv.chroma_zero, yuv.rv, yuv.gu, yuv.gv, yuv.bu, yuv.y_white, yuv.rounding],
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Region {
    pub mask: u64,
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
    pub tiles_x: u32,
    pub tiles_across: u32,
    pub tiles_down: u32,
    pub plane_width: u32,
}

impl Region {
    fn new(plan: &Plan) -> Self {
        let (roi, tiles_x) = (plan.roi, plan.roi.x / TILE * TILE);
        Self {
            mask: 0,
            left: roi.x,
            top: roi.y,
            right: roi.right(),
            bottom: roi.bottom(),
            tiles_x,
            tiles_across: (roi.right() - tiles_x).div_ceil(TILE).next_multiple_of(TILES_PER_BLOCK),
            tiles_down: roi.height.div_ceil(TILE),
            plane_width: plan.layout.width().next_multiple_of(TILE),
        }
    }

    /// The grid in which each block takes `rows` rows of its tiles.
    pub fn blocks(&self, rows: u32) -> (u32, u32) {
        (self.tiles_across / TILES_PER_BLOCK, (self.bottom - self.top).div_ceil(rows))
    }

    /// The words in a plane of bits.
    pub fn words(&self) -> usize {
        (self.tiles_across * self.tiles_down * TILE) as usize
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Job {
    pub pixels: Pixels,
    pub colors: Colors,
    pub region: Region,
    pub tile_count: u32,
    pub reads_frame: u32,
    pub is_eight_connected: u32,
    pub keeps_values: u32,
    pub blob_capacity: u32,
    pub max_objects: u32,
    pub applies_cutoff: u32,
    pub class_count: u32,
    pub classes: [Class; MAX_CLASSES],
}

const _: () = assert!(size_of::<Job>() == 1616);

impl Job {
    /// Frames with up to this many objects in a class take one pass, whatever the cap.
    const LEAST_BLOB_CAPACITY: u32 = 16_384;

    /// The job of a plan, without any addresses yet.
    pub fn new(plan: &Plan) -> Self {
        let region = Region::new(plan);
        let tile_count = region.tiles_across * region.tiles_down;
        let keeps_values = plan.classes.iter().any(|class| class.baseline.is_some());
        Self {
            pixels: Pixels::new(&plan.layout),
            colors: Colors::new(plan),
            region,
            tile_count,
            reads_frame: u32::from(keeps_values || !Needs::of_each(plan).all(|needs| needs.plane_of_matches)),
            is_eight_connected: u32::from(plan.connectivity == Connectivity::Eight),
            keeps_values: keeps_values.into(),
            blob_capacity: plan.max_objects.max(Self::LEAST_BLOB_CAPACITY),
            max_objects: plan.max_objects,
            applies_cutoff: 0,
            class_count: plan.classes.len() as u32,
            classes: std::array::from_fn(|index| {
                plan.classes.get(index).map_or_else(Class::default, |class| Class::new(plan, class, tile_count))
            }),
        }
    }

    /// `address` is where the GPU sees the start of the frame's buffer.
    pub fn read_from(&mut self, address: u64, layout: &Layout) {
        let data = address + layout.planes()[0].offset as u64;
        let moved = data.wrapping_sub(std::mem::replace(&mut self.pixels.data, data));
        self.colors.channels.iter_mut().for_each(|channel| channel.data = channel.data.wrapping_add(moved));
    }

    /// The dynamic shared memory of `kernels/staging.cuh`.
    pub fn staging_bytes(&self) -> u32 {
        let rows_of_bits = self.class_count * TILES_PER_BLOCK * TILE * 4;
        let row_of_values = TILES_PER_BLOCK * TILE * (1 + self.pixels.is_deep) + QUAD_BYTES as u32;
        rows_of_bits + self.keeps_values * TILE * row_of_values
    }
}
