//! Decodes one page's samples.

use super::disguise::Disguised;
use crate::frame::Layout;
use crate::source::file::still::zeroed;
use anyhow::{Context, Result, ensure};
use tiff::ColorType;
use tiff::decoder::{ChunkType, Decoder, DecodingResult};
use tiff::tags::{CompressionMethod, SampleFormat, Tag};

/// Red, green, blue and alpha, or four inks and alpha.
const MAX_SAMPLES: u16 = 5;
const LOWEST_BIT_FIRST: u16 = 2;

/// A page's samples as the decoder gives them: interleaved or in planes, and packed below 8 bits.
pub struct Samples {
    pub bytes: Vec<u8>,
    bits: usize,
    /// Within one plane.
    per_pixel: usize,
    row_stride: usize,
    plane_stride: usize,
}

impl Samples {
    pub fn read(decoder: &mut Decoder<Disguised>, color: ColorType) -> Result<Self> {
        let (shape, bits) = (decoder.image_buffer_layout()?, color.bit_depth());
        let kind = match shape.sample_format {
            SampleFormat::Uint => "unsigned",
            SampleFormat::Int => "signed",
            _ => "floating-point",
        };
        ensure!(
            shape.sample_format == SampleFormat::Uint && matches!(bits, 1 | 2 | 4 | 8 | 16),
            "it holds {bits}-bit {kind} samples; save it with 8- or 16-bit unsigned ones"
        );
        ensure!(color.num_samples() <= MAX_SAMPLES, "{color:?} pixels are not supported");
        ensure!(shape.planes <= MAX_SAMPLES.into(), "{} planes are not supported", shape.planes);
        let mut number = |tag| decoder.find_tag_unsigned::<u16>(tag).map(|number| number.unwrap_or(1));
        let is_jpeg = number(Tag::Compression)? == CompressionMethod::ModernJPEG.to_u16();
        let reverses_bits = number(Tag::FillOrder)? == LOWEST_BIT_FIRST && !is_jpeg;
        let is_spoilt = number(Tag::Predictor)? != 1 && number(Tag::SamplesPerPixel)? != color.num_samples();
        ensure!(
            !is_spoilt || shape.planes > 1,
            "it has several extra channels and a predictor; save it without either"
        );
        if is_jpeg {
            ensure_whole(decoder)?;
        }
        let (per_pixel, plane_stride) = match shape.plane_stride {
            Some(stride) if shape.planes > 1 => (1, stride.get()),
            _ => (color.num_samples().into(), 0),
        };
        let (bytes, row_stride) = (zeroed(shape.complete_len)?, shape.row_stride.context("it has no rows")?.get());
        let mut samples = Self { bytes, bits: bits.into(), per_pixel, row_stride, plane_stride };
        decoder.inner().reverses_bits = reverses_bits;
        match decoder.get_chunk_type() {
            ChunkType::Strip => decoder.read_image_bytes(&mut samples.bytes)?,
            ChunkType::Tile => samples.read_tiles(decoder, shape.planes)?,
        }
        decoder.inner().reverses_bits = false;
        Ok(samples)
    }

    /// Each is decoded whole. Going row by row, the crate fails on some LZW, and lets one plane spill into the next.
    fn read_tiles(&mut self, decoder: &mut Decoder<Disguised>, planes: usize) -> Result<()> {
        let [(width, height), (tile_width, tile_height)] =
            [decoder.dimensions()?, decoder.chunk_dimensions()].map(|(x, y)| (x as usize, y as usize));
        let (across, down) = (width.div_ceil(tile_width), height.div_ceil(tile_height));
        let (mut tile, tile_stride) =
            (DecodingResult::U8(Vec::new()), (tile_width * self.per_pixel * self.bits).div_ceil(8));
        ensure!(across * down * planes <= decoder.tile_count()? as usize, "it lacks some of its tiles");
        for index in 0..across * down * planes {
            decoder.read_chunk_to_buffer(&mut tile, index as u32, tile_stride)?;
            let (left, top) = (index % across * tile_stride, index / across % down * tile_height);
            let plane = &mut self.bytes[index / (across * down) * self.plane_stride..][..height * self.row_stride];
            let rows = plane.chunks_exact_mut(self.row_stride).skip(top);
            for (row, part) in rows.zip(tile.as_buffer(0).as_bytes().chunks(tile_stride)) {
                row.iter_mut().skip(left).zip(part).for_each(|(byte, decoded)| *byte = *decoded);
            }
        }
        Ok(())
    }

    pub fn is_packed_as(&self, layout: &Layout) -> bool {
        self.plane_stride == 0 && self.bytes.len() == layout.byte_len()
    }

    pub fn at(&self, x: usize, y: usize, channel: usize) -> u32 {
        let (plane, channel) = if self.plane_stride > 0 { (channel, 0) } else { (0, channel) };
        let bit = (x * self.per_pixel + channel) * self.bits;
        let start = plane * self.plane_stride + y * self.row_stride + bit / 8;
        let byte = |at: usize| self.bytes.get(at).map_or(0, |&byte| u32::from(byte));
        match self.bits {
            16 => byte(start) | byte(start + 1) << 8,
            bits => byte(start) >> (8 - bits - bit % 8) & ((1 << bits) - 1),
        }
    }
}

/// The JPEG decoder makes up what is missing, where the others fail.
fn ensure_whole(decoder: &mut Decoder<Disguised>) -> Result<()> {
    let (starts, lengths) = match decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let mut chunks = decoder.get_tag_u64_vec(starts)?.into_iter().zip(decoder.get_tag_u64_vec(lengths)?);
    let file_bytes = decoder.inner().file_bytes()?;
    ensure!(chunks.all(|(start, length)| start.saturating_add(length) <= file_bytes), "it is cut short");
    Ok(())
}
