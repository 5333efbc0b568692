//! The companion behind `centroidd log`, `centroidd analyze --log` and `centroidd report`.

mod format;
mod keep;
mod report;
mod units;

use clap::{CommandFactory, Parser};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

#[derive(Parser)]
#[command(name = "centroidd", bin_name = "centroidd", version, about = None, long_about = None)]
enum Command {
    Log(keep::Log),
    Report(report::Report),
    #[command(hide = true)]
    Manuals {
        folder: PathBuf,
    },
}

/// Trying again cannot help, so the exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

fn main() -> ExitCode {
    let command = Command::parse();
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("info")).format_target(false).init();
    let outcome = match command {
        Command::Log(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Manuals { folder } => {
            let written = fs::create_dir_all(&folder);
            written.and_then(|()| clap_mangen::generate_to(Command::command(), &folder)).map_err(Into::into)
        }
    };
    ExitCode::from(match outcome {
        Ok(()) => 0,
        // Whoever read standard output has seen enough, as `head` does.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) => 0,
        Err(error) => {
            log::error!("{error:#}");
            if error.is::<WrongCall>() { 2 } else { 1 }
        }
    })
}
