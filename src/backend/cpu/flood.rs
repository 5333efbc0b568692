//! Follows one sprawling object down the frame as bits, so that its runs need no labels.
//!
//! In noise, or where a threshold lets the ground through, most runs belong to one object. Whatever touches its pixels
//! in the line above belongs to it too, and that is found 64 pixels at a time. Only the rest of a line is labelled, and
//! those of its runs that turn out to touch the flood join it.

use super::runs::{Run, WORDS};
use super::simd::BLOCK;

/// The flood learns of the runs that have joined it after this many lines.
pub const FLOOD_LINES: usize = 8;

/// Each line is a word of 0, and then whole groups that end with a word of 0.
pub struct Flood {
    is_on: bool,
    /// All ones if pixels touch at their corners.
    corners: u64,
    /// The latest line: its pixels that are known to be the object's, and those that are labelled.
    own: Vec<u64>,
    rest: Vec<u64>,
    spare: Vec<u64>,
    /// Of the places where a labelled run ends, the bits of those whose run touches the flood.
    joins: Box<[u64; WORDS]>,
    /// Words from one line to the next in `joins`.
    pitch: usize,
    has_joins: bool,
}

impl Flood {
    /// `words` is the length of a line.
    pub fn new(words: usize, stride: u16, reach: u16) -> Self {
        let [own, rest, spare] = [(); 3].map(|()| vec![0; words + 1]);
        let (corners, pitch) = (u64::from(reach).wrapping_neg(), usize::from(stride) / BLOCK);
        Self { is_on: false, corners, own, rest, spare, joins: Box::new([0; _]), pitch, has_joins: false }
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Whether following this many runs in a line costs less than labelling them.
    #[inline(always)]
    pub fn pays_for(&self, runs: usize) -> bool {
        runs >= 2 * self.own.len()
    }

    /// Starts at the latest line, all of which was labelled.
    pub fn start(&mut self, line: &[u64]) {
        self.own.fill(0);
        self.rest[..line.len()].copy_from_slice(line);
        self.is_on = true;
    }

    /// Takes in each of the latest line's labelled runs that is the object's, given its first column.
    #[inline(always)]
    pub fn widen(&mut self, runs: impl Iterator<Item = (u16, bool)>) {
        let (seeds, mut carry) = (&mut self.spare[1..], false);
        seeds.fill(0);
        runs.for_each(|(start, is_own)| seeds[usize::from(start) / BLOCK] |= u64::from(is_own) << (start % 64));
        for ((own, &rest), &seeds) in self.own[1..].iter_mut().zip(&self.rest[1..]).zip(&*seeds) {
            *own |= rest & !carried(rest, seeds, &mut carry);
        }
    }

    /// Whether too little is left of it to be worth following.
    #[inline(always)]
    pub fn has_dwindled(&self) -> bool {
        !self.pays_for(self.own.iter().map(|word| (word ^ word << 1).count_ones() as usize).sum())
    }

    /// Divides the batch's line `index` into the object's own pixels, without the leading word, and the rest.
    #[inline(always)]
    pub fn advance(&mut self, index: usize, line: &[u64]) -> (&[u64], &[u64]) {
        let (mut carry, corners) = (false, self.corners);
        for ((own, &word), &above) in self.spare[1..].iter_mut().zip(&line[1..]).zip(self.own.array_windows()) {
            let seeds = word & near(above, corners);
            *own = word & !carried(word, seeds, &mut carry) | seeds;
        }
        // Nothing carries leftward. What these steps miss of a run is left to be labelled, and joins.
        for (own, &word) in self.spare.iter_mut().zip(line) {
            let (mut bits, mut through) = (*own, word);
            for step in [1, 2, 4, 8] {
                (bits, through) = (bits | through & bits >> step, through & through >> step);
            }
            *own = bits;
        }
        std::mem::swap(&mut self.own, &mut self.spare);
        let (above, below) = self.joins[(index - 1) * self.pitch..][..2 * self.pitch].split_at_mut(self.pitch);
        note_joins(above, &self.rest[1..], &self.own, corners);
        below.iter_mut().zip(&self.own[1..]).for_each(|(joins, own)| *joins = *own);
        self.rest.iter_mut().zip(line).zip(&self.own).for_each(|((rest, word), own)| *rest = word & !own);
        self.has_joins = true;
        (&self.own[1..], &self.rest[..line.len()])
    }

    /// Leaves the whole of the batch's line `index` to be labelled.
    pub fn stop(&mut self, index: usize, line: &[u64]) {
        note_joins(&mut self.joins[index * self.pitch..][..self.pitch], &line[1..], &self.own, self.corners);
        (self.is_on, self.has_joins) = (false, true);
    }

    /// Tells whether a run of the batch joins the flood, if any does.
    #[inline(always)]
    pub fn joins(&self) -> Option<impl Fn(&Run) -> bool + Copy> {
        let joins = &*self.joins;
        self.has_joins.then_some(move |&[_, end]: &Run| joins[usize::from(end) / BLOCK] >> (end % 64) & 1 != 0)
    }

    /// Starts the next batch, after one of this many lines.
    pub fn carry_over(&mut self, lines: usize) {
        if std::mem::take(&mut self.has_joins) {
            self.joins[..lines * self.pitch].fill(0);
        }
    }
}

/// Marks the end of each run in `words` that touches a pixel of the neighbouring `line`.
#[inline(always)]
fn note_joins(joins: &mut [u64], words: &[u64], line: &[u64], corners: u64) {
    let mut carry = false;
    for ((joins, &word), &other) in joins.iter_mut().zip(words).zip(line.array_windows()) {
        *joins |= carried(word, word & near(other, corners), &mut carry) & !word;
    }
}

/// The columns of the middle word that touch a pixel of these.
#[inline(always)]
fn near([before, word, after]: [u64; 3], corners: u64) -> u64 {
    word | (word << 1 | before >> 63 | word >> 1 | after << 63) & corners
}

/// One added at a seed clears its run from there on, and sets the bit after the run.
#[inline(always)]
fn carried(word: u64, seeds: u64, carry: &mut bool) -> u64 {
    let sum;
    (sum, *carry) = word.carrying_add(seeds, *carry);
    sum
}
