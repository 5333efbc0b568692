//! The `tiff` crate refuses pages with a palette. Shown such a page as a grey one, it gives the
//! indices, so the file is read with that one byte changed.

use anyhow::{Context, Result};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag};

const PALETTE: u8 = 3;
const GRAY: u8 = 1;

/// A TIFF file in which one page may claim to be grey.
pub struct AsGray {
    file: BufReader<File>,
    is_big_tiff: bool,
    /// The offset of the byte that reads as [`GRAY`].
    patch: Option<u64>,
}

impl AsGray {
    pub fn new(mut file: BufReader<File>) -> io::Result<Self> {
        let is_big_tiff = file.fill_buf()?.iter().take(4).any(|&byte| byte == 43);
        Ok(Self { file, is_big_tiff, patch: None })
    }
}

impl Read for AsGray {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ahead = match self.patch {
            Some(patch) => patch.checked_sub(self.file.stream_position()?),
            None => None,
        };
        let length = self.file.read(buffer)?;
        if let Some(byte) = ahead.and_then(|ahead| buffer[..length].get_mut(ahead as usize)) {
            *byte = GRAY;
        }
        Ok(length)
    }
}

impl Seek for AsGray {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// If the current page, number `page`, has a palette, makes it decodable and returns the palette:
/// all the reds, then the greens, then the blues.
pub fn take(decoder: &mut Decoder<AsGray>, page: usize) -> Result<Option<Vec<u8>>> {
    let interpretation = decoder.find_tag_unsigned(Tag::PhotometricInterpretation)?;
    if interpretation != Some(PhotometricInterpretation::RGBPalette.to_u16()) {
        return Ok(None);
    }
    let colors = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    decoder.inner().patch = Some(find_interpretation(decoder)?);
    decoder.seek_to_image(page)?;
    // Some writers store 8-bit colours where 16-bit ones belong.
    let shift = if colors.iter().any(|&color| color > 255) { 8 } else { 0 };
    Ok(Some(colors.into_iter().map(|color| (color >> shift) as u8).collect()))
}

/// The offset of the byte that says [`PALETTE`] in the current page's directory.
fn find_interpretation(decoder: &mut Decoder<AsGray>) -> Result<u64> {
    let tag = Tag::PhotometricInterpretation.to_u16();
    let tag = if decoder.byte_order() == ByteOrder::BigEndian { tag.to_be_bytes() } else { tag.to_le_bytes() };
    let directory = decoder.ifd_pointer().context("the page has no directory")?.0;
    // A count of entries, then each entry's tag, type, length and value.
    let (count_bytes, value_start, entry_bytes) = if decoder.inner().is_big_tiff { (8, 12, 20) } else { (2, 8, 12) };
    let file = &mut decoder.inner().file;
    let mut offset = file.seek(SeekFrom::Start(directory + count_bytes))?;
    let entry = &mut [0; 20][..entry_bytes];
    loop {
        file.read_exact(entry)?;
        if entry.starts_with(&tag) {
            let within = entry[value_start..].iter().position(|&byte| byte == PALETTE);
            return Ok(offset + (value_start + within.context("its palette is damaged")?) as u64);
        }
        offset += entry_bytes as u64;
    }
}
