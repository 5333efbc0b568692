//! The connected regions of a class's bit plane.

use super::runs::{Figures, Sets};
use crate::backend::{Blob, Connectivity, Plan};
use crate::frame::Rect;
use crate::objects::Run;

#[derive(Default)]
pub struct Regions {
    /// In raster order of their first pixels.
    pub figures: Figures,
    runs: Vec<Run>,
    owners: Sets,
    gaps: Vec<Run>,
    is_outside: Vec<bool>,
}

impl Regions {
    /// `bits` is the plane of the plan's class at `class`.
    pub fn find(&mut self, plan: &Plan, class: usize, bits: &[u64], fills_holes: bool) {
        self.runs.clear();
        let rows = bits.chunks_exact(plan.layout.width().div_ceil(64) as usize);
        for (y, row) in rows.enumerate().skip(plan.roi.y as usize).take(plan.roi.height as usize) {
            read_row(row, y as u16, &mut self.runs);
        }
        if fills_holes {
            self.fill_holes(plan.roi, plan.connectivity);
        }
        if plan.classes[class].split {
            let count = self.owners.connect(&self.runs, plan.connectivity);
            self.figures.deal(count, self.owners.numbers().iter().copied().zip(self.runs.iter().copied()));
        } else {
            self.figures.deal(self.runs.len().min(1), self.runs.iter().map(|&run| (0, run)));
        }
    }

    /// The region that a back end reported as `blob`.
    pub fn of(&self, blob: &Blob) -> &[Run] {
        if self.figures.count() == 1 {
            return self.figures.get(0);
        }
        let first = self.within(Run { y: blob.top, start: blob.first_x, end: blob.first_x + 1 }).next();
        first.map_or(&[], |(region, _)| self.figures.get(region))
    }

    /// Each region that has pixels in `stretch`, and how many. The class must be split.
    pub fn within(&self, stretch: Run) -> impl Iterator<Item = (usize, u32)> {
        let first = self.runs.partition_point(|run| (run.y, run.end) <= (stretch.y, stretch.start));
        let rest = self.runs[first..].iter().zip(&self.owners.numbers()[first..]);
        rest.take_while(move |(run, _)| run.y == stretch.y && run.start < stretch.end).map(move |(run, &owner)| {
            (owner as usize, (run.end.min(stretch.end) - run.start.max(stretch.start)).into())
        })
    }

    /// A hole is a gap with no way out of the ROI. It can slip through a corner only if objects do not join there.
    fn fill_holes(&mut self, roi: Rect, connectivity: Connectivity) {
        complement(&self.runs, roi, &mut self.gaps);
        let of_gaps = if connectivity == Connectivity::Eight { Connectivity::Four } else { Connectivity::Eight };
        self.is_outside.clear();
        self.is_outside.resize(self.owners.connect(&self.gaps, of_gaps), false);
        for (gap, &owner) in self.gaps.iter().zip(self.owners.numbers()) {
            let [y, start, end] = [gap.y, gap.start, gap.end].map(u32::from);
            self.is_outside[owner as usize] |=
                y == roi.y || y + 1 == roi.bottom() || start == roi.x || end == roi.right();
        }
        let mut owners = self.owners.numbers().iter();
        self.gaps.retain(|_| owners.next().is_some_and(|&owner| self.is_outside[owner as usize]));
        complement(&self.gaps, roi, &mut self.runs);
    }
}

fn read_row(row: &[u64], y: u16, runs: &mut Vec<Run>) {
    let (mut start, mut carry) = (None, 0);
    for (index, &word) in row.iter().enumerate() {
        let mut edges = word ^ (word << 1 | carry);
        carry = word >> 63;
        while edges != 0 {
            let x = 64 * index as u16 + edges.trailing_zeros() as u16;
            match start.take() {
                Some(start) => runs.push(Run { y, start, end: x }),
                None => start = Some(x),
            }
            edges &= edges - 1;
        }
    }
    runs.extend(start.map(|start| Run { y, start, end: 64 * row.len() as u16 }));
}

/// Replaces `others` with the pixels of `roi` that are not in `runs`.
fn complement(runs: &[Run], roi: Rect, others: &mut Vec<Run>) {
    others.clear();
    let mut runs = runs.iter().peekable();
    for y in roi.y as u16..roi.bottom() as u16 {
        let mut start = roi.x as u16;
        while let Some(run) = runs.next_if(|run| run.y == y) {
            others.extend((start < run.start).then_some(Run { y, start, end: run.start }));
            start = run.end;
        }
        others.extend((start < roi.right() as u16).then_some(Run { y, start, end: roi.right() as u16 }));
    }
}
