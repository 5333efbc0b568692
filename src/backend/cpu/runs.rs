//! Finds the runs of set bits in a batch of lines. A line stands for neighbouring rows that have the same bits.
//!
//! The lines lie end to end, a power of two apart, so one loop serves them all and a `u16` names any place.

use super::simd::{BLOCK, GROUP, Simd, array_of};
use crate::backend::Connectivity;
use std::hint::black_box;
use std::ops::Range;

/// The places `[start, end)`. A place is a column from the ROI's left edge, plus a stride for each earlier line.
pub type Run = [u16; 2];

/// Runs of neighbouring rows touch if each starts before the other's end plus this.
pub fn reach(connectivity: Connectivity) -> u16 {
    u16::from(connectivity == Connectivity::Eight)
}

/// The words of a batch.
pub const WORDS: usize = (1 << 16) / BLOCK;

/// The list starts with this many empty runs, which touch nothing.
pub const GUARDS: usize = 2;

/// A table with room for any `u16` plus a count of bits, which spares the loops their checks.
/// Only the part that is used becomes resident.
pub type Table<T> = [T; (1 << 16) + 3 * BLOCK];

pub fn table<T: Clone + Default>() -> Box<Table<T>> {
    let Ok(table) = vec![T::default(); size_of::<Table<u8>>()].try_into() else { unreachable!() };
    table
}

/// The positions of each byte's set bits, and how many they are.
static SET_BITS: ([[u8; 8]; 256], [u8; 256]) = {
    let (mut positions, mut counts) = ([[0; 8]; 256], [0; 256]);
    let mut byte = 1_usize;
    while byte < 256 {
        let mut rest = byte;
        while rest != 0 {
            positions[byte][counts[byte] as usize] = rest.trailing_zeros() as u8;
            counts[byte] += 1;
            rest &= rest - 1;
        }
        byte += 1;
    }
    (positions, counts)
};

/// Line 0 is the last of the batch before, or is empty.
#[repr(C, align(64))]
pub struct Runs {
    /// From [`WORDS`] on, a bit for each place that differs from the one before it.
    edges: [u64; 2 * WORDS],
    /// For each group, a bit for each word that has an edge or starts a line.
    edged: [u8; 2 * WORDS / GROUP],
    /// Those words, and the ones over them.
    visits: [u16; WORDS + GROUP],
    /// At the word under each of those: how many starts and ends come before it, less [`Self::BEHIND`].
    earlier: [u16; 2 * WORDS],
    runs: Box<Table<Run>>,
    lines: usize,
    /// Words from one line to the next.
    pitch: usize,
}

impl Runs {
    /// Half of what is left then counts the runs that have started, less two.
    const BEHIND: u16 = 3;

    pub fn new(width: usize) -> Box<Self> {
        // Two spare columns keep the starts and ends of a batch, with the guards, few enough to count in a `u16`.
        let pitch = (width + 2).div_ceil(BLOCK).next_power_of_two().max(GROUP);
        Box::new(Self { edges: [0; _], edged: [0; _], visits: [0; _], earlier: [0; _], runs: table(), lines: 1, pitch })
    }

    /// The most runs that a row of this width can have.
    pub const fn most(width: usize) -> usize {
        width.div_ceil(2)
    }

    #[inline(always)]
    pub fn stride(&self) -> u16 {
        (self.pitch * BLOCK) as u16
    }

    pub fn most_lines(&self) -> usize {
        WORDS / self.pitch
    }

    #[inline(always)]
    pub fn lines(&self) -> usize {
        self.lines
    }

    /// Starts with an empty line 0.
    pub fn clear(&mut self) {
        self.edges[WORDS..][..self.pitch].fill(0);
        self.edged[..self.pitch / GROUP].fill(0);
        (self.edged[0], self.lines) = (1, 1);
    }

    /// Starts the next batch.
    pub fn carry_over(&mut self) {
        let last = (self.lines - 1) * self.pitch..self.lines * self.pitch;
        self.edged.copy_within(last.start / GROUP..last.end / GROUP, 0);
        self.edges[WORDS..].copy_within(last, 0);
        self.lines = 1;
    }

    /// `row` is a word of 0, and then whole groups.
    #[inline(always)]
    pub fn add_line(&mut self, simd: impl Simd, row: &[u64]) {
        let first = self.lines * self.pitch / GROUP;
        let (edges, edged) = (&mut self.edges.as_chunks_mut().0[WORDS / GROUP + first..], &mut self.edged[first..]);
        for group in 0..(row.len() / GROUP).min(self.pitch / GROUP).min(edges.len()).min(edged.len()) {
            let Some(words) = row[group * GROUP..].first_chunk() else { break };
            edged[group] = simd.find_edges(words, &mut edges[group]) | u8::from(group == 0);
        }
        self.lines += 1;
    }

    /// Lists the runs of all the lines.
    #[inline(always)]
    pub fn find(&mut self) {
        // Opaque, so that the compiler counts in a vector.
        let eights = black_box([8; 8]);
        let (groups, below) = (self.lines * self.pitch / GROUP, self.pitch / GROUP);
        self.edged[groups..][..below].fill(0);
        let (mut firsts, mut visits) = ([0; 8], 0);
        for (own, under) in self.edged[..groups].iter().zip(&self.edged[below..]) {
            visits += usize::from(list_byte(own | under, &mut firsts, eights, &mut self.visits[visits..]));
        }
        let (places, earlier) = (self.runs.as_flattened_mut(), &mut self.earlier[self.pitch..][..=WORDS]);
        let mut filled = 2 * GUARDS as u16;
        for &word in &self.visits[..visits] {
            let (word, first) = (usize::from(word) % WORDS, word.wrapping_mul(BLOCK as u16));
            // With room after any count that a byte holds, the loops need no checks.
            let (edges, out) = (&self.edges[WORDS + word], &mut places[filled.into()..][..256 + 8]);
            earlier[word] = filled - Self::BEHIND;
            filled += edges.count_ones() as u16;
            if edges.count_ones() <= 4 {
                let mut rest = *edges;
                for place in &mut out[..4] {
                    *place = first.wrapping_add(rest.trailing_zeros() as u16);
                    rest &= rest.wrapping_sub(1);
                }
            } else {
                let (mut firsts, mut written) = ([first; 8], 0_u8);
                for &byte in bytemuck::bytes_of(edges) {
                    written += list_byte(byte, &mut firsts, eights, &mut out[written.into()..]);
                    // Else all the bytes are looked up first, and spilled.
                    black_box(());
                }
            }
        }
        earlier[self.lines * self.pitch] = filled - Self::BEHIND;
    }

    /// The guards, the runs that were found, and then anything.
    #[inline(always)]
    pub fn all(&self) -> &Table<Run> {
        &self.runs
    }

    /// The indices of the runs in `lines`.
    #[inline(always)]
    pub fn of_lines(&self, lines: Range<usize>) -> Range<usize> {
        let before = |line: usize| usize::from(self.earlier[(line + 1) * self.pitch] + Self::BEHIND) / 2;
        before(lines.start)..before(lines.end)
    }

    /// Given the end of a run, finds the last run but one that starts before that plus `reach`, less a stride.
    #[inline(always)]
    pub fn second_last_above(&self, reach: u16) -> impl Fn(u16) -> usize {
        let (edges_above, beyond) = (&self.edges[WORDS - self.pitch..][..WORDS], u64::MAX << reach);
        #[inline(always)]
        move |end| {
            let word = usize::from(end) / BLOCK;
            let edges = (edges_above[word] & !beyond.wrapping_shl(end.into())).count_ones() as usize;
            (usize::from(self.earlier[word]) + edges) / 2
        }
    }
}

/// Writes `firsts` plus the position of each set bit, then anything, and returns how many are set.
/// Leaves `firsts` ready for the next byte.
#[inline(always)]
fn list_byte(byte: u8, firsts: &mut [u16; 8], eights: [u16; 8], out: &mut [u16]) -> u8 {
    let (positions, counts) = &SET_BITS;
    out[..8].copy_from_slice(&array_of::<_, 8>(|lane| firsts[lane] + u16::from(positions[usize::from(byte)][lane])));
    *firsts = array_of(|lane| firsts[lane].wrapping_add(eights[lane]));
    counts[usize::from(byte)]
}
