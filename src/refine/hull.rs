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

/// Appends those of one side's `points` at which the hull turns. There are at least two.
fn extend_convexly(vertices: &mut Vec<[i32; 2]>, mut points: impl Iterator<Item = [i32; 2]>) {
    let (begun, Some(first), Some(mut middle)) = (vertices.len(), points.next(), points.next()) else { return };
    let turns = |a: [i32; 2], b: [i32; 2], c: [i32; 2]| (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0]);
    let add = |vertices: &mut Vec<[i32; 2]>, point| {
        while let [.., a, b] = vertices[begun..]
            && !turns(a, b, point)
        {
            vertices.pop();
        }
        vertices.push(point);
    };
    vertices.push(first);
    let mut before = first;
    for after in points {
        // Most points lie in line with their neighbours or within them, which is quicker to tell.
        if turns(before, middle, after) {
            add(vertices, middle);
        }
        (before, middle) = (middle, after);
    }
    add(vertices, middle);
}
