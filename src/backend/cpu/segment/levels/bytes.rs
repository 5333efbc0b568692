//! Smooths and compares bytes in one step, for a class that has no background or mean to subtract.
//!
//! A band is worked through in upright stripes, so the sums of the rows above stay in registers.

use super::smoother::mirrored;
use crate::backend::cpu::band::BAND_ROWS;
use crate::backend::cpu::buffer::Buffer;
use crate::backend::cpu::exports::Exporter;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::segment::rows::Rows;
use crate::backend::cpu::segment::sample::Sample;
use crate::backend::cpu::simd::{BLOCK, REACH, STRIPE, Simd, array_of};
use crate::backend::cpu::values::ValueReader;
use crate::backend::{ClassPlan, Plan, Segmenter};
use crate::frame::Rect;
use bytemuck::cast_slice_mut;
use std::ops::Range;

pub struct ByteSmoother {
    passes: u32,
    roi: Rect,
    reader: ValueReader,
    /// Of whole blocks.
    pitch: usize,
    /// A band and the rows around it, each after a block that ends with its mirror image.
    padded: Buffer<u8>,
    /// The band's smoothed values, rounded down, if the class weighs or exports them.
    wholes: Buffer<u8>,
    keeps_wholes: bool,
}

impl ByteSmoother {
    /// `None` unless the class is of that sort, and its sums fit in 16 bits.
    pub fn new(plan: &Plan, class: &ClassPlan) -> Option<Self> {
        let (roi, passes) = (plan.roi, class.leveling.passes);
        let is_plain = matches!(class.segmenter, Segmenter::Brightness(_) | Segmenter::Otsu { .. });
        let pitch = (roi.width as usize).next_multiple_of(BLOCK);
        (is_plain && plan.layout.depth().bits == 8 && (1..=2).contains(&passes)).then(|| Self {
            passes,
            roi,
            reader: ValueReader::new(plan.layout, roi, 1),
            pitch,
            padded: Buffer::zeroed((pitch + BLOCK) * (BAND_ROWS as usize + 2 * REACH + 1)),
            wholes: Buffer::zeroed(pitch * BAND_ROWS as usize),
            keeps_wholes: class.baseline.is_some() || class.exports.values,
        })
    }

    /// Marks the pixels of a band whose smoothed values, in 256ths, are within `bounds`.
    pub fn mark(&mut self, simd: impl Simd, pixels: &[u8], rows: Range<u32>, bounds: [u16; 2], mask: &mut BitPlane) {
        if rows.is_empty() {
            return;
        }
        simd.run(
            #[inline(always)]
            || {
                self.pad(simd, pixels, rows.clone());
                // Either way, a pixel's weights add up to 256.
                match self.passes {
                    1 => self.mark_stripes::<2>(simd, [0, 16, 32], rows, bounds, mask),
                    _ => self.mark_stripes::<4>(simd, [1, 4, 6], rows, bounds, mask),
                }
            },
        );
    }

    /// Gives the values of the band that was just marked to whatever weighs or exports them.
    pub fn hand_over(&self, simd: impl Simd, rows: Range<u32>, weights: &mut Rows, exporter: &Exporter) {
        let (is_weighted, mut planes) = (weights.kept().is_some(), exporter.lock());
        simd.run(
            #[inline(always)]
            || {
                for (y, wholes) in rows.zip(self.wholes.chunks_exact(self.pitch)) {
                    if is_weighted {
                        weights.row_mut(y).copy_from_slice(wholes);
                    }
                    if exporter.wanted.values {
                        planes.values[exporter.place(y)].iter_mut().zip(wholes).for_each(|(to, &it)| *to = it.into());
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn pad(&mut self, simd: impl Simd, pixels: &[u8], rows: Range<u32>) {
        let (Rect { y: top, width, height, .. }, reach) = (self.roi, self.passes as i32);
        let places = (rows.start - top) as i32 - reach..(rows.end - top) as i32 + reach;
        self.reader.begin();
        for (index, place) in places.enumerate() {
            let values = u8::row(self.reader.row(simd, pixels, top + mirrored(place, height)));
            let padded = &mut self.padded[index * (self.pitch + BLOCK)..];
            padded[BLOCK..][..self.pitch].copy_from_slice(values);
            for x in (1..=reach).flat_map(|step| [-step, width as i32 - 1 + step]) {
                padded[(BLOCK as i32 + x) as usize] = values[mirrored(x, width) as usize];
            }
        }
    }

    #[inline(always)]
    fn mark_stripes<const STEPS: usize>(
        &mut self,
        simd: impl Simd,
        weights: [u8; 3],
        rows: Range<u32>,
        bounds: [u16; 2],
        mask: &mut BitPlane,
    ) {
        let (pitch, keeps_wholes) = (self.pitch, self.keeps_wholes);
        let (halves, mask_pitch) = (cast_slice_mut::<_, u32>(mask.words_of(rows)), 2 * BitPlane::pitch_for(pitch));
        for stripe in 0..pitch / STRIPE {
            let (x, mut above) = (stripe * STRIPE, [[0; STRIPE]; STEPS]);
            let (first, rest) = self.padded[BLOCK - REACH..].split_at(STEPS * (pitch + BLOCK));
            for row in first.chunks_exact(pitch + BLOCK) {
                add_above(&mut above, simd.smooth_across(&row[x..].as_chunks().0[0], weights));
            }
            let results = halves.chunks_exact_mut(mask_pitch).zip(self.wholes.chunks_exact_mut(pitch));
            for (row, (halves, wholes)) in rest.chunks_exact(pitch + BLOCK).zip(results) {
                let sums = add_above(&mut above, simd.smooth_across(&row[x..].as_chunks().0[0], weights));
                let (bits, values) = simd.judge_sums(sums, bounds);
                halves[stripe] = bits;
                if keeps_wholes {
                    wholes.as_chunks_mut().0[stripe] = values;
                }
            }
        }
    }
}

/// Each step adds what it was given for the row above, so two steps make a pass of [1 2 1].
#[inline(always)]
fn add_above<const STEPS: usize>(above: &mut [[u16; STRIPE]; STEPS], mut sums: [u16; STRIPE]) -> [u16; STRIPE] {
    for above in above {
        let earlier = std::mem::replace(above, sums);
        sums = array_of(|lane| sums[lane] + earlier[lane]);
    }
    sums
}
