//! Shows which pixels each class matches, for pictures.

use super::segment::Segmenter;
use super::simd::{BLOCK, InstructionSet, Simd, WithSimd};
use super::values::ValueReader;
use crate::backend::Plan;

/// A byte for each pixel of the full frame, in raster order, whose bit `i` is set if it matches
/// class `i`. `pixels` is a ring slot: the frame and the slack after it.
pub fn class_masks(plan: &Plan, pixels: &[u8]) -> Vec<u8> {
    InstructionSet::best().dispatch(Masks { plan, pixels })
}

struct Masks<'a> {
    plan: &'a Plan,
    pixels: &'a [u8],
}

impl WithSimd for Masks<'_> {
    type Output = Vec<u8>;

    fn with<V: Simd>(self, simd: V) -> Vec<u8> {
        let Plan { layout, roi, classes, .. } = self.plan;
        let width = layout.width() as usize;
        let mut masks = vec![0; width * layout.height() as usize];
        let mut reader = ValueReader::new(*layout, *roi);
        let mut segmenters: Vec<_> = (0..classes.len()).map(|class| Segmenter::new(self.plan, class)).collect();
        for y in roi.y..roi.bottom() {
            let values = reader.row(simd, self.pixels, y);
            let row = &mut masks[y as usize * width + roi.x as usize..][..roi.width as usize];
            for (class, segmenter) in segmenters.iter_mut().enumerate() {
                for (block, word) in row.chunks_mut(BLOCK).zip(segmenter.row(simd, values).mask.words()) {
                    block.iter_mut().enumerate().for_each(|(x, bits)| *bits |= ((word >> x & 1) as u8) << class);
                }
            }
        }
        masks
    }
}
