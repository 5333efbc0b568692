//! Counts over time. For a daemon that is the time of day; files are laid over each other from their starts.

use super::runs::{Run, Selection};
use crate::WrongCall;
use crate::units::SECOND_US;
use anyhow::{Result, bail};
use rusqlite::Connection;
use std::collections::BTreeMap;

/// The shortest of these that makes no more than the usual number of intervals is taken.
const ROUND_SECONDS: [i64; 17] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 86_400, 7 * 86_400];
const USUAL_INTERVALS: i64 = 100;
const MAX_INTERVALS: i64 = 100_000;

/// Entered and left, or forward and backward.
pub type Pair = [u64; 2];

/// What a zone or a line counted, by the start of each interval in which it counted anything.
pub type Series = BTreeMap<i64, Pair>;

pub struct Counts {
    /// Times are since each run's start, and not Unix times.
    pub is_elapsed: bool,
    pub interval_us: i64,
    /// How far the local time is ahead of UTC at the log's end, so that days start at midnight.
    shift_us: i64,
    /// The number of frames, and of the objects found in them. An interval of which nothing was logged has no entry.
    pub sightings: Series,
    pub zones: BTreeMap<String, Series>,
    pub lines: BTreeMap<String, Series>,
}

impl Counts {
    /// With the events counted. Frames are added later.
    pub fn new(db: &Connection, selection: Selection, runs: &[Run], interval_us: Option<i64>) -> Result<Self> {
        let is_elapsed = !runs.iter().any(Run::is_live);
        let times = runs.iter().flat_map(|run| [run.unix_us, run.last_unix_us].map(|us| time(is_elapsed, run, us)));
        let (first, last) = (times.clone().min().unwrap_or(0), times.max().unwrap_or(0));
        let mut round = ROUND_SECONDS.iter().map(|seconds| seconds * SECOND_US);
        let usual = round.find(|length| (last - first) / length < USUAL_INTERVALS).unwrap_or(28 * 86_400 * SECOND_US);
        let interval_us = interval_us.unwrap_or(usual);
        if (last - first) / interval_us >= MAX_INTERVALS {
            bail!(WrongCall(format!("that --interval makes more than the limit of {MAX_INTERVALS} intervals")));
        }
        let local = "SELECT coalesce(unixepoch(?1, 'unixepoch', 'localtime') - ?1, 0)";
        let shift: i64 = if is_elapsed { 0 } else { db.query_row(local, [last / SECOND_US], |row| row.get(0))? };
        let [zones, lines] = [0, 1].map(|table| {
            let names = runs.iter().filter_map(|run| run.borders[table].as_object()).flat_map(|named| named.keys());
            names.map(|name| (name.clone(), Series::new())).collect()
        });
        let mut counts =
            Self { is_elapsed, interval_us, shift_us: shift * SECOND_US, sightings: Series::new(), zones, lines };
        counts.add_events(db, selection, runs)?;
        Ok(counts)
    }

    pub fn add_frame(&mut self, run: &Run, unix_us: i64, found: i64) {
        let [frames, objects] = self.sightings.entry(self.start_of(run, unix_us)).or_default();
        (*frames, *objects) = (*frames + 1, *objects + found as u64);
    }

    fn add_events(&mut self, db: &Connection, selection: Selection, runs: &[Run]) -> Result<()> {
        let mut events =
            db.prepare("SELECT run, unix_us, kind, direction, name FROM events WHERE run BETWEEN ? AND ?")?;
        let mut events = events.query(selection)?;
        while let Some(row) = events.next()? {
            let Ok(at) = runs.binary_search_by_key(&row.get(0)?, |run| run.run) else { continue };
            let start = self.start_of(&runs[at], row.get(1)?);
            let (named, side) = match (row.get_ref(2)?.as_str()?, row.get_ref(3)?.as_str_or_null()?) {
                ("enter", _) => (&mut self.zones, 0),
                ("leave", _) => (&mut self.zones, 1),
                ("cross", Some("forward")) => (&mut self.lines, 0),
                ("cross", Some("backward")) => (&mut self.lines, 1),
                _ => continue,
            };
            named.entry(row.get(4)?).or_default().entry(start).or_default()[side] += 1;
            self.sightings.entry(start).or_default();
        }
        Ok(())
    }

    fn start_of(&self, run: &Run, unix_us: i64) -> i64 {
        let time = time(self.is_elapsed, run, unix_us);
        time - (time + self.shift_us).rem_euclid(self.interval_us)
    }
}

fn time(is_elapsed: bool, run: &Run, unix_us: i64) -> i64 {
    if is_elapsed { unix_us - run.unix_us } else { unix_us }
}

pub fn total(series: &Series) -> Pair {
    series.values().fold([0; 2], |sum, pair| [sum[0] + pair[0], sum[1] + pair[1]])
}

/// The objects in a frame, on average.
pub fn mean([frames, objects]: Pair) -> Option<f64> {
    (frames > 0).then(|| objects as f64 / frames as f64)
}

/// As in "2031-05-17 14:05:00", by this machine's time zone.
pub fn local_time(db: &Connection, unix_us: i64) -> rusqlite::Result<String> {
    let mut query = db.prepare_cached("SELECT coalesce(datetime(?, 'unixepoch', 'localtime'), '')")?;
    query.query_row([unix_us.div_euclid(SECOND_US)], |row| row.get(0))
}
