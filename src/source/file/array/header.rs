//! What a header says of the array that follows it.

use crate::source::file::grid::Grid;
use crate::source::file::interpreter::Interpreter;
use anyhow::Result;
use image::metadata::Orientation;
use std::fs::File;
use std::io::BufReader;

/// One format's headers.
pub trait Headers: Send {
    /// Reads from the file's start, or from the end of the last array, up to the next array's samples.
    fn next(&mut self, file: &mut BufReader<File>, interpreter: &Interpreter) -> Result<Option<Array>>;
}

/// Frames that follow each other without gaps.
pub struct Array {
    pub grid: Grid,
    /// Stored for each pixel, whether the grid uses them or not.
    pub samples: usize,
    pub frames: u64,
    pub meaning: Meaning,
    pub orientation: Orientation,
}

/// What a stored sample stands for.
#[derive(Clone, Copy)]
pub enum Meaning {
    Stored,
    /// Black for 0, and else white.
    Truth,
    /// A big-endian unsigned number, stored as a signed one that is less by half its range.
    TopBitFlipped,
    Linear {
        zero: f64,
        scale: f64,
        blank: Option<f64>,
    },
}
