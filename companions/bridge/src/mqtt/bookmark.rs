//! How far the broker has the events, in a file that outlasts the bridge.

use anyhow::{Context, Result};
use centroidd_client::Event;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Write};
use std::path::Path;

/// The last event that the broker has acknowledged.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    run: String,
    n: u64,
}

impl Bookmark {
    pub fn at(event: Event) -> Self {
        Self { run: event.run, n: event.n }
    }

    /// A file that is missing, or that a power cut left empty, only has events sent again.
    pub fn read(path: &Path) -> Result<Self> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            file => file.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let first = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter().next().transpose();
        Ok(first.with_context(|| format!("{} is not a bookmark", path.display()))?.unwrap_or_default())
    }

    /// Over the old one, as emptying the file first would let a kill lose it. `read` passes over what is left of that.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let text = serde_json::to_vec(self)?;
        let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
        file.write_all(&text)?;
        file.set_len(text.len() as u64)
    }

    pub fn covers(&self, event: &Event) -> bool {
        event.run == self.run && event.n <= self.n
    }
}
