//! What a reader hands to the writer.

use anyhow::{Result, bail};
use centroidd_client::{Event, Frame, Points, SourceEvent};
use serde::Deserialize;
use serde_json::Value;

#[expect(clippy::large_enum_variant, reason = "most are frames")]
pub enum Item {
    /// Those that follow are of this run.
    Run(Run),
    /// With packed records.
    Frame(Frame),
    /// `t_us` is the time in its run, unless that is to be told by this machine's clocks.
    Points {
        points: Points,
        t_us: Option<i64>,
    },
    Event(Event),
    Source(SourceEvent),
    /// The camera or the file, which a daemon that has just started cannot name yet.
    SourceName(String),
    /// From the frame `seq` on.
    Settings {
        seq: u64,
        config: Value,
    },
    /// A JPEG file of the view that the frame `seq` has.
    Scene {
        seq: u64,
        jpeg: Vec<u8>,
    },
}

#[derive(Deserialize)]
pub struct Run {
    pub name: String,
    pub origin: String,
    pub source: String,
    pub version: String,
    /// What turns `t_us` into Unix time, unless that is on this machine's `CLOCK_MONOTONIC`.
    pub epoch_us: Option<i64>,
}

/// Refuses counts and times of which a few sums would not fit SQLite's integers. The limit is over 2,000 years.
pub fn check_sizes(numbers: impl IntoIterator<Item = u64>) -> Result<()> {
    match numbers.into_iter().find(|number| *number >= 1 << 56) {
        Some(number) => bail!("{number} is too large for a count or a time"),
        None => Ok(()),
    }
}
