//! The ellipse with an object's second moments, for one object or for many at a time.

use super::arctangent::atan2;
use std::f64::consts::FRAC_PI_2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipse {
    /// Of the major axis, in radians from +x toward +y, in (−π/2, π/2]. A round object has none.
    pub angle: Option<f64>,
    pub major: f64,
    pub minor: f64,
}

/// An object's weight; its covariance (xx, xy, yy) times the square of that; and the exact xx − yy.
pub type Scatter = [f64; 5];

impl Ellipse {
    /// An object of weight 0 has none.
    #[inline(always)]
    pub(super) fn of(scatter: Scatter) -> Option<Self> {
        Self::defined(angle_and_axes(scatter))
    }

    #[inline(always)]
    fn defined([angle, major, minor]: [f64; 3]) -> Option<Self> {
        (!major.is_nan()).then_some(Self { angle: (!angle.is_nan()).then_some(angle), major, minor })
    }
}

/// NaN stands for what is undefined, so that there is no branch.
#[inline(always)]
fn angle_and_axes([weight, xx, xy, yy, difference]: Scatter) -> [f64; 3] {
    let cross = 2.0 * xy;
    let gap = (difference * difference + cross * cross).sqrt();
    let larger = (xx + yy + gap) / 2.0;
    // The determinant keeps the digits that subtracting the root would cancel in a thin object.
    let smaller = (xx * yy - xy * xy) / larger;
    let smaller = if smaller > 0.0 { smaller } else { 0.0 };
    let smaller = if smaller < larger { smaller } else { larger };
    let angle = atan2(cross, difference) / 2.0;
    let angle = if angle <= -FRAC_PI_2 { FRAC_PI_2 } else { angle };
    let axis = |variance: f64| 4.0 * variance.sqrt() / weight;
    [if gap > 0.0 { angle } else { f64::NAN }, axis(larger), axis(smaller)]
}

/// Those of a batch of objects. Worked out in vectors, they take a fraction of the time.
pub struct Ellipses {
    scatters: [[f64; Self::BATCH]; 5],
    results: [[f64; Self::BATCH]; 3],
}

impl Default for Ellipses {
    fn default() -> Self {
        Self { scatters: [[0.0; Self::BATCH]; 5], results: [[0.0; Self::BATCH]; 3] }
    }
}

impl Ellipses {
    pub const BATCH: usize = 32;

    /// Takes the objects at the first `count` places.
    #[inline(always)]
    pub fn fit(&mut self, count: usize, scatter_at: impl Fn(usize) -> Scatter) {
        for place in 0..count.min(Self::BATCH) {
            self.scatters.iter_mut().zip(scatter_at(place)).for_each(|(numbers, number)| numbers[place] = number);
        }
        self.solve();
    }

    #[inline(always)]
    fn solve(&mut self) {
        let ([weights, xx, xy, yy, differences], [angles, majors, minors]) = (&self.scatters, &mut self.results);
        for at in 0..Self::BATCH {
            [angles[at], majors[at], minors[at]] =
                angle_and_axes([weights[at], xx[at], xy[at], yy[at], differences[at]]);
        }
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> Option<Ellipse> {
        let [angles, majors, minors] = &self.results;
        Ellipse::defined([angles[place], majors[place], minors[place]])
    }
}
