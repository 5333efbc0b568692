//! `centroidd calibrate`: finds a printed board in pictures, and from it a camera's lens or the places of several.

mod board;
mod files;
mod find;
mod lens;
mod lens_file;
mod live;
mod moment;
mod rig;
mod sheet;
mod solve;
mod views;

use centroidd::config::ConfigError;
use centroidd::output::WouldOverwrite;
use clap::{CommandFactory, Parser, Subcommand};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "centroidd", bin_name = "centroidd", version)]
enum Cli {
    /// Calibrate a camera, or a rig of several, from views of a printed board
    #[command(subcommand)]
    Calibrate(Calibrate),
    #[command(hide = true)]
    Manuals { folder: PathBuf },
}

#[derive(Subcommand)]
enum Calibrate {
    Board(sheet::Sheet),
    Lens(lens::Lens),
    Moment(moment::Moment),
    Rig(rig::Rig),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("info")).format_target(false).init();
    let outcome = match cli {
        Cli::Calibrate(Calibrate::Board(command)) => command.execute(),
        Cli::Calibrate(Calibrate::Lens(command)) => command.execute(),
        Cli::Calibrate(Calibrate::Moment(command)) => command.execute(),
        Cli::Calibrate(Calibrate::Rig(command)) => command.execute(),
        Cli::Manuals { folder } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
            .map_err(Into::into),
    };
    outcome.map_or_else(
        |error| {
            log::error!("{error:#}");
            ExitCode::from(if error.is::<ConfigError>() || error.is::<WouldOverwrite>() { 2 } else { 1 })
        },
        |()| ExitCode::SUCCESS,
    )
}
