//! ImageJ and tifffile may save a stack as one TIFF page, with the other frames' raw samples after its own.

use super::disguise::Disguised;
use crate::frame::Layout;
use crate::ring::Slots;
use crate::source::file::Decoded;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::io::Read;
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag};

/// The frames after the first.
pub struct RawStack {
    layout: Layout,
    /// As [`super::disguise::prepare`] gives it.
    palette: Option<Vec<u8>>,
    is_inverted: bool,
    /// Of a frame, unless its samples would have to be rearranged.
    stored_bytes: Option<usize>,
    offset: u64,
    frames_left: u64,
}

impl RawStack {
    /// Looks at a file's only page, whose layout is `layout`.
    pub fn find(decoder: &mut Decoder<Disguised>, layout: Layout, palette: Option<Vec<u8>>) -> Option<Self> {
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).ok()?;
        let frames_left = frame_count(&description, &layout)?.saturating_sub(1);
        let start = *decoder.get_tag_u64_vec(Tag::StripOffsets).ok()?.first()?;
        let stored = decoder.get_tag_u64_vec(Tag::StripByteCounts).ok()?.into_iter().fold(0, u64::saturating_add);
        let interpretation = decoder.find_tag_unsigned(Tag::PhotometricInterpretation).ok()?;
        let is_inverted = interpretation == Some(PhotometricInterpretation::WhiteIsZero.to_u16());
        let mut is_plain = |tag| decoder.find_tag_unsigned(tag).is_ok_and(|value| value.unwrap_or(1u16) == 1);
        // A compressed page has been saved again by another program, with the stack's description.
        is_plain(Tag::Compression).then_some(())?;
        let is_planar = !is_plain(Tag::PlanarConfiguration) && !is_plain(Tag::SamplesPerPixel);
        let stored_bytes = layout.byte_len() / if palette.is_some() { 3 } else { 1 };
        let is_readable = stored == stored_bytes as u64 && !is_planar && is_plain(Tag::Orientation);
        let (stored_bytes, offset) = (is_readable.then_some(stored_bytes), start.checked_add(stored)?);
        Some(Self { layout, palette, is_inverted, stored_bytes, offset, frames_left })
    }

    pub(in crate::source::file) fn read(
        &mut self,
        decoder: &mut Decoder<Disguised>,
        slots: &mut Slots,
    ) -> Result<Option<Decoded>> {
        if self.frames_left == 0 {
            return Ok(None);
        }
        let length = self.stored_bytes.context("its later frames cannot be read; save it with a page for each")?;
        let layout = self.layout;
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

fn frame_count(description: &str, layout: &Layout) -> Option<u64> {
    #[derive(Deserialize)]
    struct Tifffile {
        shape: Vec<u64>,
        truncated: bool,
    }
    if let Some(notes) = description.strip_prefix("ImageJ=") {
        return notes.lines().find_map(|line| line.strip_prefix("images="))?.parse().ok();
    }
    let Tifffile { shape, truncated: true } = serde_json::from_str(description).ok()? else { return None };
    Some(shape.into_iter().fold(1, u64::saturating_mul) / (layout.byte_len() / layout.depth().bytes()) as u64)
}
