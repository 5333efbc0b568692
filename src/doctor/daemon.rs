//! What the running daemon, if there is one, says of itself.

use super::finding::Finding;
use centroidd_client::{Client, Error, SourceState, Status};
use std::io::ErrorKind;
use std::path::Path;

const SEE_LOG: &str = "read its log: `journalctl -u 'centroidd*'`";

pub fn examine(socket: &Path, should_use_gpu: bool) -> Finding {
    match Client::connect_watchfully(socket).and_then(|mut client| client.status()) {
        Ok(status) => judge(&status, should_use_gpu),
        Err(Error::Connect { source, .. }) if source.kind() == ErrorKind::PermissionDenied => {
            let remedy = "join the group that owns it (`sudo usermod -aG centroidd $USER`), then log in again";
            Finding::problem("daemon", format!("you may not connect to {}", socket.display()), remedy)
        }
        Err(Error::Connect { .. }) => Finding::skipped("daemon", format!("none listens on {}", socket.display())),
        Err(error) => Finding::problem("daemon", error, SEE_LOG),
    }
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
