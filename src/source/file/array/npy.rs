//! NumPy's `.npy`: a Python dictionary with the array's type, order and shape.

use super::header::{Array, Headers, Meaning};
use crate::source::file::grid::{Grid, NumberKind, SampleType, checked_size};
use crate::source::file::interpreter::Interpreter;
use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use std::fs::File;
use std::io::{BufReader, Read};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER: u32 = 65_535;
/// A last axis of up to this length holds each pixel's samples; a longer one is the width.
const MAX_SAMPLES: u64 = 4;

#[derive(Default)]
pub struct Npy {
    is_read: bool,
}

impl Headers for Npy {
    fn next(&mut self, file: &mut BufReader<File>, interpreter: &Interpreter) -> Result<Option<Array>> {
        if std::mem::replace(&mut self.is_read, true) {
            return Ok(None);
        }
        let header = read_header(file)?.replace('"', "'").replace(' ', "");
        let entry = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);
        let (number, meaning) = parse_type(entry("'descr':'", '\'').unwrap_or("records"))?;
        let lengths = entry("'shape':(", ')').context("its NumPy header gives no shape")?.split_terminator(',');
        let shape: Vec<u64> = lengths.map(|length| length.trim_end_matches('L').parse()).collect::<Result<_, _>>()?;
        let (frames, height, width, samples) = match shape[..] {
            [height, width] => (1, height, width, 1),
            [height, width, samples @ 1..=MAX_SAMPLES] => (1, height, width, samples as usize),
            [frames, height, width] | [frames, 1, height, width @ (5..)] => (frames, height, width, 1),
            [frames, height, width, samples @ 1..=MAX_SAMPLES] => (frames, height, width, samples as usize),
            _ => bail!("its array's shape is {shape:?}, not [frames,] height, width [, up to {MAX_SAMPLES} channels]"),
        };
        let size = checked_size(width, height)?;
        let (mut grid, mut channel_step) = (Grid::interleaved(size, number, samples, samples), 1);
        if header.contains("'fortran_order':True") {
            ensure!(frames == 1, "its frames are mingled in Fortran's order; save numpy.ascontiguousarray of it");
            (grid.steps, channel_step) = ([height as usize, 1], (width * height) as usize);
        }
        if samples == 2 || samples > 1 && interpreter.reading.channel.is_some() {
            grid.channels = vec![interpreter.choose_channel(samples as u64)? as usize];
        }
        grid.channels.iter_mut().for_each(|channel| *channel *= channel_step);
        Ok(Some(Array { grid, samples, frames, meaning, orientation: Orientation::NoTransforms }))
    }
}

fn read_header(file: &mut impl Read) -> Result<String> {
    let (mut start, mut length) = ([0; MAGIC.len() + 2], [0; 4]);
    file.read_exact(&mut start)?;
    let version = start[MAGIC.len()];
    file.read_exact(&mut length[..if version == 1 { 2 } else { 4 }])?;
    let length = u32::from_le_bytes(length);
    ensure!(length <= MAX_HEADER, "its NumPy header is longer than the limit of {MAX_HEADER} bytes");
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header)?;
    Ok(String::from_utf8_lossy(&header).into_owned())
}

/// A type such as `<f4` or `|u1`.
fn parse_type(name: &str) -> Result<(SampleType, Meaning)> {
    let (kind, meaning, bytes) = match name.as_bytes() {
        [_, b'b', b'1'] => (NumberKind::Unsigned, Meaning::Truth, &b'1'),
        [_, b'u', bytes @ b'1'..=b'8'] => (NumberKind::Unsigned, Meaning::Stored, bytes),
        [_, b'i', bytes @ b'1'..=b'8'] => (NumberKind::Signed, Meaning::Stored, bytes),
        [_, b'f', bytes @ b'1'..=b'8'] => (NumberKind::Float, Meaning::Stored, bytes),
        _ => bail!("it is a NumPy array of {name:?}, not of plain numbers"),
    };
    Ok((SampleType::new(kind, 8 * usize::from(bytes - b'0'), name.starts_with('>'))?, meaning))
}
