//! Exact sums over an object's pixels, and all that derives from them.

mod arctangent;
mod ellipse;

pub use ellipse::{Ellipse, Ellipses, Scatter};

use std::f64::consts::PI;
use std::num::Wrapping;

/// The powers (p, q) of x and y in each raw moment, in the order used everywhere.
pub const ORDERS: [(u32, u32); 10] = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)];

/// A variance within a frame is at most 2²⁶, so below this weight the scaled covariance fits in 63 bits.
const NARROW_WEIGHT: u64 = 1 << 17;

/// The ten raw moments Σ w·xᵖ·yᵠ, in the order of [`ORDERS`].
///
/// The kernels write this layout. At the largest accepted frame and depth, first-order sums stay
/// under 2⁵⁶ and the others under 2⁸⁴, so only the last seven have bits above 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Moments {
    low: [u64; 10],
    high: [u32; 7],
}

impl From<[u64; 10]> for Moments {
    fn from(low: [u64; 10]) -> Self {
        Self { low, high: [0; 7] }
    }
}

impl From<[u128; 10]> for Moments {
    fn from(sums: [u128; 10]) -> Self {
        Self { low: sums.map(|sum| sum as u64), high: std::array::from_fn(|i| (sums[i + 3] >> 64) as u32) }
    }
}

/// Second- and third-order moments, in the order 20, 11, 02, 30, 21, 12, 03.
pub type HigherMoments = [f64; 7];

impl Moments {
    #[inline(always)]
    pub fn exact(&self) -> [u128; 10] {
        let (low, high) = (self.low, self.high);
        std::array::from_fn(|i| u128::from(low[i]) | i.checked_sub(3).map_or(0, |i| u128::from(high[i]) << 64))
    }

    /// `None` for an object of weight 0, as with everything else derived here.
    #[inline(always)]
    pub fn centroid(&self) -> Option<(f64, f64)> {
        let [weight, m10, m01, ..] = self.low;
        // They fit in 63 bits, and a signed number converts in one instruction.
        let real = |sum: u64| sum.cast_signed() as f64;
        (weight > 0).then(|| (real(m10) / real(weight), real(m01) / real(weight)))
    }

    #[inline(always)]
    pub fn ellipse(&self) -> Option<Ellipse> {
        Ellipse::of(self.scatter())
    }

    #[inline(always)]
    pub fn scatter(&self) -> Scatter {
        let [weight, ..] = self.low;
        if weight < NARROW_WEIGHT {
            // The products may wrap, but their differences fit.
            let [n, m10, m01, m20, m11, m02, ..] = self.low.map(|sum| Wrapping(sum as i64));
            let [xx, xy, yy] = [n * m20 - m10 * m10, n * m11 - m10 * m01, n * m02 - m01 * m01];
            [n, xx, xy, yy, xx - yy].map(|Wrapping(sum)| sum as f64)
        } else {
            let [xx, xy, yy] = self.scaled_covariance();
            [weight.into(), xx, xy, yy, xx - yy].map(to_f64)
        }
    }

    /// Moments about the centroid.
    pub fn central(&self) -> Option<HigherMoments> {
        let [n, ..] = self.low;
        if n == 0 {
            return None;
        }
        // Moving the origin to the nearest pixel in integers leaves floating point only the last
        // half pixel, so an object far from (0, 0) loses no digits.
        let [n, m10, m01, m20, m11, m02, m30, m21, m12, m03] = self.about_nearest_pixel();
        let third = |abc: i128, [a, b, c]: [i128; 3], [bc, ac, ab]: [i128; 3]| {
            let times_n = n * abc - a * bc - b * ac - c * ab;
            let exact = times_n.checked_mul(n).and_then(|sum| sum.checked_add(2 * a * b * c));
            let n = to_f64(n);
            exact.map_or_else(|| (to_f64(times_n) + to_f64(2 * a * b * c) / n) / n, |sum| to_f64(sum) / n / n)
        };
        let [mu20, mu11, mu02] = self.scaled_covariance().map(|sum| to_f64(sum) / to_f64(n));
        Some([
            mu20,
            mu11,
            mu02,
            third(m30, [m10, m10, m10], [m20, m20, m20]),
            third(m21, [m10, m10, m01], [m11, m11, m20]),
            third(m12, [m10, m01, m01], [m02, m11, m11]),
            third(m03, [m01, m01, m01], [m02, m02, m02]),
        ])
    }

    /// Along the major axis, away from the side that tails off, in (−π, π]. An object that is not lopsided has none.
    pub fn heading(&self) -> Option<f64> {
        let (Ellipse { angle, major, .. }, [.., mu30, mu21, mu12, mu03]) = (self.ellipse()?, self.central()?);
        let (angle, [weight, ..]) = (angle?, self.low);
        let (sin, cos) = libm::sincos(angle);
        let third = cos * cos * (mu30 * cos + 3.0 * mu21 * sin) + sin * sin * (3.0 * mu12 * cos + mu03 * sin);
        let reversed = if angle > 0.0 { angle - PI } else { angle + PI };
        // What is left of a mirror image's third moment is rounding.
        (third.abs() > 1e-12 * weight as f64 * major * major * major).then_some(if third < 0.0 {
            angle
        } else {
            reversed
        })
    }

    /// Central moments made independent of scale.
    pub fn normalized(&self) -> Option<HigherMoments> {
        let central = self.central()?;
        let [weight, ..] = self.low;
        let second = weight as f64 * weight as f64;
        let third = second * (weight as f64).sqrt();
        Some(std::array::from_fn(|i| central[i] / if i < 3 { second } else { third }))
    }

    /// Hu's seven invariants.
    pub fn hu(&self) -> Option<[f64; 7]> {
        let [n20, n11, n02, n30, n21, n12, n03] = self.normalized()?;
        let (a, b) = (n30 + n12, n21 + n03);
        let (c, d) = (n30 - 3.0 * n12, 3.0 * n21 - n03);
        let (along_a, along_b) = (a * (a * a - 3.0 * b * b), b * (3.0 * a * a - b * b));
        Some([
            n20 + n02,
            (n20 - n02) * (n20 - n02) + 4.0 * n11 * n11,
            c * c + d * d,
            a * a + b * b,
            c * along_a + d * along_b,
            (n20 - n02) * (a * a - b * b) + 4.0 * n11 * a * b,
            d * along_a - c * along_b,
        ])
    }

    /// The covariance (xx, xy, yy) times m00², exactly: the products stay under 2¹¹².
    #[inline(always)]
    fn scaled_covariance(&self) -> [i128; 3] {
        let [n, m10, m01, m20, m11, m02, ..] = self.exact().map(|sum| sum as i128);
        [n * m20 - m10 * m10, n * m11 - m10 * m01, n * m02 - m01 * m01]
    }

    fn about_nearest_pixel(&self) -> [i128; 10] {
        let [n, m10, m01, m20, m11, m02, m30, m21, m12, m03] = self.exact().map(|sum| sum as i128);
        let (x, y) = ((m10 + n / 2) / n, (m01 + n / 2) / n);
        let moved = |[s0, s1, s2, s3]: [i128; 4], by: i128| {
            [s1 - by * s0, s2 - by * (2 * s1 - by * s0), s3 - by * (3 * s2 - by * (3 * s1 - by * s0))]
        };
        let [m10, m20, m30] = moved([n, m10, m20, m30], x);
        let [m11, m21, _] = moved([m01, m11, m21, 0], x);
        let m12 = m12 - x * m02;
        let [m01, m02, m03] = moved([n, m01, m02, m03], y);
        let [m11, m12, _] = moved([m10, m11, m12, 0], y);
        [n, m10, m01, m20, m11, m02, m30, m21 - y * m20, m12, m03]
    }
}

/// Converting from 64 bits is one instruction; from 128 it is a library call.
#[inline(always)]
pub fn to_f64(value: i128) -> f64 {
    // If it were inlined, the compiler would make the call first and choose afterwards.
    #[cold]
    #[inline(never)]
    fn wide(value: i128) -> f64 {
        value as f64
    }
    i64::try_from(value).map_or_else(|_| wide(value), |narrow| narrow as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::FRAC_PI_2;

    fn moments_of(pixels: impl IntoIterator<Item = (u32, u32, u32)>) -> Moments {
        let mut sums = [0u128; 10];
        for (x, y, weight) in pixels {
            for (sum, (p, q)) in sums.iter_mut().zip(ORDERS) {
                *sum += u128::from(weight) * u128::from(x).pow(p) * u128::from(y).pow(q);
            }
        }
        sums.into()
    }

    const HOOK: [(u32, u32, u32); 5] = [(0, 0, 3), (1, 0, 1), (2, 0, 7), (2, 1, 2), (3, 4, 5)];

    #[test]
    fn central_moments_follow_their_definition() {
        let moments = moments_of(HOOK);
        let (cx, cy) = moments.centroid().unwrap();
        for (got, (p, q)) in moments.central().unwrap().into_iter().zip(&ORDERS[3..]) {
            let term = |(x, y, w): (u32, u32, u32)| {
                f64::from(w) * (f64::from(x) - cx).powi(*p as i32) * (f64::from(y) - cy).powi(*q as i32)
            };
            assert!((got - HOOK.map(term).iter().sum::<f64>()).abs() < 1e-12, "mu{p}{q} = {got}");
        }
    }

    #[test]
    fn distance_from_the_origin_costs_no_digits() {
        let heavy = |dx, dy| moments_of(HOOK.map(|(x, y, w)| (x + dx, y + dy, w * 9000)));
        assert_eq!(heavy(16_000, 4_000).central(), heavy(0, 0).central());
        assert_eq!(heavy(16_000, 4_000).ellipse(), heavy(0, 0).ellipse());
    }

    #[test]
    fn the_widest_object_has_its_exact_axes_on_both_sides_of_64_bits() {
        for weight in [NARROW_WEIGHT / 2 - 1, NARROW_WEIGHT / 2, 2 * NARROW_WEIGHT].map(|half| half as u32) {
            let Ellipse { angle, major, minor } = moments_of([(0, 0, weight), (16_383, 0, weight)]).ellipse().unwrap();
            assert!(angle == Some(0.0) && (major - 32_766.0).abs() < 1e-9 && minor == 0.0, "{weight}: {major}");
        }
    }

    #[test]
    fn hu_invariants_survive_a_quarter_turn_and_the_last_shows_a_mirror() {
        let original = moments_of(HOOK).hu().unwrap();
        let turned = moments_of(HOOK.map(|(x, y, w)| (9 - y, x, w))).hu().unwrap();
        let mirrored = moments_of(HOOK.map(|(x, y, w)| (y, x, w))).hu().unwrap();
        let close = |a: f64, b: f64| a != 0.0 && (a / b - 1.0).abs() < 1e-9;
        assert!(original.iter().zip(turned).all(|(&a, b)| close(a, b)));
        assert!(close(original[6], -mirrored[6]));
    }

    #[test]
    fn the_largest_frame_at_full_scale_is_symmetric() {
        let powers = |side: u128| [0, 1, 2, 3].map(|p| (0..side).map(|x| x.pow(p)).sum::<u128>());
        let (xs, ys) = (powers(16_384), powers(4096));
        let sums = ORDERS.map(|(p, q)| 65_535 * xs[p as usize] * ys[q as usize]);
        let moments = Moments::from(sums);
        assert_eq!(moments.exact(), sums);
        assert_eq!(moments.centroid(), Some((8191.5, 2047.5)));
        assert_eq!(moments.central().unwrap()[3..], [0.0; 4]);
        assert_eq!(moments.ellipse().unwrap().angle, Some(0.0));
    }

    #[test]
    fn lines_have_an_angle_and_no_width() {
        let line = |step: fn(u32) -> (u32, u32, u32)| moments_of((0..5).map(step)).ellipse().unwrap();
        let vertical = line(|i| (7, i, 1));
        assert_eq!((vertical.angle, vertical.minor), (Some(FRAC_PI_2), 0.0));
        assert!((vertical.major - 4.0 * 2f64.sqrt()).abs() < 1e-12);
        assert_eq!(line(|i| (4 - i, i, 1)).angle, Some(-FRAC_PI_2 / 2.0));
    }

    #[test]
    fn a_batch_has_the_ellipses_that_its_objects_have_alone() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut pixel = |heaviest| (rng.u32(..4), rng.u32(..4), rng.u32(..heaviest));
        let mut batch = Ellipses::default();
        for (count, heaviest) in [(Ellipses::BATCH, 2), (Ellipses::BATCH, 65_536), (5, 3)] {
            let objects: Vec<_> = (0..count).map(|size| moments_of((0..size).map(|_| pixel(heaviest)))).collect();
            batch.fit(count, |place| objects[place].scatter());
            assert!(objects.iter().map(Moments::ellipse).eq((0..count).map(|place| batch.get(place))));
        }
    }

    #[test]
    fn a_dot_has_no_angle_and_no_weight_has_nothing() {
        assert_eq!(moments_of([(3, 3, 1)]).ellipse(), Some(Ellipse { angle: None, major: 0.0, minor: 0.0 }));
        let weightless = moments_of([(3, 3, 0)]);
        assert_eq!((weightless.centroid(), weightless.ellipse(), weightless.hu()), (None, None, None));
    }
}
