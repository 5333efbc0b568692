use super::Common;
use crate::tune;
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
    #[command(flatten)]
    common: Common,
}

impl Tune {
    pub fn execute(self) -> Result<()> {
        if let Err(error) = self.common.connect() {
            log::warn!("{error:#}");
        }
        let page = tune::serve(self.listen, self.common.socket(), None)?;
        page.advise();
        log::info!("open this address in a browser; Ctrl-C ends the page, and the daemon runs on");
        let mut stops = Signals::new([SIGINT, SIGTERM])?;
        writeln!(io::stdout(), "{}", page.url)?;
        stops.forever().next();
        Ok(())
    }
}
