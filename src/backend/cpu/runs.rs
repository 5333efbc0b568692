//! Finds the runs of set bits in a mask row.

use super::simd::BLOCK;

/// The columns `[start, end)`, counted from the ROI's left edge.
pub type Run = [u16; 2];

/// Follows a row's last run. It starts too far right to touch anything.
const BEYOND: Run = [u16::MAX; 2];

/// The positions of each byte's set bits.
static SET_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 1_usize;
    while byte < 256 {
        let (mut rest, mut count) = (byte, 0);
        while rest != 0 {
            table[byte][count] = rest.trailing_zeros() as u16;
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        byte += 1;
    }
    table
};

/// The edges among 64 columns. An edge is a column that differs from the one to its left.
#[derive(Clone, Copy, Default)]
struct EdgeWord {
    bits: u64,
    /// How many edges the earlier words have.
    before: usize,
}

/// One row's runs, from left to right.
pub struct Runs {
    /// Starts and ends in turn, with room to write a word's worth past the last.
    edges: Vec<u16>,
    words: Vec<EdgeWord>,
    count: usize,
}

impl Runs {
    pub fn new(width: usize) -> Self {
        let words = vec![EdgeWord::default(); width.div_ceil(BLOCK) + 1];
        let mut runs = Self { edges: vec![0; width + 2 * BLOCK], words, count: 0 };
        runs.clear();
        runs
    }

    /// The most runs that a row of this width can have.
    pub fn most(width: usize) -> usize {
        width.div_ceil(2)
    }

    pub fn clear(&mut self) {
        self.words.fill(EdgeWord::default());
        self.close(0);
    }

    #[inline(always)]
    pub fn find(&mut self, mask: &[u64]) {
        let (mut count, mut carry) = (0, 0);
        let edges = &mut self.edges[..];
        for (index, (&word, entry)) in mask.iter().zip(&mut self.words).enumerate() {
            let bits = word ^ (word << 1 | carry);
            carry = word >> 63;
            *entry = EdgeWord { bits, before: count };
            if bits != 0 {
                count += list_bits(bits, (index * BLOCK) as u16, &mut edges[count..count + BLOCK + 8]);
            }
        }
        // A run that reaches the end of the last word ends in the next.
        self.words[mask.len()] = EdgeWord { bits: carry, before: count };
        edges[count] = (mask.len() * BLOCK) as u16;
        self.close(count.div_ceil(2));
    }

    #[inline(always)]
    fn close(&mut self, count: usize) {
        self.count = count;
        self.edges.as_chunks_mut().0[count..count + 2].fill(BEYOND);
    }

    #[inline(always)]
    pub fn all(&self) -> &[Run] {
        &self.edges.as_chunks().0[..self.count]
    }

    /// The runs, then two that touch nothing.
    #[inline(always)]
    pub fn padded(&self) -> &[Run] {
        &self.edges.as_chunks().0[..self.count + 2]
    }

    /// Counts the runs whose `end` is less than a column, which is at most the row's width.
    #[inline(always)]
    pub fn ended_before(&self) -> impl Fn(usize) -> usize {
        let words = &self.words[..];
        #[inline(always)]
        move |column| {
            let EdgeWord { bits, before } = words[column / BLOCK];
            (before + (bits & !(u64::MAX << (column % BLOCK))).count_ones() as usize) / 2
        }
    }
}

/// Writes `base` plus the position of each set bit, then anything, and returns how many are set.
#[inline(always)]
fn list_bits(mut bits: u64, base: u16, out: &mut [u16]) -> usize {
    const FEW: usize = 4;
    let count = bits.count_ones() as usize;
    if count <= FEW {
        for edge in &mut out[..FEW] {
            *edge = base + bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        }
    } else {
        let mut written = 0;
        for (index, byte) in bits.to_le_bytes().into_iter().enumerate() {
            let positions = SET_BITS[usize::from(byte)].map(|bit| bit + base + 8 * index as u16);
            out[written..written + 8].copy_from_slice(&positions);
            written += byte.count_ones() as usize;
        }
    }
    count
}
