//! Reads a pipe without ever waiting long for its writer, who may stall or never come.
//!
//! A wait that runs out is a [`io::ErrorKind::WouldBlock`] error, after which reading goes on where it was.

use super::clip::{Clip, Decoded};
use super::{replay, y4m};
use crate::recording::{self, Recorded};
use crate::ring::Slots;
use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

const LONGEST_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

struct Pipe(File);

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A named pipe that has yet to have a writer would read as ended, but does not poll so.
        match poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&LONGEST_WAIT)) {
            Ok(0) | Err(Errno::INTR) => Err(io::ErrorKind::WouldBlock.into()),
            Ok(_) => self.0.read(buffer),
            Err(error) => Err(error.into()),
        }
    }
}

/// Whether `error` means only that the writer has nothing for now.
pub fn is_silence(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}

/// Y4M or a recording, as its first bytes will tell.
pub struct Piped {
    unread: Option<BufReader<Pipe>>,
    clip: Option<Box<dyn Clip>>,
}

impl Piped {
    pub fn new(pipe: File) -> Self {
        Self { unread: Some(BufReader::new(Pipe(pipe))), clip: None }
    }
}

impl Clip for Piped {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        if let Some(pipe) = &mut self.unread {
            ensure!(!pipe.fill_buf()?.is_empty(), "it is empty");
        }
        if let Some(pipe) = self.unread.take() {
            self.clip = Some(match pipe.buffer().iter().zip(recording::MAGIC).all(|(byte, magic)| byte == magic) {
                true => Box::new(replay::Replay::new(pipe)),
                false => Box::new(y4m::Reader::new(pipe, None)),
            });
        }
        self.clip.as_mut().map_or(Ok(None), |clip| clip.read(slots))
    }

    fn fps(&self) -> Option<f64> {
        self.clip.as_ref()?.fps()
    }

    fn recorded(&self) -> Option<Arc<Recorded>> {
        self.clip.as_ref()?.recorded()
    }
}
