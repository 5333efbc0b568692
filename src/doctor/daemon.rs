//! What the running daemons say of themselves.

use super::cameras::Input;
use super::finding::Finding;
use crate::neighbours::{self, Answer, Silence};
use centroidd_client::{Client, Error, SourceState, Status};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const SEE_LOG: &str = "read its log: `journalctl -u 'centroidd*'`";
const JOIN_GROUP: &str = "join the group that owns it (`sudo usermod -aG centroidd $USER`), then log in again";

pub struct Running {
    pub status: Status,
    /// Its `source.input`.
    pub input: Option<PathBuf>,
    /// Its settings choose the CPU.
    wants_cpu: bool,
}

impl Running {
    pub fn ask(daemon: &mut Client) -> Result<Self, Error> {
        let (status, settings) = (daemon.status()?, daemon.get()?);
        let input = settings.config["source"]["input"].as_str().map(Path::new).map(|input| {
            // A relative path is relative to the daemon's own folder.
            let whole = settings.inputs.iter().map(Path::new).find(|whole| whole.ends_with(input));
            whole.unwrap_or(input).to_owned()
        });
        Ok(Self { status, input, wants_cpu: settings.config["compute"]["backend"] == "cpu" })
    }

    pub fn input(&self) -> Input<'_> {
        Input { path: self.input.as_deref(), is_read: self.status.source.state == SourceState::Streaming }
    }
}

pub fn ask(socket: &Path) -> Result<Running, Error> {
    Running::ask(&mut Client::connect_watchfully(socket)?)
}

pub fn examine(socket: &Path, answer: &Result<Running, Error>, should_use_gpu: bool) -> Finding {
    match answer {
        Ok(daemon) => judge(&daemon.status, should_use_gpu && !daemon.wants_cpu),
        Err(Error::Connect { source, .. }) if source.kind() == ErrorKind::PermissionDenied => {
            Finding::problem("daemon", format!("you may not connect to {}", socket.display()), JOIN_GROUP)
        }
        Err(Error::Connect { .. }) => Finding::skipped("daemon", format!("none listens on {}", socket.display())),
        Err(error) => Finding::problem("daemon", error, SEE_LOG),
    }
}

/// A daemon other than the one that was asked about.
pub fn examine_neighbour(socket: &Path, answer: &Answer<Running>, should_use_gpu: bool) -> Finding {
    let finding = match answer {
        Ok(daemon) => judge(&daemon.status, should_use_gpu && !daemon.wants_cpu),
        Err(silence @ Silence::Forbidden) => Finding::problem("", silence, JOIN_GROUP),
        Err(silence @ Silence::Dead) => Finding::problem("", silence, "start it again, or remove the socket's file"),
        Err(silence) => Finding::problem("", silence, SEE_LOG),
    };
    let name = neighbours::name(socket, answer.as_ref().ok().map(|daemon| &daemon.status));
    Finding { check: "neighbour", detail: format!("{name} ({}): {}", socket.display(), finding.detail), ..finding }
}

fn judge(Status { source, backend, fps, version, .. }: &Status, should_use_gpu: bool) -> Finding {
    if source.state != SourceState::Streaming {
        let reason = source.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        Finding::problem("daemon", format!("its source is {}{reason}", source.state), SEE_LOG)
    } else if should_use_gpu && backend == "cpu" {
        Finding::problem(
            "daemon",
            "it runs on the CPU, although the GPU is usable",
            format!("restart it, and {SEE_LOG}"),
        )
    } else {
        Finding::ok("daemon", format!("version {version} streams {} at {fps:.1} fps on {backend}", source.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Verdict;

    #[test]
    fn a_daemon_that_fell_back_to_the_cpu_is_a_problem_only_beside_a_usable_gpu() {
        let mut status = Status::default();
        status.backend = "cpu".to_owned();
        status.source.state = SourceState::Streaming;
        assert_eq!([true, false].map(|has_gpu| judge(&status, has_gpu).verdict), [Verdict::Problem, Verdict::Ok]);
    }
}
