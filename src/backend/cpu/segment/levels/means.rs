//! Takes the mean of each pixel's window from its level, without dividing.

use super::level::Level;
use crate::backend::cpu::segment::local::Local;
use crate::backend::cpu::segment::sample::Sample;
use crate::backend::cpu::segment::total::Total;
use crate::backend::cpu::simd::Simd;
use crate::backend::leveling::FRACTION_BITS;
use std::num::Wrapping;

/// A mean is found in these parts of a sample, and its last bit says that something was left over. It then compares
/// with whole numbers as the exact mean does, from either side.
const PARTS: i32 = 1 << (FRACTION_BITS - 1);
/// Adding this leaves the nearest whole number in a float's low bits.
const ROUNDER: f32 = (1 << 23) as f32;

pub struct Means {
    windows: Local,
    is_new: bool,
    /// [`PARTS`] over the area of each window, and the first of those areas.
    shares: Vec<f32>,
    first_area: i32,
}

impl Means {
    pub fn new(windows: Local, pitch: usize) -> Self {
        Self { windows, is_new: true, shares: vec![0.0; pitch], first_area: 0 }
    }

    /// Starts again from the top.
    pub fn begin(&mut self) {
        self.is_new = true;
    }

    #[inline(always)]
    pub fn subtract<T: Sample, L: Level>(&mut self, simd: impl Simd, pixels: &[u8], y: u32, levels: &mut [L]) {
        if std::mem::take(&mut self.is_new) {
            match &mut self.windows {
                Local::Narrow(windows) => windows.restart_at(y),
                Local::Wide(windows) => windows.restart_at(y),
            }
        }
        let shares = (&mut self.shares[..], &mut self.first_area);
        match &mut self.windows {
            Local::Narrow(windows) => subtract::<T, _, _>(windows.of_row::<T>(simd, pixels, y), shares, levels),
            Local::Wide(windows) => subtract::<T, _, _>(windows.of_row::<T>(simd, pixels, y), shares, levels),
        }
    }
}

#[inline(always)]
fn subtract<T, A: Total, L: Level>(
    [afters, befores, areas]: [&[A]; 3],
    (shares, first_area): (&mut [f32], &mut i32),
    levels: &mut [L],
) {
    if std::mem::replace(first_area, areas[0].low_half().0) != *first_area {
        shares.iter_mut().zip(areas).for_each(|(share, area)| *share = PARTS as f32 / area.roughly());
    }
    let windows = afters.iter().zip(befores).zip(areas.iter().zip(&*shares));
    for (level, ((&after, &before), (area, share))) in levels.iter_mut().zip(windows) {
        let (sum, area) = (after - before, area.low_half());
        // It is off by less than 1 for bytes, and by less than 2 for words. The exact remainder corrects that.
        let guess = Wrapping((sum.roughly() * share + ROUNDER).to_bits().cast_signed() & 0x7f_ffff);
        let left_over = sum.low_half() * Wrapping(PARTS) - guess * area;
        let sign = |Wrapping(number): Wrapping<i32>| i32::from(number > 0) - i32::from(number < 0);
        let further = if size_of::<T>() == 1 { 0 } else { sign(left_over - area) + sign(left_over + area) };
        *level = L::narrow((*level).into() - (2 * guess.0 + sign(left_over) + further));
    }
}
