//! The command line: one file for each command.

mod analyze;
mod bench;
mod cameras;
mod check;
mod demo;
mod run;
mod status;
mod watch;

use crate::backend::PlanError;
use crate::config::{Config, ConfigError};
use clap::{Args, Parser, Subcommand};
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

/// Publishes the moments and centroid of every object a camera sees.
#[derive(Parser)]
#[command(name = "centroidd", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Demo(demo::Demo),
    Analyze(analyze::Analyze),
    Watch(watch::Watch),
    Status(status::Status),
    Check(check::Check),
    Cameras(cameras::Cameras),
    Bench(bench::Bench),
}

/// The options that every command takes.
#[derive(Args, Clone)]
struct Common {
    /// Read settings from this TOML file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Override a setting with a TOML value or a bare string; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// The daemon's socket [default: /run/centroidd/centroidd.sock]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
}

impl Common {
    fn load_config(&self) -> Result<Config, ConfigError> {
        Config::load(self.config.as_deref(), &self.overrides)
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("info")).init();
    let outcome = match cli.command {
        Command::Run(command) => command.execute(),
        Command::Demo(command) => command.execute(),
        Command::Analyze(command) => command.execute(),
        Command::Watch(command) => command.execute(),
        Command::Status(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Cameras(command) => command.execute(),
        Command::Bench(command) => command.execute(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read standard output has seen enough, as `head` does.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            log::error!("{error:#}");
            ExitCode::from(if error.is::<ConfigError>() || error.is::<PlanError>() { 2 } else { 1 })
        }
    }
}
