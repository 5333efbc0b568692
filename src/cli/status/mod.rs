mod prometheus;
mod text;

use super::Common;
use crate::neighbours::{self, Answer, Inquiry};
use anyhow::{Result, ensure};
use centroidd_client::{Client, SourceState, Status as Health};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

/// Print the daemon's health and counters, and exit with 1 unless frames are flowing
///
/// Where other daemons have their sockets in the same folder, a table of them follows on standard error.
#[derive(clap::Args)]
pub struct Status {
    /// Print one line of JSON
    #[arg(long, conflicts_with = "prometheus")]
    json: bool,
    /// Print Prometheus's text format
    #[arg(long)]
    prometheus: bool,
    /// Print every daemon in the socket's folder, a line for each, and exit with 1 unless all have frames flowing
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    common: Common,
}

/// One of several.
struct Daemon {
    socket: PathBuf,
    camera: String,
    health: Answer<Health>,
}

impl Status {
    pub fn execute(self) -> Result<()> {
        if self.all {
            return self.print_all();
        }
        let others =
            if self.json || self.prometheus { Vec::new() } else { neighbours::beside(self.common.socket(), false) };
        let inquiry = Inquiry::start(others, Client::status);
        let (outcome, others) = (self.print_one(), daemons(inquiry));
        if !others.is_empty() {
            // Not on standard output, where a script could take another's "streaming" for this daemon's.
            drop(write!(io::stderr(), "\nOther daemons, which count only with --all:\n{}", text::table(&others)));
        }
        outcome
    }

    fn print_one(&self) -> Result<()> {
        let health = self.common.connect()?.status()?;
        let text = match (self.json, self.prometheus) {
            (true, _) => serde_json::to_string(&health)? + "\n",
            (_, true) => prometheus::of_one(&health),
            _ => text::summary(&health),
        };
        let printed = io::stdout().write_all(text.as_bytes());
        let state = health.source.state;
        ensure!(state == SourceState::Streaming, "no frames are flowing: the source is {state}");
        Ok(printed?)
    }

    fn print_all(&self) -> Result<()> {
        let socket = self.common.socket();
        self.common.warn_of_idle_options();
        let daemons = daemons(Inquiry::start(neighbours::including(socket, true), Client::status));
        let folder = neighbours::folder_of(socket).display();
        ensure!(!daemons.is_empty(), "no daemon has a socket in {folder}; start one, or name a socket with --socket");
        let text = match (self.json, self.prometheus) {
            (true, _) => daemons.iter().map(json_line).collect(),
            (_, true) => prometheus::of_all(&daemons),
            _ => text::table(&daemons),
        };
        let printed = io::stdout().write_all(text.as_bytes());
        let idle =
            daemons.iter().filter(|it| !it.health.as_ref().is_ok_and(|it| it.source.state == SourceState::Streaming));
        let idle = Vec::from_iter(idle.map(|daemon| &*daemon.camera));
        ensure!(idle.is_empty(), "no frames are flowing from {}", idle.join(", "));
        Ok(printed?)
    }
}

fn daemons(inquiry: Inquiry<Health>) -> Vec<Daemon> {
    let named = |(socket, health): (PathBuf, Answer<_>)| Daemon {
        camera: neighbours::name(&socket, health.as_ref().ok()),
        socket,
        health,
    };
    inquiry.answers().into_iter().map(named).collect()
}

fn json_line(Daemon { socket, camera, health }: &Daemon) -> String {
    let mut line = match health {
        Ok(health) => json!(health),
        Err(silence) => json!({"error": {"code": silence.state(), "message": silence.to_string()}}),
    };
    (line["camera"], line["socket"]) = (json!(camera), json!(socket.to_string_lossy()));
    format!("{line}\n")
}
