//! The views that have been collected, and the parts of the frame that they cover.

use crate::board::{Board, Point};
use crate::solve::{self, Model, Solution};
use anyhow::Result;

/// More would add nothing, so a long video's are thinned out.
const MAX_VIEWS: usize = 256;
/// A view is new if the board has moved by this share of the frame's diagonal.
const MIN_MOVE: f64 = 0.02;
/// The frame is divided into this many parts across and down.
const PARTS: [usize; 2] = [5, 4];

pub struct View {
    /// For people: the file or frame that it is from.
    pub name: String,
    pub points: Vec<Point>,
}

pub struct Views {
    pub size: [u32; 2],
    pub all: Vec<View>,
    /// In pixels.
    min_move: f64,
}

/// The furthest that a point has moved between two sightings of a board, which may be numbered from opposite ends.
pub fn movement(a: &[Point], b: &[Point]) -> f64 {
    let furthest =
        |b: &mut dyn Iterator<Item = &Point>| a.iter().zip(b).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max);
    furthest(&mut b.iter()).min(furthest(&mut b.iter().rev()))
}

impl Views {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, all: Vec::new(), min_move: MIN_MOVE * f64::from(size[0]).hypot(size[1].into()) }
    }

    pub fn diagonal(&self) -> f64 {
        f64::from(self.size[0]).hypot(self.size[1].into())
    }

    pub fn is_new(&self, points: &[Point]) -> bool {
        self.all.iter().all(|view| movement(&view.points, points) >= self.min_move)
    }

    /// Returns whether it differs from all the others, and so was added.
    pub fn add(&mut self, view: View) -> bool {
        log::debug!("{} has points at {:.2?}", view.name, Vec::from_iter(view.points.iter().map(|it| [it.x, it.y])));
        let is_new = self.is_new(&view.points);
        self.all.extend(is_new.then_some(view));
        if self.all.len() > MAX_VIEWS {
            self.min_move *= 1.5;
            std::mem::take(&mut self.all).into_iter().for_each(|view| _ = self.add(view));
        }
        is_new
    }

    pub fn solve(&self, model: Model, board: &Board) -> Result<Solution> {
        solve::lens(model, board, self.size, &Vec::from_iter(self.all.iter().map(|view| &view.points[..])))
    }

    /// The x, y, width and height of each part of the frame in which no point has been seen.
    pub fn uncovered(&self) -> Vec<[f64; 4]> {
        let [width, height] = [0, 1].map(|axis| f64::from(self.size[axis]) / PARTS[axis] as f64);
        let mut is_covered = [[false; PARTS[0]]; PARTS[1]];
        for point in self.all.iter().flat_map(|view| &view.points) {
            is_covered[((point.y / height) as usize).min(PARTS[1] - 1)]
                [((point.x / width) as usize).min(PARTS[0] - 1)] = true;
        }
        let parts = (0..PARTS[1]).flat_map(|row| (0..PARTS[0]).map(move |column| (column, row)));
        let open = parts.filter(|&(column, row)| !is_covered[row][column]);
        open.map(|(column, row)| [column as f64 * width - 0.5, row as f64 * height - 0.5, width, height]).collect()
    }

    /// The same in words, such as "top left, right".
    pub fn uncovered_in_words(&self) -> Option<String> {
        const NAMES: [[&str; 3]; 3] =
            [["top left", "top", "top right"], ["left", "middle", "right"], ["bottom left", "bottom", "bottom right"]];
        let third = |middle: f64, axis: usize| (3.0 * middle / f64::from(self.size[axis])) as usize;
        let mut places = Vec::from_iter(
            self.uncovered()
                .iter()
                .map(|[x, y, width, height]| (third(y + height / 2.0, 1), third(x + width / 2.0, 0))),
        );
        places.sort_unstable();
        places.dedup();
        (!places.is_empty()).then(|| Vec::from_iter(places.iter().map(|&(row, column)| NAMES[row][column])).join(", "))
    }
}
