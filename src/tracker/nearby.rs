//! Finds the points nearest a place. A grid is quickest where they are spread out, and a k-d tree within each
//! crowded cell keeps it quick however they are bunched.

use std::ops::Range;

/// Ranges this short are scanned rather than split.
const LEAF: usize = 8;
const POINTS_PER_CELL: f64 = 3.0;

type Point = ([f64; 2], u32);

#[derive(Default)]
pub struct Nearby {
    /// Each point with its index, cell by cell. Within a cell, a range's middle splits it, by x and y in turn.
    points: Vec<Point>,
    /// Where each cell's points start, row by row, and where the last one's end.
    starts: Vec<u32>,
    grid: Cells,
}

#[derive(Clone, Copy, Default)]
struct Cells {
    origin: [f64; 2],
    side: f64,
    cells_per_pixel: f64,
    /// Columns and rows.
    shape: [usize; 2],
}

impl Cells {
    fn around(points: impl ExactSizeIterator<Item = [f64; 2]>) -> Self {
        let cells = (points.len() as f64 / POINTS_PER_CELL).max(1.0);
        let (origin, end) = points.fold(([f64::MAX; 2], [f64::MIN; 2]), |(low, high), [x, y]| {
            ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)])
        });
        let [width, height] = [0, 1].map(|axis| (end[axis] - origin[axis]).max(1.0));
        let side = (width * height / cells).sqrt().max(width.max(height) / cells);
        Self { origin, side, cells_per_pixel: 1.0 / side, shape: [width, height].map(|it| (it / side) as usize + 1) }
    }

    /// The nearest column or row.
    #[inline]
    fn line(&self, point: [f64; 2], axis: usize) -> usize {
        (((point[axis] - self.origin[axis]) * self.cells_per_pixel) as u32 as usize).min(self.shape[axis] - 1)
    }

    fn cell(&self, point: [f64; 2]) -> usize {
        self.line(point, 1) * self.shape[0] + self.line(point, 0)
    }

    /// Whether all that is within reach of `point` lies in one cell.
    #[inline]
    fn encloses(&self, point: [f64; 2], cell: [usize; 2], reach_squared: f64) -> bool {
        let [x, y] = [0, 1].map(|axis| self.offset(point, axis, cell[axis]));
        let room = (0.499_999 * self.side - x.max(y)).max(0.0);
        reach_squared < room * room
    }

    /// From the middle of that column or row.
    #[inline]
    fn offset(&self, point: [f64; 2], axis: usize, line: usize) -> f64 {
        (point[axis] - self.origin[axis] - (f64::from(line as u32) + 0.5) * self.side).abs()
    }

    /// No point of that column or row is nearer, even allowing for rounding.
    #[inline]
    fn squared_distance(&self, point: [f64; 2], axis: usize, line: usize) -> f64 {
        let distance = (self.offset(point, axis, line) - 0.500_001 * self.side).max(0.0);
        distance * distance
    }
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
    pub fn rebuild(&mut self, given: impl ExactSizeIterator<Item = [f64; 2]> + Clone) {
        let Self { points, starts, grid } = self;
        *grid = Cells::around(given.clone());
        points.resize(given.len(), Point::default());
        starts.clear();
        // Enough for a grid of any shape, so that the same number of points never allocates again.
        starts.reserve(2 * points.len() + 8);
        starts.resize(grid.shape[0] * grid.shape[1] + 1, 0);
        given.clone().for_each(|point| starts[grid.cell(point)] += 1);
        let (mut total, mut most) = (0, 0);
        for start in starts.iter_mut() {
            (total, most) = (total + *start, most.max(*start));
            *start = total;
        }
        for point in given.zip(0..) {
            let start = &mut starts[grid.cell(point.0)];
            *start -= 1;
            points[*start as usize] = point;
        }
        if most as usize > LEAF {
            starts.windows(2).for_each(|cell| split(&mut points[cell[0] as usize..cell[1] as usize], 0));
        }
    }

    /// Replaces `found` with the nearest `count` points of those at most `reach` away, in any order.
    pub fn find(&self, place: [f64; 2], reach: f64, count: usize, found: &mut Vec<Neighbor>) {
        found.clear();
        let mut search = Search { place, count, farthest: count, reach_squared: (reach * reach).next_up(), found };
        let [column, row] = [0, 1].map(|axis| self.grid.line(place, axis));
        let cell = row * self.grid.shape[0] + column;
        let own = self.starts[cell] as usize..self.starts[cell + 1] as usize;
        search.visit(&self.points[own.clone()], 0);
        if self.grid.encloses(place, [column, row], search.reach_squared) {
            return;
        }
        self.search_row(&mut search, row, own);
        let (mut above, mut below) = ((0..row).rev(), row + 1..self.grid.shape[1]);
        let mut search_next = |row: Option<usize>| {
            row.is_some_and(|row| {
                let start = self.starts[row * self.grid.shape[0] + column] as usize;
                self.search_row(&mut search, row, start..start)
            })
        };
        while search_next(above.next()) | search_next(below.next()) {}
    }

    /// Goes out both ways from the points that are `done`, past any empty cells. Returns whether the row was within reach.
    #[inline(always)]
    fn search_row(&self, search: &mut Search, row: usize, done: Range<usize>) -> bool {
        let (grid, down) = (&self.grid, self.grid.squared_distance(search.place, 1, row));
        if down >= search.reach_squared {
            return false;
        }
        let starts = &self.starts[row * grid.shape[0]..][..=grid.shape[0]];
        let mut cell_of = |point: usize| {
            let column = grid.line(self.points[point].0, 0);
            (down + grid.squared_distance(search.place, 0, column) < search.reach_squared).then(|| {
                let cell = starts[column] as usize..starts[column + 1] as usize;
                search.visit(&self.points[cell.clone()], 0);
                cell
            })
        };
        let (mut left, mut right) = (done.start, done.end);
        let (mut first, mut end) = (starts[0] as usize, starts[grid.shape[0]] as usize);
        while right < end || left > first {
            if right < end {
                match cell_of(right) {
                    Some(cell) => right = cell.end,
                    None => end = right,
                }
            }
            if left > first {
                match cell_of(left - 1) {
                    Some(cell) => left = cell.start,
                    None => first = left,
                }
            }
        }
        true
    }
}

fn split(points: &mut [Point], axis: usize) {
    if points.len() > LEAF {
        let (low, _, high) = points.select_nth_unstable_by(points.len() / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        split(low, axis ^ 1);
        split(high, axis ^ 1);
    }
}

impl Search<'_> {
    #[inline(always)]
    fn visit(&mut self, points: &[Point], axis: usize) {
        if points.len() <= LEAF {
            return points.iter().for_each(|&point| self.offer(point));
        }
        self.descend(points, axis);
    }

    fn descend(&mut self, points: &[Point], axis: usize) {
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
    fn offer(&mut self, ([x, y], index): Point) {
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
        if self.count == 1 {
            (self.farthest, self.reach_squared) = (0, neighbor.distance_squared);
        } else if self.found.len() == self.count {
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
            outlier in prop::option::of([0..=255u8, 0..=255u8]),
            place in [0..50u8, 0..50u8],
            reach in 0..60u8,
            count in 1..12usize,
        ) {
            let points: Vec<_> = points.into_iter().chain(outlier).collect();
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
