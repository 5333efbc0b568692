//! ImageJ saves a stack of over 4 GB as one TIFF page, with the other frames' raw samples after its own.

use super::Decoded;
use super::tiff_palette::AsGray;
use crate::frame::Layout;
use crate::ring::Slots;
use anyhow::Result;
use std::io::Read;
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag};

/// The frames after the first.
pub struct RawStack {
    layout: Layout,
    /// As [`super::tiff_palette::take`] gives it.
    palette: Option<Vec<u8>>,
    is_inverted: bool,
    offset: u64,
    frames_left: u64,
}

impl RawStack {
    /// Looks at a file's only page, whose layout is `layout`.
    pub fn find(decoder: &mut Decoder<AsGray>, layout: Layout, palette: Option<Vec<u8>>) -> Option<Self> {
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).ok()?;
        let count = description.strip_prefix("ImageJ=")?.lines().find_map(|line| line.strip_prefix("images="))?;
        let start = *decoder.get_tag_u64_vec(Tag::StripOffsets).ok()?.first()?;
        let stored = decoder.get_tag_u64_vec(Tag::StripByteCounts).ok()?.into_iter().fold(0, u64::saturating_add);
        let frames_left = count.parse::<u64>().ok()?.saturating_sub(1);
        let interpretation = decoder.find_tag_unsigned(Tag::PhotometricInterpretation).ok()?;
        let is_inverted = interpretation == Some(PhotometricInterpretation::WhiteIsZero.to_u16());
        let stack = Self { layout, palette, is_inverted, offset: start.checked_add(stored)?, frames_left };
        (stored == stack.stored_bytes() as u64).then_some(stack)
    }

    fn stored_bytes(&self) -> usize {
        self.layout.byte_len() / if self.palette.is_some() { 3 } else { 1 }
    }

    pub(super) fn read(&mut self, decoder: &mut Decoder<AsGray>, slots: &mut Slots) -> Result<Option<Decoded>> {
        if self.frames_left == 0 {
            return Ok(None);
        }
        let (layout, length) = (self.layout, self.stored_bytes());
        let mut slot = slots.take_for(layout.byte_len())?;
        decoder.goto_offset_u64(self.offset)?;
        decoder.inner().read_exact(&mut slot[..length])?;
        if layout.depth().bytes() == 2 && decoder.byte_order() == ByteOrder::BigEndian {
            slot[..length].as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse());
        }
        if self.is_inverted {
            slot[..length].iter_mut().for_each(|byte| *byte = !*byte);
        }
        if let Some(palette) = &self.palette {
            // From the end, so that no index is overwritten before it is read.
            for at in (0..3 * length).rev() {
                slot[at] = palette.get(at % 3 * 256 + usize::from(slot[at / 3])).copied().unwrap_or(0);
            }
        }
        (self.offset, self.frames_left) = (self.offset + length as u64, self.frames_left - 1);
        Ok(Some(Decoded { slot, layout, t_us: None }))
    }
}
