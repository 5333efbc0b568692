//! Reads the formats that hold raw arrays of numbers, each after a header: FITS, PFM and NumPy's.

mod fits;
mod header;
mod npy;
mod pfm;

use super::clip::{CUT_SHORT, Clip, Decoded, zeroed};
use super::interpreter::Interpreter;
use crate::ring::Slots;
use anyhow::{Result, ensure};
use header::{Array, Headers, Meaning};
use std::fs::File;
use std::io::{BufReader, Read, Seek};

pub fn recognize(start: &[u8]) -> Option<Box<dyn Headers>> {
    match start {
        _ if start.starts_with(fits::MAGIC) => Some(Box::new(fits::Fits::default())),
        _ if start.starts_with(npy::MAGIC) => Some(Box::new(npy::Npy::default())),
        _ if pfm::is_pfm(start) => Some(Box::new(pfm::Pfm)),
        _ => None,
    }
}

pub struct Arrays {
    file: BufReader<File>,
    headers: Box<dyn Headers>,
    interpreter: Interpreter,
    /// With the count of the frames that are still to come.
    array: Option<Array>,
    frame_count: u64,
}

impl Arrays {
    pub fn new(file: BufReader<File>, headers: Box<dyn Headers>, interpreter: Interpreter) -> Self {
        Self { file, headers, interpreter, array: None, frame_count: 0 }
    }
}

impl Clip for Arrays {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        if self.array.as_ref().is_none_or(|array| array.frames == 0) {
            self.array = self.headers.next(&mut self.file, &self.interpreter)?;
            self.frame_count = self.frame_count.saturating_add(self.array.as_ref().map_or(0, |array| array.frames));
        }
        let Some(array) = self.array.as_mut().filter(|array| array.frames > 0) else { return Ok(None) };
        let [width, height] = array.grid.size.map(|side| side as usize);
        let length = width * height * array.samples * array.grid.number.bytes;
        ensure!(self.file.stream_position()? + length as u64 <= self.file.get_ref().metadata()?.len(), CUT_SHORT);
        let mut stored = zeroed(length)?;
        self.file.read_exact(&mut stored)?;
        array.frames -= 1;

        let mut still = match array.meaning {
            Meaning::Stored => array.grid.read(stored, &self.interpreter)?,
            Meaning::Truth => {
                stored.iter_mut().for_each(|byte| *byte = if *byte == 0 { 0 } else { u8::MAX });
                array.grid.read(stored, &self.interpreter)?
            }
            Meaning::TopBitFlipped => {
                stored.iter_mut().step_by(array.grid.number.bytes).for_each(|byte| *byte ^= 0x80);
                array.grid.read(stored, &self.interpreter)?
            }
            Meaning::Linear { zero, scale, blank } => {
                let meaning = |sample| if Some(sample) == blank { f64::NAN } else { zero + scale * sample };
                array.grid.read_numbers(&stored, meaning, &self.interpreter)?
            }
        };
        still.orientation = array.orientation;
        still.into_slot(slots).map(Some)
    }

    fn frame_count(&self) -> Option<u64> {
        Some(self.frame_count)
    }
}
