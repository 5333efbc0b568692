//! How the kernels see a frame and its ROI. `kernels/job.cuh` has the same layouts, and explains each field.

use crate::backend::{LUMA, Plan};
use crate::frame::{Depth, Format, Layout, Plane};
use std::ops::RangeInclusive;

pub const WARP: u32 = 32;
pub const TILE: u32 = 32;
pub const TILES_PER_BLOCK: u32 = 4;
/// The pixels that a thread reads at a time.
pub const CHUNK: u32 = 16;

/// Whether every row starts where a thread can read 16 bytes at once.
fn is_aligned(plane: &Plane) -> bool {
    (plane.offset | plane.stride).is_multiple_of(16)
}

/// Whether the first plane holds the pixels' values and nothing else, in aligned rows.
pub fn holds_plain_values(layout: &Layout) -> bool {
    matches!(layout.format(), Format::Gray | Format::Nv12 | Format::Planar { .. })
        && layout.depth().bits.is_multiple_of(8)
        && is_aligned(&layout.planes()[0])
}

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

    pub fn nothing(depth: Depth) -> Self {
        Self { from: Bound::at_least(0, depth), beyond: Bound::at_least(0, depth), has_max: 1 }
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
    pub is_deep: u32,
    shift: u32,
    full_scale: u32,
    luma: [u32; 3],
    phase_x: u32,
    phase_y: u32,
    saturation: Bound,
}

impl Pixels {
    pub fn new(layout: &Layout) -> Self {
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
            data: 0,
            stride: plane.stride as u32,
            is_aligned: is_aligned(&plane).into(),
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

    /// A plane of values at the same depth, as if it were a grey frame.
    pub fn of_plane(self, data: u64, region: &Region) -> Self {
        let stride = region.plane_width << self.is_deep;
        Self { data, stride, is_aligned: 1, format: PixelFormat::Gray, shift: 0, ..self }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(u32)]
enum ColorModel {
    #[default]
    None,
    Rgb,
    Yuv,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Colors {
    offsets: [i64; 2],
    strides: [u32; 2],
    is_aligned: u32,
    has_chroma_pairs: u32,
    shifts: [u32; 2],
    model: ColorModel,
    yuv: [i32; 9],
}

impl Colors {
    pub fn new(plan: &Plan) -> Self {
        let (format, planes, yuv) = (plan.layout.format(), plan.layout.planes(), plan.yuv.unwrap_or_default());
        let chroma = [1, 2].map(|index| planes.get(index).copied().unwrap_or_default());
        Self {
            offsets: chroma.map(|plane| plane.offset as i64 - planes[0].offset as i64),
            strides: chroma.map(|plane| plane.stride as u32),
            is_aligned: chroma.iter().all(is_aligned).into(),
            has_chroma_pairs: (format == Format::Nv12).into(),
            shifts: plan
                .layout
                .channels()
                .get(1)
                .map_or([0; 2], |channel| [channel.x_shift.into(), channel.y_shift.into()]),
            model: match plan.yuv {
                Some(_) => ColorModel::Yuv,
                None if format == Format::Gray => ColorModel::None,
                None => ColorModel::Rgb,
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
    last_chunk: u32,
}

impl Region {
    pub fn new(plan: &Plan) -> Self {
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
            last_chunk: (roi.right() - 1) / CHUNK * CHUNK,
        }
    }

    /// The grid in which each block takes [`TILES_PER_BLOCK`] tiles.
    pub fn blocks(&self) -> (u32, u32) {
        (self.tiles_across / TILES_PER_BLOCK, self.tiles_down)
    }

    /// Of that grid's blocks that lie wholly in the ROI: the first column, and how many there are across and down.
    pub fn inner_blocks(&self) -> [u32; 3] {
        let first = u32::from(self.left > self.tiles_x);
        let end = (self.right - self.tiles_x) / (TILES_PER_BLOCK * TILE);
        [first, end.saturating_sub(first), (self.bottom - self.top) / TILE]
    }

    /// The words in a plane of bits.
    pub fn words(&self) -> usize {
        (self.tiles_across * self.tiles_down * TILE) as usize
    }
}
