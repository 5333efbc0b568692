//! How a frame's pixels lie in memory.

use std::fmt;

/// The longest side of a frame, in pixels.
pub const MAX_SIDE: u32 = 16_384;
/// The most pixels in a frame: 64 megapixels.
pub const MAX_PIXELS: u64 = 1 << 26;
/// The longest distance between two rows, in bytes: room for the widest row, padded to double.
const MAX_STRIDE: usize = 16 * MAX_SIDE as usize;

/// The order of a frame's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Gray,
    Yuyv,
    Uyvy,
    /// Y, U and V of each pixel side by side, as JPEG decodes.
    Yuv,
    /// A Y plane, then a plane of U, V pairs at half the width and height.
    Nv12,
    /// Y, U and V planes. A chroma sample covers `1 << x_shift` by `1 << y_shift` pixels.
    Planar {
        x_shift: u8,
        y_shift: u8,
    },
    Rgb,
    Bgr,
    Rgba,
    Bayer(BayerOrder),
}

/// The colours of a 2×2 Bayer cell, in raster order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BayerOrder {
    Rggb,
    Grbg,
    Gbrg,
    Bggr,
}

impl BayerOrder {
    /// Where red is in the cell, as (x, y). Blue is diagonally opposite.
    pub fn red(self) -> (usize, usize) {
        match self {
            Self::Rggb => (0, 0),
            Self::Grbg => (1, 0),
            Self::Gbrg => (0, 1),
            Self::Bggr => (1, 1),
        }
    }
}

impl Format {
    /// Samples stored for each pixel in the first plane.
    pub fn samples_per_pixel(self) -> usize {
        match self {
            Self::Gray | Self::Nv12 | Self::Planar { .. } | Self::Bayer(_) => 1,
            Self::Yuyv | Self::Uyvy => 2,
            Self::Yuv | Self::Rgb | Self::Bgr => 3,
            Self::Rgba => 4,
        }
    }

    pub fn plane_count(self) -> usize {
        match self {
            Self::Nv12 => 2,
            Self::Planar { .. } => 3,
            _ => 1,
        }
    }
}

/// How a sample is stored: a byte at 8 bits, else `bits` bits starting `shift` bits up a
/// little-endian 16-bit word. The word's other bits may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depth {
    pub bits: u8,
    pub shift: u8,
}

impl Depth {
    pub const EIGHT: Self = Self::bits(8);
    pub const SIXTEEN: Self = Self::bits(16);

    /// Samples in the low bits of their word.
    pub const fn bits(bits: u8) -> Self {
        Self { bits, shift: 0 }
    }

    pub fn bytes(self) -> usize {
        if self.bits > 8 { 2 } else { 1 }
    }

    pub fn full_scale(self) -> u16 {
        u16::MAX >> (16 - self.bits)
    }
}

/// The standard whose weights turn R, G and B into Y, U and V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum YuvMatrix {
    #[default]
    Bt601,
    Bt709,
    Bt2020,
}

/// What colour a frame's Y, U and V samples stand for. Unless a source says otherwise: BT.601, limited range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct YuvEncoding {
    pub matrix: YuvMatrix,
    /// Black to white is 0 to 255 at 8 bits, not 16 to 235.
    pub is_full_range: bool,
}

impl YuvEncoding {
    pub const JPEG: Self = Self { matrix: YuvMatrix::Bt601, is_full_range: true };
}

/// Where a plane starts in the frame's buffer, and the distance between its rows, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plane {
    pub offset: usize,
    pub stride: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("a frame of {0}x{1} has no pixels")]
    Empty(u32, u32),
    #[error("a frame of {0}x{1} is too large: the limits are {MAX_SIDE} pixels a side and 64 megapixels")]
    TooLarge(u32, u32),
    #[error("{0:?} pixels come in pairs, which a frame of {1}x{2} would split")]
    OddSize(Format, u32, u32),
    #[error("{format:?} cannot hold samples of {} bits shifted by {}", depth.bits, depth.shift)]
    Depth { format: Format, depth: Depth },
    #[error("{0:?} has {expected} planes, not {1}", expected = .0.plane_count())]
    PlaneCount(Format, usize),
    #[error("a stride of {stride} bytes does not suit rows of {row_bytes} bytes")]
    Stride { stride: usize, row_bytes: usize },
    #[error("a plane cannot start at byte {0}")]
    Offset(usize),
}

/// A frame's size and its place in a buffer. Only checked values can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    width: u32,
    height: u32,
    format: Format,
    depth: Depth,
    planes: [Plane; 3],
    encoding: YuvEncoding,
}

impl Layout {
    /// Rows and planes follow each other without padding.
    pub fn packed(width: u32, height: u32, format: Format, depth: Depth) -> Result<Self, LayoutError> {
        let mut layout = Self::without_planes(width, height, format, depth)?;
        let mut offset = 0;
        for plane in 0..format.plane_count() {
            let stride = layout.row_bytes(plane);
            layout.planes[plane] = Plane { offset, stride };
            offset += stride * layout.rows(plane);
        }
        Ok(layout)
    }

    pub fn with_planes(
        width: u32,
        height: u32,
        format: Format,
        depth: Depth,
        planes: &[Plane],
    ) -> Result<Self, LayoutError> {
        let mut layout = Self::without_planes(width, height, format, depth)?;
        if planes.len() != format.plane_count() {
            return Err(LayoutError::PlaneCount(format, planes.len()));
        }
        for (index, &Plane { offset, stride }) in planes.iter().enumerate() {
            let row_bytes = layout.row_bytes(index);
            if !(row_bytes..=MAX_STRIDE).contains(&stride) || stride % depth.bytes() != 0 {
                return Err(LayoutError::Stride { stride, row_bytes });
            }
            if offset > u32::MAX as usize || offset % depth.bytes() != 0 {
                return Err(LayoutError::Offset(offset));
            }
            layout.planes[index] = Plane { offset, stride };
        }
        Ok(layout)
    }

    fn without_planes(width: u32, height: u32, format: Format, depth: Depth) -> Result<Self, LayoutError> {
        if width == 0 || height == 0 {
            return Err(LayoutError::Empty(width, height));
        }
        if width.max(height) > MAX_SIDE || u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(LayoutError::TooLarge(width, height));
        }
        let splits_a_pair = match format {
            Format::Yuyv | Format::Uyvy => width % 2 == 1,
            Format::Bayer(_) => width % 2 == 1 || height % 2 == 1,
            _ => false,
        };
        if splits_a_pair {
            return Err(LayoutError::OddSize(format, width, height));
        }
        let bytes_only = matches!(format, Format::Yuyv | Format::Uyvy | Format::Yuv | Format::Nv12 | Format::Bgr);
        let fits_a_word = depth.bits > 8 && depth.bits.saturating_add(depth.shift) <= 16;
        if depth != Depth::EIGHT && (bytes_only || !fits_a_word) {
            return Err(LayoutError::Depth { format, depth });
        }
        Ok(Self { width, height, format, depth, planes: Default::default(), encoding: YuvEncoding::default() })
    }

    pub fn with_encoding(self, encoding: YuvEncoding) -> Self {
        Self { encoding, ..self }
    }

    /// It has a meaning only for YUV formats.
    pub fn encoding(&self) -> YuvEncoding {
        self.encoding
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn depth(&self) -> Depth {
        self.depth
    }

    pub fn planes(&self) -> &[Plane] {
        &self.planes[..self.format.plane_count()]
    }

    /// The whole frame as a rectangle.
    pub fn bounds(&self) -> Rect {
        Rect { x: 0, y: 0, width: self.width, height: self.height }
    }

    /// Bytes in one row of a plane, without padding.
    pub fn row_bytes(&self, plane: usize) -> usize {
        let width = self.width as usize;
        let samples = match (self.format, plane) {
            (Format::Nv12, 1) => width.next_multiple_of(2),
            (Format::Planar { x_shift, .. }, 1..) => width.div_ceil(1 << x_shift),
            _ => width * self.format.samples_per_pixel(),
        };
        samples * self.depth.bytes()
    }

    pub fn rows(&self, plane: usize) -> usize {
        let height = self.height as usize;
        match (self.format, plane) {
            (Format::Nv12, 1) => height.div_ceil(2),
            (Format::Planar { y_shift, .. }, 1..) => height.div_ceil(1 << y_shift),
            _ => height,
        }
    }

    /// Where row `y` of a plane is in the frame's buffer, without its padding.
    pub fn row(&self, plane: usize, y: usize) -> std::ops::Range<usize> {
        let start = self.planes[plane].offset + y * self.planes[plane].stride;
        start..start + self.row_bytes(plane)
    }

    /// The length of a buffer that ends with the frame's last sample.
    pub fn byte_len(&self) -> usize {
        (0..self.format.plane_count()).map(|plane| self.row(plane, self.rows(plane) - 1).end).fold(0, usize::max)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{} {}-bit ", self.width, self.height, self.depth.bits)?;
        match self.format {
            Format::Gray => f.write_str("grey"),
            Format::Planar { .. } => f.write_str("planar YUV"),
            Format::Bayer(order) => write!(f, "Bayer {}", format!("{order:?}").to_uppercase()),
            other => f.write_str(&format!("{other:?}").to_uppercase()),
        }
    }
}

/// A rectangle of pixels in full-frame coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Rect {
    /// The first column to the right of the rectangle.
    pub fn right(&self) -> u32 {
        self.x.saturating_add(self.width)
    }

    /// The first row below the rectangle.
    pub fn bottom(&self) -> u32 {
        self.y.saturating_add(self.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_sizes_round_chroma_up() {
        let format = Format::Planar { x_shift: 1, y_shift: 1 };
        let layout = Layout::packed(5, 3, format, Depth::bits(10)).unwrap();
        assert_eq!(layout.row(2, 1), 48..54);
        assert_eq!(layout.byte_len(), 2 * (15 + 6 + 6));
    }

    #[test]
    fn the_last_row_needs_no_padding() {
        let plane = Plane { offset: 4, stride: 64 };
        let layout = Layout::with_planes(10, 3, Format::Rgb, Depth::EIGHT, &[plane]).unwrap();
        assert_eq!(layout.byte_len(), 4 + 2 * 64 + 30);
    }

    #[test]
    fn the_size_limits_are_inclusive() {
        let gray = |width, height| Layout::packed(width, height, Format::Gray, Depth::EIGHT);
        assert!(gray(16_384, 4096).is_ok());
        assert!(matches!(gray(16_384, 4097), Err(LayoutError::TooLarge(..))));
        assert!(matches!(gray(1, 16_385), Err(LayoutError::TooLarge(..))));
        assert!(matches!(gray(0, 1), Err(LayoutError::Empty(..))));
    }

    #[test]
    fn impossible_layouts_are_refused() {
        assert!(Layout::packed(3, 2, Format::Yuyv, Depth::EIGHT).is_err());
        assert!(Layout::packed(2, 3, Format::Bayer(BayerOrder::Rggb), Depth::EIGHT).is_err());
        assert!(Layout::packed(2, 2, Format::Gray, Depth { bits: 12, shift: 5 }).is_err());
        let short = Plane { offset: 0, stride: 29 };
        assert!(Layout::with_planes(10, 3, Format::Rgb, Depth::EIGHT, &[short]).is_err());
    }
}
