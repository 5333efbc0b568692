//! Works out from two rows' masks where they touch, a word at a time.

use super::runs::{Runs, edges, set_bits};
use super::simd::{BLOCK, GROUP};

/// The edges among 64 columns.
#[derive(Clone, Copy, Default)]
struct EdgeWord {
    bits: u64,
    /// How many edges the earlier words have.
    before: usize,
}

impl EdgeWord {
    /// How many edges the row has among the earlier words and these `columns`.
    #[inline(always)]
    fn count(self, columns: u64) -> usize {
        self.before + (self.bits & columns).count_ones() as usize
    }
}

/// The ends, in one word, of runs that touch nothing above.
#[derive(Clone, Copy, Default)]
struct Births {
    ends: u64,
    word: usize,
}

/// What the labeller asks about a row and the one above it.
pub struct Contacts {
    reach: u16,
    /// Up to date only where one of the rows has an edge.
    words: Vec<EdgeWord>,
    births: Vec<Births>,
    birth_count: usize,
}

impl Contacts {
    pub fn new(width: usize, reach: u16) -> Self {
        Self {
            reach,
            words: vec![EdgeWord::default(); width / BLOCK + 1],
            births: vec![Births::default(); Runs::most(width) + 1],
            birth_count: 0,
        }
    }

    #[inline(always)]
    pub fn find(&mut self, upper: &Runs, lower: &Runs) {
        let (words, births) = (&mut self.words[..], &mut self.births[..]);
        let (mut edge_count, mut birth_count, mut sweep) = (0, 0, Sweep::new(self.reach));
        for (group, ((above, edged_above), (below, edged_below))) in upper.groups().zip(lower.groups()).enumerate() {
            for index in set_bits(edged_above | edged_below) {
                let word = group * GROUP + index;
                let (bits, ends) = sweep.step(below[index], above[index]);
                words[word] = EdgeWord { bits, before: edge_count };
                edge_count += bits.count_ones() as usize;
                births[birth_count] = Births { ends, word };
                birth_count += usize::from(ends != 0);
            }
        }
        self.birth_count = birth_count;
    }

    /// Given the end of a run in the row above, counts the runs that start early enough to touch it.
    #[inline(always)]
    pub fn within_reach(&self) -> impl Fn(u16) -> usize {
        let (words, beyond) = (&self.words[..], u64::MAX << self.reach);
        #[inline(always)]
        move |end| (words[usize::from(end) / BLOCK].count(!(beyond << (usize::from(end) % BLOCK))) + 1) >> 1
    }

    /// Gives `visit` the index of each run that touches nothing above, in any order.
    #[inline(always)]
    pub fn drain_births(&mut self, mut visit: impl FnMut(usize)) {
        let (births, words) = (&mut self.births[..], &self.words[..]);
        let (mut next, mut count) = (0, std::mem::take(&mut self.birth_count));
        // A word with more to give joins the queue again, since a loop over its bits would be mispredicted.
        while next < count {
            let Births { ends, word } = births[next];
            visit(words[word].count(!ends & (ends - 1)) / 2);
            let ends = ends & (ends - 1);
            births[count] = Births { ends, word };
            (next, count) = (next + 1, count + usize::from(ends != 0));
        }
    }
}

/// What two rows carry from one word into the next. A word without edges would change none of it.
#[derive(Default)]
struct Sweep {
    /// All ones if pixels touch at their corners.
    corners: u64,
    lower_carry: u64,
    upper_carry: u64,
    /// Whether a run that has touched nothing so far goes on.
    untouched: bool,
}

impl Sweep {
    #[inline(always)]
    fn new(reach: u16) -> Self {
        Self { corners: u64::from(reach).wrapping_neg(), ..Self::default() }
    }

    /// Returns the edges of `lower`, and the ends of its runs that touch nothing in `upper`.
    #[inline(always)]
    fn step(&mut self, lower: u64, upper: u64) -> (u64, u64) {
        let edges = edges(lower, self.lower_carry);
        let touched = upper | (upper << 1 | self.upper_carry) & self.corners;
        // One added at a run's start carries through to its end, unless a touched pixel stops it.
        let (sum, untouched) = (lower & !touched).carrying_add(lower & edges, self.untouched);
        (self.lower_carry, self.upper_carry, self.untouched) = (lower >> 63, upper >> 63, untouched);
        (edges, sum & !(lower | upper & self.corners))
    }
}
