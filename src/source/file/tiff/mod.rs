//! Reads a TIFF file, each page as a frame.

mod disguise;
mod samples;
mod stack;

use super::still::{Still, zeroed};
use super::{Clip, Decoded};
use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::ring::Slots;
use anyhow::{Context, Result, bail};
use disguise::Disguised;
use image::metadata::Orientation;
use samples::Samples;
use stack::RawStack;
use std::fs::File;
use std::io::BufReader;
use tiff::ColorType;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

pub fn is_tiff(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub struct Pages {
    decoder: Decoder<Disguised>,
    /// How many pages have been looked at.
    visited: usize,
    /// Of the current page.
    palette: Option<Vec<u8>>,
    stack: Option<RawStack>,
}

impl Pages {
    pub fn new(file: BufReader<File>) -> Result<Self> {
        Ok(Self { decoder: Decoder::new(Disguised::new(file)?)?, visited: 0, palette: None, stack: None })
    }

    /// Moves to the next page that is not a thumbnail or a mask, or returns false.
    fn turn_page(&mut self) -> Result<bool> {
        const THUMBNAIL_OR_MASK: u32 = 0b101;
        loop {
            if self.visited > 0 {
                if !self.decoder.more_images() {
                    return Ok(false);
                }
                self.decoder.next_image()?;
            }
            self.visited += 1;
            if self.decoder.find_tag_unsigned(Tag::NewSubfileType)?.unwrap_or(0u32) & THUMBNAIL_OR_MASK == 0 {
                return Ok(true);
            }
        }
    }

    fn decode_page(&mut self) -> Result<Still> {
        self.palette = disguise::prepare(&mut self.decoder, self.visited - 1)?;
        let palette = &self.palette;
        let color = self.decoder.colortype()?;
        let format = match color {
            _ if palette.is_some() => Format::Rgb,
            ColorType::Gray(_) | ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. } => Format::Gray,
            ColorType::RGB(_) | ColorType::CMYK(_) | ColorType::CMYKA(_) => Format::Rgb,
            ColorType::Multiband { num_samples: 3, .. } => Format::Rgb,
            ColorType::RGBA(_) => Format::Rgba,
            ColorType::YCbCr(8) => Format::Yuv,
            other => bail!("{other:?} pixels are not supported"),
        };
        let bits = color.bit_depth();
        let depth = if bits == 16 && palette.is_none() { Depth::SIXTEEN } else { Depth::EIGHT };
        let (width, height) = self.decoder.dimensions()?;
        let layout = Layout::packed(width, height, format, depth)?.with_encoding(YuvEncoding::JPEG);
        let samples = Samples::read(&mut self.decoder, color)?;
        let orientation = self.decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
        let orientation = orientation.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms);

        let is_inks = matches!(color, ColorType::CMYK(_) | ColorType::CMYKA(_));
        if palette.is_none() && !is_inks && bits >= 8 && samples.is_packed_as(&layout) {
            return Ok(Still { layout, bytes: samples.bytes, orientation });
        }
        let full_scale = u32::from(depth.full_scale());
        let value = |x, y, channel: usize| match palette {
            Some(palette) => palette.get((channel << bits) + samples.at(x, y, 0) as usize).map_or(0, |&c| c.into()),
            None if is_inks => {
                let left_by = |ink| full_scale - samples.at(x, y, ink);
                (left_by(channel) * left_by(3) + full_scale / 2) / full_scale
            }
            None => samples.at(x, y, channel) * (full_scale / ((1 << bits) - 1)),
        };
        let (mut bytes, channels) = (zeroed(layout.byte_len())?, format.samples_per_pixel());
        for (y, row) in bytes.chunks_exact_mut(layout.row_bytes(0)).enumerate() {
            for (index, sample) in row.chunks_exact_mut(depth.bytes()).enumerate() {
                sample.copy_from_slice(&value(index / channels, y, index % channels).to_le_bytes()[..depth.bytes()]);
            }
        }
        Ok(Still { layout, bytes, orientation })
    }
}

impl Clip for Pages {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        if let Some(stack) = &mut self.stack {
            return stack.read(&mut self.decoder, slots);
        }
        let page = self.visited + 1;
        let still = self.turn_page().and_then(|found| found.then(|| self.decode_page()).transpose());
        let Some(still) = still.map_err(super::plainly).with_context(|| format!("page {page}"))? else {
            return Ok(None);
        };
        if page == 1 && !self.decoder.more_images() {
            self.stack = RawStack::find(&mut self.decoder, still.layout, self.palette.take());
        }
        still.into_slot(slots).map(Some)
    }
}
