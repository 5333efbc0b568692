//! The points where four squares of a chessboard may meet.

use super::centre;
use super::grey::Grey;
use super::grid::{Candidate, Rules};
use crate::board::Point;
use std::f64::consts::PI;

/// Between a dark square and a light one, as a share of white.
const MIN_CONTRAST: f64 = 0.04;
/// In pixels, so squares must be about twice this.
const RING: f64 = 4.0;

/// The strongest first. Each one's `measure` is its contrast. `smooth` is a blurred picture.
pub fn find(smooth: &Grey) -> Vec<Candidate> {
    let (width, smoother) = (smooth.width, smooth.blurred());
    let mut strengths = vec![0.0; smooth.values.len()];
    for y in 2..smooth.height - 2 {
        let [above, level, below] = [y - 2, y, y + 2].map(|y| smoother.row(y).array_windows::<5>());
        for (strength, ((above, level), below)) in
            strengths[y * width + 2..].iter_mut().zip(above.zip(level).zip(below))
        {
            let (xx, yy) = (level[0] + level[4] - 2.0 * level[2], above[2] + below[2] - 2.0 * level[2]);
            let xy = (above[0] + below[4] - above[4] - below[0]) / 4.0;
            *strength = xy * xy - xx * yy;
        }
    }
    let least = (MIN_CONTRAST * MIN_CONTRAST / 16.0) as f32;
    let ring =
        Vec::from_iter((0..8).map(|step| PI * f64::from(step) / 8.0).map(|at| Point::new(at.cos(), at.sin()) * RING));
    let mut found = Vec::new();
    for at in (3 * width..(smooth.height - 3) * width).filter(|&at| strengths[at] > least) {
        let is_peak = [1, width - 1, width, width + 1]
            .iter()
            .all(|step| strengths[at] > strengths[at - step] && strengths[at] >= strengths[at + step]);
        if is_peak {
            let top = |step: usize| {
                let [before, here, after] = [at - step, at, at + step].map(|at| f64::from(strengths[at]));
                (after - before) / (2.0 * (2.0 * here - before - after))
            };
            let place = Point::new((at % width) as f64 + top(1), (at / width) as f64 + top(width));
            found.extend(contrast(smooth, place, &ring).map(|measure| Candidate { place, measure }));
        }
    }
    found.sort_by(|a, b| b.measure.total_cmp(&a.measure));
    found
}

/// Of a ring around the point, if opposite sides of that are alike. At any other corner they are not.
fn contrast(smooth: &Grey, place: Point, ring: &[Point]) -> Option<f64> {
    let opposites = ring.iter().map(|offset| [place + offset, place - offset].map(|at| smooth.at(at.x, at.y)));
    centre::contrast(opposites).filter(|&contrast| contrast > MIN_CONTRAST / 2.0 && smooth.holds(place, RING))
}

/// The chessboard in a blurred picture.
pub struct Squares<'a>(pub &'a Grey);

impl Rules for Squares<'_> {
    /// Neighbours on a chessboard have the edge of one square between them, dark all along one side.
    fn are_neighbours(&self, a: &Candidate, b: &Candidate) -> bool {
        let (smooth, along) = (self.0, b.place - a.place);
        let least = 0.5 * a.measure.max(b.measure);
        let is_edge = |reach: f64| {
            let across = Point::new(-along.y, along.x) * reach.max(2.0 / along.norm());
            let steps = [0.3, 0.5, 0.7].map(|share| {
                let [left, right] = [across, -across].map(|side| a.place + along * share + side);
                smooth.at(left.x, left.y) - smooth.at(right.x, right.y)
            });
            steps.iter().all(|&step| step > least) || steps.iter().all(|&step| step < -least)
        };
        // A slanted square is narrow, and in an overexposed picture the dark ones shrink away from their edges.
        let are_alike = 2.0 * a.measure.min(b.measure) > least;
        are_alike && along.norm() > RING && (is_edge(0.12) || is_edge(0.25))
    }

    /// On the board's rim, a narrow margin can look like a corner from close by. But there are no squares beyond it.
    fn suits(&self, Candidate { place, .. }: &Candidate, [across, down]: [Point; 2]) -> bool {
        let offsets = [across + down, across - down].map(|diagonal| 0.25 * diagonal);
        let opposites = offsets.map(|offset| [place + offset, place - offset].map(|at| self.0.at(at.x, at.y)));
        centre::contrast(opposites.into_iter()).is_some()
    }
}
