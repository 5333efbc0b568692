//! Shows which pixels each class matches, for pictures.

use super::exports::SharedPlanes;
use super::segment::{Memory, Segmentation};
use super::simd::{BLOCK, InstructionSet, Simd, WithSimd};
use crate::backend::{Exports, Plan, otsu_values};

/// Given every frame, it adapts its backgrounds exactly as a back end does.
#[derive(Default)]
pub struct ClassMasks(Memory);

impl ClassMasks {
    /// A byte for each pixel of the full frame, in raster order, whose bit `i` is set if it matches
    /// class `i`. `pixels` is a ring slot: the frame and the slack after it.
    pub fn of(&mut self, plan: &Plan, pixels: &[u8]) -> Vec<u8> {
        self.0.follow(plan);
        let mut plan = plan.clone();
        plan.classes.iter_mut().for_each(|class| class.exports = Exports::default());
        InstructionSet::best().dispatch(Masks { plan: &plan, pixels, memory: &mut self.0 })
    }
}

struct Masks<'a> {
    plan: &'a Plan,
    pixels: &'a [u8],
    memory: &'a mut Memory,
}

impl WithSimd for Masks<'_> {
    type Output = Vec<u8>;

    fn with<V: Simd>(self, simd: V) -> Vec<u8> {
        let Self { plan: plan @ Plan { layout, roi, .. }, pixels, memory } = self;
        let mut segmentation = Segmentation::new(simd, plan, roi.y..roi.bottom(), memory, &SharedPlanes::default());
        if Segmentation::needs_histogram(plan) {
            let mut histogram = vec![0; 1 << layout.depth().bits];
            segmentation.count(simd, pixels);
            segmentation.add_counts_to(&mut histogram);
            segmentation.set_thresholds(*otsu_values(&histogram, u16::MAX).start());
        }
        let width = layout.width() as usize;
        let mut masks = vec![0; width * layout.height() as usize];
        segmentation.scan(simd, pixels, &mut |class, band| {
            for y in band.rows.clone() {
                let row = &mut masks[y as usize * width + roi.x as usize..][..roi.width as usize];
                for (block, word) in row.chunks_mut(BLOCK).zip(band.mask.row(y)).filter(|(_, word)| **word != 0) {
                    block.iter_mut().enumerate().for_each(|(x, bits)| *bits |= ((word >> x & 1) as u8) << class);
                }
            }
        });
        segmentation.save_to(memory);
        masks
    }
}
