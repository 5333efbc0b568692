//! Plays a recording.

use super::clip::{Clip, Decoded};
use crate::recording::{Reader, Recorded, RecordedFrame};
use crate::ring::Slots;
use anyhow::Result;
use std::io::Read;
use std::sync::Arc;

pub struct Replay<R> {
    reader: Reader<R>,
    /// The times of the first and the latest frame, and how many steps lie between.
    span: Option<(u64, u64, u64)>,
}

impl<R: Read> Replay<R> {
    pub fn new(file: R) -> Self {
        Self { reader: Reader::new(file), span: None }
    }
}

impl<R: Read + Send> Clip for Replay<R> {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        let Some(RecordedFrame { slot, layout, t_us }) = self.reader.read(slots)? else { return Ok(None) };
        self.span = Some(self.span.map_or((t_us, t_us, 0), |(first_us, _, steps)| (first_us, t_us, steps + 1)));
        Ok(Some(Decoded { slot, layout, t_us: Some(t_us) }))
    }

    /// The average so far; before there is one, the rate that the source was set to.
    fn fps(&self) -> Option<f64> {
        match self.span? {
            (first_us, latest_us, steps) if latest_us > first_us => {
                Some(steps as f64 * 1e6 / (latest_us - first_us) as f64)
            }
            _ => self.reader.settings()?.config.get("source")?.get("fps")?.as_f64().filter(|&fps| fps > 0.0),
        }
    }

    fn recorded(&self) -> Option<Arc<Recorded>> {
        self.reader.settings()
    }
}
