//! Reads the lines that `centroidd triangulate` prints.

use super::item::{Item, Run, check_sizes};
use crate::{WrongCall, format, units};
use anyhow::{Context, Result, bail, ensure};
use centroidd_client::Points;
use serde::Deserialize;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::mpsc::SyncSender;

const MAX_LINE_BYTES: u64 = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Saved {
    name: String,
    input: Box<dyn Read + Send>,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
}

/// Where a run has got to.
struct Position {
    n: u64,
    /// The last message's time, and the camera whose clock that is unless it is Unix time.
    time_us: i64,
    paced_by: Option<String>,
    elapsed_us: i64,
}

impl Saved {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self { name: "standard input".to_owned(), input: Box::new(io::stdin()) });
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| WrongCall(format!("cannot read {name}: {error}")))?;
        Ok(Self { name, input: Box::new(file) })
    }

    /// An `n` that does not rise starts another run.
    pub fn read(self, items: &SyncSender<Item>) -> Result<()> {
        let (name, mut input, mut line) = (self.name, BufReader::new(self.input), Vec::new());
        let mut last: Option<Position> = None;
        for number in 1u64.. {
            line.clear();
            let length = (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            match length.with_context(|| format!("cannot read {name}"))? as u64 {
                0 => break,
                length => ensure!(length < MAX_LINE_BYTES, "line {number} of {name} is longer than 64 MiB"),
            }
            let points = match parse(&line) {
                Ok(Some(points)) => points,
                Ok(None) => continue,
                Err(error) if error.is_eof() && !line.ends_with(b"\n") => {
                    log::warn!("the last line of {name} is cut short, and is left out");
                    break;
                }
                Err(error) => bail!(
                    "line {number} of {name} is not as `centroidd triangulate` prints them, in UTF-8 ({error}); \
                    any before it are logged"
                ),
            };
            let earlier = last.take().filter(|last| last.n < points.n);
            let starts_run = earlier.is_none();
            let t_us = last.insert(Position::after(earlier, &points)).elapsed_us;
            let times = [points.t_us, points.unix_us.unwrap_or(0).unsigned_abs(), t_us as u64];
            let counts = points.points.iter().map(|point| point.id).chain([points.n, points.seq]);
            check_sizes(counts.chain(times)).with_context(|| format!("line {number} of {name} cannot be logged"))?;
            if starts_run {
                drop(items.send(Item::Run(new_run(&name, number))));
            }
            drop(items.send(Item::Points { points, t_us: Some(t_us) }));
        }
        ensure!(last.is_some(), "{name} holds no `points` line, as `centroidd triangulate` prints them");
        Ok(())
    }
}

impl Position {
    fn after(earlier: Option<Self>, points: &Points) -> Self {
        let time_us = points.unix_us.unwrap_or(points.t_us as i64);
        let paced_by = points.paced_by.clone().filter(|_| points.unix_us.is_none());
        let elapsed_us = earlier.map_or(0, |earlier| {
            let step_us = if earlier.paced_by == paced_by { time_us.saturating_sub(earlier.time_us) } else { 0 };
            earlier.elapsed_us.saturating_add(step_us.max(0))
        });
        Self { n: points.n, time_us, paced_by, elapsed_us }
    }
}

/// `None` for a line that is blank or of another type.
fn parse(line: &[u8]) -> serde_json::Result<Option<Points>> {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
    if line.is_empty() || serde_json::from_slice::<Envelope>(line)?.kind != "points" {
        return Ok(None);
    }
    serde_json::from_slice(line).map(Some)
}

fn new_run(source: &str, line: u64) -> Run {
    let now_us = units::unix_us();
    Run {
        name: format!("points-{now_us}-{line}"),
        origin: format::SAVED_POINTS.to_owned(),
        source: source.to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        epoch_us: Some(now_us),
    }
}
