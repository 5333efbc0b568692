//! Applies the user's word on what files' samples mean, and warns of what is doubtful.

use crate::source::Reading;
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What a file is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Frames,
    Reference,
    Mask,
}

/// A source warns of each once, however many files it plays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    Depth,
    NotANumber,
    Clipped,
    Stretched,
    OtherChannels,
    OtherImages,
}

/// Its clones share their memory.
#[derive(Clone)]
pub struct Interpreter {
    pub reading: Reading,
    pub purpose: Purpose,
    file: Arc<str>,
    history: Arc<Mutex<History>>,
}

#[derive(Default)]
struct History {
    doubts: BTreeSet<Doubt>,
    has_met_numbers: bool,
    has_met_channels: bool,
    /// The channel of the frames so far, where none is chosen.
    only_channel: Option<u64>,
}

impl Interpreter {
    pub fn new(reading: Reading, purpose: Purpose) -> Self {
        Self { reading, purpose, file: "".into(), history: Arc::default() }
    }

    /// Warnings name `file` from now on.
    pub fn turn_to(&mut self, file: &str) {
        self.file = file.into();
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn warn_once(&self, doubt: Doubt, message: std::fmt::Arguments) {
        if self.history().doubts.insert(doubt) {
            log::warn!("{}: {message}", self.file);
        }
    }

    /// Notes that samples were float, signed or wide, and so had no full scale of their own.
    pub fn meet_numbers(&self) {
        self.history().has_met_numbers = true;
    }

    pub fn has_met_numbers(&self) -> bool {
        self.history().has_met_numbers
    }

    /// Which of a file's `count` channels to read, from 0.
    pub fn choose_channel(&self, count: u64) -> Result<u64> {
        self.history().has_met_channels = true;
        let Some(chosen) = self.reading.channel.map(u64::from) else {
            bail!("it holds {count} channels, which are not moments in time; set source.channel, from 1 to {count}");
        };
        ensure!((1..=count).contains(&chosen), "source.channel is {chosen}, but it holds {count} channels");
        Ok(chosen - 1)
    }

    /// Whether to read a file that holds just `channel` of a set of `count`. Files of one channel need no choice.
    pub fn wants_file_of(&self, channel: u64, count: u64) -> Result<bool> {
        if self.reading.channel.is_none() && *self.history().only_channel.get_or_insert(channel) == channel {
            return Ok(true);
        }
        Ok(self.choose_channel(count)? == channel)
    }

    /// Names the settings that the first frame had no use for.
    pub fn warn_of_idle_settings(&self) {
        let (history, file) = (self.history(), &self.file);
        if self.reading.is_scaled() && !history.has_met_numbers {
            log::warn!("{file}: source.scale and source.offset leave its samples alone, as they are unsigned");
        }
        if self.reading.channel.is_some_and(|channel| channel > 1) && !history.has_met_channels {
            log::warn!("{file}: it has no channels for source.channel to choose from, and is read whole");
        }
    }
}
