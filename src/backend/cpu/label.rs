//! Gives each run of a row the label of its component.
//!
//! The work is done for each span of the row above, and not for each run. A run that lies under a span either
//! touches it or touches nothing at all, and the mask has already told which. In noise a processor cannot predict
//! what touches what, so the loops make lists where they would branch.

use super::contacts::Contacts;
use super::row::{Row, Span};
use super::runs::Runs;

/// Labels written by one store.
const STRIDE: usize = 16;

/// A label is in use only while its component reaches the latest row, which keeps them few.
pub struct Labels {
    reach: u16,
    contacts: Contacts,
    /// The label of each run in the latest row.
    of_runs: Vec<u16>,
    /// For each upper span, how many runs start early enough to touch it.
    reached: Vec<u16>,
    /// The upper spans that a run joins to the one before.
    bridged: Vec<u16>,
    /// The label that each was merged into during this row, else itself.
    parents: Vec<u16>,
    /// The labels that were merged away during this row, in that order.
    merged: Vec<u16>,
    /// A stack of the labels not in use.
    free: Vec<u16>,
    free_count: usize,
}

impl Labels {
    pub fn new(width: usize, reach: u16) -> Self {
        let runs = Runs::most(width);
        let count = 2 * runs;
        Self {
            reach,
            contacts: Contacts::new(width, reach),
            of_runs: vec![0; runs + STRIDE],
            reached: vec![0; runs],
            bridged: vec![0; runs],
            parents: (0..count as u16).collect(),
            merged: vec![0; runs],
            free: (0..count as u16).rev().collect(),
            free_count: count,
        }
    }

    /// Every label is less than this.
    pub fn count(&self) -> usize {
        self.parents.len()
    }

    /// The labels of the latest row's runs, then anything.
    #[inline(always)]
    pub fn of_runs(&self) -> &[u16] {
        &self.of_runs
    }

    /// Gives back the label of a finished component.
    #[inline(always)]
    pub fn release(&mut self, label: u16) {
        self.free[self.free_count] = label;
        self.free_count += 1;
    }

    /// Labels `runs`, the row below `upper`. `merge(kept, gone)` hears of each two components that they join.
    #[inline(always)]
    pub fn advance(&mut self, upper: &Row, runs: &Runs, merge: impl FnMut(u16, u16)) {
        self.contacts.find(&upper.runs, runs);
        let upper = upper.spans();
        let bridges = self.locate(upper, runs);
        let merges = self.unite(upper, bridges, merge);
        self.inherit(upper);
        for index in 0..merges {
            let label = self.merged[index];
            self.parents[usize::from(label)] = label;
            self.release(label);
        }
        let (of_runs, free, mut free_count) = (&mut self.of_runs[..], &self.free[..], self.free_count);
        self.contacts.drain_births(
            #[inline(always)]
            |run| {
                free_count -= 1;
                of_runs[run] = free[free_count];
            },
        );
        self.free_count = free_count;
    }

    /// Fills `reached` and `bridged`, and returns the length of the latter.
    #[inline(always)]
    fn locate(&mut self, upper: &[Span], runs: &Runs) -> usize {
        let (within_reach, runs) = (self.contacts.within_reach(), runs.all());
        let (bridged, mut bridges, mut limit) = (&mut self.bridged[..], 0, 0);
        for (index, (span, reached)) in upper.iter().zip(&mut self.reached).enumerate() {
            bridged[bridges] = index as u16;
            bridges += usize::from(span.start < limit);
            let count = within_reach(span.end);
            *reached = count as u16;
            limit = runs.get(count.wrapping_sub(1)).map_or(0, |[_, end]| end + self.reach);
        }
        bridges
    }

    /// Joins the components on both sides of each bridge. Returns the length of `merged`.
    #[inline(always)]
    fn unite(&mut self, upper: &[Span], bridges: usize, mut merge: impl FnMut(u16, u16)) -> usize {
        let (parents, merged, mut merges) = (&mut self.parents[..], &mut self.merged[..], 0);
        for &index in &self.bridged[..bridges] {
            let left = root(parents, upper[usize::from(index) - 1].label);
            let right = root(parents, upper[usize::from(index)].label);
            if left != right {
                // Always keeping the smaller label lets a large component keep its own.
                let (kept, gone) = (left.min(right), left.max(right));
                parents[usize::from(gone)] = kept;
                merged[merges] = gone;
                merges += 1;
                merge(kept, gone);
            }
        }
        // Backwards, a label's parent already points at its root.
        for &label in merged[..merges].iter().rev() {
            parents[usize::from(label)] = parents[usize::from(parents[usize::from(label)])];
        }
        merges
    }

    /// Gives each run the label of the first upper span that it starts early enough to touch.
    #[inline(always)]
    fn inherit(&mut self, upper: &[Span]) {
        let (of_runs, parents, mut run) = (&mut self.of_runs[..], &self.parents[..], 0);
        for (span, &reached) in upper.iter().zip(&self.reached) {
            let labels = [parents[usize::from(span.label)]; STRIDE];
            // What spills over is written again by the next span.
            loop {
                of_runs[run..run + STRIDE].copy_from_slice(&labels);
                run += STRIDE;
                if run >= usize::from(reached) {
                    break;
                }
            }
            run = usize::from(reached);
        }
    }
}

/// Finds a root in a union-find forest, and halves the path to it.
#[inline(always)]
pub fn root<T: Copy + PartialEq + Into<u64>>(parents: &mut [T], mut node: T) -> T {
    let index = |node: T| node.into() as usize;
    loop {
        let parent = parents[index(node)];
        let grandparent = parents[index(parent)];
        if parent == grandparent {
            return parent;
        }
        parents[index(node)] = grandparent;
        node = grandparent;
    }
}
