//! Writes PNG files.

use crate::backend::cpu::pixel_values;
use crate::frame::Layout;
use crate::ring::Slot;
use anyhow::Result;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use std::io::Write;

pub fn write(mut out: impl Write, layout: Layout, color: ExtendedColorType, bytes: &[u8]) -> Result<()> {
    // The encoder's last write happens as it is dropped, where a full disk would go unnoticed.
    let mut encoded = Vec::new();
    PngEncoder::new(&mut encoded).write_image(bytes, layout.width(), layout.height(), color)?;
    Ok(out.write_all(&encoded)?)
}

/// A grey image of a frame's values. Those of more than 8 bits fill 16, with their own in the top bits.
pub fn write_values(mut out: impl Write, layout: Layout, pixels: &[u8]) -> Result<()> {
    let (values, bits) = (pixel_values(layout, &Slot::holding(pixels)?), layout.depth().bits);
    if bits == 8 {
        return write(out, layout, ExtendedColorType::L8, &values.iter().map(|&value| value as u8).collect::<Vec<_>>());
    }
    let widened = values.iter().map(|&value| ((u32::from(value) << bits | u32::from(value)) >> (2 * bits - 16)) as u16);
    let mut encoded = Vec::new();
    let mut encoder = png::Encoder::new(&mut encoded, layout.width(), layout.height());
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    // Without this note, a dark image could be taken for one whose values lie in the low bits.
    writer.write_chunk(png::chunk::sBIT, &[bits])?;
    writer.write_image_data(&widened.flat_map(u16::to_be_bytes).collect::<Vec<_>>())?;
    writer.finish()?;
    Ok(out.write_all(&encoded)?)
}
