use super::Common;

use crate::daemon::{self, Signals};
use crate::publish::Listener;

/// Run the daemon: find the objects in each frame, and publish them on a socket
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    common: Common,
}

impl Run {
    pub fn execute(self) -> anyhow::Result<()> {
        let settings = self.common.load_settings()?;
        let signals = Signals::catch()?;
        let listener = daemon::passed_socket()?.map_or_else(|| Listener::bind(self.common.socket()), Ok)?;
        daemon::run(settings, listener, signals)
    }
}
