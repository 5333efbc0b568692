use super::Common;
use crate::tune;
use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8750);

/// Serve a page for tuning the daemon in a browser
#[derive(clap::Args)]
pub struct Tune {
    /// A port on loopback, an IP address, or both; port 0 takes any free one
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = address, default_value_t = DEFAULT_ADDRESS)]
    listen: SocketAddr,
    #[command(flatten)]
    common: Common,
}

impl Tune {
    pub fn execute(self) -> Result<()> {
        if let Err(error) = self.common.connect() {
            log::warn!("{error:#}");
        }
        let page = tune::serve(self.listen, self.common.socket())?;
        if self.listen.ip().is_loopback() {
            let (port, target) = (page.address.port(), page.address);
            log::info!("from another machine, first run: ssh -L {port}:{target} {}", tune::host_name());
        } else {
            log::warn!("the page is not encrypted: whoever can watch this network can take its token");
        }
        log::info!("open this address in a browser; Ctrl-C ends the page, and the daemon runs on");
        let mut stops = Signals::new([SIGINT, SIGTERM])?;
        writeln!(io::stdout(), "{}", page.url)?;
        stops.forever().next();
        Ok(())
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.replace("localhost", "127.0.0.1");
    let port = || text.parse().map(|port: u16| (DEFAULT_ADDRESS.ip(), port).into());
    let ip = || text.parse().map(|ip: IpAddr| (ip, DEFAULT_ADDRESS.port()).into());
    text.parse().or_else(|_| ip()).or_else(|_| port()).map_err(|_| "it must be like 8750, 0.0.0.0 or 0.0.0.0:8750")
}
