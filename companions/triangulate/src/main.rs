use centroidd_triangulate::cli::Triangulate;
use clap::{CommandFactory, Parser};
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::{fs, panic};

#[derive(Parser)]
#[command(name = "centroidd", bin_name = "centroidd", version, about = None, long_about = None)]
enum Command {
    Triangulate(Box<Triangulate>),
    #[command(hide = true)]
    Manuals {
        folder: PathBuf,
    },
}

fn main() -> ExitCode {
    let command = Command::parse();
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("info")).format_target(false).init();
    // With a source's thread gone, it would look alive and wait for that camera for ever.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::exit(1);
    }));
    let outcome = match command {
        Command::Triangulate(call) => call.execute(),
        Command::Manuals { folder } => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Command::command(), &folder))
            .map_err(|error| (1, error.into())),
    };
    outcome.map_or_else(
        |(status, error)| {
            log::error!("{error:#}");
            ExitCode::from(status)
        },
        |()| ExitCode::SUCCESS,
    )
}
