//! Carries frames from capture to processing without copying or allocating.
//!
//! A slot goes writable → waiting → in flight → free. There are enough slots for every stage to
//! hold its share, so a camera never waits for one: under overload the oldest waiting frame goes.

mod memory;
mod slots;
pub(crate) mod threads;

pub use memory::{Allocator, Heap, Memory, PAGE};
pub use slots::{SLACK, Slot, Slots};

use crate::frame::{Layout, Stamp};
use crossbeam_channel::{Receiver, SendTimeoutError, Sender, TrySendError, bounded};
use std::sync::Arc;
use std::time::Duration;

/// A filled slot.
pub struct Frame {
    pub slot: Slot,
    pub layout: Layout,
    pub stamp: Stamp,
    /// The name of the file it came from, if any.
    pub input: Option<Arc<str>>,
}

/// What happens to a new frame when the queue is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overload {
    /// It waits for room, so none is lost.
    Wait,
    /// It displaces the oldest waiting frame.
    DropOldest,
}

/// Processing has stopped, so nobody will take the frame.
#[derive(Debug, thiserror::Error)]
#[error("processing has stopped")]
pub struct Closed;

/// The capture end of the ring. Dropping it ends the stream after the waiting frames.
pub struct Producer {
    pub slots: Slots,
    queue: Sender<Frame>,
    oldest: Option<Receiver<Frame>>,
}

/// Builds a ring in which `waiting` frames can queue while processing holds `in_flight` more.
pub fn ring(
    allocator: Arc<dyn Allocator>,
    waiting: usize,
    in_flight: usize,
    overload: Overload,
) -> (Producer, Receiver<Frame>) {
    let (queue, frames) = bounded(waiting);
    let oldest = (overload == Overload::DropOldest).then(|| frames.clone());
    (Producer { slots: Slots::new(allocator, waiting + in_flight), queue, oldest }, frames)
}

impl Producer {
    /// Ends the stream after the waiting frames, and starts another that waits when it is full.
    pub fn restart(&mut self) -> Receiver<Frame> {
        let (queue, frames) = bounded(self.queue.capacity().unwrap_or(1));
        (self.queue, self.oldest) = (queue, None);
        frames
    }

    /// Queues a frame once there is room, whatever the ring's [`Overload`], or hands it back after `patience`.
    pub fn offer(&mut self, frame: Frame, patience: Duration) -> Result<Option<Frame>, Closed> {
        match self.queue.send_timeout(frame, patience) {
            Ok(()) => Ok(None),
            Err(SendTimeoutError::Timeout(frame)) => Ok(Some(frame)),
            Err(SendTimeoutError::Disconnected(_)) => Err(Closed),
        }
    }

    /// Queues a frame, and returns how many waiting frames were dropped to make room.
    /// Only a ring that waits can tell that processing has stopped.
    pub fn send(&mut self, mut frame: Frame) -> Result<u64, Closed> {
        let Some(oldest) = &self.oldest else {
            return self.queue.send(frame).map(|()| 0).map_err(|_| Closed);
        };
        let mut dropped = 0;
        while let Err(TrySendError::Full(refused)) = self.queue.try_send(frame) {
            frame = refused;
            dropped += u64::from(oldest.try_recv().is_ok());
        }
        Ok(dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, Format};
    use std::collections::HashSet;

    fn frame(producer: &mut Producer, seq: u64) -> Frame {
        let layout = Layout::packed(8, 8, Format::Gray, Depth::EIGHT).unwrap();
        let slot = producer.slots.take_for(layout.byte_len()).unwrap();
        Frame { slot, layout, stamp: Stamp { seq, t_us: 0 }, input: None }
    }

    #[test]
    fn overload_drops_the_oldest_and_counts_it() {
        let (mut producer, frames) = ring(Arc::new(Heap), 2, 1, Overload::DropOldest);
        let mut addresses = HashSet::new();
        let mut dropped = 0;
        for seq in 0..10 {
            let frame = frame(&mut producer, seq);
            addresses.insert(frame.slot.as_ptr());
            dropped += producer.send(frame).unwrap();
        }
        assert_eq!(frames.try_iter().map(|frame| frame.stamp.seq).collect::<Vec<_>>(), [8, 9]);
        assert_eq!(dropped, 8);
        assert_eq!(addresses.len(), 4, "slots are reused");
    }

    #[test]
    fn a_waiting_ring_loses_nothing() {
        let (mut producer, frames) = ring(Arc::new(Heap), 1, 1, Overload::Wait);
        std::thread::spawn(move || {
            for seq in 0..100 {
                let frame = frame(&mut producer, seq);
                producer.send(frame).unwrap();
            }
        });
        assert!(frames.iter().map(|frame| frame.stamp.seq).eq(0..100));
    }

    #[test]
    fn a_waiting_ring_notices_that_processing_stopped() {
        let (mut producer, _) = ring(Arc::new(Heap), 1, 1, Overload::Wait);
        let frame = frame(&mut producer, 0);
        assert!(producer.send(frame).is_err());
    }

    #[test]
    fn an_offer_to_a_full_ring_comes_back_and_displaces_nothing() {
        let (mut producer, frames) = ring(Arc::new(Heap), 1, 1, Overload::DropOldest);
        let refused = [0, 1].map(|seq| {
            let frame = frame(&mut producer, seq);
            producer.offer(frame, Duration::ZERO).unwrap().map(|frame| frame.stamp.seq)
        });
        assert_eq!(refused, [None, Some(1)]);
        assert!(frames.try_iter().map(|frame| frame.stamp.seq).eq([0]));
    }

    #[test]
    fn slots_grow_while_an_old_one_is_still_owned() {
        let mut slots = Slots::new(Arc::new(Heap), 0);
        let small = slots.take_for(10).unwrap();
        drop(slots.take_for(PAGE).unwrap());
        drop(small);
        let large = slots.take().unwrap();
        assert!(large.len() >= PAGE + SLACK);
        assert_eq!((large.as_ptr() as usize % PAGE, large.len() % PAGE), (0, 0));
    }
}
