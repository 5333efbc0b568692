//! What a directory says of its page.

use crate::source::file::grid::{NumberKind, checked_size};
use anyhow::{Result, bail};
use image::metadata::Orientation;
use std::fs::File;
use std::io::BufReader;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::{ByteOrder, CompressionMethod, PhotometricInterpretation, Predictor, Tag};

pub type Directories = Decoder<BufReader<File>>;

#[derive(Clone)]
pub struct Page {
    pub size: [u32; 2],
    /// Of each pixel.
    pub samples: usize,
    pub bits: usize,
    pub kind: NumberKind,
    pub is_big_endian: bool,
    pub is_planar: bool,
    pub interpretation: PhotometricInterpretation,
    /// Whether the first sample after the colours is alpha.
    pub has_alpha: bool,
    /// All the reds, then the greens, then the blues.
    pub palette: Vec<u16>,
    pub orientation: Orientation,
    pub compression: CompressionMethod,
    pub predictor: Predictor,
    pub is_lowest_bit_first: bool,
    pub jpeg_tables: Vec<u8>,
    /// The width and height of a strip or tile.
    pub chunk_size: [usize; 2],
    /// The start and length of each in the file: row by row, and plane by plane.
    pub chunks: Vec<(u64, u64)>,
}

impl Page {
    /// The current one. The crate has checked that its tags agree with each other.
    pub fn read(directories: &mut Directories) -> Result<Self> {
        let (width, height) = directories.dimensions()?;
        let size = checked_size(width.into(), height.into())?;
        let (starts, lengths) = match directories.get_chunk_type() {
            ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
            ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
        };
        let chunks = directories.get_tag_u64_vec(starts)?.into_iter().zip(directories.get_tag_u64_vec(lengths)?);
        let (chunk_width, chunk_height) = directories.chunk_dimensions();
        let orientation = directories.find_tag_unsigned(Tag::Orientation).ok().flatten();
        let is_big_endian = directories.byte_order() == ByteOrder::BigEndian;
        let jpeg_tables = bytes(directories, Tag::JPEGTables);

        let mut list = |tag| directories.find_tag_unsigned_vec::<u16>(tag).map(Option::unwrap_or_default);
        let (palette, subsampling) = (list(Tag::ColorMap).unwrap_or_default(), list(Tag::ChromaSubsampling)?);
        let has_alpha = matches!(list(Tag::ExtraSamples)?[..], [1 | 2, ..]);
        let mut number = |tag| list(tag).map(|numbers| numbers.first().copied().unwrap_or(1));
        let compression = CompressionMethod::from_u16_exhaustive(number(Tag::Compression)?);
        let interpretation = PhotometricInterpretation::from_u16(number(Tag::PhotometricInterpretation)?);
        let interpretation = interpretation.unwrap_or(PhotometricInterpretation::BlackIsZero);
        let is_jpeg = compression == CompressionMethod::ModernJPEG;
        if interpretation == PhotometricInterpretation::YCbCr && subsampling != [1, 1] && !is_jpeg {
            bail!("subsampled YCbCr is supported only as JPEG");
        }
        Ok(Self {
            size,
            samples: number(Tag::SamplesPerPixel)?.into(),
            bits: number(Tag::BitsPerSample)?.into(),
            kind: match number(Tag::SampleFormat)? {
                1 | 4 => NumberKind::Unsigned,
                2 => NumberKind::Signed,
                3 => NumberKind::Float,
                _ => bail!("its samples are not real numbers"),
            },
            is_big_endian,
            is_planar: number(Tag::PlanarConfiguration)? == 2,
            interpretation,
            has_alpha,
            palette,
            orientation: orientation.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms),
            compression,
            predictor: Predictor::from_u16(number(Tag::Predictor)?).unwrap_or(Predictor::None),
            is_lowest_bit_first: number(Tag::FillOrder)? == 2 && !is_jpeg,
            jpeg_tables,
            chunk_size: [chunk_width as usize, chunk_height as usize],
            chunks: chunks.collect(),
        })
    }

    pub fn sample_count(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1]) * self.samples as u64
    }

    /// The page whose raw samples lie `index` pages after this one's.
    pub fn repeated(&self, index: u64) -> Self {
        let (planes, per_pixel) = if self.is_planar { (self.samples, 1) } else { (1, self.samples) };
        let row_bytes = (self.size[0] as usize * per_pixel * self.bits).div_ceil(8);
        let distance = index.saturating_mul((row_bytes * self.size[1] as usize * planes) as u64);
        let chunks = self.chunks.iter().map(|&(start, length)| (start.saturating_add(distance), length));
        Self { chunks: chunks.collect(), ..self.clone() }
    }
}

/// A tag's value as it is stored, or nothing. Text need not be UTF-8.
pub fn bytes(directories: &mut Directories, tag: Tag) -> Vec<u8> {
    let mut value = tiff::tags::ValueBuffer::empty(tiff::tags::Type::BYTE);
    match directories.image_ifd().find_tag_buf(tag, &mut value) {
        Ok(Some(_)) => value.as_bytes().to_vec(),
        _ => Vec::new(),
    }
}
