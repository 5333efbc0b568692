use super::Common;
use crate::config::ConfigError;
use anyhow::{Context, Result};
use centroidd_client::{Error, Event, Events};
use serde::Serialize;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

/// Past this many waiting events, the rest wait in the daemon.
const MAX_WAITING: usize = 1 << 18;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Print each entry, exit and crossing of the zones and lines, or run a program on it
#[derive(clap::Args)]
pub struct EventsCommand {
    /// Run this program for each event in turn, with the event's JSON on its standard input
    #[arg(long, value_name = "PROGRAM")]
    exec: Option<OsString>,
    /// Run the program on an event until it succeeds [default: print the event, and go on]
    #[arg(long, requires = "exec")]
    retry: bool,
    /// Start after the event with this number; 0 gives all that the daemon has kept [default: with the next]
    #[arg(long, value_name = "N")]
    since: Option<u64>,
    /// Stop after this many events
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    common: Common,
    /// The program's own arguments
    #[arg(last = true, value_name = "ARGUMENT", requires = "exec")]
    arguments: Vec<OsString>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "event")]
struct Line<'a> {
    #[serde(flatten)]
    event: &'a Event,
}

impl EventsCommand {
    pub fn execute(self) -> Result<()> {
        let config = self.common.connect()?.get()?.config;
        if ["zone", "line"].iter().all(|table| config[table].as_object().is_none_or(|named| named.is_empty())) {
            log::warn!("the daemon has no zone or line yet; draw one with `centroidd tune`");
        }
        let events = read_ahead(Events::connect(self.common.socket(), self.since)?);
        for event in events.take(self.count.map_or(usize::MAX, |count| count as usize)) {
            let event = event?;
            if event.missed > 0 {
                log::warn!("missed {} events before number {}, which the daemon no longer had", event.missed, event.n);
            }
            let line = serde_json::to_string(&Line { event: &event })? + "\n";
            if !self.exec.as_ref().map_or(Ok(false), |program| self.hand_over(program, &line, event.n))? {
                io::stdout().write_all(line.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Returns whether the program took the event.
    fn hand_over(&self, program: &OsString, line: &str, n: u64) -> Result<bool> {
        let (name, mut pause) = (program.display(), FIRST_PAUSE);
        loop {
            let status = run(Command::new(program).args(&self.arguments), line).with_context(|| {
                let hint = "--exec takes a program and no shell command, and its arguments follow --";
                ConfigError(format!("cannot run \"{name}\" ({hint}); --since {} goes on from here", n - 1))
            })?;
            if status.success() {
                return Ok(true);
            }
            log::warn!("{name} failed on event {n} ({status})");
            if !self.retry {
                return Ok(false);
            }
            thread::sleep(pause);
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }
}

fn run(program: &mut Command, line: &str) -> io::Result<ExitStatus> {
    let mut child = program.stdin(Stdio::piped()).spawn()?;
    // A program need not read its input.
    drop(child.stdin.take().map(|mut input| input.write_all(line.as_bytes())));
    child.wait()
}

/// Takes events as they come, so that those that wait for a slow program outlast a restart of the daemon.
fn read_ahead(events: Events) -> impl Iterator<Item = Result<Event, Error>> {
    let (sender, waiting) = crossbeam_channel::unbounded();
    thread::spawn(move || {
        for event in events {
            while sender.len() >= MAX_WAITING {
                thread::sleep(FIRST_PAUSE);
            }
            if sender.send(event).is_err() {
                break;
            }
        }
    });
    waiting.into_iter()
}
