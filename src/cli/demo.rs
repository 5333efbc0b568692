use super::Common;
use super::view::{self, Style};
use crate::daemon::{self, Signals};
use crate::publish::Listener;
use crate::source::DEMO;
use anyhow::{Result, anyhow};
use centroidd_client::{Client, Error};
use std::path::Path;
use std::thread;

/// Run the daemon on a built-in scene, and show what a client receives
#[derive(clap::Args)]
pub struct Demo {
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    common: Common,
}

impl Demo {
    pub fn execute(self) -> Result<()> {
        let overrides = [vec![format!("source.input={DEMO}")], self.common.overrides].concat();
        let (layers, setup) = Common { overrides, config: self.common.config, socket: None }.load()?;
        let own_socket = || std::env::temp_dir().join(format!("centroidd-demo-{}.sock", std::process::id()));
        let socket = self.common.socket.unwrap_or_else(own_socket);
        let signals = Signals::catch()?;
        let listener = Listener::bind(&socket)?;
        let viewer = thread::spawn({
            let signals = signals.clone();
            move || {
                let outcome = show(&socket, self.frames);
                signals.stop();
                outcome
            }
        });
        let served = daemon::run(layers, setup, listener, signals);
        let shown = viewer.join().map_err(|_| anyhow!("the view crashed"))?;
        served?;
        match shown {
            // The daemon was told to stop.
            Err(error) if matches!(error.downcast_ref(), Some(Error::Closed | Error::Connect { .. })) => Ok(()),
            other => other,
        }
    }
}

fn show(socket: &Path, frames: Option<u64>) -> Result<()> {
    let footer = format!(
        "Ctrl-C ends this. To see the JSON, in another terminal:\ncentroidd watch --json --socket {}",
        socket.display()
    );
    view::follow(Client::connect(socket)?, Style { map: true, footer }, Default::default(), frames)
}
