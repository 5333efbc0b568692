//! Deletes the oldest frames, with all that goes with them, to keep a log within its size and age.

use crate::format::{OF_STRETCHES, tables_of_frames};
use crate::units;
use rusqlite::{Connection, Result};
use std::time::{Duration, Instant};

/// SQLite's own default.
const MAX_JOURNAL_BYTES: i64 = 4 << 20;
/// About this many rows go at a time.
const ROWS_PER_CUT: i64 = 1000;
/// If the log has not grown, the rest waits for the next turn after this long, so that a lowered limit costs no frames.
const TIME_PER_TURN: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Limits {
    /// Delete the oldest frames to stay within this size, such as 500MB or 2GB
    #[arg(long, value_name = "SIZE", value_parser = units::bytes)]
    max_size: Option<i64>,
    /// Delete frames that are older than this, such as 12h or 90d
    #[arg(long, value_name = "TIME", value_parser = units::microseconds)]
    max_age: Option<i64>,
}

impl Limits {
    pub fn largest_scene(&self) -> usize {
        self.max_size.map_or(usize::MAX, |bytes| bytes as usize / 4)
    }

    pub fn prepare(&self, db: &Connection) -> Result<()> {
        let (bytes, pages) = (self.journal_bytes(), self.journal_bytes() / pragma(db, "page_size")?);
        db.execute_batch(&format!("PRAGMA wal_autocheckpoint = {pages}; PRAGMA journal_size_limit = {bytes}"))
    }

    /// Between two transactions. `pages` is how many were in use after the last turn.
    pub fn apply(&self, db: &Connection, pages: &mut i64) -> Result<()> {
        if self.max_size.is_none() && self.max_age.is_none() {
            return Ok(());
        }
        let (start, page_bytes) = (Instant::now(), pragma(db, "page_size")?);
        let most_pages = self.max_size.map_or(i64::MAX, |bytes| (bytes - 2 * self.journal_bytes()) / page_bytes);
        let oldest_us = self.max_age.map_or(i64::MIN, |age| units::unix_us() - age);
        let transaction = db.unchecked_transaction()?;
        let earlier = *pages;
        loop {
            *pages = pragma(db, "page_count")? - pragma(db, "freelist_count")?;
            let may_wait = start.elapsed() >= TIME_PER_TURN && *pages <= earlier;
            if may_wait || !cut(db, if *pages > most_pages { i64::MAX } else { oldest_us })? {
                break;
            }
        }
        // New rows take the place of old ones, so the file is cut only when it is well past the limit.
        let excess = (pragma(db, "page_count")? - most_pages).min(pragma(db, "freelist_count")?);
        if excess > self.journal_bytes() / page_bytes {
            let mut shrink = db.prepare(&format!("PRAGMA incremental_vacuum({})", excess.min(2000)))?;
            shrink.query_map([], |_| Ok(()))?.collect::<Result<()>>()?;
        }
        transaction.commit()
    }

    fn journal_bytes(&self) -> i64 {
        self.max_size.map_or(MAX_JOURNAL_BYTES, |bytes| (bytes / 8).min(MAX_JOURNAL_BYTES))
    }
}

fn pragma(db: &Connection, name: &str) -> Result<i64> {
    db.query_row(&format!("PRAGMA {name}"), [], |row| row.get(0))
}

/// Deletes some of what is from `before_us`, and returns whether there was any.
fn cut(db: &Connection, before_us: i64) -> Result<bool> {
    // The daemon's last run may still go on, even if files were analysed since. So it is cut last, and never goes.
    let (live, oldest): (Option<i64>, Option<i64>) = db.query_row(
        "SELECT live, (SELECT min(run) FROM runs WHERE run IS NOT live)
        FROM (SELECT max(run) AS live FROM runs WHERE origin IN ('daemon', 'rig'))",
        [],
        |row| row.try_into(),
    )?;
    for run in oldest.into_iter().chain(live) {
        if let Some(seq) = last_to_cut(db, run, before_us)? {
            return delete_through(db, [run, seq]).map(|()| true);
        }
        if Some(run) != live && !db.prepare("SELECT 1 FROM frames WHERE run = ?")?.exists([run])? {
            for table in tables_of_frames(db)?.iter().chain(&OF_STRETCHES).chain(&["runs"]) {
                db.execute(&format!("DELETE FROM {table} WHERE run = ?"), [run])?;
            }
            return Ok(true);
        }
    }
    Ok(false)
}

/// The `seq` of the last of a run's next frames to delete.
fn last_to_cut(db: &Connection, run: i64, before_us: i64) -> Result<Option<i64>> {
    let mut frames = db.prepare_cached("SELECT seq, unix_us, found FROM frames WHERE run = ? ORDER BY seq")?;
    let (mut rows, mut last) = (0, None);
    for frame in frames.query_map([run], |row| <(i64, i64, i64)>::try_from(row))? {
        let (seq, unix_us, found) = frame?;
        if unix_us >= before_us || rows >= ROWS_PER_CUT {
            break;
        }
        (rows, last) = (rows + 1 + found, Some(seq));
    }
    Ok(last)
}

fn delete_through(db: &Connection, frame: [i64; 2]) -> Result<()> {
    for table in tables_of_frames(db)? {
        db.execute(&format!("DELETE FROM {table} WHERE run = ? AND seq <= ?"), frame)?;
    }
    for table in OF_STRETCHES {
        let in_force = format!("SELECT max(seq) FROM {table} WHERE run = ?1 AND seq <= ?2 + 1");
        db.execute(&format!("DELETE FROM {table} WHERE run = ?1 AND seq < ({in_force})"), frame)?;
    }
    Ok(())
}
