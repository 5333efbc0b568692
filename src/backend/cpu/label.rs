//! Gives each run a label, and works out which labels stand for one object.
//!
//! A run takes the label of the last run that it touches in the line above, or else a new one. Where it touches
//! several, their labels are united afterwards. In a crowd a processor cannot predict what touches what, so the loops
//! make lists where they would branch.

use super::component::Sum;
use super::forest::Forest;
use super::runs::{GUARDS, Runs, Table, table};
use super::store::Store;
use std::hint::select_unpredictable;
use std::ops::Range;

/// A chunk is this many runs, and the rest of their last line.
pub const CHUNK: usize = 512;
/// How many new labels make it worth settling them. Few enough that their components stay in the cache.
const BATCH: usize = 256;

/// Labels count up in the raster order of their first pixels.
pub struct Labels {
    of_runs: Box<Table<u16>>,
    /// For each run that touches several: the last but one of them, and the place that they all end after.
    bridges: Box<Table<[u16; 2]>>,
    forest: Forest,
    /// Labels on their way through [`Self::settle`] or [`Self::join`].
    lists: [Vec<u16>; 2],
    reach: u16,
    count: usize,
    /// How many labels outlasted the latest settling.
    kept: usize,
    /// A label that follows its object through merging and renumbering.
    pub watched: u16,
}

impl Labels {
    pub fn new(width: usize, reach: u16) -> Self {
        let most = Self::most(width);
        Self {
            of_runs: table(),
            bridges: table(),
            forest: Forest::new(most),
            lists: [(); 2].map(|()| vec![0; most]),
            reach,
            count: 0,
            kept: 0,
            watched: 0,
        }
    }

    /// Every label is less than this.
    pub fn most(width: usize) -> usize {
        2 * Runs::most(width) + CHUNK + BATCH
    }

    /// 0 for runs that were never labelled.
    #[inline(always)]
    pub fn of(&self, runs: Range<usize>) -> &[u16] {
        &self.of_runs[runs]
    }

    /// Whether they must be settled before the next chunk.
    pub fn is_full(&self) -> bool {
        self.count - self.kept >= BATCH
    }

    /// Starts the next batch, given the runs of this one's last line.
    pub fn carry_over(&mut self, runs: Range<usize>) {
        self.of_runs.copy_within(runs, GUARDS);
    }

    /// Labels the next `chunk` of `runs`.
    #[inline(always)]
    pub fn advance(&mut self, runs: &Runs, chunk: Range<usize>) {
        let (second_last_above, all) = (runs.second_last_above(self.reach), runs.all());
        let (of_runs, bridges, above) = (&mut *self.of_runs, &mut *self.bridges, u32::from(runs.stride() + self.reach));
        let (mut count, mut bridge_count) = (self.count as u32, 0_u32);
        for index in chunk.start..chunk.end.min(all.len()) {
            let [start, end] = all[index];
            let (second, after) = (second_last_above(end), u32::from(start).saturating_sub(above));
            let touches = after < all[second + 1][1].into();
            of_runs[index] = select_unpredictable(touches, of_runs[second + 1], count as u16);
            count += u32::from(!touches);
            bridges[usize::from(bridge_count as u16)] = [second as u16, after as u16];
            bridge_count += u32::from(after < all[second][1].into());
        }
        self.count = count as usize;
        for &[mut run, after] in &bridges[..bridge_count as usize] {
            let mut root = self.forest.root(of_runs[usize::from(run) + 1]);
            loop {
                root = self.forest.unite(root, of_runs[usize::from(run)]);
                run = run.wrapping_sub(1);
                if all[usize::from(run)][1] <= after {
                    break;
                }
            }
        }
    }

    /// Unites the watched object with each of `runs` that is `chosen`.
    #[inline(always)]
    pub fn join(&mut self, runs: Range<usize>, chosen: impl Iterator<Item = bool>) {
        let (list, mut count) = (&mut self.lists[0][..], 0);
        for (&label, is_chosen) in self.of_runs[runs].iter().zip(chosen) {
            list[count] = label;
            count += usize::from(is_chosen);
        }
        let root = self.forest.root(self.watched);
        self.watched = list[..count].iter().fold(root, |root, &label| self.forest.unite(root, label));
    }

    /// Gives `runs` the same label if they are known to be of one object, and the watched label too.
    #[inline(always)]
    pub fn simplify(&mut self, runs: Range<usize>) {
        for label in &mut self.of_runs[runs] {
            *label = self.forest.root(*label);
        }
        self.watched = self.forest.root(self.watched);
    }

    /// Merges the parts of each object, retires those that end before `last_row`, and numbers the rest from 0.
    /// Only the runs of that row, the `last_line`, keep their labels.
    #[inline(always)]
    pub fn settle<S: Sum>(&mut self, store: &mut Store<S>, last_line: Range<usize>, last_row: u32) {
        let (Forest { parents, merged }, [kept, finished]) = (&mut self.forest, &mut self.lists);
        let (parents, kept, finished) = (&mut **parents, &mut kept[..], &mut finished[..]);
        for &label in &*merged {
            store.merge(parents[usize::from(label)], label);
        }
        // Backwards, a label's parent already points at its root.
        for &label in merged.iter().rev() {
            parents[usize::from(label)] = parents[usize::from(parents[usize::from(label)])];
        }
        let (mut kept_count, mut finished_count) = (0, 0);
        for (label, part) in store.components[..self.count].iter().enumerate() {
            // A part that was merged away is empty, and so ends at 0.
            (kept[kept_count], finished[finished_count]) = (label as u16, label as u16);
            kept_count += usize::from(part.end() > last_row);
            finished_count += usize::from(part.end().wrapping_sub(1) < last_row);
        }
        store.retire(&mut finished[..finished_count]);
        let renumbered = finished;
        for (new, &old) in kept[..kept_count].iter().enumerate() {
            store.relabel(old, new);
            renumbered[usize::from(old)] = new as u16;
        }
        for label in &mut self.of_runs[last_line] {
            *label = renumbered[usize::from(parents[usize::from(*label)])];
        }
        self.watched = renumbered[usize::from(parents[usize::from(self.watched)])];
        merged.drain(..).for_each(|label| parents[usize::from(label)] = label);
        (self.count, self.kept) = (kept_count, kept_count);
    }
}
