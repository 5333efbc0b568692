//! The objects of one class that have passed its filters, until they are grouped and capped.

use super::measure;
use super::runs::{Figures, Sets};
use crate::backend::Blob;
use crate::objects::Run;

/// Far smaller than a blob, as there may be a million.
#[derive(Clone, Copy)]
pub struct Candidate {
    order_key: u64,
    runs: [u32; 2],
    /// The outermost columns and rows: left, top, right and bottom.
    bounds: [u16; 4],
    pub parts: u32,
    pub origin: Origin,
}

/// What separating did to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Nothing, or it is as good as an object that was seen alone.
    Own,
    /// It is one track's share of a region.
    Shared,
    /// Nothing, since it is past the limits.
    Oversized,
}

#[derive(Default)]
pub struct Candidates {
    pub list: Vec<Candidate>,
    runs: Vec<Run>,

    // The rest is kept only for its memory.
    groups: Sets,
    /// For each column, of the widened boxes that have covered it: the lowest row, and the box that reaches it.
    skyline: Vec<(u16, u32)>,
    owned: Vec<(u32, Run)>,
    tallies: Vec<(u32, Origin)>,
    figures: Figures,
}

impl Candidates {
    pub fn clear(&mut self) {
        self.list.clear();
        self.runs.clear();
    }

    pub fn push(&mut self, figure: &[Run], extent: &Blob, origin: Origin) {
        let start = self.runs.len();
        self.runs.extend_from_slice(figure);
        self.list.push(Candidate::new(extent, start..self.runs.len(), 1, origin));
    }

    pub fn figure(&self, candidate: &Candidate) -> &[Run] {
        &self.runs[candidate.runs[0] as usize..candidate.runs[1] as usize]
    }

    /// Keeps the first `most` of the published order.
    pub fn cap(&mut self, most: usize) {
        if self.list.len() > most {
            self.list.select_nth_unstable_by_key(most, |candidate| candidate.order_key);
            self.list.truncate(most);
        }
    }

    /// Makes one of those whose boxes have at most `gap` columns and rows between them, and so on from those.
    pub fn group(&mut self, gap: u16, frame_width: usize) {
        let count = self.link(gap, frame_width);
        let Self { list, runs, groups, owned, tallies, figures, .. } = self;
        owned.clear();
        tallies.clear();
        tallies.resize(count, (0, Origin::Own));
        for (candidate, &group) in list.iter().zip(groups.numbers()) {
            owned.extend(runs[candidate.runs[0] as usize..candidate.runs[1] as usize].iter().map(|&run| (group, run)));
            let (parts, origin) = tallies[group as usize];
            tallies[group as usize] = (parts + 1, origin.max(candidate.origin));
        }
        owned.sort_unstable_by_key(|&(_, run)| run);
        figures.deal(count, owned.iter().copied());
        list.clear();
        runs.clear();
        for (figure, &(parts, origin)) in figures.iter().zip(&*tallies) {
            let start = runs.len();
            for &run in figure {
                match runs[start..].last_mut() {
                    // Pieces that were cut apart touch again.
                    Some(last) if (last.y, last.end) == (run.y, run.start) => last.end = run.end,
                    _ => runs.push(run),
                }
            }
            list.push(Candidate::new(&measure::extent(&runs[start..], 0), start..runs.len(), parts, origin));
        }
    }

    /// Sweeps down over the boxes, each widened by the gap to the right and downward. Returns the number of groups.
    fn link(&mut self, gap: u16, frame_width: usize) -> usize {
        self.list.sort_unstable_by_key(|candidate| (candidate.bounds[1], candidate.order_key));
        self.groups.reset(self.list.len());
        self.skyline.clear();
        self.skyline.resize(frame_width, (0, 0));
        for (index, &Candidate { bounds: [left, top, right, bottom], .. }) in self.list.iter().enumerate() {
            let (own, mut joined) = ((bottom + gap + 1, index as u32), index as u32);
            for lowest in &mut self.skyline[left.into()..frame_width.min((right + gap + 2).into())] {
                if lowest.0 >= top.max(1) && lowest.1 != joined {
                    joined = lowest.1;
                    self.groups.unite(index, joined as usize);
                }
                *lowest = own.max(*lowest);
            }
        }
        self.groups.number()
    }
}

impl Candidate {
    fn new(extent: &Blob, runs: std::ops::Range<usize>, parts: u32, origin: Origin) -> Self {
        let bounds = [extent.left, extent.top, extent.right, extent.bottom];
        Self { order_key: extent.order_key(), runs: [runs.start as u32, runs.end as u32], bounds, parts, origin }
    }
}
