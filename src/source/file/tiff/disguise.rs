//! Shows the `tiff` crate the pages that it would refuse or misread as ones that it can read.

use anyhow::{Context, Result};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, ExtraSamples, PhotometricInterpretation, Tag};

/// A TIFF file that reads with small changes.
pub struct Disguised {
    file: BufReader<File>,
    is_big_tiff: bool,
    /// The offset of one byte, and what it reads as.
    patch: Option<(u64, u8)>,
    /// For the samples of a page that stores each byte's lowest bit first.
    pub reverses_bits: bool,
}

impl Disguised {
    pub fn new(mut file: BufReader<File>) -> io::Result<Self> {
        let is_big_tiff = file.fill_buf()?.iter().take(4).any(|&byte| byte == 43);
        Ok(Self { file, is_big_tiff, patch: None, reverses_bits: false })
    }

    pub fn file_bytes(&self) -> io::Result<u64> {
        Ok(self.file.get_ref().metadata()?.len())
    }
}

impl Read for Disguised {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ahead = match self.patch {
            Some((offset, value)) => offset.checked_sub(self.file.stream_position()?).zip(Some(value)),
            None => None,
        };
        let length = self.file.read(buffer)?;
        if let Some((ahead, value)) = ahead.filter(|&(ahead, _)| ahead < length as u64) {
            buffer[ahead as usize] = value;
        }
        if self.reverses_bits {
            buffer[..length].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(length)
    }
}

impl Seek for Disguised {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// Makes the current page, number `page`, decodable. If it has a palette, it gives indices into what is returned:
/// all the reds, then the greens, then the blues.
pub fn prepare(decoder: &mut Decoder<Disguised>, page: usize) -> Result<Option<Vec<u8>>> {
    let interpretation = decoder.find_tag_unsigned(Tag::PhotometricInterpretation)?;
    if interpretation != Some(PhotometricInterpretation::RGBPalette.to_u16()) {
        // The crate drops any other extra sample before it undoes the predictor, which spoils the rest.
        if decoder.find_tag_unsigned_vec(Tag::ExtraSamples)? == Some(vec![ExtraSamples::Unspecified.to_u16()]) {
            replace(decoder, page, Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
        }
        return Ok(None);
    }
    let colors = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    replace(decoder, page, Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero.to_u16())?;
    // Some writers store 8-bit colours where 16-bit ones belong.
    let shift = if colors.iter().any(|&color| color > 255) { 8 } else { 0 };
    Ok(Some(colors.into_iter().map(|color| (color >> shift) as u8).collect()))
}

/// Has the current page read again with another small `value` for a `tag` that has one.
fn replace(decoder: &mut Decoder<Disguised>, page: usize, tag: Tag, value: u16) -> Result<()> {
    const SHORT: u16 = 3;
    const LONG: u16 = 4;
    let is_big_endian = decoder.byte_order() == ByteOrder::BigEndian;
    let number = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let directory = decoder.ifd_pointer().context("the page has no directory")?.0;
    // A count of entries, then each entry's tag, type, length and value.
    let (count_bytes, value_start, entry_bytes) = if decoder.inner().is_big_tiff { (8, 12, 20) } else { (2, 8, 12) };
    let file = &mut decoder.inner().file;
    let mut offset = file.seek(SeekFrom::Start(directory + count_bytes))?;
    let entry = &mut [0; 20][..entry_bytes];
    loop {
        file.read_exact(entry)?;
        if number([entry[0], entry[1]]) == tag.to_u16() {
            break;
        }
        offset += entry_bytes as u64;
    }
    let lowest_byte = match number([entry[2], entry[3]]) {
        SHORT if is_big_endian => 1,
        LONG if is_big_endian => 3,
        _ => 0,
    };
    decoder.inner().patch = Some((offset + value_start + lowest_byte, value as u8));
    Ok(decoder.seek_to_image(page)?)
}
