//! Counts a strip's values for Otsu's threshold.

use super::pairs::{FEWEST_PIXELS, Pairs};
use super::sample::Sample;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::cpu::values::{ValueReader, Values};
use std::ops::Range;

#[derive(Default)]
pub struct Histogram {
    /// One after another. Neighbours, which are often equal, go in different ones so that no count waits for the one
    /// before.
    tables: Vec<u32>,
    /// For the whole blocks of a large strip of bytes.
    pairs: Option<Pairs>,
}

const BYTE_TABLES: usize = 8;
const WORD_TABLES: usize = 2;

impl Histogram {
    #[inline(always)]
    pub fn count(
        &mut self,
        simd: impl Simd,
        pixels: &[u8],
        reader: &mut ValueReader,
        rows: Range<u32>,
        allowed: Option<&BitPlane>,
    ) {
        let (width, bits, tables) = (reader.width(), reader.depth().bits, &mut self.tables);
        tables.clear();
        tables.resize(if bits == 8 { BYTE_TABLES } else { WORD_TABLES } << bits, 0);
        let mut pairs =
            (bits == 8 && width * rows.len() >= FEWEST_PIXELS).then(|| self.pairs.get_or_insert_with(Pairs::new));
        reader.begin();
        for y in rows {
            let (values, allowed) = (reader.row(simd, pixels, y), allowed.map(|plane| plane.row(y)));
            match values {
                Values::Bytes(_) => count_row::<_, BYTE_TABLES>(
                    &u8::row(values)[..width],
                    8,
                    allowed,
                    tables,
                    #[inline(always)]
                    |block| pairs.as_mut().map(|pairs| pairs.count(block)).is_some(),
                ),
                Values::Words(_) => {
                    count_row::<_, WORD_TABLES>(&u16::row(values)[..width], bits, allowed, tables, |_| false);
                }
            }
        }
        if let Some(pairs) = pairs {
            pairs.add_to(tables);
        }
    }

    /// Starts a histogram that is given its rows one by one.
    pub fn begin(&mut self, bits: u8) {
        self.tables.clear();
        self.tables.resize(WORD_TABLES << bits, 0);
    }

    #[inline(always)]
    pub fn add_row<T: Sample>(&mut self, values: &[T], bits: u8, allowed: Option<&[u64]>) {
        count_row::<_, WORD_TABLES>(values, bits, allowed, &mut self.tables, |_| false);
    }

    pub fn add_to(&self, counts: &mut [u32]) {
        for table in self.tables.chunks(counts.len()) {
            counts.iter_mut().zip(table).for_each(|(count, more)| *count += more);
        }
    }
}

/// `is_counted` may count a whole block in another way.
#[inline(always)]
fn count_row<T: Sample, const TABLES: usize>(
    values: &[T],
    bits: u8,
    allowed: Option<&[u64]>,
    tables: &mut [u32],
    mut is_counted: impl FnMut(&[T; BLOCK]) -> bool,
) {
    let tables = &mut tables[..TABLES << bits];
    let bin = |table: usize, value: T| (table << bits) + usize::from(value.into());
    for (index, block) in values.chunks(BLOCK).enumerate() {
        match (allowed.map_or(u64::MAX, |words| words[index]), block.as_array::<BLOCK>()) {
            (0, _) => {}
            // Black and white are often flat, and equal values are the slowest to count.
            (u64::MAX, Some(block)) if is_flat(block) => tables[bin(0, block[0])] += BLOCK as u32,
            (u64::MAX, Some(block)) => {
                if !is_counted(block) {
                    for neighbours in block.as_chunks::<TABLES>().0 {
                        neighbours.iter().enumerate().for_each(|(table, &value)| tables[bin(table, value)] += 1);
                    }
                }
            }
            (chosen, _) => {
                for (x, &value) in block.iter().enumerate() {
                    tables[bin(x % TABLES, value)] += (chosen >> x & 1) as u32;
                }
            }
        }
    }
}

#[inline(always)]
fn is_flat<T: Sample>(block: &[T; BLOCK]) -> bool {
    block.iter().fold(true, |is_flat, &value| is_flat & (value == block[0]))
}
