//! Sets of pixels as runs, and which of those belong together.

use crate::backend::Connectivity;
use crate::objects::Run;

pub fn area(runs: &[Run]) -> u32 {
    runs.iter().map(|run| u32::from(run.end - run.start)).sum()
}

/// Calls `touch` with the index of each upper run and of each one below that it touches, in raster order of the lower.
#[inline]
pub fn touching(runs: &[Run], connectivity: Connectivity, mut touch: impl FnMut(usize, usize)) {
    let (reach, mut first) = (u16::from(connectivity == Connectivity::Eight), 0);
    for (lower, run) in runs.iter().enumerate() {
        while (runs[first].y + 1, runs[first].end + reach) <= (run.y, run.start) {
            first += 1;
        }
        let mut upper = first;
        while runs[upper].y + 1 == run.y && runs[upper].start < run.end + reach {
            touch(upper, lower);
            upper += 1;
        }
    }
}

/// Sets of indices that can be united.
#[derive(Default)]
pub struct Sets(Vec<u32>);

impl Sets {
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend(0..count as u32);
    }

    /// The lowest index of its set.
    #[inline]
    pub fn root(&mut self, index: usize) -> usize {
        crate::backend::cpu::root(&mut self.0, index as u32) as usize
    }

    #[inline]
    pub fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }

    /// Numbers the sets in order of their lowest index, and returns how many there are. They can then only be read.
    pub fn number(&mut self) -> usize {
        let mut count = 0;
        for index in 0..self.0.len() {
            let parent = self.0[index] as usize;
            self.0[index] = if parent == index { count } else { self.0[parent] };
            count += u32::from(parent == index);
        }
        count as usize
    }

    /// Of each index's set.
    pub fn numbers(&self) -> &[u32] {
        &self.0
    }

    /// Numbers the connected sets of `runs`.
    pub fn connect(&mut self, runs: &[Run], connectivity: Connectivity) -> usize {
        self.reset(runs.len());
        touching(runs, connectivity, |upper, lower| self.unite(upper, lower));
        self.number()
    }
}

/// Several lists of runs in one piece of memory.
#[derive(Default)]
pub struct Figures {
    runs: Vec<Run>,
    /// Where each list starts, and the last ends.
    starts: Vec<u32>,
}

impl Figures {
    /// Deals each run out to one of `count` figures, keeping their order.
    pub fn deal(&mut self, count: usize, runs: impl ExactSizeIterator<Item = (u32, Run)> + Clone) {
        self.starts.clear();
        self.starts.resize(count + 1, 0);
        runs.clone().for_each(|(owner, _)| self.starts[owner as usize + 1] += 1);
        self.starts[1..].iter_mut().fold(0, |start, length| start + std::mem::replace(length, start));
        self.runs.resize(runs.len(), Run::default());
        for (owner, run) in runs {
            let place = &mut self.starts[owner as usize + 1];
            self.runs[*place as usize] = run;
            *place += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub fn get(&self, index: usize) -> &[Run] {
        &self.runs[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Run]> {
        (0..self.count()).map(|index| self.get(index))
    }
}

/// The parts that one region is cut into.
#[derive(Default)]
pub struct Pieces {
    pub figures: Figures,
    owned: Vec<(u32, Run)>,
}

impl Pieces {
    /// Gives each pixel of `region` to one of `count` pieces. Some may get none.
    pub fn cut(&mut self, region: &[Run], count: usize, mut owner_of: impl FnMut(u16, u16) -> u32) {
        self.owned.clear();
        for &Run { y, start, end } in region {
            let mut open = (owner_of(start, y), Run { y, start, end });
            for x in start + 1..end {
                let owner = owner_of(x, y);
                if owner != open.0 {
                    self.owned.push((open.0, Run { end: x, ..open.1 }));
                    open = (owner, Run { y, start: x, end });
                }
            }
            self.owned.push(open);
        }
        self.figures.deal(count, self.owned.iter().copied());
    }
}
