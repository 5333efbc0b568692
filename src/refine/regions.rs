//! The connected regions of a class's bit plane.

use super::runs::{self, Figures, Sets};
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
        self.read(plan, bits, plan.roi);
        if fills_holes {
            self.fill_holes(plan.roi, plan.connectivity);
        }
        if plan.classes[class].split {
            self.join(plan.connectivity);
        } else {
            self.figures.deal(self.runs.len().min(1), self.runs.iter().map(|&run| (0, run)));
        }
    }

    /// The region that a back end reported as `blob`, read from its box alone. The others are then unknown.
    pub fn find_one(&mut self, plan: &Plan, bits: &[u64], blob: &Blob) -> &[Run] {
        self.read(plan, bits, blob.bbox());
        if runs::area(&self.runs) == blob.area {
            return &self.runs;
        }
        self.join(plan.connectivity);
        self.of(blob)
    }

    fn read(&mut self, plan: &Plan, bits: &[u64], area: Rect) {
        let (stride, words) =
            (plan.layout.width().div_ceil(64) as usize, area.x as usize / 64..area.right().div_ceil(64) as usize);
        let ends = [u64::MAX << (area.x % 64), u64::MAX >> (area.right().wrapping_neg() % 64)];
        self.runs.clear();
        for y in area.y as usize..area.bottom() as usize {
            let origin = Run { y: y as u16, start: 64 * words.start as u16, end: 0 };
            read_row(&bits[y * stride..][words.clone()], ends, origin, &mut self.runs);
        }
    }

    fn join(&mut self, connectivity: Connectivity) {
        let count = self.owners.connect(&self.runs, connectivity);
        self.figures.deal(count, self.owners.numbers().iter().copied().zip(self.runs.iter().copied()));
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

/// The row's first bit is at `origin`'s start. Of its first and last words, only the bits in `ends` count.
#[inline]
fn read_row(row: &[u64], ends: [u64; 2], origin: Run, runs: &mut Vec<Run>) {
    let (begun, mut wanted) = (runs.len(), ends[0]);
    for (index, &word) in row.iter().enumerate() {
        let mut word = word & std::mem::replace(&mut wanted, u64::MAX);
        if word == 0 {
            continue;
        }
        word &= if index + 1 == row.len() { ends[1] } else { u64::MAX };
        let left = origin.start + 64 * index as u16;
        while word != 0 {
            // One added at a run's start clears it, and sets the bit after it.
            let carried = word.wrapping_add(word & word.wrapping_neg());
            let (start, end) = (left + word.trailing_zeros() as u16, left + carried.trailing_zeros() as u16);
            match runs[begun..].last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => runs.push(Run { start, end, ..origin }),
            }
            word &= carried;
        }
    }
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
