//! A range of rows, scanned by one thread for every class.

use super::component::Sum;
use super::measure::Measurer;
use super::seams::Borders;
use super::segment::{Memory, Segmentation};
use super::simd::{InstructionSet, Simd, WithSimd};
use super::sums::ChannelSums;
use super::survivors::Survivors;
use crate::backend::Plan;
use std::ops::Range;

pub trait Strip: Send {
    /// Its first row.
    fn top(&self) -> u32;

    fn segmentation(&mut self) -> &mut Segmentation;

    /// Replaces the histogram with that of its part of `pixels`.
    fn count(&mut self, pixels: &[u8]);

    /// Replaces the findings with those in `pixels`, a whole frame and the slack after it.
    fn scan(&mut self, pixels: &[u8]);

    /// Its share of the channels' sums.
    fn sums(&self) -> [u64; 4];

    /// The objects that lie wholly in this strip.
    fn survivors(&mut self, class: usize) -> &mut Survivors;

    /// The parts of objects that may go on in another strip.
    fn borders(&self, class: usize) -> &Borders;
}

/// Divides the ROI into at most `count` strips, from the top down.
pub fn divide(
    plan: &Plan,
    memory: &Memory,
    count: usize,
    instructions: InstructionSet,
) -> impl Iterator<Item = Box<dyn Strip>> {
    let count = count.min(plan.roi.height as usize) as u32;
    let top = move |index: u32| plan.roi.y + plan.roi.height * index / count;
    (0..count).map(move |index| instructions.dispatch(NewStrip { plan, memory, rows: top(index)..top(index + 1) }))
}

struct NewStrip<'a> {
    plan: &'a Plan,
    memory: &'a Memory,
    rows: Range<u32>,
}

impl WithSimd for NewStrip<'_> {
    type Output = Box<dyn Strip>;

    fn with<V: Simd>(self, simd: V) -> Box<dyn Strip> {
        if self.plan.classes.iter().any(|class| self.plan.needs_wide_sums(class)) {
            Box::new(Scanner::<V, u128>::new(simd, self.plan, self.memory, self.rows))
        } else {
            Box::new(Scanner::<V, u64>::new(simd, self.plan, self.memory, self.rows))
        }
    }
}

struct Scanner<V, S> {
    simd: V,
    rows: Range<u32>,
    segmentation: Segmentation,
    measurers: Vec<Measurer<S>>,
    channels: ChannelSums,
    sums: [u64; 4],
}

impl<V: Simd, S: Sum> Scanner<V, S> {
    fn new(simd: V, plan: &Plan, memory: &Memory, rows: Range<u32>) -> Self {
        Self {
            simd,
            segmentation: Segmentation::new(plan, rows.clone(), memory),
            measurers: (0..plan.classes.len()).map(|class| Measurer::new(plan, class, &rows)).collect(),
            channels: ChannelSums::new(plan, &rows),
            sums: [0; 4],
            rows,
        }
    }
}

impl<V: Simd, S: Sum> Strip for Scanner<V, S> {
    fn top(&self) -> u32 {
        self.rows.start
    }

    fn segmentation(&mut self) -> &mut Segmentation {
        &mut self.segmentation
    }

    fn count(&mut self, pixels: &[u8]) {
        let simd = self.simd;
        simd.run(
            #[inline(always)]
            || self.segmentation.count(simd, pixels),
        );
    }

    fn scan(&mut self, pixels: &[u8]) {
        let simd = self.simd;
        self.measurers.iter_mut().for_each(Measurer::begin);
        simd.run(
            #[inline(always)]
            || {
                self.segmentation.scan(
                    simd,
                    pixels,
                    #[inline(always)]
                    |class, y, row| self.measurers[class].push(simd, pixels, y, row),
                );
            },
        );
        self.measurers.iter_mut().for_each(Measurer::finish);
        self.sums = self.channels.of(simd, pixels);
    }

    fn sums(&self) -> [u64; 4] {
        self.sums
    }

    fn survivors(&mut self, class: usize) -> &mut Survivors {
        self.measurers[class].survivors()
    }

    fn borders(&self, class: usize) -> &Borders {
        self.measurers[class].borders()
    }
}
