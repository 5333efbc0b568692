//! The companion behind `centroidd bridge`: a client of the daemon on one side, and of a robot or a broker on the other.
//!
//! `feed` reads frames on the main thread and hands each to a `Bridge`, which never waits for its peer. A thread for
//! each peer does the connecting and the listening.

mod cli;
mod events;
mod feed;
mod mavlink;
mod mqtt;
mod names;
mod nt4;
mod osc;
mod reading;
mod ros2;
mod service;
mod udp;

use clap::{CommandFactory, Parser};
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::{fs, panic};

/// The protocols' libraries log each retry, and much else that is no fault.
const LOG_FILTER: &str = "off,centroidd_bridge=info,centroidd_network=info";

#[derive(Parser)]
#[command(name = "centroidd", bin_name = "centroidd", version, about = None, long_about = None)]
enum Command {
    Bridge(Box<cli::Call>),
    #[command(hide = true)]
    Manuals {
        folder: PathBuf,
    },
}

fn main() -> ExitCode {
    let command = Command::parse();
    let filter = env_logger::Env::default().default_filter_or(LOG_FILTER);
    env_logger::Builder::from_env(filter).format_target(false).init();
    // With one of its threads gone, a bridge would look alive and send nothing.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::exit(1);
    }));
    match command {
        Command::Bridge(call) => call.execute(),
        Command::Manuals { folder } => {
            let written =
                fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Command::command(), &folder));
            let written = written.inspect_err(|error| log::error!("cannot write to {}: {error}", folder.display()));
            ExitCode::from(u8::from(written.is_err()))
        }
    }
}
