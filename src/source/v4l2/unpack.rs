//! Checks a filled buffer, and turns it into a frame in a ring slot.

use super::buffers::Buffers;
use super::device::{Filled, ImageFormat, MAX_PLANES};
use super::pixel::Raw;
use crate::frame::Layout;
use crate::ring::{Slot, Slots};
use crate::source::jpeg::{DecodeError, Decoder};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// Why a buffer gave no frame.
#[derive(Debug, thiserror::Error)]
pub enum Reject {
    #[error("the driver flagged it as bad")]
    Flagged,
    #[error("it was cut short")]
    Short,
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    Allocation(anyhow::Error),
}

/// A raw frame stays as the driver wrote it, padding and all, whether it is copied or not.
pub fn raw(
    raw: Raw,
    image: &ImageFormat,
    buffers: &Buffers,
    filled: Filled,
    slots: &mut Slots,
) -> Result<(Slot, Layout), Reject> {
    let planes = || buffers.regions.iter().zip(&filled.payloads);
    let mut starts = [0; MAX_PLANES];
    for (start, (region, payload)) in starts.iter_mut().zip(planes()) {
        *start = region.start + payload.start.min(region.len());
    }
    let starts = &starts[..buffers.regions.len()];
    let layout = raw.layout(image, starts).map_err(|error| Reject::Malformed(error.to_string()))?;

    // Whatever lies beyond the payload is left over from an earlier frame.
    let is_filled = |plane: usize| {
        let (start, end) = (layout.row(plane, 0).start, layout.row(plane, layout.rows(plane) - 1).end);
        planes().any(|(region, payload)| region.start <= start && end <= region.end.min(region.start + payload.end))
    };
    if !(0..layout.planes().len()).all(is_filled) {
        return Err(Reject::Short);
    }
    if let Some(slot) = filled.slot {
        return Ok((slot, layout));
    }
    let mut slot = slots.take_for(buffers.slot_bytes()).map_err(Reject::Allocation)?;
    for (plane, (region, payload)) in planes().enumerate() {
        let length = payload.end.min(region.len());
        let bytes = buffers.queue.mapped(filled.index, plane).get(..length).ok_or(Reject::Short)?;
        slot[region.start..][..length].copy_from_slice(bytes);
    }
    Ok((slot, layout))
}

pub fn jpeg(
    decoder: &mut Decoder,
    buffers: &Buffers,
    filled: &Filled,
    slots: &mut Slots,
) -> Result<(Slot, Layout), Reject> {
    let bytes = buffers.queue.mapped(filled.index, 0).get(filled.payloads[0].clone()).ok_or(Reject::Short)?;
    // Cameras pad after the marker. Without it, the decoder may make up the last blocks.
    let marker = bytes.windows(2).rposition(|pair| pair == END_OF_IMAGE).ok_or(Reject::Short)?;
    decoder.decode(&bytes[..marker + 2], slots).map_err(|error| match error {
        DecodeError::Allocation(error) => Reject::Allocation(error),
        bad_frame => Reject::Malformed(bad_frame.to_string()),
    })
}
