//! A range of rows, scanned by one thread for every class.

use super::component::Sum;
use super::measure::Measurer;
use super::seams::Borders;
use super::segment::Segmenter;
use super::simd::{InstructionSet, Simd, WithSimd};
use super::survivors::Survivors;
use super::values::ValueReader;
use crate::backend::Plan;
use std::ops::Range;

pub trait Strip: Send {
    /// Its first row.
    fn top(&self) -> u32;

    /// Replaces the findings with those in `pixels`, a whole frame and the slack after it.
    fn scan(&mut self, pixels: &[u8]);

    /// The objects that lie wholly in this strip.
    fn survivors(&mut self, class: usize) -> &mut Survivors;

    /// The parts of objects that may go on in another strip.
    fn borders(&self, class: usize) -> &Borders;
}

/// Divides the ROI into at most `count` strips, from the top down.
pub fn divide(plan: &Plan, count: usize, instructions: InstructionSet) -> impl Iterator<Item = Box<dyn Strip>> {
    let count = count.min(plan.roi.height as usize) as u32;
    let top = move |index: u32| plan.roi.y + plan.roi.height * index / count;
    (0..count).map(move |index| instructions.dispatch(NewStrip { plan, rows: top(index)..top(index + 1) }))
}

struct NewStrip<'a> {
    plan: &'a Plan,
    rows: Range<u32>,
}

impl WithSimd for NewStrip<'_> {
    type Output = Box<dyn Strip>;

    fn with<V: Simd>(self, simd: V) -> Box<dyn Strip> {
        if self.plan.classes.iter().any(|class| self.plan.needs_wide_sums(class)) {
            Box::new(Scanner::<V, u128>::new(simd, self.plan, self.rows))
        } else {
            Box::new(Scanner::<V, u64>::new(simd, self.plan, self.rows))
        }
    }
}

struct Scanner<V, S> {
    simd: V,
    rows: Range<u32>,
    reader: ValueReader,
    classes: Vec<(Segmenter, Measurer<S>)>,
}

impl<V: Simd, S: Sum> Scanner<V, S> {
    fn new(simd: V, plan: &Plan, rows: Range<u32>) -> Self {
        let stages = |class| (Segmenter::new(plan, class), Measurer::new(plan, class, &rows));
        let classes = (0..plan.classes.len()).map(stages).collect();
        Self { simd, rows, reader: ValueReader::new(plan.layout, plan.roi), classes }
    }
}

impl<V: Simd, S: Sum> Strip for Scanner<V, S> {
    fn top(&self) -> u32 {
        self.rows.start
    }

    fn scan(&mut self, pixels: &[u8]) {
        let simd = self.simd;
        self.reader.begin();
        self.classes.iter_mut().for_each(|(_, measurer)| measurer.begin());
        simd.run(
            #[inline(always)]
            || {
                for y in self.rows.clone() {
                    let values = self.reader.row(simd, pixels, y);
                    for (segmenter, measurer) in &mut self.classes {
                        measurer.push(simd, y, segmenter.row(simd, values));
                    }
                }
            },
        );
        self.classes.iter_mut().for_each(|(_, measurer)| measurer.finish());
    }

    fn survivors(&mut self, class: usize) -> &mut Survivors {
        self.classes[class].1.survivors()
    }

    fn borders(&self, class: usize) -> &Borders {
        self.classes[class].1.borders()
    }
}
