//! Finds the points nearest a place. A k-d tree stays quick however the points are bunched.

/// Ranges this short are scanned rather than split.
const LEAF: usize = 8;

#[derive(Default)]
pub struct Nearby {
    /// Each point with its index. A range's middle splits it, by x and y in turn.
    points: Vec<([f64; 2], u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbor {
    pub index: u32,
    pub distance_squared: f64,
}

struct Search<'a> {
    place: [f64; 2],
    count: usize,
    /// Past the end of `found` until that has `count` points.
    farthest: usize,
    /// From then on, that point's.
    reach_squared: f64,
    found: &'a mut Vec<Neighbor>,
}

impl Nearby {
    pub fn rebuild(&mut self, points: impl Iterator<Item = [f64; 2]>) {
        self.points.clear();
        self.points.extend(points.zip(0..));
        split(&mut self.points, 0);
    }

    /// Replaces `found` with the nearest `count` points of those at most `reach` away, in any order.
    pub fn find(&self, place: [f64; 2], reach: f64, count: usize, found: &mut Vec<Neighbor>) {
        found.clear();
        Search { place, count, farthest: count, reach_squared: (reach * reach).next_up(), found }
            .visit(&self.points, 0);
    }
}

fn split(points: &mut [([f64; 2], u32)], axis: usize) {
    if points.len() > LEAF {
        let (low, _, high) = points.select_nth_unstable_by(points.len() / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        split(low, axis ^ 1);
        split(high, axis ^ 1);
    }
}

impl Search<'_> {
    fn visit(&mut self, points: &[([f64; 2], u32)], axis: usize) {
        if points.len() <= LEAF {
            return points.iter().for_each(|&point| self.offer(point));
        }
        let middle = points.len() / 2;
        let (low, high) = (&points[..middle], &points[middle + 1..]);
        let offset = self.place[axis] - points[middle].0[axis];
        let (near, far) = if offset < 0.0 { (low, high) } else { (high, low) };
        self.visit(near, axis ^ 1);
        if offset * offset < self.reach_squared {
            self.offer(points[middle]);
            self.visit(far, axis ^ 1);
        }
    }

    #[inline]
    fn offer(&mut self, ([x, y], index): ([f64; 2], u32)) {
        let (dx, dy) = (x - self.place[0], y - self.place[1]);
        let distance_squared = dx * dx + dy * dy;
        if distance_squared < self.reach_squared {
            self.keep(Neighbor { index, distance_squared });
        }
    }

    /// Keeping them in order would cost a mispredicted branch for each.
    #[inline]
    fn keep(&mut self, neighbor: Neighbor) {
        match self.found.get_mut(self.farthest) {
            Some(farthest) => *farthest = neighbor,
            None => self.found.push(neighbor),
        }
        if self.found.len() == self.count {
            // Numbers that are not negative have the order of their bits.
            let distances = self.found.iter().map(|near| near.distance_squared.to_bits());
            let (farthest, bits) = distances.enumerate().max_by_key(|&(_, bits)| bits).unwrap_or_default();
            (self.farthest, self.reach_squared) = (farthest, f64::from_bits(bits));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_agrees_with_sorting_every_point(
            points in prop::collection::vec([0..40u8, 0..40u8], 0..200),
            place in [0..50u8, 0..50u8],
            reach in 0..60u8,
            count in 1..12usize,
        ) {
            let (place, reach) = (place.map(f64::from), f64::from(reach));
            let apart = |point: &[u8; 2]| (0..2).map(|axis| (f64::from(point[axis]) - place[axis]).powi(2)).sum();
            let mut expected: Vec<f64> = points.iter().map(apart).filter(|&apart| apart <= reach * reach).collect();
            expected.sort_by(f64::total_cmp);
            expected.truncate(count);

            let (mut nearby, mut found) = (Nearby::default(), Vec::new());
            nearby.rebuild(points.iter().map(|point| point.map(f64::from)));
            nearby.find(place, reach, count, &mut found);
            found.sort_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
            prop_assert_eq!(found.iter().map(|near| apart(&points[near.index as usize])).collect::<Vec<_>>(), expected);
        }
    }
}
