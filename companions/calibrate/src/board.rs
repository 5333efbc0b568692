//! The printed pattern, as the command line names it.

use nalgebra::Vector2;
use std::fmt;
use std::ops::RangeInclusive;

const SIDES: RangeInclusive<usize> = 3..=50;

/// In pixels, or on the board.
pub type Point = Vector2<f64>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Chessboard,
    Dots,
}

#[derive(Clone, Copy, Debug)]
pub struct Board {
    pub pattern: Pattern,
    /// How many points it has across, and down.
    pub columns: usize,
    pub rows: usize,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct BoardOptions {
    /// A chessboard with this many inner corners, where four squares meet, such as 9x6
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = sides)]
    chessboard: Option<[usize; 2]>,
    /// A square grid of this many dots, such as 7x6
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = sides)]
    dots: Option<[usize; 2]>,
}

impl BoardOptions {
    pub fn board(&self) -> Board {
        let pattern = if self.dots.is_some() { Pattern::Dots } else { Pattern::Chessboard };
        let [columns, rows] = self.dots.or(self.chessboard).expect("clap requires one of them");
        Board { pattern, columns, rows }
    }
}

impl Board {
    /// Row by row, from the board's middle, in units of their spacing.
    pub fn points(&self) -> Vec<Point> {
        let from_middle = |index: usize, count: usize| index as f64 - (count - 1) as f64 / 2.0;
        let at = |index| {
            Point::new(from_middle(index % self.columns, self.columns), from_middle(index / self.columns, self.rows))
        };
        (0..self.columns * self.rows).map(at).collect()
    }

    /// In how many ways, by turning it, its points may be numbered. Unlike corner squares tell its ends apart.
    pub fn symmetry(&self) -> usize {
        match self.pattern {
            Pattern::Chessboard if (self.columns + self.rows) % 2 == 1 => 1,
            _ if self.columns == self.rows => 4,
            _ => 2,
        }
    }

    /// What to say when a grid of another size is seen.
    pub fn advice_on(&self, [a, b]: [usize; 2]) -> String {
        let [columns, rows] = if (a < b) == (self.columns < self.rows) { [a, b] } else { [b, a] };
        let (option, counted) = match self.pattern {
            Pattern::Chessboard => ("--chessboard", "inner corners"),
            Pattern::Dots => ("--dots", "dots"),
        };
        format!(
            "a grid of {columns}x{rows} {counted} was seen; if that is the whole board, give {option} {columns}x{rows}"
        )
    }
}

impl fmt::Display for Board {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { columns, rows, .. } = self;
        match self.pattern {
            Pattern::Chessboard => write!(formatter, "chessboard of {columns}x{rows} inner corners"),
            Pattern::Dots => write!(formatter, "grid of {columns}x{rows} dots"),
        }
    }
}

fn sides(text: &str) -> Result<[usize; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|count| SIDES.contains(count));
    let sides =
        text.split_once(['x', 'X', '×', '*', ',']).and_then(|(columns, rows)| Some([side(columns)?, side(rows)?]));
    sides.ok_or_else(|| format!("it must be like 9x6, with each number from {} to {}", SIDES.start(), SIDES.end()))
}

pub fn spacing(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches("mm").trim().parse().ok();
    number.filter(|number: &f64| number.is_normal() && *number > 0.0).ok_or("it must be a number above 0, such as 24.5")
}
