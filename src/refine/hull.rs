//! The convex hull of the squares of a figure's pixels.

use super::outline::steps;
use crate::objects::Run;

#[derive(Default)]
pub struct Hull {
    /// Clockwise on screen, at least four. The top-left corner of pixel (x, y) is (x, y) here.
    pub vertices: Vec<[i32; 2]>,
    /// For each line between rows that the figure touches: its y, and how far left and right the figure goes.
    levels: Vec<[i32; 3]>,
}

impl Hull {
    pub fn wrap(&mut self, figure: &[Run]) {
        self.levels.clear();
        for row in figure.chunk_by(|a, b| a.y == b.y) {
            let [y, left, right] = [row[0].y, row[0].start, row[row.len() - 1].end].map(i32::from);
            match self.levels.last_mut() {
                Some(level) if level[0] == y => *level = [y, left.min(level[1]), right.max(level[2])],
                _ => self.levels.push([y, left, right]),
            }
            self.levels.push([y + 1, left, right]);
        }
        self.vertices.clear();
        extend_convexly(&mut self.vertices, self.levels.iter().map(|&[y, _, right]| [right, y]));
        extend_convexly(&mut self.vertices, self.levels.iter().rev().map(|&[y, left, _]| [left, y]));
    }

    pub fn area(&self) -> f64 {
        steps(&self.vertices).map(|(from, to)| i64::from((from[0] + to[0]) * (to[1] - from[1]))).sum::<i64>() as f64
            / 2.0
    }
}

/// Appends those of one side's `points` at which the hull turns.
fn extend_convexly(vertices: &mut Vec<[i32; 2]>, points: impl Iterator<Item = [i32; 2]>) {
    let begun = vertices.len();
    for [x, y] in points {
        while let [.., a, b] = vertices[begun..]
            && (b[0] - a[0]) * (y - b[1]) <= (b[1] - a[1]) * (x - b[0])
        {
            vertices.pop();
        }
        vertices.push([x, y]);
    }
}
