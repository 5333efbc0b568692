//! A processed frame on its way to clients.

use super::encode::{self, Fields};
use super::{Bytes, Reply};
use crate::backend::{MAX_CLASSES, Plan};
use crate::frame::{Stamp, monotonic_us};
use crate::objects::Objects;
use centroidd_client::Field;
use std::sync::Arc;

/// What clients need to know of one state of the configuration.
#[derive(Default)]
pub struct Revision {
    pub number: u64,
    /// For clients that do not choose their own.
    pub fields: Fields,
    pub classes: Vec<String>,
    /// The `config` event.
    pub announcement: Reply,
}

#[derive(Clone)]
pub struct Report {
    pub objects: Objects,
    pub plan: Arc<Plan>,
    pub revision: Arc<Revision>,
    pub stamp: Stamp,
    /// How many frames were processed before this one.
    pub ordinal: u64,
    /// When the back end started and finished, on `CLOCK_MONOTONIC`.
    pub started_us: u64,
    pub finished_us: u64,
    /// A copy of the raw frame, made only when somebody wants one.
    pub pixels: Option<Bytes>,
}

impl Report {
    /// The whole frame as JSON, for a client that has had no other.
    pub fn to_json(&self) -> Vec<u8> {
        let mut out = Vec::new();
        Cursor::default().advance(self, &mut out);
        self.body(&mut out, self.selection(None, None));
        out
    }

    /// Whether all that a client's `fields` need was measured.
    pub(super) fn has(&self, fields: Option<Fields>) -> bool {
        self.plan.demand.has(Field::Channels) || !fields.is_some_and(Fields::needs_sums)
    }

    fn selection(&self, fields: Option<Fields>, classes: Option<&[String]>) -> Selection {
        let wanted = |index: usize| {
            classes.is_none_or(|names| self.plan.classes.get(index).is_some_and(|class| names.contains(&class.name)))
        };
        (fields.unwrap_or(self.revision.fields), std::array::from_fn(wanted))
    }

    fn body(&self, out: &mut Vec<u8>, (fields, classes): Selection) {
        encode::body(out, &self.objects, &self.plan, fields, classes);
    }
}

/// The last frame that a client was sent.
#[derive(Default)]
pub(super) struct Cursor(Option<Position>);

struct Position {
    seq: u64,
    ordinal: u64,
}

impl Cursor {
    /// Moves to `report`, and appends the head of its frame, which says what was passed over.
    pub fn advance(&mut self, report: &Report, out: &mut Vec<u8>) {
        let last = self.0.replace(Position { seq: report.stamp.seq, ordinal: report.ordinal });
        let between = |earlier: u64, later: u64| later.saturating_sub(earlier + 1);
        let (missed, skipped) =
            last.map_or((0, 0), |last| (between(last.seq, report.stamp.seq), between(last.ordinal, report.ordinal)));
        encode::head(out, report.stamp);
        encode::integer(out, b",\"latency_us\":", monotonic_us().saturating_sub(report.stamp.t_us));
        encode::integer(out, b",\"rev\":", report.revision.number);
        encode::integer(out, b",\"dropped\":", missed - skipped);
        encode::integer(out, b",\"skipped\":", skipped);
    }
}

/// The fields and classes that a body holds.
type Selection = (Fields, [bool; MAX_CLASSES]);

/// The newest report, and each body that has been written for it.
pub(super) struct Newest {
    pub report: Report,
    bodies: Vec<(Selection, Bytes)>,
    /// Bodies from this index on are an earlier frame's, kept for their memory.
    current: usize,
}

impl Newest {
    pub fn new(report: Report) -> Self {
        Self { report, bodies: Vec::new(), current: 0 }
    }

    /// Returns the report that was the newest.
    pub fn replace(&mut self, report: Report) -> Report {
        self.bodies.truncate(self.current.max(1));
        self.current = 0;
        std::mem::replace(&mut self.report, report)
    }

    /// What follows a frame's head. It is written for the first client that asks, and shared with the rest.
    pub fn body(&mut self, fields: Option<Fields>, classes: Option<&[String]>) -> &Bytes {
        let selection = self.report.selection(fields, classes);
        if let Some(index) = self.bodies[..self.current].iter().position(|(written, _)| *written == selection) {
            return &self.bodies[index].1;
        }
        if self.current == self.bodies.len() {
            self.bodies.push((selection, Bytes::default()));
        }
        let (written, bytes) = &mut self.bodies[self.current];
        self.current += 1;
        *written = selection;
        if Arc::get_mut(bytes).is_none() {
            *bytes = Arc::new(Vec::with_capacity(bytes.len()));
        }
        let out = Arc::make_mut(bytes);
        out.clear();
        self.report.body(out, selection);
        bytes
    }
}
