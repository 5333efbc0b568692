//! The events of zones and lines, and each client's place among them.
//!
//! A client's queue holds only a batch or so. The rest wait in the one history, so a slow client costs no memory.

use super::history::History;
use super::outbox::{Outbox, Piece};
use super::report::Report;
use crate::counting::Passage;
use crate::fields::{counts, json};
use crate::frame::{Stamp, epoch_us};
use centroidd_client::EventsStart;

const BATCH_BYTES: usize = 32 << 10;

pub struct EventHistory {
    pub run: String,
    /// Each with its frame's stamp and Unix time.
    history: History<(Passage, Stamp, i64)>,
    batch: Vec<u8>,
}

/// A client that has asked for events.
pub struct EventReader {
    /// It has been sent the events up to this one, or been told that they are gone.
    last: u64,
    pub is_behind: bool,
}

impl EventHistory {
    pub fn new(run: String) -> Self {
        Self { run, history: History::default(), batch: Vec::new() }
    }

    pub fn record(&mut self, Report { objects, stamp, .. }: &Report) {
        if objects.counts.passages.is_empty() {
            return;
        }
        self.history.reserve();
        let unix_us = epoch_us() + stamp.t_us as i64;
        objects.counts.passages.iter().for_each(|passage| self.history.push((passage.clone(), *stamp, unix_us)));
    }

    /// A reader of the events after `since`, or else of those to come.
    pub fn open(&self, since: Option<u64>) -> (EventReader, EventsStart) {
        let (since, mut start) = (since.unwrap_or(self.history.newest()), EventsStart::default());
        (start.missed, start.newest) = (self.history.after(since).0, self.history.newest());
        (EventReader { last: since + start.missed, is_behind: since < start.newest }, start)
    }

    /// Sends the reader's next batch, if it `has_room`.
    pub fn serve(&mut self, reader: &mut EventReader, has_room: bool, outbox: &mut Outbox) {
        if has_room && reader.last < self.history.newest() {
            let ((mut missed, events), out) = (self.history.after(reader.last), &mut self.batch);
            out.clear();
            for (passage, stamp, unix_us) in events {
                counts::event(out, br#"{"type":"event","#, passage);
                json::integer(out, br#","seq":"#, stamp.seq);
                json::integer(out, br#","t_us":"#, stamp.t_us);
                json::integer(out, br#","unix_us":"#, *unix_us);
                json::member(out, br#","run":"#, &self.run);
                if missed > 0 {
                    json::integer(out, br#","missed":"#, missed);
                }
                out.extend_from_slice(b"}\n");
                reader.last += 1 + std::mem::take(&mut missed);
                if out.len() >= BATCH_BYTES {
                    break;
                }
            }
            outbox.send([Piece::Own(out)]);
        }
        reader.is_behind = reader.last < self.history.newest();
    }
}
