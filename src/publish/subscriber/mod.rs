//! Decides which frames and events one subscriber is sent, and when.

use super::history::History;
use super::newest::Newest;
use super::outbox::{Outbox, Piece};
use super::reply::{Because, Reply};
use super::report::{Cursor, Report, Revision};
use crate::backend::{Demand, Plan};
use crate::fields::json;
use crate::frame::monotonic_us;
use centroidd_client::{Encoding, ErrorCode, Failure, Heartbeat, ImageLayout, Mode, SourceEvent, Subscription};
use std::sync::Arc;

/// Nothing more is queued for a client that has this much waiting.
pub const MAX_QUEUED_BYTES: usize = 4 << 20;
/// The same for one that takes images, which must ride out a slow disk.
const MAX_QUEUED_IMAGE_BYTES: usize = 64 << 20;
/// While the queues of all clients hold this much, one that takes images gets a frame only once it has read the last.
const SHARED_IMAGE_BYTES: usize = 128 << 20;
/// Records up to this size are one part, and go with their line, so that the client is woken once.
const ONE_WRITE_BYTES: usize = 16 << 10;
const HEARTBEAT_US: u64 = 1_000_000;

/// A subscription that has been checked.
pub struct Terms {
    mode: Mode,
    fields: Option<Demand>,
    classes: Option<Vec<String>>,
    period_us: u64,
    images: bool,
    pub encoding: Encoding,
}

impl Terms {
    pub fn new(wanted: &Subscription, revision: &Revision) -> Result<Self, Failure> {
        if let Some(unknown) = wanted.classes.iter().flatten().find(|name| !revision.classes.contains(name)) {
            let message = format!("there is no class {unknown:?}; the classes are {}", revision.classes.join(", "));
            return Err(ErrorCode::BadRequest.because(message));
        }
        if wanted.max_fps.is_some_and(|fps| fps <= 0.0) {
            return Err(ErrorCode::BadRequest.because("max_fps must be above 0"));
        }
        Ok(Self {
            mode: wanted.mode,
            fields: wanted.fields.as_ref().map(Demand::from_iter),
            classes: wanted.classes.clone(),
            period_us: wanted.max_fps.map_or(0, |fps| (1e6 / fps) as u64),
            images: wanted.images,
            encoding: wanted.encoding,
        })
    }
}

pub struct Subscriber {
    terms: Terms,
    cursor: Cursor,
    /// The earliest capture time that the rate limit lets through.
    due_us: u64,
    last_sent_us: u64,
    /// The newest frame is to be sent once the one before has been read.
    owed: bool,
    /// Changes of the source that wait for the owed frame, or for room, and how many of those have been dealt with.
    held: History<Arc<SourceEvent>>,
    released: u64,
    /// The revision and the plan of the latest `config` event.
    announced: Option<(u64, Arc<Plan>)>,
    head: Vec<u8>,
}

impl Subscriber {
    /// The counts of missed frames carry on from an `earlier` subscription.
    pub fn new(terms: Terms, earlier: Option<Self>) -> Self {
        Self {
            terms,
            cursor: earlier.map(|earlier| earlier.cursor).unwrap_or_default(),
            due_us: 0,
            last_sent_us: monotonic_us(),
            owed: false,
            held: History::default(),
            released: 0,
            announced: None,
            head: Vec::new(),
        }
    }

    /// Sends the newest frame now, later or never. Returns how many frames this made it skip.
    pub fn offer(&mut self, newest: &mut Newest, outbox: &mut Outbox) -> u64 {
        let is_early = self.terms.images && newest.report.pixels_follow && newest.pixels.is_none();
        if is_early || self.cursor.is_at(&newest.report) {
            return 0;
        }
        let superseded = std::mem::take(&mut self.owed);
        self.release_events(outbox);
        let is_due = superseded || newest.report.stamp.t_us >= self.due_us;
        let wanted = is_due && self.is_complete(newest) && self.has_room(outbox);
        if wanted && self.terms.mode == Mode::All {
            self.send_frame(newest, outbox);
        } else if wanted {
            self.owed = true;
            self.catch_up(newest, outbox);
        }
        u64::from(superseded) + u64::from(!wanted)
    }

    /// Sends what was held back, if the client has read enough.
    pub fn catch_up(&mut self, newest: &mut Newest, outbox: &mut Outbox) {
        if self.owed && self.is_complete(newest) && outbox.is_all_read() {
            self.owed = false;
            self.send_frame(newest, outbox);
        }
        self.release_events(outbox);
    }

    pub fn tell(&mut self, event: &Arc<SourceEvent>, outbox: &mut Outbox) {
        self.held.push(Arc::clone(event));
        self.release_events(outbox);
    }

    /// Shows a client that has been sent nothing for a while that the daemon is still there.
    pub fn keep_alive(&mut self, source: &SourceEvent, now_us: u64, outbox: &mut Outbox) {
        if now_us >= self.last_sent_us + HEARTBEAT_US {
            self.last_sent_us = now_us;
            if outbox.is_all_read() {
                let mut heartbeat = Heartbeat::default();
                (heartbeat.source, heartbeat.t_us) = (source.clone(), now_us);
                Reply::of(&heartbeat).send_as("heartbeat", outbox);
            }
        }
    }

    pub fn is_owed_a_frame(&self) -> bool {
        self.owed
    }

    pub fn encoding(&self) -> Encoding {
        self.terms.encoding
    }

    pub fn takes_images(&self) -> bool {
        self.terms.images
    }

    /// What the frames to come must give for it.
    pub fn demand(&self, newest: Option<&Newest>, outbox: &Outbox) -> Demand {
        let fields = self.terms.fields.unwrap_or_default();
        match self.pixels_due_us(outbox) {
            None => fields,
            Some(_) if newest.is_some_and(|newest| self.has_announced(&newest.report)) => fields | Demand::PIXELS,
            Some(_) => fields | Demand::PIXELS | Demand::BACKGROUNDS,
        }
    }

    /// The earliest capture time of a frame whose pixels it would take.
    pub fn pixels_due_us(&self, outbox: &Outbox) -> Option<u64> {
        (self.terms.images && self.has_room(outbox)).then_some(if self.owed { 0 } else { self.due_us })
    }

    /// Whether the frame has all that the terms need.
    fn is_complete(&self, Newest { report, pixels, .. }: &Newest) -> bool {
        let can_replay = || pixels.is_some() && (report.standalone.is_some() || self.has_announced(report));
        report.has(self.terms.fields) && (!self.terms.images || can_replay())
    }

    /// A background that has been learned, or started again, is news within one revision.
    fn has_announced(&self, report: &Report) -> bool {
        let is_same =
            |(rev, plan): &(_, Arc<Plan>)| *rev == report.revision.event.rev && plan.classes == report.plan.classes;
        self.announced.as_ref().is_some_and(is_same)
    }

    pub fn has_room(&self, outbox: &Outbox) -> bool {
        match self.terms.images {
            true if outbox.is_empty() => true,
            true => outbox.footprint() < MAX_QUEUED_IMAGE_BYTES && outbox.ledger.total() < SHARED_IMAGE_BYTES,
            false => outbox.footprint() < MAX_QUEUED_BYTES,
        }
    }

    fn release_events(&mut self, outbox: &mut Outbox) {
        while self.released < self.held.newest() && !self.owed && self.has_room(outbox) {
            let (missed, mut waiting) = self.held.after(self.released);
            let mut event = waiting.next().map(|event| SourceEvent::clone(event)).unwrap_or_default();
            event.missed = missed;
            Reply::of(&event).send_as("source", outbox);
            self.released += missed + 1;
        }
        if self.released > 0 && self.released == self.held.newest() {
            (self.held, self.released) = (History::default(), 0);
        }
    }

    fn send_frame(&mut self, newest: &mut Newest, outbox: &mut Outbox) {
        if self.terms.images
            && !self.has_announced(&newest.report)
            && let Some(announcement) = newest.announcement()
        {
            announcement.send_as("config", outbox);
            self.announced = Some((newest.report.revision.event.rev, Arc::clone(&newest.report.plan)));
        }
        let report = &newest.report;
        self.head.clear();
        self.cursor.advance(report, &mut self.head);
        self.last_sent_us = report.finished_us;
        // Keeping to the grid of due times gives the full rate; after a pause the grid starts afresh.
        let late_us = report.stamp.t_us.saturating_sub(self.due_us);
        let from_us = if late_us < self.terms.period_us { self.due_us } else { report.stamp.t_us };
        self.due_us = if self.terms.period_us == 0 { 0 } else { from_us.saturating_add(self.terms.period_us) };
        let pixels = newest.pixels.clone().filter(|_| self.terms.images);
        if pixels.is_some() {
            json::member(&mut self.head, b",\"image\":", &ImageLayout::from(&report.plan.layout));
        }
        let choice = report.choice(self.terms.fields, self.terms.classes.as_deref());
        let record_bytes = (self.terms.encoding == Encoding::Packed).then(|| newest.record_bytes(choice));
        if let Some(attached) = pixels.iter().map(|pixels| pixels.len()).chain(record_bytes).reduce(|a, b| a + b) {
            json::integer(&mut self.head, b",\"attached\":", attached);
        }
        let line = Arc::clone(newest.line(choice, self.terms.encoding));
        let [head, line, end] = [Piece::Own(&self.head), Piece::Shared(&line), Piece::Own(b"\n")];
        let pixels = pixels.as_ref().map_or(Piece::Own(b""), Piece::Shared);
        if record_bytes.is_some_and(|bytes| (1..=ONE_WRITE_BYTES).contains(&bytes)) {
            return newest.records(choice, |all| outbox.send([head, line, end, pixels, Piece::Shared(all)]));
        }
        outbox.send([head, line, end, pixels]);
        if record_bytes.is_some() {
            newest.records(choice, |part| outbox.send([Piece::Shared(part)]));
        }
    }
}

#[cfg(test)]
mod tests;
