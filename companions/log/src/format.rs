//! What makes a file a log, and how one is opened.

use crate::WrongCall;
use anyhow::{Context, Result, bail};
use rusqlite::{Connection, OpenFlags};
use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::Path;
use std::time::Duration;

const VERSION: u32 = 1;
const APPLICATION_ID: [u8; 4] = *b"cntd";
pub const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// Where SQLite's header has these.
const VERSION_AT: usize = 60;
const APPLICATION_ID_AT: usize = 68;
/// For another program's lock, as when it reads a log that is at rest.
const PATIENCE: Duration = Duration::from_secs(60);

/// The tables whose rows go with their frames. Each has an index on `run` and `seq`.
const OF_FRAMES: [&str; 6] = ["frames", "objects", "events", "gaps", "points", "instants"];
/// Those whose rows hold until the next.
pub const OF_STRETCHES: [&str; 2] = ["settings", "views"];

/// A run's `origin`, where it is not `analyze`: a daemon's socket, that of `triangulate`, and the lines that it printed.
pub const DAEMON: &str = "daemon";
pub const RIG: &str = "rig";
pub const SAVED_POINTS: &str = "points";

pub fn has_points(origin: &str) -> bool {
    [RIG, SAVED_POINTS].contains(&origin)
}

/// Those of the tables whose rows go with their frames that this log has.
pub fn tables_of_frames(db: &Connection) -> rusqlite::Result<&'static [&'static str]> {
    let has_points = db.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = 'points'")?.exists([])?;
    Ok(if has_points { &OF_FRAMES } else { &OF_FRAMES[..4] })
}

/// The only writer of a log.
pub struct Writable {
    pub db: Connection,
    /// After `db`, since closing any descriptor of a file drops SQLite's locks on it.
    _lock: File,
}

impl Writable {
    /// Makes the log if the file is empty or is not there.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        refuse_special(path)?;
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let lock = opened.with_context(|| format!("cannot write {name}"))?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            bail!("another program is logging to {name}; give each its own file");
        }
        if lock.metadata()?.len() > 0 {
            check_header(&lock, path)?;
        }
        let db = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let prepare = || {
            // Made before the journal is, so that the file's own header says whose it is.
            if version(&db)? == 0 {
                let (id, tables) = (i32::from_be_bytes(APPLICATION_ID), include_str!("format.sql"));
                db.execute_batch(&format!(
                    "PRAGMA auto_vacuum = INCREMENTAL;
                    BEGIN; PRAGMA application_id = {id}; PRAGMA user_version = {VERSION}; {tables} COMMIT"
                ))?;
            }
            db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        };
        prepare().map_err(|error| cannot_write(path, error))?;
        Ok(Self { db, _lock: lock })
    }
}

impl Drop for Writable {
    /// At rest a log is one file, which can be read where nothing may be written. With a reader it stays as it is.
    fn drop(&mut self) {
        let rollback = if self.db.is_autocommit() { "" } else { "ROLLBACK;" };
        drop(self.db.execute_batch(&format!("{rollback} PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")));
    }
}

pub fn open_to_read(path: &Path) -> Result<Connection> {
    refuse_special(path)?;
    let file = File::open(path).map_err(|error| WrongCall(format!("cannot read {}: {error}", path.display())))?;
    check_header(&file, path)?;
    drop(file);
    connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

pub fn cannot_write(path: &Path, error: rusqlite::Error) -> anyhow::Error {
    let advice = "What was logged before is sound. Make room, or set a limit with --max-size";
    let cause = match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::DiskFull) => format!("the disk is full. {advice}"),
        Some(rusqlite::ErrorCode::SystemIoFailure) => format!("the disk is full or failing ({error}). {advice}"),
        _ => error.to_string(),
    };
    anyhow::anyhow!("cannot write {}: {cause}", path.display())
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    // SQLite gives a meaning of its own to names such as ":memory:" and "file:a".
    let open = || -> Result<_> {
        let db = Connection::open_with_flags(std::path::absolute(path)?, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        db.busy_timeout(PATIENCE)?;
        Ok((version(&db)?, db))
    };
    let (version, db) = open().with_context(|| format!("cannot open {}", path.display()))?;
    check_version(version, path).map(|()| db)
}

fn version(db: &Connection) -> rusqlite::Result<u32> {
    db.query_row("PRAGMA user_version", [], |row| row.get(0))
}

fn refuse_special(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        bail!(WrongCall(format!("{} is not an ordinary file, as a log must be", path.display())));
    }
    Ok(())
}

/// It reads the bytes itself, as SQLite may change a database just by opening it.
fn check_header(file: &File, path: &Path) -> Result<()> {
    let mut header = Vec::new();
    file.take(100).read_to_end(&mut header).with_context(|| format!("cannot read {}", path.display()))?;
    let word = |at: usize| header.get(at..).and_then(|rest| rest.first_chunk().copied());
    let is_sqlite = header.starts_with(SQLITE_MAGIC);
    if !is_sqlite || word(APPLICATION_ID_AT) != Some(APPLICATION_ID) {
        let what = if is_sqlite { "another program's database, and " } else { "" };
        bail!(WrongCall(format!("{} is {what}not a centroidd log; it was left as it is", path.display())));
    }
    check_version(word(VERSION_AT).map_or(0, u32::from_be_bytes), path)
}

fn check_version(version: u32, path: &Path) -> Result<()> {
    if version > VERSION {
        let name = path.display();
        bail!(WrongCall(format!(
            "{name} has format version {version}, and this centroidd knows {VERSION}; upgrade it"
        )));
    }
    Ok(())
}
