//! Counts a strip's values for Otsu's threshold.

use super::plane::BitPlane;
use super::sample::Sample;
use crate::backend::Histogram;
use crate::backend::cpu::simd::{BLOCK, Simd};
use crate::backend::cpu::values::{ValueReader, Values};
use std::array::from_fn;
use std::ops::Range;

/// Neighbours, which are often equal, go in different tables so that no count waits for the one before.
const TABLES: usize = 8;

#[inline(always)]
pub fn count(
    simd: impl Simd,
    pixels: &[u8],
    reader: &mut ValueReader,
    rows: Range<u32>,
    allowed: Option<&BitPlane>,
) -> Histogram {
    let (mut tables, width, shift) = ([[0; 256]; TABLES], reader.width(), reader.depth().bits - 8);
    reader.begin();
    for y in rows {
        let (values, allowed) = (reader.row(simd, pixels, y), allowed.map(|plane| plane.row(y)));
        match values {
            Values::Bytes(_) => count_row(&u8::row(values)[..width], 0, allowed, &mut tables),
            Values::Words(_) => count_row(&u16::row(values)[..width], shift, allowed, &mut tables),
        }
    }
    from_fn(|bin| tables.iter().map(|table| table[bin]).sum())
}

#[inline(always)]
fn count_row<T: Sample>(values: &[T], shift: u8, allowed: Option<&[u64]>, tables: &mut [Histogram; TABLES]) {
    let bin = |value: T| usize::from((value.into() >> shift) as u8);
    for (index, block) in values.chunks(BLOCK).enumerate() {
        let bits = allowed.map_or(u64::MAX, |words| words[index]);
        if bits == u64::MAX && block.len() == BLOCK {
            for neighbours in block.as_chunks::<TABLES>().0 {
                for (table, &value) in tables.iter_mut().zip(neighbours) {
                    table[bin(value)] += 1;
                }
            }
        } else if bits != 0 {
            for (x, &value) in block.iter().enumerate() {
                tables[x % TABLES][bin(value)] += (bits >> x & 1) as u32;
            }
        }
    }
}
