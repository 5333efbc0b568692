//! Counts a strip's values for Otsu's threshold.

use super::plane::BitPlane;
use super::sample::Sample;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::cpu::values::{ValueReader, Values};
use std::ops::Range;

/// Several tables, one after another. Neighbours, which are often equal, go in different ones so that no count
/// waits for the one before.
#[derive(Default)]
pub struct Histogram(Vec<u32>);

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
        let (width, bits) = (reader.width(), reader.depth().bits);
        self.0.clear();
        self.0.resize(if bits == 8 { BYTE_TABLES } else { WORD_TABLES } << bits, 0);
        reader.begin();
        for y in rows {
            let (values, allowed) = (reader.row(simd, pixels, y), allowed.map(|plane| plane.row(y)));
            match values {
                Values::Bytes(_) => count_row::<_, BYTE_TABLES>(&u8::row(values)[..width], 8, allowed, &mut self.0),
                Values::Words(_) => count_row::<_, WORD_TABLES>(&u16::row(values)[..width], bits, allowed, &mut self.0),
            }
        }
    }

    pub fn add_to(&self, counts: &mut [u32]) {
        for table in self.0.chunks(counts.len()) {
            counts.iter_mut().zip(table).for_each(|(count, more)| *count += more);
        }
    }
}

#[inline(always)]
fn count_row<T: Sample, const TABLES: usize>(values: &[T], bits: u8, allowed: Option<&[u64]>, tables: &mut [u32]) {
    let tables = &mut tables[..TABLES << bits];
    let bin = |table: usize, value: T| (table << bits) + usize::from(value.into());
    for (index, block) in values.chunks(BLOCK).enumerate() {
        let chosen = allowed.map_or(u64::MAX, |words| words[index]);
        if chosen == u64::MAX && block.len() == BLOCK {
            for neighbours in block.as_chunks::<TABLES>().0 {
                for (table, &value) in neighbours.iter().enumerate() {
                    tables[bin(table, value)] += 1;
                }
            }
        } else if chosen != 0 {
            for (x, &value) in block.iter().enumerate() {
                tables[bin(x % TABLES, value)] += (chosen >> x & 1) as u32;
            }
        }
    }
}
