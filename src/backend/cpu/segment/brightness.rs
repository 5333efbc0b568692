//! Matches the values between two bounds.

use super::marks::mark_within;
use super::sample::Sample;
use super::source::PixelSource;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::{BLOCK, Simd, array_of};
use crate::backend::cpu::values::ValueRows;
use std::ops::{Range, RangeInclusive};

/// This many rows are read side by side. A processor fetches several streams from memory faster than one.
const STREAMS: usize = 4;

pub struct Brightness {
    bounds: [u16; 2],
    /// Whether the lower bound is set for each frame.
    is_otsu: bool,
}

impl Brightness {
    pub const NOTHING: Self = Self { bounds: [1, 0], is_otsu: false };

    pub fn within(values: &RangeInclusive<u16>) -> Self {
        Self { bounds: [*values.start(), *values.end()], is_otsu: false }
    }

    pub fn otsu(max: u16) -> Self {
        Self { bounds: [0, max], is_otsu: true }
    }

    pub fn set_threshold(&mut self, least: u16) {
        if self.is_otsu {
            self.bounds[0] = least;
        }
    }

    /// Fills `rows` of `mask`, and may leave anything in the bits past the ROI.
    pub fn mark<V: Simd>(&self, simd: V, source: &PixelSource, rows: Range<u32>, mask: &mut BitPlane) {
        let ([min, max], values) = (self.bounds, source.values);
        let is_some = min <= max && [min, max] != [0, if values.is_deep { u16::MAX } else { u8::MAX.into() }];
        let step = if is_some { rows.len() as u32 / STREAMS as u32 } else { 0 };
        let prefetcher = (source.pixels.len() > V::CACHED_BYTES).then_some(simd);
        simd.run(
            #[inline(always)]
            move || {
                for y in rows.start..rows.start + step {
                    let masks = mask.rows_mut(y, step);
                    if values.is_deep {
                        mark_streams(
                            prefetcher,
                            values,
                            (y, step),
                            masks,
                            #[inline(always)]
                            |block, word| simd.words_within(block, min, max, word),
                        );
                    } else {
                        mark_streams(
                            prefetcher,
                            values,
                            (y, step),
                            masks,
                            #[inline(always)]
                            |block, word| simd.bytes_within(block, min as u8, max as u8, word),
                        );
                    }
                }
                for y in rows.start + step * STREAMS as u32..rows.end {
                    mask.write(
                        y,
                        #[inline(always)]
                        |words| mark_within(simd, values.row(y), [min, max], words),
                    );
                }
            },
        );
    }
}

/// For the rows `step` apart from `y` on.
#[inline(always)]
fn mark_streams<T: Sample>(
    prefetcher: Option<impl Simd>,
    values: ValueRows,
    (y, step): (u32, u32),
    mut masks: [&mut [u64]; STREAMS],
    mark: impl Fn(&[[T; BLOCK]], &mut [u64]),
) {
    let length = values.row_bytes / size_of::<[T; BLOCK]>();
    let rows: [&[_]; STREAMS] = array_of(
        #[inline(always)]
        |stream| &T::row(values.row(y + stream as u32 * step)).as_chunks().0[..length],
    );
    for mask in &mut masks {
        *mask = &mut std::mem::take(mask)[..length];
    }
    // Asked within one loop, the question would cost as much as the prefetch.
    match prefetcher {
        Some(simd) => side_by_side(
            rows,
            masks,
            #[inline(always)]
            |block, word| {
                simd.prefetch_after(bytemuck::cast_slice(block.as_flattened()));
                mark(block, word);
            },
        ),
        None => side_by_side(rows, masks, mark),
    }
}

#[inline(always)]
fn side_by_side<B>(rows: [&[B]; STREAMS], masks: [&mut [u64]; STREAMS], mark: impl Fn(&[B], &mut [u64])) {
    for block in 0..rows[0].len() {
        for stream in 0..STREAMS {
            mark(std::slice::from_ref(&rows[stream][block]), std::slice::from_mut(&mut masks[stream][block]));
        }
    }
}
