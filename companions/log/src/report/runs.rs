//! The runs that a report covers, and the gaps in them.

use super::space::Space;
use crate::{WrongCall, format};
use anyhow::{Result, bail};
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde_json::Value;

const DEAD_BAND_PIXELS: f64 = 2.0;

/// The lowest and the highest number of a run that is covered.
pub type Selection = [i64; 2];

#[derive(Default, Serialize)]
pub struct Run {
    pub run: i64,
    name: String,
    origin: String,
    pub source: String,
    /// These four are counted as its frames are read.
    pub frames: i64,
    pub dropped: i64,
    pub skipped: i64,
    pub seconds: f64,
    /// Of its first frame in the log.
    pub unix_us: i64,
    /// The shortest step that counts, in pixels or the rig's units.
    pub dead_band: f64,
    #[serde(skip)]
    pub last_unix_us: i64,
    #[serde(skip)]
    pub seqs: [i64; 2],
    /// The size of its last frames.
    #[serde(skip)]
    pub size: Option<(u32, u32)>,
    /// Where its points lie.
    #[serde(skip)]
    pub space: Option<Space>,
    /// The `zone` and `line` tables of its last settings.
    #[serde(skip)]
    pub borders: [Value; 2],
}

#[derive(Serialize)]
pub struct Gap {
    pub run: i64,
    pub seq: i64,
    pub cause: String,
    pub from_unix_us: Option<i64>,
    pub to_unix_us: i64,
    pub missed: Option<i64>,
    pub reason: Option<String>,
}

impl Run {
    pub fn is_live(&self) -> bool {
        [format::DAEMON, format::RIG].contains(&&*self.origin)
    }

    pub fn has_points(&self) -> bool {
        format::has_points(&self.origin)
    }
}

pub fn list(db: &Connection, only: Option<i64>, dead_band: Option<f64>) -> Result<(Selection, Vec<Run>)> {
    let selection = only.map_or([i64::MIN, i64::MAX], |run| [run; 2]);
    let mut listed = db.prepare("SELECT run, name, origin, source, unix_us FROM runs WHERE run BETWEEN ? AND ?")?;
    let mut runs = Vec::new();
    for row in listed.query_map(selection, |row| row.try_into())? {
        let (run, name, origin, source, started_us): (i64, _, String, _, i64) = row?;
        let [first, last] = ["ASC", "DESC"].map(|order| {
            let end = end_row::<(i64, i64)>(db, "seq, unix_us FROM frames", run, order);
            end.map(|end| end.unwrap_or((0, started_us)))
        });
        let ((first_seq, unix_us), (last_seq, last_unix_us)) = (first?, last?);
        let size = end_row(db, "width, height FROM views", run, "DESC")?;
        let config = end_row::<(String,)>(db, "config FROM settings", run, "DESC")?;
        let config: Value = config.and_then(|(config,)| serde_json::from_str(&config).ok()).unwrap_or_default();
        let (seqs, borders) = ([first_seq, last_seq], ["zone", "line"].map(|table| config[table].clone()));
        let space = if format::has_points(&origin) { Space::of(db, run)? } else { None };
        let dead_band = dead_band.unwrap_or(space.map_or(DEAD_BAND_PIXELS, |space| space.dead_band));
        runs.push(Run {
            run,
            name,
            origin,
            source,
            unix_us,
            dead_band,
            last_unix_us,
            seqs,
            size,
            space,
            borders,
            ..Run::default()
        });
    }
    if let Some(run) = only.filter(|_| runs.is_empty()) {
        bail!(WrongCall(format!("it has no run {run}; a report on all of them gives their numbers")));
    }
    runs.sort_by_key(|run| run.run);
    Ok((selection, runs))
}

/// A run's first or last row.
fn end_row<T>(db: &Connection, columns: &str, run: i64, order: &str) -> rusqlite::Result<Option<T>>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    let query = format!("SELECT {columns} WHERE run = ? ORDER BY seq {order} LIMIT 1");
    db.prepare_cached(&query)?.query_row([run], |row| row.try_into()).optional()
}

pub fn gaps(db: &Connection, selection: Selection) -> rusqlite::Result<Vec<Gap>> {
    let mut gaps = db.prepare(
        "SELECT run, seq, cause, from_unix_us, to_unix_us, missed, reason FROM gaps
        WHERE run BETWEEN ? AND ? ORDER BY run, seq",
    )?;
    let gaps = gaps.query_map(selection, |row| {
        let (run, seq, cause, from_unix_us, to_unix_us, missed, reason) = row.try_into()?;
        Ok(Gap { run, seq, cause, from_unix_us, to_unix_us, missed, reason })
    });
    gaps?.collect()
}
