//! Checks a filled buffer, and turns it into a frame in a ring slot.

use super::device::{Filled, MAX_PLANES};
use super::pixel::{ImageFormat, PlaneFormat, Raw};
use crate::frame::Layout;
use crate::ring::{PAGE, Slot, Slots};
use crate::source::jpeg::{DecodeError, Decoder};
use std::ops::Range;

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// Why a buffer gave no frame.
#[derive(Debug, thiserror::Error)]
pub enum Reject {
    #[error("the driver flagged it as bad")]
    Flagged,
    #[error("it was cut short")]
    Short,
    #[error("the driver gave its buffer back unfilled")]
    Unfilled,
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    Allocation(anyhow::Error),
}

/// Where each of a frame's buffers lies in a slot. Drivers want both ends on page boundaries.
pub fn regions(image: &ImageFormat) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |plane: &PlaneFormat| {
        let start = end;
        end += plane.bytes.next_multiple_of(PAGE);
        start..end
    };
    image.planes.iter().map(place).collect()
}

pub fn slot_bytes(regions: &[Range<usize>]) -> usize {
    regions.last().map_or(0, |region| region.end)
}

/// A raw frame stays as the driver wrote it, padding and all. Unless it came in a slot, each of its planes
/// is copied from `mapped`.
pub fn raw<'a>(
    raw: Raw,
    image: &ImageFormat,
    regions: &[Range<usize>],
    filled: Filled,
    mapped: impl Fn(usize) -> &'a [u8],
    slots: &mut Slots,
) -> Result<(Slot, Layout), Reject> {
    let planes = || regions.iter().zip(&filled.payloads);
    let mut starts = [0; MAX_PLANES];
    for (start, (region, payload)) in starts.iter_mut().zip(planes()) {
        if payload.start >= region.len() {
            return Err(Reject::Short);
        }
        *start = region.start + payload.start;
    }
    let starts = &starts[..regions.len()];
    let layout = raw.layout(image, starts).map_err(|error| Reject::Malformed(error.to_string()))?;

    // Whatever lies outside the payload is left over from an earlier frame.
    let is_filled = |plane: usize| {
        let (start, end) = (layout.row(plane, 0).start, layout.row(plane, layout.rows(plane) - 1).end);
        planes().any(|(region, payload)| {
            region.start + payload.start <= start && end <= region.end.min(region.start + payload.end)
        })
    };
    if !(0..layout.planes().len()).all(is_filled) {
        return Err(Reject::Short);
    }
    if let Some(slot) = filled.slot {
        return Ok((slot, layout));
    }
    let mut slot = slots.take_for(slot_bytes(regions)).map_err(Reject::Allocation)?;
    for (plane, (region, payload)) in planes().enumerate() {
        let length = payload.end.min(region.len());
        let bytes = mapped(plane).get(..length).ok_or(Reject::Short)?;
        slot[region.start..][..length].copy_from_slice(bytes);
    }
    Ok((slot, layout))
}

pub fn jpeg(
    decoder: &mut Decoder,
    filled: &Filled,
    mapped: &[u8],
    slots: &mut Slots,
) -> Result<(Slot, Layout), Reject> {
    let bytes = mapped.get(filled.payloads[0].clone()).ok_or(Reject::Short)?;
    // Cameras pad after the marker. Without it, the decoder may make up the last blocks.
    let marker = bytes.windows(2).rposition(|pair| pair == END_OF_IMAGE).ok_or(Reject::Short)?;
    decoder.decode(&bytes[..marker + 2], slots).map_err(|error| match error {
        DecodeError::Allocation(error) => Reject::Allocation(error),
        bad_frame => Reject::Malformed(bad_frame.to_string()),
    })
}
