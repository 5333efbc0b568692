//! Decides which frames and events one subscriber is sent, and when.

use super::Reply;
use super::encode::{self, Fields};
use super::outbox::{Outbox, Piece};
use super::reply::Because;
use super::report::{Cursor, Newest, Revision};
use crate::frame::monotonic_us;
use centroidd_client::{ErrorCode, Failure, ImageLayout, Mode, SourceEvent, Subscription};

/// Nothing more is queued for a client that has this much waiting.
pub const MAX_QUEUED_BYTES: usize = 4 << 20;
/// The same for one that takes images, which must ride out a slow disk.
const MAX_QUEUED_IMAGE_BYTES: usize = 64 << 20;
const HEARTBEAT_US: u64 = 1_000_000;
/// A subscriber that is this many events behind loses the oldest.
const MAX_HELD_EVENTS: usize = 16;

/// A subscription that has been checked.
pub struct Terms {
    mode: Mode,
    fields: Option<Fields>,
    classes: Option<Vec<String>>,
    period_us: u64,
    images: bool,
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
            fields: wanted.fields.clone().map(Fields::from_iter),
            classes: wanted.classes.clone(),
            period_us: wanted.max_fps.map_or(0, |fps| (1e6 / fps) as u64),
            images: wanted.images,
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
    /// Events that wait for the owed frame, or for room.
    held: Vec<SourceEvent>,
    announced: Option<u64>,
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
            held: Vec::new(),
            announced: None,
            head: Vec::new(),
        }
    }

    /// Sends the newest frame now, later or never. Returns how many frames this made it skip.
    pub fn offer(&mut self, newest: &mut Newest, outbox: &mut Outbox) -> u64 {
        let superseded = std::mem::take(&mut self.owed);
        self.release_events(outbox);
        let t_us = newest.report.stamp.t_us;
        let lacks_pixels = self.terms.images && newest.report.pixels.is_none();
        let lacks_sums = !newest.report.has(self.terms.fields);
        let wanted = (superseded || t_us >= self.due_us) && !lacks_pixels && !lacks_sums && self.has_room(outbox);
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
        if self.owed && outbox.is_all_read() {
            self.owed = false;
            self.send_frame(newest, outbox);
        }
        self.release_events(outbox);
    }

    pub fn tell(&mut self, event: &SourceEvent, outbox: &mut Outbox) {
        if self.held.len() == MAX_HELD_EVENTS {
            self.held.remove(0);
        }
        self.held.push(event.clone());
        self.release_events(outbox);
    }

    /// Shows a client that has been sent nothing for a while that the daemon is still there.
    pub fn keep_alive(&mut self, source: &SourceEvent, now_us: u64, outbox: &mut Outbox) {
        if now_us >= self.last_sent_us + HEARTBEAT_US {
            self.last_sent_us = now_us;
            if outbox.is_all_read() {
                Reply::of(source).with("t_us", &now_us).send_as("heartbeat", outbox);
            }
        }
    }

    pub fn is_owed_a_frame(&self) -> bool {
        self.owed
    }

    pub fn wants_sums(&self) -> bool {
        self.terms.fields.is_some_and(Fields::needs_sums)
    }

    pub fn wants_pixels(&self, outbox: &Outbox) -> bool {
        self.terms.images && self.has_room(outbox)
    }

    fn has_room(&self, outbox: &Outbox) -> bool {
        outbox.footprint() < if self.terms.images { MAX_QUEUED_IMAGE_BYTES } else { MAX_QUEUED_BYTES }
    }

    fn release_events(&mut self, outbox: &mut Outbox) {
        if !self.owed && self.has_room(outbox) {
            self.held.drain(..).for_each(|event| Reply::of(&event).send_as("source", outbox));
        }
    }

    fn send_frame(&mut self, newest: &mut Newest, outbox: &mut Outbox) {
        let report = &newest.report;
        self.head.clear();
        self.cursor.advance(report, &mut self.head);
        self.last_sent_us = report.finished_us;
        // Keeping to the grid of due times gives the full rate; after a pause the grid starts afresh.
        let late_us = report.stamp.t_us.saturating_sub(self.due_us);
        let from_us = if late_us < self.terms.period_us { self.due_us } else { report.stamp.t_us };
        self.due_us = if self.terms.period_us == 0 { 0 } else { from_us.saturating_add(self.terms.period_us) };
        let pixels = report.pixels.clone().filter(|_| self.terms.images);
        if let Some(pixels) = &pixels {
            if self.announced.replace(report.revision.number) != Some(report.revision.number) {
                report.revision.announcement.send_as("config", outbox);
            }
            encode::member(&mut self.head, b",\"image\":", &ImageLayout::from(&report.plan.layout));
            encode::integer(&mut self.head, b",\"attached\":", pixels.len());
        }
        let body = newest.body(self.terms.fields, self.terms.classes.as_deref());
        let attached = pixels.as_ref().map_or(Piece::Own(b""), Piece::Shared);
        outbox.send([Piece::Own(&self.head), Piece::Shared(body), Piece::Own(b"\n"), attached]);
    }
}
