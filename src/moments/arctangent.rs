//! An arctangent without branches, which the compiler can vectorise.
//!
//! It takes the steps of fdlibm's, so it has the last digit of `libm::atan2` on every processor.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

/// From a ratio of `from` on, the angle is measured from that of `rise` over `run`, which is the sum of `angle`.
struct Pivot {
    from: f64,
    rise: f64,
    run: f64,
    angle: [f64; 2],
}

const PIVOTS: [Pivot; 4] = [
    Pivot { from: 0.4375, rise: 1.0, run: 2.0, angle: [0.4636476090008061, 2.2698777452961687e-17] },
    Pivot { from: 0.6875, rise: 1.0, run: 1.0, angle: [FRAC_PI_4, PI_REST / 4.0] },
    Pivot { from: 1.1875, rise: 1.5, run: 1.0, angle: [0.982793723247329, 1.3903311031230998e-17] },
    Pivot { from: 2.4375, rise: 1.0, run: 0.0, angle: [FRAC_PI_2, PI_REST / 2.0] },
];

/// What π has beyond [`PI`].
const PI_REST: f64 = 1.2246467991473532e-16;

/// Of t² and its higher powers in 1 − atan(t) / t.
const SERIES: [f64; 11] = [
    0.3333333333333293,
    -0.19999999999876483,
    0.14285714272503466,
    -0.11111110405462356,
    0.09090887133436507,
    -0.0769187620504483,
    0.06661073137387531,
    -0.058335701337905735,
    0.049768779946159324,
    -0.036531572744216916,
    0.016285820115365782,
];

/// Past this ratio the angle is a right one, on whichever side `x` lies.
const UPRIGHT: f64 = (1_u128 << 64) as f64;

/// The angle of (x, y), which are whole numbers and not both 0.
#[inline(always)]
pub fn atan2(y: f64, x: f64) -> f64 {
    let ratio = (y / x).abs();
    let ratio = if ratio < UPRIGHT { ratio } else { UPRIGHT };
    let (mut rise, mut run, mut angle, mut rest) = (0.0, 1.0, 0.0, 0.0);
    for pivot in &PIVOTS {
        let choose = |own: f64, earlier: f64| if ratio >= pivot.from { own } else { earlier };
        (rise, run) = (choose(pivot.rise, rise), choose(pivot.run, run));
        (angle, rest) = (choose(pivot.angle[0], angle), choose(pivot.angle[1], rest));
    }
    let tangent = (run * ratio - rise) / (run + rise * ratio);
    let square = tangent * tangent;
    let (fourth, c) = (square * square, &SERIES);
    let even = c[0] + fourth * (c[2] + fourth * (c[4] + fourth * (c[6] + fourth * (c[8] + fourth * c[10]))));
    let odd = c[1] + fourth * (c[3] + fourth * (c[5] + fourth * (c[7] + fourth * c[9])));
    let acute = angle - (tangent * (square * even + fourth * odd) - rest - tangent);
    // fdlibm compares only the upper halves of the numbers.
    let upper = |number: f64| f64::from_bits(number.to_bits() & 0x7fff_ffff << 32);
    let is_obtuse = (x < 0.0) & (upper(y) <= upper(x) * UPRIGHT);
    if is_obtuse { PI - (acute - PI_REST) } else { acute }.copysign(y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_is_that_of_libm() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut any_size = || (rng.i128(..) >> rng.u32(14..128)) as f64;
        let small = (-80..=80).flat_map(|y| (-80..=80).map(move |x| (f64::from(y), f64::from(x))));
        let steep = (0..4096).map(|step| (UPRIGHT * (1.0 + f64::from(step - 99) / f64::from(1 << 28)), -1.0));
        for (y, x) in (0..300_000).map(|_| (any_size(), any_size())).chain(small).chain(steep) {
            assert!((y, x) == (0.0, 0.0) || atan2(y, x).to_bits() == libm::atan2(y, x).to_bits(), "({x}, {y})");
        }
    }
}
