use super::Common;
use crate::neighbours;
use crate::tune::{self, Cameras};
use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io::{self, Write};
use std::net::SocketAddr;

/// Serve a page for tuning the daemon in a browser
#[derive(clap::Args)]
pub struct Tune {
    /// A port on loopback, an IP address, or both; port 0 takes any free one
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = tune::parse_address, default_value_t = tune::DEFAULT_ADDRESS)]
    listen: SocketAddr,
    /// Offer the other daemons in the socket's folder even if all programs use that folder, as they do /tmp
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    common: Common,
}

impl Tune {
    pub fn execute(mut self) -> Result<()> {
        // Where each camera has its own instance of the service, the plain one is not there.
        if self.common.socket.is_none() && !self.common.socket().exists() {
            self.common.socket = neighbours::beside(self.common.socket(), false).into_iter().next();
        }
        if let Err(error) = self.common.connect() {
            log::warn!("{error:#}");
        }
        let page = tune::serve(self.listen, Cameras::around(self.common.socket(), self.all), None)?;
        page.advise();
        log::info!("open this address in a browser; Ctrl-C ends the page, and the daemon runs on");
        let mut stops = Signals::new([SIGINT, SIGTERM])?;
        writeln!(io::stdout(), "{}", page.url)?;
        stops.forever().next();
        Ok(())
    }
}
