//! PFM and its half-precision twin PHM: a kind, a width, a height and a number whose sign gives the byte order.

use super::header::{Array, Headers, Meaning};
use crate::source::file::clip::CUT_SHORT;
use crate::source::file::grid::{Grid, NumberKind, SampleType, checked_size};
use crate::source::file::interpreter::Interpreter;
use anyhow::{Context, Result, ensure};
use image::metadata::Orientation;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

const MAX_LINE: u64 = 4096;

pub fn is_pfm(start: &[u8]) -> bool {
    matches!(start, [b'P', b'F' | b'f' | b'H' | b'h', space, ..] if space.is_ascii_whitespace())
}

pub struct Pfm;

impl Headers for Pfm {
    fn next(&mut self, file: &mut BufReader<File>, _: &Interpreter) -> Result<Option<Array>> {
        if file.fill_buf()?.trim_ascii_start().first() != Some(&b'P') {
            return Ok(None);
        }
        let [kind, width, height, order] = [word(file)?, word(file)?, word(file)?, word(file)?];
        let (samples, bits) = match kind.as_str() {
            "PF" => (3, 32),
            "Pf" => (1, 32),
            "PH" => (3, 16),
            "Ph" => (1, 16),
            _ => return Ok(None),
        };
        let bad = || format!("its PFM header gives {width:?}, {height:?} and {order:?} for its size and byte order");
        let size = checked_size(width.parse().ok().with_context(bad)?, height.parse().ok().with_context(bad)?)?;
        let number = SampleType::new(NumberKind::Float, bits, order.parse::<f64>().ok().with_context(bad)? > 0.0)?;
        let grid = Grid::interleaved(size, number, samples, samples);
        // The bottom row comes first.
        Ok(Some(Array { grid, samples, frames: 1, meaning: Meaning::Stored, orientation: Orientation::FlipVertical }))
    }
}

/// Also takes the space that ends it, which on Windows may be two bytes.
fn word(file: &mut BufReader<File>) -> Result<String> {
    let (mut word, mut line) = (String::new(), file.take(MAX_LINE));
    loop {
        ensure!(line.limit() > 0, "its PFM header has no end");
        let byte = *line.fill_buf()?.first().context(CUT_SHORT)?;
        line.consume(1);
        match byte {
            b'#' if word.is_empty() => drop(line.skip_until(b'\n')?),
            b'\r' if line.fill_buf()?.starts_with(b"\n") => {}
            _ if !byte.is_ascii_whitespace() => word.push(byte.into()),
            _ if !word.is_empty() => return Ok(word),
            _ => {}
        }
    }
}
