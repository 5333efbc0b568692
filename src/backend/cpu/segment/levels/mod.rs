//! Compares a class's pixels by their [levels](crate::backend::leveling).
//!
//! No plane of levels is kept. The sampled rows are worked out first, for the noise, and then every row in its turn.

mod bytes;
mod input;
mod level;
mod light;
mod means;
mod noise;
mod smoother;

use super::histogram::Histogram;
use super::local::Local;
use super::rows::Rows;
use super::sample::Sample;
use crate::backend::cpu::exports::Exporter;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::leveling::{FRACTION_BITS, SampledRows};
use crate::backend::{ClassPlan, Difference, Plan, Polarity, Segmenter, otsu_values};
use crate::frame::Rect;
use bytemuck::cast_slice_mut;
use bytes::ByteSmoother;
use input::Input;
use level::{Bounds, Level};
use means::Means;
use noise::NoiseMeter;
use smoother::Smoother;
use std::ops::Range;

/// One class, over the whole ROI.
pub trait Levels: Send {
    /// Finds what depends on the whole frame.
    fn begin(&mut self, pixels: &[u8], allowed: Option<&BitPlane>, exporter: &Exporter);

    /// Fills the next `rows` of `mask`, and of `distances` wherever a weight may be needed.
    fn mark(&mut self, pixels: &[u8], rows: Range<u32>, mask: &mut BitPlane, distances: &mut Rows, exporter: &Exporter);

    /// Ends the frame.
    fn learn(&mut self, pixels: &[u8], allowed: Option<&BitPlane>, protected: Option<&BitPlane>);

    fn save_to(&self, states: &mut [u32]);
}

/// `states` are what the class has learned so far.
pub fn new<V: Simd>(simd: V, plan: &Plan, class: &ClassPlan, states: &[u32]) -> Box<dyn Levels> {
    match (plan.layout.depth().bits, class.leveling.passes) {
        (8, ..=2) => Box::new(Leveler::<V, u8, i16>::new(simd, plan, class, states)),
        (8, _) => Box::new(Leveler::<V, u8, i32>::new(simd, plan, class, states)),
        _ => Box::new(Leveler::<V, u16, i32>::new(simd, plan, class, states)),
    }
}

/// Gives rows of levels from the top down.
struct LevelRows<V, T, L> {
    simd: V,
    input: Input<T>,
    smoother: Smoother<L>,
    means: Option<Means>,
}

impl<V: Simd, T: Sample, L: Level> LevelRows<V, T, L> {
    fn rewind(&mut self) {
        self.smoother.begin();
        self.means.iter_mut().for_each(Means::begin);
    }

    /// In whole blocks. Any `differences` that it reads on the way are exported.
    fn row(&mut self, pixels: &[u8], y: u32, mut differences: Option<(&Exporter, &mut [i16])>) -> &[L] {
        let Self { simd, input, smoother, means } = self;
        let simd = *simd;
        simd.run(
            #[inline(always)]
            move || {
                while let Some((row, wholes)) = smoother.next_input(y) {
                    input.read(simd, pixels, row, wholes);
                    if let Some((exporter, plane)) = &mut differences {
                        for (to, &whole) in plane[exporter.place(row)].iter_mut().zip(&*wholes) {
                            *to = whole.into().clamp(i16::MIN.into(), i16::MAX.into()) as i16;
                        }
                    }
                }
                let levels = smoother.row(y);
                if let Some(means) = means {
                    means.subtract::<T, L>(simd, pixels, y, levels);
                }
                levels
            },
        )
    }
}

struct Leveler<V, T, L> {
    class: ClassPlan,
    roi: Rect,
    bits: u8,
    difference: Difference,
    sampled: SampledRows,
    rows: LevelRows<V, T, L>,
    /// If the class has one, it marks in place of `rows`.
    bytes: Option<ByteSmoother>,
    noise: Option<NoiseMeter<L>>,
    otsu: Option<Otsu<T>>,
    bounds: Bounds<L>,
}

struct Otsu<T> {
    values: Vec<T>,
    histogram: Histogram,
    counts: Vec<u32>,
}

impl<V: Simd, T: Sample, L: Level> Leveler<V, T, L> {
    fn new(simd: V, plan: &Plan, class: &ClassPlan, states: &[u32]) -> Self {
        let (roi, depth, sampled) = (plan.roi, plan.layout.depth(), plan.sampled_rows());
        let means = match class.segmenter {
            Segmenter::Local { radius, difference } => {
                let pitch = (roi.width as usize).next_multiple_of(BLOCK);
                Some(Means::new(Local::new(plan, class, radius, difference, roi.y), pitch))
            }
            _ => None,
        };
        let watched = |y| plan.mask.as_ref().map_or(roi.width, |mask| mask.count(y, roi.x..roi.right())) as usize;
        let (input, smoother) = (Input::new(plan, class, states), Smoother::new(class.leveling.passes, roi));
        Self {
            class: class.clone(),
            roi,
            bits: depth.bits,
            difference: class.segmenter.difference(depth.full_scale()),
            sampled,
            rows: LevelRows { simd, input, smoother, means },
            bytes: ByteSmoother::new(plan, class),
            noise: class.measures_noise().then(|| NoiseMeter::new(sampled.iter().map(watched).sum())),
            otsu: matches!(class.segmenter, Segmenter::Otsu { .. }).then(|| Otsu {
                values: vec![T::default(); roi.width as usize],
                histogram: Histogram::default(),
                counts: vec![0; 1 << depth.bits],
            }),
            bounds: Bounds::default(),
        }
    }

    /// The least whole value that matches, if Otsu's method finds that.
    #[inline(always)]
    fn pick_threshold(&mut self, pixels: &[u8], allowed: Option<&BitPlane>) -> Option<u16> {
        let Otsu { values, histogram, counts } = self.otsu.as_mut()?;
        histogram.begin(self.bits);
        self.rows.rewind();
        for y in self.roi.y..self.roi.bottom() {
            distances(self.rows.row(pixels, y, None), Polarity::Lighter, values);
            histogram.add_row(values, self.bits, allowed.map(|plane| plane.row(y)));
        }
        counts.fill(0);
        histogram.add_to(counts);
        Some(*otsu_values(counts, u16::MAX).start())
    }

    #[inline(always)]
    fn find_bounds(&mut self, pixels: &[u8], allowed: Option<&BitPlane>, exporter: &Exporter) -> Bounds<L> {
        let (Difference { polarity, min, max }, leveling) = (self.difference, self.class.leveling);
        if let Some(meter) = &mut self.noise {
            self.rows.rewind();
            for y in self.sampled.iter() {
                meter.add(&self.rows.row(pixels, y, None)[..self.roi.width as usize], allowed.map(|it| it.row(y)));
            }
            let mut noise = meter.take(self.bits);
            noise.deviation = noise.deviation.max(leveling.least_deviation());
            exporter.lock().noise = noise.sigma();
            if let Some(deviations) = leveling.deviations {
                let margin = (u64::from(noise.deviation) * u64::from(deviations)).div_ceil(1 << 16);
                return Bounds::new(polarity, noise.median.into(), margin.cast_signed(), max);
            }
        }
        let min = self.pick_threshold(pixels, allowed).unwrap_or(min);
        Bounds::new(polarity, 0, i64::from(min) << FRACTION_BITS, max)
    }
}

impl<V: Simd, T: Sample, L: Level> Levels for Leveler<V, T, L> {
    fn begin(&mut self, pixels: &[u8], allowed: Option<&BitPlane>, exporter: &Exporter) {
        let simd = self.rows.simd;
        simd.run(
            #[inline(always)]
            || {
                self.rows.input.begin(simd, pixels, self.sampled, allowed);
                self.bounds = self.find_bounds(pixels, allowed, exporter);
            },
        );
        self.rows.rewind();
    }

    fn mark(&mut self, pixels: &[u8], rows: Range<u32>, mask: &mut BitPlane, kept: &mut Rows, exporter: &Exporter) {
        let (simd, polarity) = (self.rows.simd, self.difference.polarity);
        if let Some(bytes) = &mut self.bytes {
            bytes.mark(simd, pixels, rows.clone(), self.bounds.in_256ths(), mask);
            return bytes.hand_over(simd, rows, kept, exporter);
        }
        let mut planes = exporter.lock();
        let (is_weighted, is_closed) = (kept.kept().is_some(), self.class.close > 0);
        simd.run(
            #[inline(always)]
            || {
                for y in rows {
                    let differences = exporter.wanted.differences.then(|| (exporter, &mut planes.differences[..]));
                    let (levels, words) = (self.rows.row(pixels, y, differences), mask.row_mut(y));
                    self.bounds.mark(simd, levels, words);
                    if is_weighted {
                        let blocks = cast_slice_mut::<_, T>(kept.row_mut(y)).as_chunks_mut::<BLOCK>().0.iter_mut();
                        for ((out, levels), &word) in blocks.zip(levels.as_chunks::<BLOCK>().0).zip(&*words) {
                            if word != 0 || is_closed {
                                distances(levels, polarity, out);
                            }
                        }
                    }
                    if exporter.wanted.values {
                        distances(levels, polarity, &mut planes.values[exporter.place(y)]);
                    }
                }
            },
        );
    }

    fn learn(&mut self, pixels: &[u8], allowed: Option<&BitPlane>, protected: Option<&BitPlane>) {
        let simd = self.rows.simd;
        simd.run(
            #[inline(always)]
            || self.rows.input.learn(simd, pixels, self.sampled, [allowed, protected]),
        );
    }

    fn save_to(&self, states: &mut [u32]) {
        self.rows.input.background.iter().for_each(|background| background.save_to(states));
    }
}

#[inline(always)]
fn distances<L: Level, T: Sample>(levels: &[L], polarity: Polarity, out: &mut [T]) {
    out.iter_mut().zip(levels).for_each(|(out, level)| *out = T::narrow(level.distance(polarity)));
}
