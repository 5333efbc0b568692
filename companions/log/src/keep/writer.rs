//! Turns items into rows, and notes what is missing between them.

use super::item::{Item, Run};
use super::objects::ObjectRows;
use crate::format;
use crate::units::{SECOND_US, unix_us};
use centroidd_client::{Event, Frame, Points, SourceEvent, SourceState};
use rusqlite::{Connection, OptionalExtension, Params, Result, params};
use rustix::time::{ClockId, clock_gettime};

pub struct Writer<'a> {
    db: &'a Connection,
    largest_scene: usize,
    objects: ObjectRows,
    at: Position,
}

/// How far the present run has been logged.
#[derive(Default)]
struct Position {
    run: i64,
    epoch_us: Option<i64>,
    last_seq: Option<i64>,
    last_n: i64,
    /// Of the daemon's last frame in the log, in this run or before.
    last_unix_us: Option<i64>,
    /// Of the last frame in the log, if that is of this run.
    last_t_us: Option<i64>,
    /// Why frames are missing before the next: a cause, and perhaps a reason.
    outage: Option<(String, Option<String>)>,
    /// The last frame's width, height and file.
    view: Option<(u32, u32, Option<String>)>,
}

impl<'a> Writer<'a> {
    pub fn new(db: &'a Connection, largest_scene: usize) -> Self {
        Self { db, largest_scene, objects: ObjectRows::default(), at: Position::default() }
    }

    pub fn take(&mut self, item: Item) -> Result<()> {
        if self.db.is_autocommit() {
            self.db.execute_batch("BEGIN IMMEDIATE")?;
        }
        let run = self.at.run;
        match item {
            Item::Run(run) => self.start(&run),
            Item::Frame(frame) => self.frame(&frame),
            Item::Points { points, t_us } => self.points(&points, t_us),
            Item::Event(event) => self.event(&event),
            Item::Source(SourceEvent { state, reason, .. }) => {
                if state != SourceState::Streaming && self.at.last_seq.is_some() {
                    self.at.outage.get_or_insert((state.to_string(), reason));
                }
                Ok(())
            }
            Item::SourceName(name) => {
                self.execute("UPDATE runs SET source = ? WHERE run = ? AND source = ''", params![name, run])
            }
            Item::Settings { seq, config } => self.execute(
                "INSERT OR REPLACE INTO settings (run, seq, config) VALUES (?, ?, ?)",
                params![run, seq as i64, config.to_string()],
            ),
            Item::Scene { jpeg, .. } if jpeg.len() > self.largest_scene => {
                log::warn!("--max-size leaves no room for the picture of the scene");
                Ok(())
            }
            Item::Scene { seq, jpeg } => self.execute(
                "UPDATE views SET scene = ?3
                WHERE run = ?1 AND seq = (SELECT max(seq) FROM views WHERE run = ?1 AND seq <= ?2)",
                params![run, seq as i64, jpeg],
            ),
        }
    }

    /// What has been taken is on the disk once this returns.
    pub fn commit(&mut self) -> Result<()> {
        if self.db.is_autocommit() {
            return Ok(());
        }
        self.save_position()?;
        self.db.execute_batch("COMMIT")
    }

    fn save_position(&self) -> Result<()> {
        let Position { run, last_seq, last_n, .. } = self.at;
        self.execute("UPDATE runs SET last_seq = ?, last_n = ? WHERE run = ?", params![last_seq, last_n, run])
    }

    fn start(&mut self, Run { name, origin, source, version, epoch_us }: &Run) -> Result<()> {
        self.save_position()?;
        if format::has_points(origin) {
            self.db.execute_batch(include_str!("../points.sql"))?;
        }
        let known = "SELECT run, last_seq, last_n FROM runs WHERE name = ?";
        let known = self.db.query_row(known, [name], |row| row.try_into()).optional()?;
        if known.is_none() {
            let insert = "INSERT INTO runs (name, origin, source, version, unix_us) VALUES (?, ?, ?, ?, ?)";
            self.execute(insert, params![name, origin, source, version, epoch_us.unwrap_or_else(unix_us)])?;
        }
        let (run, last_seq, last_n): (_, Option<_>, _) = known.unwrap_or((self.db.last_insert_rowid(), None, 0));
        let last = "SELECT frames.unix_us FROM runs JOIN frames ON frames.run = runs.run AND seq = last_seq
            WHERE origin IN ('daemon', 'rig') AND origin = ? ORDER BY runs.run DESC LIMIT 1";
        let last_unix_us = self.db.query_row(last, [origin], |row| row.get(0)).optional()?;
        let last = "SELECT t_us FROM frames WHERE run = ? AND seq = ?";
        let last_t_us = self.db.query_row(last, params![run, last_seq], |row| row.get(0)).optional()?;
        let cause = if last_seq.is_some() { Some("logger") } else { last_unix_us.map(|_| "restart") };
        let outage = cause.map(|cause| (cause.to_owned(), None));
        self.at = Position { run, epoch_us: *epoch_us, last_seq, last_n, last_unix_us, last_t_us, outage, view: None };
        Ok(())
    }

    fn frame(&mut self, frame: &Frame) -> Result<()> {
        let (run, seq, t_us) = (self.at.run, frame.seq as i64, frame.t_us as i64);
        let unix_us = t_us + self.at.epoch_us.unwrap_or_else(epoch_us);
        if !self.advance(seq, [t_us, unix_us], frame.found as i64, frame.dropped as i64)? {
            return Ok(());
        }
        if self.at.view.replace((frame.width, frame.height, frame.input.clone())) != self.at.view {
            let insert = "INSERT INTO views (run, seq, width, height, input) VALUES (?, ?, ?, ?, ?)";
            self.execute(insert, params![run, seq, frame.width, frame.height, frame.input])?;
        }
        self.objects.write(self.db, run, frame)
    }

    fn points(&mut self, message: &Points, t_us: Option<i64>) -> Result<()> {
        let (run, seq, epoch_us) = (self.at.run, message.n as i64, self.at.epoch_us.unwrap_or_else(epoch_us));
        let unix_us =
            message.unix_us.unwrap_or_else(|| t_us.map_or_else(unix_us, |t_us| t_us.saturating_add(epoch_us)));
        // The message's own `t_us` may be another board's. The bounds hold off a step of the clock since its capture.
        let own_us = || unix_us.saturating_sub(epoch_us).min(monotonic_us()).max(self.at.last_t_us.unwrap_or(i64::MIN));
        if !self.advance(seq, [t_us.unwrap_or_else(own_us), unix_us], message.points.len() as i64, 0)? {
            return Ok(());
        }
        let unused = (!message.unused.is_empty()).then(|| serde_json::json!(message.unused).to_string());
        self.execute(
            "INSERT INTO instants (run, seq, camera_seq, camera_t_us, paced_by, unused) VALUES (?, ?, ?, ?, ?, ?)",
            params![run, seq, message.seq as i64, message.t_us as i64, message.paced_by, unused],
        )?;
        let insert =
            "INSERT INTO points (run, seq, class, id, x, y, z, error, cameras) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let mut insert = self.db.prepare_cached(insert)?;
        message.points.iter().try_for_each(|point| {
            let [x, y, z] = point.position;
            insert
                .execute(params![run, seq, point.class, point.id as i64, x, y, z, point.error, point.cameras])
                .map(drop)
        })
    }

    /// Adds a row to `frames`, and any gap before it. Returns false if the log is already past it.
    fn advance(&mut self, seq: i64, [t_us, unix_us]: [i64; 2], found: i64, dropped: i64) -> Result<bool> {
        // Worked out here, as the daemon's own count starts again with each connection.
        let (run, missed) = (self.at.run, self.at.last_seq.map(|last| seq - last - 1));
        if missed.is_some_and(|missed| missed < 0) {
            return Ok(false);
        }
        self.execute(
            "INSERT INTO frames (run, seq, unix_us, found, dropped, skipped, t_us) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [run, seq, unix_us, found, dropped, missed.map_or(0, |missed| missed - dropped), t_us],
        )?;
        if let Some((cause, reason)) = self.at.outage.take() {
            self.gap(params![run, seq, cause, self.at.last_unix_us, unix_us, missed, reason])?;
        }
        (self.at.last_seq, self.at.last_unix_us, self.at.last_t_us) = (Some(seq), Some(unix_us), Some(t_us));
        Ok(true)
    }

    fn event(&mut self, event @ Event { name, class, unix_us, .. }: &Event) -> Result<()> {
        let [n, seq, id, t_us] = [event.n, event.seq, event.id, event.t_us].map(|number| number as i64);
        let (run, missed) = (self.at.run, n - self.at.last_n - 1);
        if missed < 0 {
            return Ok(());
        }
        if missed > 0 {
            log::warn!("the daemon no longer had the {missed} events before number {n}");
            self.gap(params![run, seq, "events", None::<i64>, unix_us, missed, None::<&str>])?;
        }
        self.at.last_n = n;
        let (kind, direction) = (event.kind.to_string(), event.direction.map(|direction| direction.to_string()));
        self.execute(
            "INSERT INTO events (run, n, seq, kind, name, id, class, direction, unix_us, t_us)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![run, n, seq, kind, name, id, class, direction, unix_us, t_us],
        )
    }

    fn gap(&self, row: impl Params) -> Result<()> {
        let insert = "INSERT INTO gaps (run, seq, cause, from_unix_us, to_unix_us, missed, reason)
            VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.execute(insert, row)
    }

    fn execute(&self, statement: &str, values: impl Params) -> Result<()> {
        self.db.prepare_cached(statement)?.execute(values).map(drop)
    }
}

/// Read for each frame, because boards without a battery step their clock long after boot.
fn epoch_us() -> i64 {
    unix_us() - monotonic_us()
}

fn monotonic_us() -> i64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec * SECOND_US + now.tv_nsec / 1000
}
