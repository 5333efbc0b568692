//! The [sieve](super::sieve) for 8-bit Y, U and V, which spares the blocks that it rules out their conversion too.
//!
//! Before it is rounded and clamped, each channel is linear in the three samples. So are the tests of a lead.

use super::sieve::{Lead, Sieve, WHOLE_SHARE};
use crate::backend::cpu::simd::BLOCK;
use crate::frame::YuvToRgb;

/// The factors of Y, U and V, each less 128, and a constant.
type Linear<T> = [T; 4];

/// None of these is negative in a pixel that matches.
#[derive(Clone, Copy)]
pub struct YuvSieve {
    leads: [Linear<i16>; 2],
    /// For the leads in the darkest match. Y has no part in these, so they are tried first.
    floors: [Linear<i16>; 2],
}

impl YuvSieve {
    pub fn new(sieve: &Sieve, yuv: &YuvToRgb) -> Self {
        let middle = yuv.y_gain * (128 - yuv.y_black) + YuvToRgb::HALF;
        let channels = [[0, yuv.rv], [yuv.gu, yuv.gv], [yuv.bu, 0]]
            .map(|[u, v]| [yuv.y_gain, u, v, middle].map(|term| f64::from(term) / f64::from(2 * YuvToRgb::HALF)));
        // A channel that leads another has not been raised by clamping, nor the other lowered, and rounding takes
        // less than 1 from that.
        let test = |lead: Lead, kept: f64, least: f64| {
            let mut terms = [0, 1, 2, 3].map(|term| kept * channels[lead.above][term] - channels[lead.below][term]);
            terms[3] += 1.0 - least;
            if lead.share > 0 { narrow(terms) } else { [0; 4] }
        };
        let share = |lead: Lead| f64::from(lead.share) / f64::from(WHOLE_SHARE);
        Self {
            leads: sieve.leads.map(|lead| test(lead, 1.0 - share(lead), 0.0)),
            floors: sieve.leads.map(|lead| test(lead, 1.0, (share(lead) * f64::from(sieve.darkest)).ceil())),
        }
    }

    /// `chromas` have U in the low byte and V in the high.
    #[inline(always)]
    pub fn may_hold<T: Copy>(self, lumas: &[T; BLOCK], luma: impl Fn(T) -> u8, chromas: &[u16; BLOCK]) -> bool {
        // With the 128s moved into the constants the steps wrap, but the results are the same.
        let uncentred = |[y, u, v, constant]: Linear<i16>| {
            [y, u, v, constant.wrapping_sub(y.wrapping_add(u).wrapping_add(v).wrapping_mul(128))]
        };
        let ([one, other], [one_floor, other_floor]) = (self.leads, self.floors);
        any_passes([uncentred(one_floor), uncentred(other_floor)], chromas, |_| 0)
            && any_passes([uncentred(one), uncentred(other)], chromas, |x| luma(lumas[x]))
    }
}

/// Whether some pixel passes both `tests`, which take the samples as they are.
#[inline(always)]
fn any_passes(tests: [Linear<i16>; 2], chromas: &[u16; BLOCK], luma_at: impl Fn(usize) -> u8) -> bool {
    let mut signs = -1;
    for (x, &chroma) in chromas.iter().enumerate() {
        let (y, u, v) = (i16::from(luma_at(x)), (chroma & 255) as i16, (chroma >> 8) as i16);
        let outcome = |[of_y, of_u, of_v, constant]: Linear<i16>| {
            of_y.wrapping_mul(y)
                .wrapping_add(of_u.wrapping_mul(u))
                .wrapping_add(of_v.wrapping_mul(v))
                .wrapping_add(constant)
        };
        signs &= outcome(tests[0]) | outcome(tests[1]);
    }
    signs >= 0
}

/// Scales a test to fill 16 bits. Its constant makes up for whatever rounding the factors can take.
fn narrow(terms: Linear<f64>) -> Linear<i16> {
    let scale = 32_000.0 / (128.0 * terms[..3].iter().map(|term| term.abs()).sum::<f64>() + terms[3].abs());
    let [y, u, v, constant] = terms.map(|term| term * scale);
    let lost: f64 = [y, u, v].iter().map(|factor| 128.0 * (factor - factor.round()).abs()).sum();
    [y.round(), u.round(), v.round(), (constant + lost).ceil()].map(|term| term as i16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::ColorRange;
    use crate::frame::{Depth, Format, Layout, YuvEncoding, YuvMatrix};

    fn may_hold(sieve: YuvSieve, [y, u, v]: [u8; 3]) -> bool {
        sieve.may_hold(&[y; BLOCK], |y| y, &[u16::from_le_bytes([u, v]); BLOCK])
    }

    fn conversion(matrix: YuvMatrix, is_full_range: bool) -> YuvToRgb {
        let layout = Layout::packed(2, 2, Format::Yuyv, Depth::EIGHT).unwrap();
        YuvToRgb::of(&layout.with_encoding(YuvEncoding { matrix, is_full_range })).unwrap()
    }

    #[test]
    fn a_colour_passes_the_tightest_leads_that_it_has() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let yuv = conversion([YuvMatrix::Bt601, YuvMatrix::Bt709, YuvMatrix::Bt2020][rng.usize(..3)], rng.bool());
            let samples = [(); 3].map(|()| rng.u8(..));
            let rgb = yuv.convert(samples.map(u16::from));
            let darkest = rgb.into_iter().fold(1, u16::max);
            let mut leads = [(); 2].map(|()| {
                let (above, below) = (rng.usize(..3), rng.usize(..3));
                Lead { above, below, share: rgb[above].saturating_sub(rgb[below]) * WHOLE_SHARE / darkest }
            });
            leads.sort_by_key(|lead| std::cmp::Reverse(lead.share));
            assert!(may_hold(YuvSieve::new(&Sieve { leads, darkest }, &yuv), samples), "{samples:?} in {yuv:?}");
        }
    }

    #[test]
    fn other_hues_and_dull_or_dark_pixels_are_ruled_out() {
        let red = ColorRange { hue: [34_000, 2000], saturation: [5000, 10_000], value: 51..=255 };
        let sieve = YuvSieve::new(&Sieve::new(&red), &conversion(YuvMatrix::Bt601, false));
        assert!(may_hold(sieve, [85, 101, 201]));
        for color in [[141, 69, 135], [88, 164, 174], [107, 88, 78], [180, 120, 145], [18, 127, 131], [16, 128, 128]] {
            assert!(!may_hold(sieve, color), "{color:?}");
        }
    }
}
