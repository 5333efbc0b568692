//! ImageJ saves a stack of over 4 GB as one TIFF page, with the other frames' raw samples after its own.

use super::Decoded;
use super::tiff_palette::AsGray;
use crate::frame::Layout;
use crate::ring::Slots;
use anyhow::Result;
use std::io::Read;
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, Tag};

/// The frames after the first.
pub struct RawStack {
    layout: Layout,
    offset: u64,
    frames_left: u64,
}

impl RawStack {
    /// Looks at a file's only page, whose layout is `layout`.
    pub fn find(decoder: &mut Decoder<AsGray>, layout: Layout) -> Option<Self> {
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).ok()?;
        let count = description.strip_prefix("ImageJ=")?.lines().find_map(|line| line.strip_prefix("images="))?;
        let (start, length) = (*decoder.get_tag_u64_vec(Tag::StripOffsets).ok()?.first()?, layout.byte_len() as u64);
        let stored = decoder.get_tag_u64_vec(Tag::StripByteCounts).ok()?.into_iter().fold(0, u64::saturating_add);
        let frames_left = count.parse::<u64>().ok()?.saturating_sub(1);
        (stored == length).then_some(Self { layout, offset: start.checked_add(length)?, frames_left })
    }

    pub(super) fn read(&mut self, decoder: &mut Decoder<AsGray>, slots: &mut Slots) -> Result<Option<Decoded>> {
        if self.frames_left == 0 {
            return Ok(None);
        }
        let (layout, length) = (self.layout, self.layout.byte_len());
        let mut slot = slots.take_for(length)?;
        decoder.goto_offset_u64(self.offset)?;
        decoder.inner().read_exact(&mut slot[..length])?;
        if layout.depth().bytes() == 2 && decoder.byte_order() == ByteOrder::BigEndian {
            slot[..length].as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse());
        }
        (self.offset, self.frames_left) = (self.offset + length as u64, self.frames_left - 1);
        Ok(Some(Decoded { slot, layout, t_us: None }))
    }
}
