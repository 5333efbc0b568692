//! Pairs rows with columns at the least total cost, where a row may also stay unpaired at a price.
//!
//! This is the shortest augmenting path method on a sparse graph. Most rows get their cheapest
//! column at once; a row's other edges are asked for only when it is drawn into a dispute.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// What it costs to leave a row unpaired. No edge costs more.
pub const UNPAIRED: i64 = 1 << 42;

/// How many edges one solution may follow, in all and for each row. Past that, a row whose
/// cheapest column is taken gets the cheapest free one, which bounds the time in a crowd.
const EFFORT: usize = 200_000;
const EFFORT_PER_ROW: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub column: u32,
    pub cost: i64,
}

pub trait Graph {
    /// If one of the row's other edges is cheaper after all, it is taken to cost as much as this one.
    fn cheapest(&mut self, row: usize) -> Option<Edge>;

    /// Appends a row's edges.
    fn edges(&mut self, row: usize, edges: &mut Vec<Edge>);
}

/// Keep one from frame to frame: it reuses its memory.
#[derive(Default)]
pub struct Assignment {
    rows: Vec<Row>,
    columns: Vec<Column>,
    edges: Vec<Edge>,
    /// For each row whose cheapest column is taken: that cost, and the row.
    disputed: Vec<(i64, usize)>,
    /// The columns that the present search has reached, and those of them that it has yet to leave.
    reached: Vec<u32>,
    frontier: BinaryHeap<Reverse<Place>>,
    effort_left: usize,
}

#[derive(Clone, Default)]
struct Row {
    paired: Option<Edge>,
    least_cost: i64,
    edges: Option<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Column {
    row: Option<usize>,
    /// Each paired row has the column with its least cost plus price. Free columns cost nothing.
    price: i64,
    /// The end of the shortest path to it in the present search.
    best: Step,
}

/// A path's length and then its column, in one number so that the heap need not branch to compare them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place(u64);

impl Place {
    const COLUMN_BITS: u32 = (UNPAIRED as u64).leading_zeros();

    fn new(length: i64, column: u32) -> Self {
        Self((length as u64) << Self::COLUMN_BITS | u64::from(column))
    }

    fn split(self) -> (i64, usize) {
        ((self.0 >> Self::COLUMN_BITS) as i64, (self.0 % (1 << Self::COLUMN_BITS)) as usize)
    }
}

/// The last step of a path: `row` takes `edge`, or gives up its column if there is none.
#[derive(Clone, Copy)]
struct Step {
    length: i64,
    row: usize,
    edge: Option<Edge>,
}

impl Step {
    const UNREACHED: Self = Self { length: i64::MAX, row: 0, edge: None };
}

impl Assignment {
    pub fn solve(&mut self, rows: usize, columns: usize, graph: &mut impl Graph) {
        self.rows.clear();
        self.rows.resize(rows, Row::default());
        self.columns.clear();
        self.columns.resize(columns, Column { row: None, price: 0, best: Step::UNREACHED });
        self.edges.clear();
        self.disputed.clear();
        self.effort_left = EFFORT + EFFORT_PER_ROW * rows;
        for row in 0..rows {
            let Some(edge) = graph.cheapest(row) else { continue };
            self.rows[row].least_cost = edge.cost;
            if let Some(rival) = self.row_of(edge.column as usize)
                && let Some(held) = self.rows[rival].paired
            {
                if held.cost <= edge.cost {
                    self.disputed.push((edge.cost, row));
                    continue;
                }
                self.pair(rival, None);
                self.disputed.push((held.cost, rival));
            }
            self.pair(row, Some(edge));
        }
        // A row far from every column would go a long way for a free one, and then lose it to a nearer row.
        self.disputed.sort_unstable();
        for index in 0..self.disputed.len() {
            let end = self.shortest_path(self.disputed[index].1, graph);
            self.augment(end);
        }
    }

    pub fn unpaired_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| self.rows[row].paired.is_none())
    }

    pub fn row_of(&self, column: usize) -> Option<usize> {
        self.columns[column].row
    }

    /// Returns the edge that the row had before.
    fn pair(&mut self, row: usize, edge: Option<Edge>) -> Option<Edge> {
        if let Some(edge) = edge {
            self.columns[edge.column as usize].row = Some(row);
        }
        std::mem::replace(&mut self.rows[row].paired, edge)
    }

    /// The end of the cheapest chain of rows, each taking the next one's column, that starts at `root`.
    fn shortest_path(&mut self, root: usize, graph: &mut impl Graph) -> Step {
        let mut end = Step { length: UNPAIRED + 1, row: root, edge: None };
        self.frontier.clear();
        self.leave(root, 0, &mut end, graph);
        while let Some((length, column)) = self.frontier.pop().map(|Reverse(place)| place.split())
            && length < end.length
            && self.effort_left > 0
        {
            if let Column { row: Some(row), price, best } = self.columns[column]
                && let Some(held) = self.rows[row].paired
                && best.length == length
            {
                self.leave(row, length - held.cost - price, &mut end, graph);
            }
        }
        end
    }

    /// Extends the paths that come to `row` with length `so_far`.
    fn leave(&mut self, row: usize, so_far: i64, end: &mut Step, graph: &mut impl Graph) {
        if so_far + UNPAIRED + 1 < end.length {
            *end = Step { length: so_far + UNPAIRED + 1, row, edge: None };
        }
        let least_cost = self.rows[row].least_cost;
        let edges = self.rows[row].edges.get_or_insert_with(|| {
            let start = self.edges.len();
            graph.edges(row, &mut self.edges);
            self.edges[start..].iter_mut().for_each(|edge| edge.cost = edge.cost.max(least_cost));
            start..self.edges.len()
        });
        self.effort_left = self.effort_left.saturating_sub(edges.len());
        for &edge in &self.edges[edges.clone()] {
            let column = &mut self.columns[edge.column as usize];
            let step = Step { length: so_far + edge.cost + column.price, row, edge: Some(edge) };
            if step.length >= end.length.min(column.best.length) {
                continue;
            }
            if column.row.is_none() {
                *end = step;
                continue;
            }
            if std::mem::replace(&mut column.best, step).edge.is_none() {
                self.reached.push(edge.column);
            }
            self.frontier.push(Reverse(Place::new(step.length, edge.column)));
        }
    }

    fn augment(&mut self, end: Step) {
        let mut step = Some(end);
        while let Some(Step { row, edge, .. }) = step {
            step = self.pair(row, edge).map(|given_up| self.columns[given_up.column as usize].best);
        }
        for column in self.reached.drain(..) {
            let column = &mut self.columns[column as usize];
            column.price += (end.length - std::mem::replace(&mut column.best, Step::UNREACHED).length).max(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const COLUMNS: usize = 6;

    /// In hundredths of [`UNPAIRED`].
    type Costs = [Option<i64>; COLUMNS];
    const UNIT: i64 = UNPAIRED / 100;

    fn edges_of(costs: &Costs) -> impl Iterator<Item = Edge> {
        (0..).zip(costs).filter_map(|(column, cost)| cost.map(|cost| Edge { column, cost: cost * UNIT }))
    }

    impl Graph for Vec<Costs> {
        fn cheapest(&mut self, row: usize) -> Option<Edge> {
            edges_of(&self[row]).min_by_key(|edge| edge.cost)
        }

        fn edges(&mut self, row: usize, edges: &mut Vec<Edge>) {
            edges.extend(edges_of(&self[row]));
        }
    }

    fn least_cost(rows: &[Costs], taken: u32) -> i64 {
        let Some((first, rest)) = rows.split_first() else { return 0 };
        let free = edges_of(first).filter(|edge| taken >> edge.column & 1 == 0);
        let totals = free.map(|edge| edge.cost / UNIT + least_cost(rest, taken | 1 << edge.column));
        totals.fold(100 + least_cost(rest, taken), i64::min)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn no_other_pairing_costs_less(
            mut rows in prop::collection::vec(prop::array::uniform(prop::option::of(0..=100i64)), 0..9),
        ) {
            let mut assignment = Assignment::default();
            assignment.solve(rows.len(), COLUMNS, &mut rows);
            let mut total = 0;
            for (row, costs) in rows.iter().enumerate() {
                let column = assignment.rows[row].paired.map(|edge| edge.column as usize);
                prop_assert!(column.is_none_or(|column| assignment.row_of(column) == Some(row)));
                total += column.map_or(100, |column| costs[column].unwrap());
            }
            prop_assert_eq!(total, least_cost(&rows, 0));
        }
    }
}
