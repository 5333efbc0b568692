//! Examines this machine, and says what keeps centroidd from working on it.

mod access;
mod board;
mod cameras;
mod clock;
mod daemon;
mod finding;
mod gpu;
mod kernels;
mod sharing;

pub use finding::{Finding, Verdict};

use crate::config::{Config, ConfigError};
use crate::neighbours::{self, Inquiry};
use board::Board;
use daemon::Running;
use std::path::Path;

pub struct Scope<'a> {
    pub socket: &'a Path,
    /// Whether the daemons beside that one matter as much.
    pub all: bool,
    /// Whether the user has said which input to check. If not, the running daemons do.
    pub is_input_given: bool,
}

/// Reports each finding as it is made, so that a driver that hangs leaves the earlier ones on show.
pub fn examine(
    file: Option<&Path>,
    config: Result<&Config, &ConfigError>,
    Scope { socket, all, is_input_given }: Scope,
    report: &mut dyn FnMut(Finding),
) {
    let board = Board::read(Path::new("/"));
    board.findings().for_each(&mut *report);

    report(configuration(file, config));
    let defaults = Config::default();
    let config = config.unwrap_or(&defaults);

    let should_use_gpu = gpu::examine(&board, &config.compute, report);
    let inquiry = Inquiry::start(neighbours::beside(socket, all), Running::ask);
    let (own, others) = (daemon::ask(socket), inquiry.answers());
    let answering = others.iter().filter_map(|(socket, answer)| Some((&**socket, answer.as_ref().ok()?)));
    let running = Vec::from_iter(own.iter().map(|own| (socket, own)).chain(answering));

    let judged = if own.is_ok() && !all { &running[..1] } else { &running };
    let inputs = match judged {
        [_, ..] if !is_input_given => judged.iter().map(|(_, daemon)| daemon.input()).collect(),
        _ => vec![cameras::Input { path: config.source.input.as_deref(), is_read: false }],
    };
    cameras::examine(&inputs, report);
    report(daemon::examine(socket, &own, should_use_gpu));
    for (socket, answer) in &others {
        report(daemon::examine_neighbour(socket, answer, should_use_gpu).serious_if(all));
    }
    sharing::examine(&running, &|involved| all || involved.contains(&socket), report);
}

fn configuration(file: Option<&Path>, config: Result<&Config, &ConfigError>) -> Finding {
    match (config, file) {
        (Err(error), _) => Finding::problem("configuration", error, "correct it; the checks below assume the defaults"),
        (Ok(_), Some(file)) => Finding::ok("configuration", format!("{} is valid", file.display())),
        (Ok(_), None) => Finding::ok("configuration", "no file; the defaults apply"),
    }
}
