//! A whole frame's values, for saving as an image.

use super::simd::{InstructionSet, Simd, WithSimd};
use super::values::{ValueReader, Values};
use crate::frame::Layout;
use crate::ring::Slot;

/// Each pixel's value, in raster order.
pub fn pixel_values(layout: Layout, pixels: &Slot) -> Vec<u16> {
    InstructionSet::best().dispatch(PixelValues(layout, pixels))
}

struct PixelValues<'a>(Layout, &'a [u8]);

impl WithSimd for PixelValues<'_> {
    type Output = Vec<u16>;

    fn with<V: Simd>(self, simd: V) -> Vec<u16> {
        let Self(layout, pixels) = self;
        let (mut reader, width) = (ValueReader::new(layout, layout.bounds(), 1), layout.width() as usize);
        let mut values = Vec::with_capacity(width * layout.height() as usize);
        for y in 0..layout.height() {
            match reader.row(simd, pixels, y) {
                Values::Bytes(blocks) => values.extend(blocks.as_flattened()[..width].iter().copied().map(u16::from)),
                Values::Words(blocks) => values.extend(&blocks.as_flattened()[..width]),
            }
        }
        values
    }
}
