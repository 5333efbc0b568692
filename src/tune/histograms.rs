//! The histograms under the picture.

use super::color::Hsv;
use super::seen::Seen;
use crate::backend::cpu::smoothed_values;
use anyhow::Result;
use centroidd_client::Snapshot;
use serde::Serialize;

const VALUE_BINS: usize = 256;
const HUE_BINS: usize = 120;
/// Of a larger region, only a sample is counted.
const MAX_SIDE: u32 = 1280;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Histograms {
    /// From 0 to the frame's `white`.
    values: Vec<u32>,
    /// Of the colourful pixels.
    hues: Vec<u32>,
    /// For each class, the least of those values among its pixels. It shows a threshold that was found in the frame.
    least_matched: Vec<Option<u16>>,
}

impl Histograms {
    /// Of the region's values, after so many `passes` of smoothing.
    pub fn new(seen: &Seen, Snapshot { roi, masks, classes, .. }: &Snapshot, passes: u32) -> Result<Self> {
        let smoothed = (passes > 0).then(|| smoothed_values(seen.layout, &seen.bytes, *roi, passes)).transpose()?;
        let (values, [left, top, width, height]) = (smoothed.as_ref().unwrap_or(&seen.values), *roi);
        let (picture, step) = (seen.picture(), width.max(height).div_ceil(MAX_SIDE) as usize);
        let mut counted =
            Self { values: vec![0; VALUE_BINS], hues: vec![0; HUE_BINS], least_matched: vec![None; classes.len()] };
        for y in (top..top + height).step_by(step) {
            for x in (left..left + width).step_by(step) {
                let at = (y * seen.layout.width() + x) as usize;
                let (value, mask) = (values[at], masks.get(at).copied().unwrap_or(0));
                counted.values[usize::from(value.min(seen.white)) * VALUE_BINS / (usize::from(seen.white) + 1)] += 1;
                for (_, least) in
                    counted.least_matched.iter_mut().enumerate().filter(|(class, _)| mask >> class & 1 == 1)
                {
                    *least = Some(least.map_or(value, |least| least.min(value)));
                }
                if let Some(color) = seen.has_color().then(|| Hsv::from(picture(x, y))).filter(|it| it.is_colorful()) {
                    counted.hues[color.hue as usize * HUE_BINS / 360 % HUE_BINS] += 1;
                }
            }
        }
        Ok(counted)
    }
}
