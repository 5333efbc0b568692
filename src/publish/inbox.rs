//! Splits what a client sends into lines.

use std::io::{ErrorKind, Read};

/// The longest request, without its newline.
pub const MAX_LINE_BYTES: usize = 64 << 10;
const READ_BYTES: usize = 4096;

pub struct LineTooLong;

#[derive(Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    /// This much of the buffer is known to hold no newline.
    searched: usize,
    /// The socket had nothing more at the last read.
    drained: bool,
    ended: bool,
}

impl Inbox {
    pub fn mark_readable(&mut self) {
        self.drained = false;
    }

    /// Whether [`Self::line`] may give something without more arriving.
    pub fn has_more(&self) -> bool {
        if self.ended { !self.buffer.is_empty() } else { !self.drained }
    }

    /// Whether every line that the client will ever send has been taken.
    pub fn is_finished(&self) -> bool {
        self.ended && self.buffer.is_empty()
    }

    /// The next whole line. The last needs no newline. Nothing is read after one that is too long.
    pub fn line(&mut self, socket: &mut impl Read) -> Result<Option<Vec<u8>>, LineTooLong> {
        loop {
            let newline = self.buffer[self.searched..].iter().position(|&byte| byte == b'\n');
            let length = newline.map_or(self.buffer.len(), |offset| self.searched + offset);
            if length > MAX_LINE_BYTES {
                *self = Self { ended: true, ..Self::default() };
                return Err(LineTooLong);
            }
            if newline.is_some() || (self.ended && length > 0) {
                self.searched = 0;
                return Ok(Some(self.buffer.drain(..length + usize::from(newline.is_some())).collect()));
            }
            self.searched = length;
            if self.ended || self.drained {
                return Ok(None);
            }
            self.read(socket);
        }
    }

    fn read(&mut self, socket: &mut impl Read) {
        let mut chunk = [0; READ_BYTES];
        match socket.read(&mut chunk) {
            Ok(count @ 1..) => self.buffer.extend_from_slice(&chunk[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.drained = true,
            Ok(0) | Err(_) => self.ended = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(mut input: &[u8]) -> Vec<Option<usize>> {
        let mut inbox = Inbox::default();
        let lines = std::iter::from_fn(|| inbox.line(&mut input).transpose());
        lines.map(|line| line.ok().map(|line| line.trim_ascii_end().len())).collect()
    }

    #[test]
    fn the_last_line_needs_no_newline() {
        assert_eq!(lengths(b"ab\r\n\nc"), [Some(2), Some(0), Some(1)]);
    }

    #[test]
    fn the_limit_is_inclusive_and_final() {
        let then_another = |length| [&vec![b'x'; length][..], b"\ny\n"].concat();
        assert_eq!(lengths(&then_another(MAX_LINE_BYTES)), [Some(MAX_LINE_BYTES), Some(1)]);
        assert_eq!(lengths(&then_another(MAX_LINE_BYTES + 1)), [None]);
    }
}
