//! Packs a frame for the page, small enough to cross an SSH tunnel.
//!
//! It has three parts, each after its length in four little-endian bytes: JSON, a JPEG image, and the
//! class masks as pairs of bytes, which are a mask and how many pixels in a row have it.

use super::seen::Seen;
use anyhow::Result;
use centroidd_client::Snapshot;
use image::imageops;
use jpeg_encoder::{ColorType, Encoder};
use serde_json::json;
use std::borrow::Cow;

/// A larger frame is shrunk by a whole factor.
const MAX_SIDE: u32 = 1280;
const JPEG_QUALITY: u8 = 85;
/// The largest ones. More would hide the picture.
const MAX_MARKED_OBJECTS: usize = 200;
const VALUE_BINS: usize = 256;
const HUE_BINS: usize = 120;

pub fn encode(snapshot: Snapshot, seen: &Seen) -> Result<Vec<u8>> {
    let Snapshot { mut frame, roi, classes, masks, .. } = snapshot;
    let (width, height) = seen.picture.dimensions();
    let factor = width.max(height).div_ceil(MAX_SIDE);
    let (columns, rows) = (width.div_ceil(factor), height.div_ceil(factor));

    let picture = match factor {
        1 => Cow::Borrowed(&seen.picture),
        _ => Cow::Owned(imageops::thumbnail(&seen.picture, columns, rows)),
    };
    let mut jpeg = Vec::new();
    Encoder::new(&mut jpeg, JPEG_QUALITY).encode(&picture, columns as u16, rows as u16, ColorType::Rgb)?;

    let count = |name: &String| frame.objects.iter().filter(|object| object.class == *name).count();
    let counts: Vec<_> = classes.iter().map(count).collect();
    frame.objects.truncate(MAX_MARKED_OBJECTS);
    frame.objects.iter_mut().for_each(|object| object.moments = None);
    let (values, hues) = histograms(seen, roi, factor as usize);
    let about = json!({
        "frame": frame, "roi": roi, "classes": classes, "counts": counts, "values": values, "hues": hues,
        "white": seen.white, "fullScale": seen.full_scale, "hasColor": seen.has_color,
    });

    let parts = [about.to_string().into_bytes(), jpeg, runs(&shrink(&masks, width as usize, factor as usize))];
    Ok(parts.map(|part| [&(part.len() as u32).to_le_bytes()[..], &part].concat()).concat())
}

/// Of every `step`th pixel of the region: the values from 0 to `seen.white`, and the hues of colourful pixels.
fn histograms(seen: &Seen, [left, top, width, height]: [u32; 4], step: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut values, mut hues) = (vec![0; VALUE_BINS], vec![0; HUE_BINS]);
    for y in (top..top + height).step_by(step) {
        for x in (left..left + width).step_by(step) {
            values[usize::from(seen.value(x, y).min(seen.white)) * VALUE_BINS / (usize::from(seen.white) + 1)] += 1;
            if let Some(color) = seen.has_color.then(|| seen.color(x, y)).filter(|color| color.is_colorful()) {
                hues[color.hue as usize * HUE_BINS / 360 % HUE_BINS] += 1;
            }
        }
    }
    (values, hues)
}

/// A block has each class that any of its pixels has, so that a beacon of one pixel stays visible.
fn shrink(masks: &[u8], width: usize, factor: usize) -> Vec<u8> {
    let columns = width.div_ceil(factor);
    let mut blocks = vec![0; columns * (masks.len() / width).div_ceil(factor)];
    for (y, row) in masks.chunks(width).enumerate() {
        for (block, pixels) in blocks[y / factor * columns..].iter_mut().zip(row.chunks(factor)) {
            *block = pixels.iter().fold(*block, |any, pixel| any | pixel);
        }
    }
    blocks
}

fn runs(masks: &[u8]) -> Vec<u8> {
    let runs = masks.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(u8::MAX.into()));
    runs.flat_map(|run| [run[0], run.len() as u8]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_single_pixels_up_to_a_ragged_edge() {
        let masks = [[1, 0, 0, 0, 0], [0, 2, 0, 0, 0], [0, 0, 0, 0, 4]];
        assert_eq!(shrink(masks.as_flattened(), 5, 2), [3, 0, 0, 0, 0, 4]);
    }

    #[test]
    fn a_long_run_is_split() {
        assert_eq!(runs(&[vec![0; 300], vec![5]].concat()), [0, 255, 0, 45, 5, 1]);
    }
}
