//! The command line: one file for each command.

mod analyze;
mod background;
mod bench;
mod cameras;
mod check;
pub mod companion;
mod demo;
mod doctor;
mod events;
mod export;
mod manuals;
mod record;
mod run;
mod set;
mod snapshot;
mod status;
mod tune;
mod view;
mod watch;

use crate::config::{ConfigError, Layers, Setup};
use crate::output::{Inputs, WouldOverwrite};
use centroidd_client::{Client, DEFAULT_SOCKET, Error as ClientError, ErrorCode};
use clap::{Args, CommandFactory, Parser, Subcommand};
use std::io;
use std::path::{Path, PathBuf};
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
    Events(events::EventsCommand),
    Status(status::Status),
    Set(set::Set),
    Snapshot(snapshot::Snapshot),
    Background(background::Background),
    Record(record::Record),
    Export(export::Export),
    /// Pass what the daemon sees to OSC, NetworkTables, ROS 2, MAVLink or MQTT
    Bridge(companion::Forwarded),
    /// Keep the daemon's frames, objects and events in a SQLite file, across its restarts
    Log(companion::Forwarded),
    /// Sum up a log: paths, occupancy, counts over time, and each track's distance, speed and time in each zone
    Report(companion::Forwarded),
    Tune(tune::Tune),
    /// Calibrate a camera, or a rig of several, from views of a printed board
    Calibrate(companion::Forwarded),
    /// Combine the frames of several calibrated cameras into positions in 3D
    Triangulate(companion::Forwarded),
    Check(check::Check),
    Cameras(cameras::Cameras),
    Doctor(doctor::Doctor),
    Bench(bench::Bench),
    #[command(hide = true)]
    Manuals(manuals::Manuals),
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
    fn socket(&self) -> &Path {
        self.socket.as_deref().unwrap_or(Path::new(DEFAULT_SOCKET))
    }

    fn warn_of_idle_options(&self) {
        if self.config.is_some() {
            log::warn!("--config has no effect on a running daemon, which keeps to its own file");
        }
        if !self.overrides.is_empty() {
            log::warn!("--set has no effect on a running daemon; change its settings with `centroidd set`");
        }
    }

    /// For a command that leaves the settings to the daemon. One that uses an option takes it out first.
    fn connect(&self) -> anyhow::Result<Client> {
        self.warn_of_idle_options();
        Client::connect_watchfully(self.socket()).map_err(|error| match &error {
            ClientError::Connect { path, source } => {
                let remedy = match source.kind() {
                    io::ErrorKind::PermissionDenied => "join the group that owns it, or use sudo",
                    _ => "start the daemon, or name its socket with --socket",
                };
                anyhow::anyhow!("cannot connect to {}: {source}; {remedy}", path.display())
            }
            ClientError::TimedOut => {
                anyhow::anyhow!("{error} at {}; see `journalctl -u centroidd`", self.socket().display())
            }
            _ => error.into(),
        })
    }

    /// Refuses an `output` that the daemon reads, or that the command was given to read.
    fn spare(&self, daemon: &mut Client, output: &Path) -> anyhow::Result<()> {
        Ok(Inputs::new(daemon.get()?.inputs.into_iter().map(PathBuf::from).chain(self.config.clone())).spare(output)?)
    }

    fn load(&self) -> Result<(Layers, Setup), ConfigError> {
        let layers = Layers::load(self.config.as_deref(), &self.overrides)?;
        Setup::new(&layers).map(|setup| (layers, setup))
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // Routine lines would tear the demo's live view.
    let level = if matches!(cli.command, Command::Demo(_)) { "warn" } else { "info" };
    let mut logger = env_logger::Builder::from_env(env_logger::Env::default().default_filter_or(level));
    crate::daemon::log_to_journal(logger.format_target(false));
    logger.init();
    let outcome = match cli.command {
        Command::Run(command) => command.execute(),
        Command::Demo(command) => command.execute(),
        Command::Analyze(command) => command.execute(),
        Command::Watch(command) => command.execute(),
        Command::Events(command) => command.execute(),
        Command::Status(command) => command.execute(),
        Command::Set(command) => command.execute(),
        Command::Snapshot(command) => command.execute(),
        Command::Background(command) => command.execute(),
        Command::Record(command) => command.execute(),
        Command::Export(command) => command.execute(),
        Command::Bridge(command) => command.execute("bridge", "bridge"),
        Command::Log(command) => command.execute("log", "log"),
        Command::Report(command) => command.execute("log", "report"),
        Command::Tune(command) => command.execute(),
        Command::Calibrate(command) => command.execute("calibrate", "calibrate"),
        Command::Triangulate(command) => command.execute("triangulate", "triangulate"),
        Command::Check(command) => command.execute(),
        Command::Cameras(command) => command.execute(),
        Command::Doctor(command) => command.execute(),
        Command::Bench(command) => command.execute(),
        Command::Manuals(command) => command.execute(Cli::command()),
    };
    crate::ring::threads::exit_code(match outcome {
        Ok(()) => 0,
        // Whoever read standard output has seen enough, as `head` does.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) => 0,
        Err(error) => {
            log::error!("{error:#}");
            if is_wrong_call(&error) { 2 } else { 1 }
        }
    })
}

/// The end of the source is a failure only if frames that were asked for are `missing`.
fn source_ended(missing: Option<u64>) -> anyhow::Result<()> {
    match missing {
        Some(missing) => anyhow::bail!("the source ended with {missing} of the frames still to come"),
        None => Ok(()),
    }
}

/// Whether the call or the configuration is at fault, so that trying again cannot help.
fn is_wrong_call(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(ClientError::Refused(failure)) => matches!(failure.code, ErrorCode::BadConfig | ErrorCode::BadRequest),
        _ => error.is::<ConfigError>() || error.is::<WouldOverwrite>() || crate::pipeline::is_unsuitable(error),
    }
}
