//! Finds a board's points in a picture.

mod centre;
mod dots;
mod grey;
mod grid;
mod saddles;

pub use grey::Grey;

use crate::board::{Board, Pattern, Point};
use anyhow::Result;
use grid::Grid;

/// The search starts in the picture halved until it is no larger than this, which is quick and forgives blur.
const USUAL_SIDE: usize = 1000;
const MIN_SIDE: usize = 32;
/// How many more times it is halved, if the board is not found.
const COARSER_LEVELS: usize = 2;

pub enum Sighting {
    /// In the order of [`Board::points`], as seen from the front.
    Whole(Vec<Point>),
    /// The columns and rows of a grid that is not the board's.
    Other([usize; 2]),
    Nothing,
}

pub fn find(picture: Grey, board: &Board) -> Result<Sighting> {
    if picture.width.min(picture.height) < MIN_SIDE {
        return Ok(Sighting::Nothing);
    }
    let halve = |level: &Grey| (level.width.min(level.height) >= 2 * MIN_SIDE).then(|| level.halved());
    let levels: Vec<_> = std::iter::successors(Some(picture), halve).collect();
    let usual = levels.iter().position(|it| it.width.max(it.height) <= USUAL_SIDE).unwrap_or(levels.len() - 1);
    let (full, wanted, mut largest) = (levels[0].blurred(), [board.columns, board.rows], [0, 0]);
    let plain = (usual..levels.len()).take(1 + COARSER_LEVELS).chain((0..usual).rev()).map(|level| (level, false));
    // Overexposure parts a chessboard's dark squares at their corners, and widening them joins them again.
    let darkened =
        (usual..levels.len()).take(2).filter(|_| board.pattern == Pattern::Chessboard).map(|level| (level, true));
    for (level, is_darkened) in plain.chain(darkened) {
        let coarse = if is_darkened {
            Some(levels[level].darkened().blurred())
        } else {
            (level > 0).then(|| levels[level].blurred())
        };
        let scale = f64::from(1 << level);
        for grid in grids(coarse.as_ref().unwrap_or(&full), board)? {
            log::debug!("at a scale of 1/{scale}, the best grid is {:?}", grid.size);
            if grid.has_size(wanted) {
                let grid =
                    Grid::from_fn(grid.size, |column, row| grid.at(column, row).map(|it| (it + 0.5) * scale - 0.5));
                if let Some(points) = located(&full, &upright(grid, &full, board), board.pattern, scale) {
                    return Ok(Sighting::Whole(points));
                }
            } else if grid.points.len() > largest[0] * largest[1] {
                largest = grid.size;
            }
        }
    }
    Ok(if largest[0].min(largest[1]) >= 3 { Sighting::Other(largest) } else { Sighting::Nothing })
}

fn grids(smooth: &Grey, board: &Board) -> Result<Vec<Grid>> {
    let wanted = [board.columns, board.rows];
    Ok(match board.pattern {
        Pattern::Chessboard => vec![grid::find(&saddles::find(smooth), wanted, &saddles::Squares(smooth))],
        Pattern::Dots => dots::find(smooth)?.iter().map(|dots| grid::find(dots, wanted, &dots::Dots)).collect(),
    })
}

/// Numbers the points from a dark corner square, if the board's ends differ, and otherwise from the top left.
fn upright(grid: Grid, picture: &Grey, board: &Board) -> Grid {
    let size @ [columns, rows] = [board.columns, board.rows];
    let grid = if grid.size == size { grid } else { Grid::from_fn(size, |column, row| grid.at(row, column)) };
    let [across, down] = grid.steps(0);
    let is_mirrored = across.perp(&down) < 0.0;
    let mut grid = Grid::from_fn(size, |column, row| grid.at(column, if is_mirrored { rows - 1 - row } else { row }));
    let is_upside_down = if board.pattern == Pattern::Chessboard && (columns + rows) % 2 == 1 {
        let square = |column: usize| (grid.at(column, 0) + grid.at(column + 1, 1)) / 2.0;
        picture.at(square(0).x, square(0).y) > picture.at(square(1).x, square(1).y)
    } else {
        grid.at(0, 0).sum() > grid.at(columns - 1, rows - 1).sum()
    };
    if is_upside_down {
        grid.points.reverse();
    }
    grid
}

/// `scale` is the size of the pixels in which the grid was found.
fn located(picture: &Grey, grid: &Grid, pattern: Pattern, scale: f64) -> Option<Vec<Point>> {
    let radius = |step: Point| match pattern {
        // A board's outer squares are often cut short, and a lens bends long edges.
        Pattern::Chessboard => step * (0.3 * step.norm()).clamp(3.0, 10.0 * scale) / step.norm(),
        Pattern::Dots => step / 2.0,
    };
    let locate = |(index, &start)| centre::centre(picture, start, grid.steps(index).map(radius));
    grid.points.iter().enumerate().map(locate).collect()
}
