//! The `log` command. A thread reads the daemon, `triangulate` or `analyze`, and this one writes what comes.

mod daemon;
mod item;
mod limits;
mod objects;
mod piped;
mod saved;
mod writer;

use crate::format::{Writable, cannot_write};
use crate::units;
use anyhow::Result;
use centroidd_client::{DEFAULT_SOCKET, Encoding, Field, Mode, Subscription};
use item::Item;
use limits::Limits;
use saved::Saved;
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};
use writer::Writer;

/// The rest of the second that a power cut may cost is for deleting old rows, and for the disk.
const COMMIT_EVERY: Duration = Duration::from_millis(400);
/// With the daemon's own queue, these ride out a slow disk.
const MAX_WAITING: usize = 32;

/// Keep the daemon's frames, objects and events, or a rig's points, in a SQLite file, across its restarts
#[derive(clap::Args)]
pub struct Log {
    /// It is made if need be, and appended to
    #[arg(value_name = "FILE.db")]
    file: PathBuf,
    #[command(flatten)]
    limits: Limits,
    /// Log at most this many frames a second. No event is lost by that
    #[arg(long, value_name = "RATE", value_parser = units::rate)]
    max_fps: Option<f64>,
    /// The optional fields to log, such as moments,hu, or none [default: the daemon's output.fields]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = field)]
    fields: Option<Vec<NamedField>>,
    /// Store no picture of the scene
    #[arg(long)]
    no_scene: bool,
    /// The socket of the daemon, or of `centroidd triangulate`
    #[arg(long, value_name = "PATH", default_value = DEFAULT_SOCKET)]
    // The service's OPTIONS come after its own.
    #[arg(overrides_with = "socket")]
    socket: PathBuf,
    /// In place of a socket, read the lines that `centroidd triangulate` printed; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["socket", "max_fps", "fields", "piped"])]
    points: Option<PathBuf>,
    /// Read what `analyze --log` sends to standard input
    #[arg(long, hide = true)]
    piped: bool,
}

/// Clap would take an `Option` for a value that may be left out.
type NamedField = Option<Field>;

impl Log {
    pub fn execute(self) -> Result<()> {
        let stop = Arc::new(AtomicBool::new(false));
        // A limit on the size of files is then a failed write, like a full disk.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let saved = self.points.as_deref().map(Saved::open).transpose()?;
        let log = Writable::open(&self.file)?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // What `analyze` has sent is logged to its end.
            signal_hook::flag::register(signal, if self.piped { Arc::default() } else { Arc::clone(&stop) })?;
        }
        let (sender, items) = sync_channel(MAX_WAITING);
        let reader = if self.piped {
            // This tells `analyze` that the log is open.
            io::stdout().write_all(b"\n")?;
            thread::spawn(move || piped::read(io::stdin().lock(), &sender))
        } else if let Some(saved) = saved {
            thread::spawn(move || saved.read(&sender))
        } else {
            let fields = self.fields.as_ref().map(|fields| fields.iter().flatten().copied().collect());
            let wanted = Subscription::default().with_mode(Mode::All).with_encoding(Encoding::Packed);
            let wanted = wanted.with_fields(fields).with_max_fps(self.max_fps);
            let (socket, takes_scene) = (self.socket.clone(), !self.no_scene);
            thread::spawn(move || daemon::follow(&socket, &wanted, takes_scene, &sender))
        };
        self.write(&log, &items, &stop).map_err(|error| cannot_write(&self.file, error))?;
        if stop.load(Relaxed) { Ok(()) } else { reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) }
    }

    fn write(&self, Writable { db, .. }: &Writable, items: &Receiver<Item>, stop: &AtomicBool) -> rusqlite::Result<()> {
        let (mut writer, mut pages, mut is_over) = (Writer::new(db, self.limits.largest_scene()), i64::MAX, false);
        self.limits.prepare(db)?;
        while !is_over {
            self.limits.apply(db, &mut pages)?;
            let due = Instant::now() + COMMIT_EVERY;
            while let Some(left) = due.checked_duration_since(Instant::now()).filter(|_| !is_over) {
                match items.recv_timeout(left) {
                    Ok(item) => writer.take(item)?,
                    Err(cause) => is_over = cause == RecvTimeoutError::Disconnected,
                }
                is_over |= stop.load(Relaxed);
            }
            writer.commit()?;
        }
        Ok(())
    }
}

fn field(name: &str) -> Result<NamedField, value::Error> {
    match name.trim().to_lowercase().as_str() {
        "" | "none" => Ok(None),
        name => Field::deserialize(StrDeserializer::new(name)).map(Some),
    }
}
