//! A processed frame on its way to clients.

use super::ledger::Bytes;
use super::reply::Reply;
use crate::backend::{DEFAULT_CLASS, Demand, Plan, Segmenter};
use crate::config::Setup;
use crate::fields::Groups;
use crate::fields::json::{self, Choice};
use crate::frame::{Stamp, monotonic_us};
use crate::objects::Objects;
use crate::recording::background;
use centroidd_client::{ConfigEvent, ConfigFile};
use std::path::Path;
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
    pub camera: Option<String>,
}

impl Revision {
    pub fn new(rev: u64, setup: &Setup) -> Arc<Self> {
        Self::served_on(Path::new(""), rev, setup)
    }

    /// The `socket` names the camera, unless the settings do.
    pub fn served_on(socket: &Path, rev: u64, Setup { config, resources }: &Setup) -> Arc<Self> {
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
        let camera = config.output.camera.clone().or_else(|| Some(socket.file_stem()?.display().to_string()));
        Arc::new(Self { event, files, fields, groups, classes: classes.collect(), camera })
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

    pub(super) fn choice(&self, fields: Option<Demand>, classes: Option<&[String]>) -> Choice {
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
        json::camera(out, report.revision.camera.as_deref());
    }
}
