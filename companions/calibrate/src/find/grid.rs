//! Joins points into a grid, by stepping from each to where the next should be. The grid may be bent and slanted.

use crate::board::Point;
use std::collections::{BTreeMap, VecDeque};

/// The rest are ignored, so that a picture full of texture takes no long search.
const MAX_CANDIDATES: usize = 4096;
const MAX_SEEDS: usize = 256;
/// Grids of a fair size, after which no other seed is tried.
const MAX_GRIDS: usize = 6;
/// How far a point may be from where it was expected, in steps of the grid.
const TOLERANCE: f64 = 0.35;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub place: Point,
    /// What neighbours are compared by.
    pub measure: f64,
}

/// What a pattern's points must be like.
pub trait Rules {
    fn are_neighbours(&self, a: &Candidate, b: &Candidate) -> bool;

    /// Whether it can be a point of a grid that has these steps around it.
    fn suits(&self, _: &Candidate, _steps: [Point; 2]) -> bool {
        true
    }
}

/// A full rectangle of points, row by row.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub size: [usize; 2],
    pub points: Vec<Point>,
}

type Cell = [i32; 2];

impl Grid {
    pub fn at(&self, column: usize, row: usize) -> Point {
        self.points[row * self.size[0] + column]
    }

    pub fn from_fn(size: [usize; 2], point: impl Fn(usize, usize) -> Point) -> Self {
        Self { size, points: (0..size[0] * size[1]).map(|index| point(index % size[0], index / size[0])).collect() }
    }

    pub fn has_size(&self, [columns, rows]: [usize; 2]) -> bool {
        self.size == [columns, rows] || self.size == [rows, columns]
    }

    /// From the point at `index` to the next in its row, and in its column.
    pub fn steps(&self, index: usize) -> [Point; 2] {
        let ([columns, rows], column, row) = (self.size, index % self.size[0], index / self.size[0]);
        let around = |at: usize, count: usize| (at.saturating_sub(1), (at + 1).min(count - 1));
        let ((left, right), (top, bottom)) = (around(column, columns), around(row, rows));
        [
            (self.at(right, row) - self.at(left, row)) / (right - left) as f64,
            (self.at(column, bottom) - self.at(column, top)) / (bottom - top) as f64,
        ]
    }
}

/// A grid of the `wanted` size, either way up, or else the largest that there is.
pub fn find(candidates: &[Candidate], wanted: [usize; 2], rules: &impl Rules) -> Grid {
    let candidates = &candidates[..candidates.len().min(MAX_CANDIDATES)];
    let (mut largest, mut fair, mut is_spent) = (Grid::default(), 0, vec![false; candidates.len()]);
    for seed in (0..candidates.len()).step_by(candidates.len().div_ceil(MAX_SEEDS).max(1)) {
        let Some(cells) = (!is_spent[seed]).then(|| grow(candidates, seed, rules)).flatten() else {
            continue;
        };
        let grid = rectangle(&cells, candidates);
        if grid.has_size(wanted) {
            return grid;
        }
        if 2 * cells.len() > wanted[0] * wanted[1] {
            fair += 1;
            // A second try from within the same grid may go better, but a third would only starve other grids.
            cells.values().filter(|_| fair % 2 == 0).for_each(|&index| is_spent[index] = true);
        }
        largest = if grid.points.len() > largest.points.len() { grid } else { largest };
        if fair == MAX_GRIDS {
            break;
        }
    }
    largest
}

/// The index of the candidate in each cell that can be reached from `seed`.
fn grow(candidates: &[Candidate], seed: usize, rules: &impl Rules) -> Option<BTreeMap<Cell, usize>> {
    let mut queue = VecDeque::from([([0, 0], first_steps(candidates, seed, rules)?)]);
    let (mut cells, mut is_taken) = (BTreeMap::from([([0, 0], seed)]), vec![false; candidates.len()]);
    is_taken[seed] = true;
    while let Some((cell, mut steps)) = queue.pop_front() {
        let here = candidates[cells[&cell]];
        for (axis, sign) in [(0, 1), (1, 1), (0, -1), (1, -1)] {
            let beside = |along: i32, across: i32| {
                let offset = if axis == 0 { [along, across] } else { [across, along] };
                [cell[0] + offset[0], cell[1] + offset[1]]
            };
            let place = |cell: Cell| cells.get(&cell).map(|&index| candidates[index].place);
            let step_from = |along, across| Some(place(beside(along + 1, across))? - place(beside(along, across))?);
            // The same step in the row beside is a better guide than the step before.
            let own = sign.min(0);
            let known = [(own, 0), (own, 1), (own, -1), (own - sign, 0)];
            steps[axis] = known.into_iter().find_map(|(along, across)| step_from(along, across)).unwrap_or(steps[axis]);
            if cells.contains_key(&beside(sign, 0)) {
                continue;
            }
            let (expected, area) = (here.place + steps[axis] * f64::from(sign), steps[0].perp(&steps[1]));
            let miss = |index: &usize| {
                let offset = candidates[*index].place - expected;
                (offset.perp(&steps[0]).powi(2) + offset.perp(&steps[1]).powi(2)) / (area * area)
            };
            let near = (0..candidates.len()).filter(|index| miss(index) < TOLERANCE * TOLERANCE && !is_taken[*index]);
            let linked = near.filter(|&index| {
                rules.are_neighbours(&here, &candidates[index]) && rules.suits(&candidates[index], steps)
            });
            if let Some(next) = linked.min_by(|a, b| miss(a).total_cmp(&miss(b))) {
                is_taken[next] = true;
                cells.insert(beside(sign, 0), next);
                queue.push_back((beside(sign, 0), steps));
            }
        }
    }
    Some(cells)
}

/// To the seed's nearest neighbour, and to the nearest in another direction.
fn first_steps(candidates: &[Candidate], seed: usize, rules: &impl Rules) -> Option<[Point; 2]> {
    const NEAREST: usize = 12;
    let here = candidates[seed];
    let mut others: Vec<_> =
        candidates.iter().map(|other| ((other.place - here.place).norm_squared(), other)).collect();
    if others.len() > NEAREST {
        others.select_nth_unstable_by(NEAREST, |a, b| a.0.total_cmp(&b.0));
        others.truncate(NEAREST);
    }
    others.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut steps = others
        .iter()
        .skip(1)
        .filter(|(_, other)| rules.are_neighbours(&here, other))
        .map(|(_, other)| other.place - here.place);
    let first = steps.next()?;
    Some([first, steps.find(|step| step.perp(&first).abs() > 0.4 * step.norm() * first.norm())?])
}

/// On a slanted board a diagonal may be shorter than a side, and be taken for one. So each shear is tried.
fn rectangle(cells: &BTreeMap<Cell, usize>, candidates: &[Candidate]) -> Grid {
    let sheared = [[0, 1], [0, -1], [1, 0], [-1, 0], [0, 0]].map(|[across, down]| {
        let moved = |(&[x, y], &index): (&Cell, &usize)| ([x + across * y, y + down * x], candidates[index].place);
        trimmed(&cells.iter().map(moved).collect())
    });
    sheared.into_iter().max_by_key(|grid| grid.points.len()).unwrap_or_default()
}

/// Takes off the emptiest outer row or column until none of the rest has a gap.
fn trimmed(cells: &BTreeMap<Cell, Point>) -> Grid {
    let bound = |axis: usize, pick: fn(i32, i32) -> i32| cells.keys().map(|cell| cell[axis]).reduce(pick).unwrap_or(0);
    let (mut low, mut high) = ([0, 1].map(|axis| bound(axis, i32::min)), [0, 1].map(|axis| bound(axis, i32::max)));
    let mut count = cells.len();
    loop {
        let size = [0, 1].map(|axis| (high[axis] - low[axis] + 1) as usize);
        if size[0].min(size[1]) < 2 {
            return Grid::default();
        }
        if count == size[0] * size[1] {
            return Grid::from_fn(size, |column, row| cells[&[low[0] + column as i32, low[1] + row as i32]]);
        }
        let lines = [(0, low[0]), (0, high[0]), (1, low[1]), (1, high[1])].map(|(axis, at)| {
            let line = (low[1 - axis]..=high[1 - axis]).map(|other| if axis == 0 { [at, other] } else { [other, at] });
            (line.filter(|cell| cells.contains_key(cell)).count(), axis, at)
        });
        // Shares of lines of different lengths, over their common denominator.
        let (filled, axis, at) =
            lines.into_iter().min_by_key(|&(filled, axis, _)| filled * size[axis]).unwrap_or_default();
        if at == low[axis] {
            low[axis] += 1
        } else {
            high[axis] -= 1
        }
        count -= filled;
    }
}
