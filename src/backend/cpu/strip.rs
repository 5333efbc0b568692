//! A range of rows, scanned by one thread for every class.

use super::clipping::Clipping;
use super::exports::SharedPlanes;
use super::measure::{Measure, measurer};
use super::seams::Borders;
use super::segment::{Memory, Segmentation, rows_around};
use super::simd::{InstructionSet, Simd, WithSimd};
use super::sums::ChannelSums;
use super::survivors::SharedSurvivors;
use crate::backend::{ClassPlan, Plan};
use std::ops::Range;

pub trait Strip: Send {
    /// Its first row.
    fn top(&self) -> u32;

    fn segmentation(&mut self) -> &mut Segmentation;

    /// Replaces the histogram with that of its part of `pixels`.
    fn count(&mut self, pixels: &[u8]);

    /// Finds the objects in `pixels`, a whole frame and the slack after it.
    fn scan(&mut self, pixels: &[u8]);

    /// Its share of the channels' sums.
    fn sums(&self) -> [u64; 4];

    /// The parts of objects that may go on in another strip, if the class is measured.
    fn borders(&self, class: usize) -> Option<&Borders>;
}

/// Divides the ROI into at most `most` strips, from the top down.
pub fn divide(
    plan: &Plan,
    memory: &Memory,
    (survivors, planes): (&SharedSurvivors, &SharedPlanes),
    most: usize,
    instructions: InstructionSet,
) -> impl Iterator<Item = Box<dyn Strip>> {
    cut(plan, most as u32).map(move |rows| instructions.dispatch(NewStrip { plan, memory, survivors, planes, rows }))
}

/// Each strip also reads the rows around it. None has fewer of its own, so threads at most double the work.
fn cut(plan: &Plan, most: u32) -> impl Iterator<Item = Range<u32>> {
    // Levels depend on the whole frame's noise and brightness, and what is learned on the objects all around.
    let most = if plan.classes.iter().any(ClassPlan::has_levels) { 1 } else { most };
    let count = (plan.roi.height / (2 * rows_around(plan)).max(1)).clamp(1, most);
    let top = move |index: u32| plan.roi.y + plan.roi.height * index / count;
    (0..count).map(move |index| top(index)..top(index + 1))
}

struct NewStrip<'a> {
    plan: &'a Plan,
    memory: &'a Memory,
    survivors: &'a SharedSurvivors,
    planes: &'a SharedPlanes,
    rows: Range<u32>,
}

impl WithSimd for NewStrip<'_> {
    type Output = Box<dyn Strip>;

    fn with<V: Simd>(self, simd: V) -> Box<dyn Strip> {
        let Self { plan, memory, survivors, planes, rows } = self;
        Box::new(Scanner {
            simd,
            segmentation: Segmentation::new(simd, plan, rows.clone(), memory, planes),
            measurers: (0..plan.classes.len())
                .map(|class| {
                    plan.classes[class].is_measured.then(|| measurer(simd, plan, class, &rows, survivors.clone()))
                })
                .collect(),
            clipping: Clipping::new(plan),
            channels: ChannelSums::new(plan, &rows),
            sums: [0; 4],
            top: rows.start,
        })
    }
}

struct Scanner<V> {
    simd: V,
    top: u32,
    segmentation: Segmentation,
    measurers: Vec<Option<Box<dyn Measure>>>,
    clipping: Option<Clipping>,
    channels: ChannelSums,
    sums: [u64; 4],
}

impl<V: Simd> Strip for Scanner<V> {
    fn top(&self) -> u32 {
        self.top
    }

    fn segmentation(&mut self) -> &mut Segmentation {
        &mut self.segmentation
    }

    fn count(&mut self, pixels: &[u8]) {
        self.segmentation.count(self.simd, pixels);
    }

    fn scan(&mut self, pixels: &[u8]) {
        self.measurers.iter_mut().flatten().for_each(|measurer| measurer.begin());
        self.segmentation.scan(self.simd, pixels, &mut |class, band| {
            if let Some(measurer) = &mut self.measurers[class] {
                measurer.push(pixels, self.clipping.as_ref(), band);
            }
        });
        self.measurers.iter_mut().flatten().for_each(|measurer| measurer.finish());
        self.sums = self.channels.of(self.simd, pixels);
    }

    fn sums(&self) -> [u64; 4] {
        self.sums
    }

    fn borders(&self, class: usize) -> Option<&Borders> {
        self.measurers[class].as_ref().map(|measurer| measurer.borders())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::DetectSettings;
    use crate::frame::{Depth, Format, Layout};

    #[test]
    fn threads_at_most_double_the_rows_that_are_read() {
        let layout = Layout::packed(1920, 1080, Format::Gray, Depth::EIGHT).unwrap();
        for (class, around, strips) in [
            ("a = {}", 0, 64),
            ("a = { kind = 'local', window = 51 }", 25, 21),
            ("a = { kind = 'local', window = 4095 }", 2047, 1),
            ("a = {}\nb = { open = 31, close = 31 }", 124, 4),
            ("a = { kind = 'local', window = 201, close = 5 }", 110, 4),
            ("a = {}\nb = { smooth = 1 }", 0, 1),
        ] {
            let plan = Plan::new(layout, &DetectSettings::default(), &toml::from_str(class).unwrap()).unwrap();
            let read = |rows: Range<u32>| (rows.end + around).min(1080) - rows.start.saturating_sub(around);
            assert_eq!(cut(&plan, 64).count(), strips, "{class}");
            assert!(cut(&plan, 64).map(read).sum::<u32>() <= 2 * 1080, "{class}");
        }
    }
}
