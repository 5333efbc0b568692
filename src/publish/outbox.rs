//! Writes to a client without ever waiting for it.

use super::ledger::{Bytes, CHUNK_OVERHEAD, Ledger};
use crate::frame::monotonic_us;
use mio::net::UnixStream;
use rustix::ioctl::{Getter, Opcode, ioctl};
use std::collections::VecDeque;
use std::io::{ErrorKind, IoSlice, Write};
use std::sync::Arc;

const CHUNKS_PER_WRITE: usize = 64;

/// Part of a message.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Copied if it has to be queued.
    Own(&'a [u8]),
    Shared(&'a Bytes),
}

impl<'a> Piece<'a> {
    fn bytes(self) -> &'a [u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Shared(bytes) => bytes,
        }
    }
}

pub struct Outbox {
    pub socket: UnixStream,
    /// What the kernel would not take yet, each chunk with how much of it has gone.
    queue: VecDeque<(Bytes, usize)>,
    queued_bytes: usize,
    pub ledger: Ledger,
    /// Since when the queue has not moved, while it holds anything.
    pub stuck_since_us: u64,
    /// The socket was full at the last write.
    blocked: bool,
    broken: bool,
}

impl Outbox {
    pub fn new(socket: UnixStream, ledger: Ledger) -> Self {
        Self {
            socket,
            queue: VecDeque::new(),
            queued_bytes: 0,
            ledger,
            stuck_since_us: 0,
            blocked: false,
            broken: false,
        }
    }

    /// Writes what fits, in one system call, and queues the rest.
    pub fn send<const N: usize>(&mut self, pieces: [Piece<'_>; N]) {
        let direct = self.is_empty() && !self.broken;
        let mut written = if direct { self.write(&pieces.map(|piece| IoSlice::new(piece.bytes()))) } else { 0 };
        for piece in pieces {
            let length = piece.bytes().len();
            if written < length && !self.broken {
                let bytes = match piece {
                    Piece::Own(bytes) => Arc::new(bytes.to_vec()),
                    Piece::Shared(bytes) => Arc::clone(bytes),
                };
                if self.is_empty() {
                    self.stuck_since_us = monotonic_us();
                }
                self.ledger.hold(&bytes);
                self.queue.push_back((bytes, written));
                self.queued_bytes += length - written;
            }
            written = written.saturating_sub(length);
        }
    }

    /// Writes some of the queue.
    pub fn flush(&mut self) {
        if !self.can_flush() {
            return;
        }
        let queue = std::mem::take(&mut self.queue);
        let chunks = queue.iter().take(CHUNKS_PER_WRITE).map(|(bytes, sent)| IoSlice::new(&bytes[*sent..]));
        let mut written = self.write(&chunks.collect::<Vec<_>>());
        self.queue = queue;
        if self.broken {
            return self.abandon();
        }
        if written > 0 {
            self.stuck_since_us = monotonic_us();
        }
        self.queued_bytes -= written;
        while let Some((bytes, sent)) = self.queue.front_mut() {
            let left = bytes.len() - *sent;
            if written < left {
                *sent += written;
                break;
            }
            written -= left;
            self.ledger.release(bytes);
            self.queue.pop_front();
        }
    }

    fn write(&mut self, slices: &[IoSlice<'_>]) -> usize {
        let written = match self.socket.write_vectored(slices) {
            Ok(written) => written,
            Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
            Err(_) => {
                self.abandon();
                0
            }
        };
        self.blocked = written < slices.iter().map(|slice| slice.len()).sum();
        written
    }

    pub fn mark_writable(&mut self) {
        self.blocked = false;
    }

    /// Discards what is queued, and all that is sent from now on.
    pub fn abandon(&mut self) {
        std::mem::take(&mut self.queue).iter().for_each(|(bytes, _)| self.ledger.release(bytes));
        (self.queued_bytes, self.broken) = (0, true);
    }

    pub fn is_broken(&self) -> bool {
        self.broken
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn can_flush(&self) -> bool {
        !self.is_empty() && !self.blocked
    }

    /// The memory that the queue holds on to.
    pub fn footprint(&self) -> usize {
        self.queued_bytes + self.queue.len() * CHUNK_OVERHEAD
    }

    /// Whether the client has read everything, the kernel's buffer included.
    pub fn is_all_read(&self) -> bool {
        self.is_empty() && is_drained(&self.socket)
    }
}

/// Whether the other end has read all that was written to a Unix socket.
#[allow(unsafe_code)]
pub fn is_drained(socket: impl std::os::fd::AsFd) -> bool {
    const SIOCOUTQ: Opcode = libc::TIOCOUTQ as Opcode;
    // SAFETY: on a socket, SIOCOUTQ writes one `int` and has no other effect.
    let unread = unsafe { ioctl(socket, Getter::<SIOCOUTQ, libc::c_int>::new()) }.unwrap_or(0);
    // The kernel counts whole buffers, and holds back one byte of the last while it wakes us.
    unread <= 1
}

impl Drop for Outbox {
    fn drop(&mut self) {
        self.abandon();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn bytes_arrive_whole_and_in_order_however_little_fits() {
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        let mut outbox = Outbox::new(ours, Ledger::default());
        let body: Bytes = Arc::new((0..100_003u32).map(|index| (index % 251) as u8).collect());
        let (mut expected, mut received) = (Vec::<u8>::new(), Vec::<u8>::new());
        for head in 0..40 {
            outbox.send([Piece::Own(&[head; 7]), Piece::Shared(&body), Piece::Own(b"")]);
            expected.extend([head; 7].iter().chain(body.iter()));
        }
        assert!(outbox.footprint() > 30 * body.len() && outbox.ledger.total() < 2 * body.len());
        while !outbox.is_all_read() {
            let _ = (&mut theirs).take(30_011).read_to_end(&mut received);
            outbox.mark_writable();
            outbox.flush();
        }
        assert!(received == expected);
        assert_eq!((outbox.footprint(), outbox.ledger.total()), (0, 0));
    }
}
