//! The whole numbers that are smoothed into levels: the values, less the background if there is one.

use super::level::Level;
use super::light::{Light, is_set};
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::segment::background::Background;
use crate::backend::cpu::segment::sample::Sample;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::cpu::values::ValueReader;
use crate::backend::leveling::{BINS, SampledRows};
use crate::backend::{ClassPlan, Plan, Segmenter};
use crate::frame::Rect;

pub struct Input<T> {
    roi: Rect,
    reader: ValueReader,
    pub background: Option<Background>,
    /// This frame's, if the class normalizes.
    light: Option<Light>,
    /// One row's values, as they are compared or learned.
    row: Vec<T>,
}

impl<T: Sample> Input<T> {
    pub fn new(plan: &Plan, class: &ClassPlan, states: &[u32]) -> Self {
        let roi = plan.roi;
        let background = match &class.segmenter {
            Segmenter::Background { reference, rate, difference } => {
                Some(Background::new(reference, *rate, *difference, roi, &(roi.y..roi.bottom()), states))
            }
            _ => None,
        };
        let light = class.leveling.normalizes.then(|| Light::new(plan.black_and_white(), plan.layout.depth().bits));
        let row = vec![T::default(); (roi.width as usize).next_multiple_of(BLOCK)];
        Self { roi, reader: ValueReader::new(plan.layout, roi, 1), background, light, row }
    }

    /// Starts a new frame.
    #[inline(always)]
    pub fn begin(&mut self, simd: impl Simd, pixels: &[u8], sampled: SampledRows, allowed: Option<&BitPlane>) {
        self.reader.begin();
        let (Some(light), Some(background)) = (&mut self.light, &mut self.background) else { return };
        let mut counts = [0; BINS];
        for y in sampled.iter() {
            let values = &T::row(self.reader.row(simd, pixels, y))[..self.roi.width as usize];
            light.count_ratios(values, background.bases(y), allowed.map(|plane| plane.row(y)), &mut counts);
        }
        *light = light.undoing_ratios(&counts);
    }

    #[inline(always)]
    pub fn read<L: Level>(&mut self, simd: impl Simd, pixels: &[u8], y: u32, out: &mut [L]) {
        let (mut values, wide) =
            (T::row(self.reader.row(simd, pixels, y)), |sample: T| L::narrow(sample.into().into()));
        let Some(background) = &mut self.background else {
            simd.prefetch_after(bytemuck::cast_slice(values));
            return out.iter_mut().zip(values).for_each(|(out, &value)| *out = wide(value));
        };
        let bases = background.bases(y);
        if let Some(light) = self.light {
            light.normalize(values, bases, &mut self.row);
            values = &self.row;
        }
        for ((out, &value), &base) in out.iter_mut().zip(values).zip(bases) {
            *out = wide(value) - wide(base);
        }
    }

    /// Moves an adapting background toward the frame, except where it is `protected`.
    #[inline(always)]
    pub fn learn(&mut self, simd: impl Simd, pixels: &[u8], sampled: SampledRows, masks: [Option<&BitPlane>; 2]) {
        let Some(background) = self.background.as_mut().filter(|background| background.adapts()) else { return };
        let ([allowed, protected], mut light) = (masks, self.light);
        // Any bias in the frame's robust gain would add up from frame to frame, until the background were black or
        // white. So learning takes the gain that leaves the background's total light as it is.
        if let Some(light) = &mut light {
            let mut sums = [0; 2];
            for y in sampled.iter() {
                let values = &T::row(self.reader.row(simd, pixels, y))[..self.roi.width as usize];
                let masks = [allowed, protected].map(|plane| plane.map(|plane| plane.row(y)));
                light.add_up(values, background.bases(y), masks, &mut sums);
            }
            *light = light.undoing(sums);
        }
        for y in self.roi.y..self.roi.bottom() {
            let (values, bases) = (T::row(self.reader.row(simd, pixels, y)), background.bases(y));
            match light {
                Some(light) => light.normalize(values, bases, &mut self.row),
                None => self.row.copy_from_slice(values),
            }
            let blocks = self.row.chunks_mut(BLOCK).zip(bases.chunks(BLOCK));
            for ((values, bases), &word) in blocks.zip(protected.map_or(&[][..], |plane| plane.row(y))) {
                if word != 0 {
                    for (x, (value, &base)) in values.iter_mut().zip(bases).enumerate() {
                        *value = if is_set(&[word], x) { base } else { *value };
                    }
                }
            }
            background.learn(y, &self.row);
        }
    }
}
