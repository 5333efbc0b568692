//! A whole frame's values, for pictures and backgrounds.

use super::simd::{InstructionSet, Simd, WithSimd};
use super::values::{ValueReader, Values};
use crate::backend::{ClassSettings, ComputeSettings, DetectSettings, Detections, Plan};
use crate::frame::{Layout, Stamp};
use crate::ring::{Frame, Slot};
use anyhow::Result;

/// Each pixel's value, in raster order.
pub fn pixel_values(layout: Layout, pixels: &Slot) -> Vec<u16> {
    InstructionSet::best().dispatch(PixelValues(layout, pixels))
}

/// The same within `roi`, as a class with `smooth = passes` sees them.
pub fn smoothed_values(layout: Layout, pixels: &[u8], roi: [u32; 4], passes: u32) -> Result<Vec<u16>> {
    let class = ClassSettings { smooth: Some(passes.min(ClassSettings::MAX_SMOOTH)), ..ClassSettings::default() };
    let detect = DetectSettings { roi: Some(roi), ..DetectSettings::default() };
    let mut plan = Plan::new(layout, &detect, &[(String::new(), class)].into())?;
    (plan.classes[0].exports.values, plan.classes[0].is_measured) = (true, false);
    let (mut backend, mut detections) = (super::open(&ComputeSettings::default())?, Detections::default());
    backend
        .submit(Frame { slot: Slot::holding(pixels)?, layout, stamp: Stamp::default(), input: None }, &plan.into())?;
    backend.collect(&mut detections)?;
    Ok(std::mem::take(&mut detections.planes[0].values))
}

struct PixelValues<'a>(Layout, &'a [u8]);

impl WithSimd for PixelValues<'_> {
    type Output = Vec<u16>;

    fn with<V: Simd>(self, simd: V) -> Vec<u16> {
        let Self(layout, pixels) = self;
        let (mut reader, width) = (ValueReader::new(layout, layout.bounds(), 1), layout.width() as usize);
        let mut values = Vec::with_capacity(width * layout.height() as usize);
        for y in 0..layout.height() {
            match reader.row(simd, pixels, y) {
                Values::Bytes(blocks) => values.extend(blocks.as_flattened()[..width].iter().copied().map(u16::from)),
                Values::Words(blocks) => values.extend(&blocks.as_flattened()[..width]),
            }
        }
        values
    }
}
