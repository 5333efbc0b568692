//! Examines this machine, and says what keeps centroidd from working on it.

mod access;
mod board;
mod cameras;
mod clock;
mod daemon;
mod finding;
mod gpu;
mod kernels;

pub use finding::{Finding, Verdict};

use crate::config::{Config, ConfigError};
use board::Board;
use std::path::Path;

/// Reports each finding as it is made, so that a driver that hangs leaves the earlier ones on show.
pub fn examine(
    file: Option<&Path>,
    config: Result<&Config, &ConfigError>,
    socket: &Path,
    report: &mut dyn FnMut(Finding),
) {
    let board = Board::read(Path::new("/"));
    board.findings().for_each(&mut *report);

    report(configuration(file, config));
    let defaults = Config::default();
    let config = config.unwrap_or(&defaults);

    let should_use_gpu = gpu::examine(&board, &config.compute, report);
    cameras::examine(&config.source, report);
    report(daemon::examine(socket, should_use_gpu));
}

fn configuration(file: Option<&Path>, config: Result<&Config, &ConfigError>) -> Finding {
    match (config, file) {
        (Err(error), _) => Finding::problem("configuration", error, "correct it; the checks below assume the defaults"),
        (Ok(_), Some(file)) => Finding::ok("configuration", format!("{} is valid", file.display())),
        (Ok(_), None) => Finding::ok("configuration", "no file; the defaults apply"),
    }
}
