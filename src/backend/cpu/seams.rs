//! Joins the objects that cross from one strip into the next.

use super::component::{Component, Sum};
use super::forest::root;
use super::runs::{Run, Runs, reach};
use crate::backend::Connectivity;
use crate::frame::Rect;
use std::ops::Range;

/// A component's [first pixel](Component::first), which no other component shares.
type Name = (u16, u16);

/// The components of one class that touch a strip's border with another strip.
pub struct Borders {
    /// The strip's first row and the one after its last, if another strip lies beyond them.
    top_row: Option<u16>,
    end_row: Option<u32>,
    /// In order of name, once the strip is finished.
    parts: Vec<Component<u128>>,
    /// The runs of those rows, each with the name of its part.
    top: Vec<(Run, Name)>,
    bottom: Vec<(Run, Name)>,
}

impl Borders {
    pub fn new(roi: Rect, rows: &Range<u32>) -> Self {
        let runs = if rows.len() < roi.height as usize { Runs::most(roi.width as usize) } else { 1 };
        Self {
            top_row: (rows.start > roi.y).then_some(rows.start as u16),
            end_row: (rows.end < roi.bottom()).then_some(rows.end),
            parts: Vec::with_capacity(2 * runs),
            top: Vec::with_capacity(runs),
            bottom: Vec::with_capacity(runs),
        }
    }

    pub fn clear(&mut self) {
        self.parts.clear();
        self.top.clear();
        self.bottom.clear();
    }

    /// Takes the strip's first row, where each run starts a component.
    pub fn set_top(&mut self, runs: impl Iterator<Item = Run>) {
        if let Some(row) = self.top_row {
            self.top.extend(runs.map(|run| (run, (row, run[0]))));
        }
    }

    /// Takes the strip's last row.
    pub fn set_bottom<'a, S: Sum>(
        &mut self,
        runs: impl Iterator<Item = Run>,
        components: impl Iterator<Item = &'a Component<S>>,
    ) {
        if self.end_row.is_some() {
            self.bottom.extend(runs.zip(components.map(Component::first)));
        }
    }

    /// When two components merge, the later name gives way to the earlier.
    #[inline(always)]
    pub fn note_merge<S: Sum>(&mut self, earlier: &Component<S>, later: &Component<S>) {
        if self.top_row == Some(later.first().0) {
            let run = self.top_run(later.first());
            self.top[run].1 = earlier.first();
        }
    }

    pub fn has_neighbours(&self) -> bool {
        self.top_row.is_some() || self.end_row.is_some()
    }

    #[inline(always)]
    pub fn may_continue<S: Sum>(&self, component: &Component<S>) -> bool {
        self.top_row == Some(component.first().0) || self.end_row == Some(component.end())
    }

    pub fn hold<S: Sum>(&mut self, component: &Component<S>) {
        self.parts.push(component.widen());
    }

    pub fn finish(&mut self) {
        self.parts.sort_unstable_by_key(Component::first);
        // A name only gives way to one further left, whose run already has its final name.
        for run in 0..self.top.len() {
            self.top[run].1 = self.top[self.top_run(self.top[run].1)].1;
        }
    }

    /// The top run that started the component of this name.
    #[cold]
    fn top_run(&self, (_, x): Name) -> usize {
        self.top.partition_point(|&([start, _], _)| start < x)
    }
}

/// Scratch memory for joining parts.
#[derive(Default)]
pub struct Stitcher {
    /// The parts of all strips, in order of name.
    parts: Vec<Component<u128>>,
    parents: Vec<u32>,
}

impl Stitcher {
    /// Returns the whole objects that the parts of `strips`, given from the top down, make up.
    pub fn stitch<'a>(
        &mut self,
        strips: impl Iterator<Item = &'a Borders> + Clone,
        connectivity: Connectivity,
        split: bool,
    ) -> &mut [Component<u128>] {
        // Room for the worst frame spares later ones an allocation, and is not resident until it is used.
        let most = strips.clone().map(|strip| strip.parts.capacity()).sum();
        self.parts.clear();
        self.parts.reserve(most);
        self.parents.clear();
        self.parents.reserve(most);
        strips.clone().for_each(|strip| self.parts.extend_from_slice(&strip.parts));
        self.parents.extend((0..self.parts.len() as u32).map(|part| if split { part } else { 0 }));
        for (upper, lower) in strips.clone().zip(strips.skip(1)) {
            self.join_rows(&upper.bottom, &lower.top, reach(connectivity));
        }
        for part in 0..self.parts.len() {
            let whole = root(&mut self.parents, part as u32) as usize;
            if whole != part {
                let part = std::mem::take(&mut self.parts[part]);
                self.parts[whole].absorb(&part);
            }
        }
        self.parts.retain(|part| part.area() > 0);
        &mut self.parts
    }

    fn join_rows(&mut self, mut upper: &[(Run, Name)], mut lower: &[(Run, Name)], reach: u16) {
        while let ([(above, one), ..], [(below, other), ..]) = (upper, lower) {
            if above[0] < below[1] + reach && below[0] < above[1] + reach {
                let [one, other] = [one, other].map(|wanted| {
                    root(&mut self.parents, self.parts.partition_point(|part| part.first() < *wanted) as u32)
                });
                self.parents[one.max(other) as usize] = one.min(other);
            }
            if above[1] < below[1] {
                upper = &upper[1..];
            } else {
                lower = &lower[1..];
            }
        }
    }
}
