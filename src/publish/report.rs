//! A processed frame on its way to clients.

use super::ledger::Bytes;
use super::reply::Reply;
use crate::backend::{DEFAULT_CLASS, Demand, Plan, Segmenter};
use crate::config::Setup;
use crate::fields::json::{self, Choice};
use crate::fields::{Groups, packed};
use crate::frame::{Stamp, monotonic_us};
use crate::objects::Objects;
use crate::recording::background;
use centroidd_client::{ConfigEvent, ConfigFile, Encoding};
use std::sync::Arc;

/// What clients need to know of one state of the configuration.
#[derive(Default)]
pub struct Revision {
    /// With the revision's number, and without backgrounds.
    pub event: ConfigEvent,
    /// The contents of the event's files.
    pub files: Vec<Bytes>,
    /// For clients that do not choose their own.
    pub fields: Demand,
    pub groups: Groups,
    pub classes: Vec<String>,
}

impl Revision {
    pub fn new(rev: u64, Setup { config, resources }: &Setup) -> Arc<Self> {
        let (mut event, mut files) = (ConfigEvent::default(), Vec::new());
        (event.rev, event.config) = (rev, serde_json::to_value(config).unwrap_or_default());
        for (key, path, bytes) in resources.contents() {
            let mut file = ConfigFile::default();
            (file.key, file.name, file.bytes) =
                (key, path.file_name().unwrap_or_default().display().to_string(), bytes.len());
            event.files.push(file);
            files.push(Arc::clone(bytes));
        }
        let classes = config.class.keys().cloned().chain(config.class.is_empty().then(|| DEFAULT_CLASS.to_owned()));
        let (fields, groups) = (config.output.fields.iter().collect(), Groups::configured(config));
        Arc::new(Self { event, files, fields, groups, classes: classes.collect() })
    }
}

#[derive(Clone)]
pub struct Report {
    pub objects: Objects,
    pub plan: Arc<Plan>,
    /// See [`Processed::standalone`](crate::pipeline::Processed::standalone).
    pub standalone: Option<Arc<Plan>>,
    pub revision: Arc<Revision>,
    pub stamp: Stamp,
    /// How many frames were processed before this one.
    pub ordinal: u64,
    /// When the back end started and finished, on `CLOCK_MONOTONIC`.
    pub started_us: u64,
    pub finished_us: u64,
    /// Whether [`Publisher::pixels`](super::Publisher::pixels) follows. Copying them does not hold up the objects.
    pub pixels_follow: bool,
}

impl Report {
    /// The whole frame as JSON, for a client that has had no other.
    pub fn to_json(&self) -> Vec<u8> {
        let mut out = Vec::new();
        Cursor::default().advance(self, &mut out);
        json::body(&mut out, &self.objects, &self.plan, self.choice(None, None));
        out
    }

    /// Whether all that a client's `fields` need was measured.
    pub(super) fn has(&self, fields: Option<Demand>) -> bool {
        self.plan.demand.covers(fields.unwrap_or_default().measured())
    }

    /// The `config` event, with all that measuring this frame again takes.
    pub(super) fn announcement(&self) -> Option<Reply> {
        let (mut event, mut attached) = (self.revision.event.clone(), self.revision.files.clone());
        for class in &self.standalone.as_ref()?.classes {
            let has_file = !event.config["class"][&class.name]["reference"].is_null();
            let reference = match &class.segmenter {
                Segmenter::Background { reference, rate, .. } if *rate > 0 || !has_file => Some(&**reference),
                Segmenter::Nothing => None,
                _ => continue,
            };
            let (learned, bytes) = background::encode(&class.name, reference);
            event.backgrounds.push(learned);
            attached.push(Arc::new(bytes));
        }
        Some(attached.into_iter().fold(Reply::of(&event), Reply::attach))
    }

    fn choice(&self, fields: Option<Demand>, classes: Option<&[String]>) -> Choice {
        let wanted = |index: usize| {
            classes.is_none_or(|names| self.plan.classes.get(index).is_some_and(|class| names.contains(&class.name)))
        };
        Choice { fields: fields.unwrap_or(self.revision.fields), classes: std::array::from_fn(wanted) }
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
    pub fn is_at(&self, report: &Report) -> bool {
        self.0.as_ref().is_some_and(|last| last.ordinal == report.ordinal)
    }

    /// Moves to `report`, and appends the head of its frame, which says what was passed over.
    pub fn advance(&mut self, report: &Report, out: &mut Vec<u8>) {
        let last = self.0.replace(Position { seq: report.stamp.seq, ordinal: report.ordinal });
        let between = |earlier: u64, later: u64| later.saturating_sub(earlier + 1);
        let (missed, skipped) =
            last.map_or((0, 0), |last| (between(last.seq, report.stamp.seq), between(last.ordinal, report.ordinal)));
        json::head(out, report.stamp);
        json::integer(out, b",\"latency_us\":", monotonic_us().saturating_sub(report.stamp.t_us));
        json::integer(out, b",\"rev\":", report.revision.event.rev);
        json::integer(out, b",\"dropped\":", missed - skipped);
        json::integer(out, b",\"skipped\":", skipped);
    }
}

/// What follows a frame's head.
#[derive(Default)]
pub(super) struct Body {
    /// Up to the closing brace.
    pub line: Bytes,
    /// Empty unless it is packed.
    pub records: Bytes,
}

/// The newest report, and each body that has been written for it.
pub(super) struct Newest {
    pub report: Report,
    pub pixels: Option<Bytes>,
    bodies: Vec<((Choice, Encoding), Body)>,
    /// Bodies from this index on are an earlier frame's, kept for their memory.
    current: usize,
}

impl Newest {
    pub fn new(report: Report) -> Self {
        Self { report, pixels: None, bodies: Vec::new(), current: 0 }
    }

    /// Returns the report that was the newest.
    pub fn replace(&mut self, report: Report) -> Report {
        self.bodies.truncate(self.current.max(1));
        (self.current, self.pixels) = (0, None);
        std::mem::replace(&mut self.report, report)
    }

    /// It is written for the first client that asks, and shared with the rest.
    pub fn body(&mut self, fields: Option<Demand>, classes: Option<&[String]>, encoding: Encoding) -> &Body {
        let (Report { objects, plan, revision, .. }, choice) = (&self.report, self.report.choice(fields, classes));
        if let Some(index) = self.bodies[..self.current].iter().position(|(written, _)| *written == (choice, encoding))
        {
            return &self.bodies[index].1;
        }
        if self.current == self.bodies.len() {
            self.bodies.push(((choice, encoding), Body::default()));
        }
        let (written, body) = &mut self.bodies[self.current];
        (self.current, *written) = (self.current + 1, (choice, encoding));
        let (line, records) = (reuse(&mut body.line), reuse(&mut body.records));
        line.clear();
        if encoding == Encoding::Packed {
            packed::body(line, records, objects, plan, choice, revision.groups);
        } else {
            records.clear();
            json::body(line, objects, plan, choice);
        }
        body
    }
}

/// Its own memory, unless a client's queue still holds that.
fn reuse(bytes: &mut Bytes) -> &mut Vec<u8> {
    if Arc::get_mut(bytes).is_none() {
        *bytes = Arc::new(Vec::with_capacity(bytes.len()));
    }
    Arc::make_mut(bytes)
}
