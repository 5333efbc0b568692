//! Finds the runs of set bits in a mask row.

use super::mask::Mask;
use super::simd::{BLOCK, GROUP, Simd};
use crate::backend::Connectivity;

/// The columns `[start, end)`, counted from the ROI's left edge.
pub type Run = [u16; 2];

/// Runs of neighbouring rows touch if each starts before the other's end plus this.
pub fn reach(connectivity: Connectivity) -> u16 {
    u16::from(connectivity == Connectivity::Eight)
}

/// The positions of each byte's set bits, and how many they are.
static SET_BITS: ([[u16; 8]; 256], [u8; 256]) = {
    let (mut positions, mut counts) = ([[0; 8]; 256], [0; 256]);
    let mut byte = 1_usize;
    while byte < 256 {
        let mut rest = byte;
        while rest != 0 {
            positions[byte][counts[byte] as usize] = rest.trailing_zeros() as u16;
            counts[byte] += 1;
            rest &= rest - 1;
        }
        byte += 1;
    }
    (positions, counts)
};

/// One row's runs, from left to right.
pub struct Runs {
    mask: Mask,
    /// For each group of the mask, a bit for each word that has an edge.
    edged: Vec<u32>,
    /// Starts and ends in turn, with room to write a word's worth past the last.
    edges: Vec<u16>,
    count: usize,
}

impl Runs {
    pub fn new(width: usize) -> Self {
        let mask = Mask::new(width);
        Self { edged: vec![0; mask.groups().len()], mask, edges: vec![0; width + 2 * BLOCK], count: 0 }
    }

    /// The most runs that a row of this width can have.
    pub fn most(width: usize) -> usize {
        width.div_ceil(2)
    }

    pub fn clear(&mut self) {
        self.mask.write(|words| words.fill(0));
        self.edged.fill(0);
        self.count = 0;
    }

    #[inline(always)]
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// Each group of the mask, with a bit for each of its words that has an edge.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = (&[u64; GROUP], u32)> {
        self.mask.groups().iter().zip(self.edged.iter().copied())
    }

    #[inline(always)]
    pub fn all(&self) -> &[Run] {
        &self.edges.as_chunks().0[..self.count]
    }

    /// Replaces the runs with those of `mask`, which it swaps for the old one.
    #[inline(always)]
    pub fn find(&mut self, simd: impl Simd, mask: &mut Mask) {
        std::mem::swap(&mut self.mask, mask);
        // Rows resemble their neighbours, and one way of listing for a whole row is easier to predict.
        let is_dense = self.count > self.edges.len() / (BLOCK / 2);
        let (list, mut count, mut last_word, mut carry) = (&mut self.edges[..], 0, 0, 0);
        for (group, (words, edged)) in self.mask.groups().iter().zip(&mut self.edged).enumerate() {
            *edged = simd.edged_words(words, last_word);
            last_word = words[GROUP - 1];
            for index in set_bits(*edged) {
                let column = (group * GROUP + index) * BLOCK;
                count += list_bits(edges(words[index], carry), column as u16, is_dense, &mut list[count..]);
                carry = words[index] >> 63;
            }
        }
        self.count = count / 2;
    }

    /// Whether each run touches the run of `upper` with the same index, and no other.
    #[inline(always)]
    pub fn continues(&self, upper: &Self, reach: u16) -> bool {
        let mut taken = 0;
        self.count == upper.count
            && self.all().iter().zip(upper.all()).all(|(&[start, end], &[upper_start, upper_end])| {
                let is_apart = start.min(upper_start) >= taken;
                taken = end.max(upper_end) + reach;
                is_apart && start.max(upper_start) < end.min(upper_end) + reach
            })
    }
}

/// A word's edges: the columns that differ from the one to their left. `carry` is the bit before the word.
#[inline(always)]
pub fn edges(word: u64, carry: u64) -> u64 {
    word ^ (word << 1 | carry)
}

/// From the lowest up.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Writes `base` plus the position of each set bit, then anything, and returns how many are set.
#[inline(always)]
fn list_bits(mut bits: u64, base: u16, expect_many: bool, out: &mut [u16]) -> usize {
    const FEW: usize = 4;
    let (out, count) = (&mut out[..BLOCK + 8], bits.count_ones() as usize);
    if count <= if expect_many { 0 } else { FEW } {
        for edge in &mut out[..FEW] {
            *edge = base + bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        }
    } else {
        let ((positions, counts), mut written) = (&SET_BITS, 0);
        for (index, byte) in bits.to_le_bytes().map(usize::from).into_iter().enumerate() {
            let columns = positions[byte].map(|bit| bit + base + 8 * index as u16);
            out[written % BLOCK..][..8].copy_from_slice(&columns);
            written += usize::from(counts[byte]);
        }
    }
    count
}
