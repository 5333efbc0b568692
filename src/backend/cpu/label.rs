//! Gives each run of a row the label of its component.
//!
//! In noise a processor cannot predict what a run touches, so the loop over runs has no branches.
//! A label is in use only while its component reaches the latest row, which keeps them few.

use super::runs::{Run, Runs};
use crate::backend::Connectivity;
use std::hint::select_unpredictable;

/// Runs touch if each starts before the other's end plus this.
pub fn reach(connectivity: Connectivity) -> u16 {
    u16::from(connectivity == Connectivity::Eight)
}

/// A run that touches both an upper run and the next.
#[derive(Clone, Copy, Default)]
struct Bridge {
    upper: u16,
    /// The run touches the upper runs that start before this column.
    limit: u16,
}

pub struct Labels {
    reach: u16,
    /// The label of each run in the latest row, and in the row before.
    current: Vec<u16>,
    upper: Vec<u16>,
    /// The label that each was merged into during this row, else itself.
    parents: Vec<u16>,
    /// The labels that were merged away during this row, in that order.
    merged: Vec<u16>,
    /// A stack of the labels not in use.
    free: Vec<u16>,
    free_count: usize,
    bridges: Vec<Bridge>,
}

impl Labels {
    pub fn new(width: usize, connectivity: Connectivity) -> Self {
        let runs = Runs::most(width);
        // Two rows' worth, and one that is looked at but never taken.
        let count = 2 * runs + 1;
        Self {
            reach: reach(connectivity),
            current: vec![0; runs + 1],
            upper: vec![0; runs + 1],
            parents: (0..count as u16).collect(),
            merged: Vec::with_capacity(runs),
            free: (0..count as u16).rev().collect(),
            free_count: count,
            bridges: vec![Bridge::default(); runs + 1],
        }
    }

    /// Every label is less than this.
    pub fn count(&self) -> usize {
        self.parents.len()
    }

    /// The labels of the latest row's runs, then anything.
    #[inline(always)]
    pub fn current(&self) -> &[u16] {
        &self.current
    }

    /// Gives back the label of a finished component.
    #[inline(always)]
    pub fn release(&mut self, label: u16) {
        self.free[self.free_count] = label;
        self.free_count += 1;
    }

    /// Labels `runs`, the row below `upper`. `merge(kept, gone)` hears of each two components that they join.
    #[inline(always)]
    pub fn advance(&mut self, upper: &Runs, runs: &[Run], merge: impl FnMut(u16, u16)) {
        std::mem::swap(&mut self.current, &mut self.upper);
        let bridges = self.inherit(upper, runs);
        self.unite(upper.padded(), bridges, merge);
        if self.merged.is_empty() {
            return;
        }
        // Backwards, a label's parent already points at its root.
        let parents = &mut self.parents[..];
        for &label in self.merged.iter().rev() {
            parents[usize::from(label)] = parents[usize::from(parents[usize::from(label)])];
        }
        for label in &mut self.current[..runs.len()] {
            *label = parents[usize::from(*label)];
        }
        while let Some(label) = self.merged.pop() {
            self.parents[usize::from(label)] = label;
            self.release(label);
        }
    }

    /// Gives each run the label of the first upper run that it touches, or a new one.
    /// Returns how many runs touch more, which it lists in `bridges`.
    #[inline(always)]
    fn inherit(&mut self, upper: &Runs, runs: &[Run]) -> usize {
        let (reach, ended_before, upper_runs) = (self.reach, upper.ended_before(), upper.padded());
        let (upper_labels, free) = (&self.upper[..upper_runs.len() - 1], &self.free[..]);
        let (bridges, mut bridge_count, mut next_free) = (&mut self.bridges[..], 0, self.free_count - 1);
        for (&[start, end], label) in runs.iter().zip(&mut self.current) {
            let first = ended_before(usize::from(start) + usize::from(1 - reach));
            let (inherited, limit) = (upper_labels[first], end + reach);
            let is_new = upper_runs[first][0] >= limit;
            *label = select_unpredictable(is_new, free[next_free], inherited);
            next_free -= usize::from(is_new);
            bridges[bridge_count] = Bridge { upper: first as u16, limit };
            bridge_count += usize::from(upper_runs[first + 1][0] < limit);
        }
        self.free_count = next_free + 1;
        bridge_count
    }

    /// Joins the components on both sides of each bridge. A run that goes on adds another to the list.
    #[inline(always)]
    fn unite(&mut self, upper_runs: &[Run], mut count: usize, mut merge: impl FnMut(u16, u16)) {
        let (bridges, parents, labels) = (&mut self.bridges[..], &mut self.parents[..], &self.upper[..]);
        let mut index = 0;
        while index < count {
            let Bridge { upper, limit } = bridges[index];
            index += 1;
            bridges[count] = Bridge { upper: upper + 1, limit };
            let upper = usize::from(upper);
            count += usize::from(upper_runs[upper + 2][0] < limit);
            let (left, right) = (labels[upper], labels[upper + 1]);
            if left != right {
                let (left, right) = (root(parents, left), root(parents, right));
                if left != right {
                    // Always keeping the smaller label lets a large component keep its own.
                    let (kept, gone) = (left.min(right), left.max(right));
                    parents[usize::from(gone)] = kept;
                    self.merged.push(gone);
                    merge(kept, gone);
                }
            }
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
