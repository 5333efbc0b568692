//! One client's state.

use super::events::{EventHistory, EventReader};
use super::inbox::Inbox;
use super::ledger::Ledger;
use super::newest::Newest;
use super::outbox::{Outbox, Piece};
use super::reply::{self, Because, Reply};
use super::report::Cursor;
use super::subscriber::{MAX_QUEUED_BYTES, Subscriber, Terms};
use crate::backend::Demand;
use crate::frame::monotonic_us;
use centroidd_client::{Encoding, ErrorCode, Failure, SourceEvent, SourceState};
use mio::event::Event;
use mio::net::UnixStream;
use mio::{Interest, Registry, Token};
use serde_json::Value;
use std::io;
use std::sync::Arc;

/// The kernel doubles this. It then holds a crowd's records, so that the poll loop need not be woken to write the rest.
const PACKED_BUFFER_BYTES: usize = 512 << 10;

/// Who is at the other end of a connection, on the kernel's word.
#[derive(Clone, Copy, Debug)]
pub struct Peer {
    pub uid: u32,
    pub gid: u32,
}

/// What the request in hand is waiting for. Later requests wait their turn, so replies keep their order.
pub enum Awaited {
    Frame {
        fields: Option<Demand>,
        deadline_us: u64,
    },
    /// The answer to a call, after which the subscription starts if there is one.
    Answer(Option<Terms>),
}

pub struct Connection {
    pub token: Token,
    pub peer: Peer,
    pub inbox: Inbox,
    pub outbox: Outbox,
    pub subscriber: Option<Subscriber>,
    pub event_reader: Option<EventReader>,
    /// Of the request in hand.
    pub id: Option<Value>,
    pub awaited: Option<Awaited>,
    /// The fields that it has polled for, and will likely poll for again.
    polled_fields: Demand,
    /// Frames in replies are counted apart from the subscription's.
    polled: Cursor,
    watches_writes: bool,
}

impl Connection {
    pub fn new(mut socket: UnixStream, token: Token, registry: &Registry, ledger: Ledger) -> io::Result<Self> {
        let credentials = rustix::net::sockopt::socket_peercred(&socket)?;
        registry.register(&mut socket, token, Interest::READABLE)?;
        Ok(Self {
            token,
            peer: Peer { uid: credentials.uid.as_raw(), gid: credentials.gid.as_raw() },
            inbox: Inbox::default(),
            outbox: Outbox::new(socket, ledger),
            subscriber: None,
            event_reader: None,
            id: None,
            awaited: None,
            polled_fields: Demand::default(),
            polled: Cursor::default(),
            watches_writes: false,
        })
    }

    pub fn note(&mut self, event: &Event) {
        self.inbox.mark_readable();
        self.outbox.mark_writable();
        if event.is_write_closed() {
            self.outbox.abandon();
        }
    }

    /// Answers the request in hand.
    pub fn reply(&mut self, outcome: Result<Reply, Failure>) {
        self.awaited = None;
        reply::send(&mut self.outbox, self.id.take().as_ref(), outcome);
    }

    pub fn await_frame(&mut self, fields: Option<Demand>, timeout_ms: u64) {
        self.polled_fields = self.polled_fields | fields.unwrap_or_default();
        let deadline_us = monotonic_us().saturating_add(timeout_ms.saturating_mul(1000));
        self.awaited = Some(Awaited::Frame { fields, deadline_us });
    }

    pub fn reply_with_frame(&mut self, newest: &mut Newest, fields: Option<Demand>) {
        self.awaited = None;
        let mut head = reply::opening(self.id.take().as_ref(), true);
        head.extend_from_slice(b",\"frame\":");
        self.polled.advance(&newest.report, &mut head);
        self.outbox.send([
            Piece::Own(&head),
            Piece::Shared(newest.line(newest.report.choice(fields, None), Encoding::Json)),
            Piece::Own(b"}\n"),
        ]);
    }

    pub fn subscribe(&mut self, terms: Terms, source: &SourceEvent) {
        self.reply(Ok(Reply::of(source)));
        if terms.encoding == Encoding::Packed {
            // The kernel grants what its limit allows, and a smaller buffer is only slower.
            let _ = rustix::net::sockopt::set_socket_send_buffer_size(&self.outbox.socket, PACKED_BUFFER_BYTES);
        }
        let earlier = self.subscriber.take();
        let subscriber = self.subscriber.insert(Subscriber::new(terms, earlier));
        if source.state != SourceState::Streaming {
            subscriber.tell(&Arc::new(source.clone()), &mut self.outbox);
        }
    }

    /// Hands over a new frame, and returns how many frames that made it skip.
    pub fn offer(&mut self, newest: &mut Newest) -> u64 {
        if let Some(Awaited::Frame { fields, .. }) = self.awaited
            && newest.report.has(fields)
        {
            self.reply_with_frame(newest, fields);
        }
        self.subscriber.as_mut().map_or(0, |subscriber| subscriber.offer(newest, &mut self.outbox))
    }

    /// Sends the next of the events that it has asked for.
    pub fn send_events(&mut self, history: &mut EventHistory) {
        let has_room = self.has_room_for_events();
        if let Some(reader) = &mut self.event_reader {
            history.serve(reader, has_room, &mut self.outbox);
        }
        self.event_reader.take_if(|_| self.outbox.is_broken());
    }

    /// A subscriber's queue may never be empty, so its events join that whenever a frame could.
    fn has_room_for_events(&self) -> bool {
        self.subscriber.as_ref().map_or(self.outbox.is_empty(), |it| it.has_room(&self.outbox))
    }

    /// What the frames to come must give for it.
    pub fn demand(&self, newest: Option<&Newest>) -> Demand {
        self.subscriber.as_ref().map_or(Demand::default(), |it| it.demand(newest, &self.outbox)) | self.polled_fields
    }

    /// Does whatever has become possible or due, short of taking requests.
    pub fn tend(&mut self, newest: Option<&mut Newest>, source: &SourceEvent, now_us: u64) {
        self.outbox.flush();
        if self.deadline_us().is_some_and(|deadline| now_us >= deadline || self.outbox.is_broken()) {
            self.reply(Err(ErrorCode::NoFrame.because(format!("no frame came in time; the source is {source}"))));
        }
        self.subscriber.take_if(|_| self.outbox.is_broken());
        if let Some(subscriber) = &mut self.subscriber {
            if let Some(newest) = newest {
                subscriber.catch_up(newest, &mut self.outbox);
            }
            subscriber.keep_alive(source, now_us, &mut self.outbox);
        }
    }

    /// Asks to hear of the client's reads only while something waits on them, as each would wake the loop.
    pub fn update_interest(&mut self, registry: &Registry) {
        let wanted = !self.outbox.is_empty() || self.subscriber.as_ref().is_some_and(Subscriber::is_owed_a_frame);
        if wanted != self.watches_writes {
            self.watches_writes = wanted;
            let interest = if wanted { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
            if registry.reregister(&mut self.outbox.socket, self.token, interest).is_err() {
                self.outbox.abandon();
            }
        }
    }

    pub fn takes_json(&self) -> bool {
        self.deadline_us().is_some() || self.subscriber.as_ref().is_some_and(|it| it.encoding() == Encoding::Json)
    }

    pub fn deadline_us(&self) -> Option<u64> {
        match self.awaited {
            Some(Awaited::Frame { deadline_us, .. }) => Some(deadline_us),
            _ => None,
        }
    }

    /// A client that does not read its replies is not read either.
    pub fn takes_requests(&self) -> bool {
        self.awaited.is_none() && self.outbox.footprint() < MAX_QUEUED_BYTES && self.inbox.has_more()
    }

    pub fn is_finished(&self) -> bool {
        let is_streamed_to = self.subscriber.is_some() || self.event_reader.is_some();
        self.inbox.is_finished() && self.awaited.is_none() && !is_streamed_to && self.outbox.is_empty()
    }

    /// Whether the loop has something to do here that no event will announce.
    pub fn needs_attention(&self) -> bool {
        let is_owed_events = self.event_reader.as_ref().is_some_and(|it| it.is_behind) && self.has_room_for_events();
        self.takes_requests() || self.outbox.can_flush() || self.is_finished() || is_owed_events
    }
}
