use super::{Common, is_wrong_call};
use crate::daemon::{self, PassedSocket, Signals};
use crate::publish::Listener;

/// Run the daemon: find the objects in each frame, and publish them on a socket
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    common: Common,
}

impl Run {
    pub fn execute(self) -> anyhow::Result<()> {
        let passed = PassedSocket::take()?;
        let outcome = self.serve(passed.as_ref());
        // After any other failure, clients keep their place for the daemon that systemd starts next.
        if let Some(socket) = passed.filter(|_| outcome.as_ref().is_err_and(is_wrong_call)) {
            socket.turn_clients_away();
        }
        outcome
    }

    fn serve(&self, passed: Option<&PassedSocket>) -> anyhow::Result<()> {
        let (layers, setup) = self.common.load()?;
        let signals = Signals::catch()?;
        let listener = passed.map_or_else(|| Listener::bind(self.common.socket()), PassedSocket::listener)?;
        daemon::run(layers, setup, listener, signals)
    }
}
