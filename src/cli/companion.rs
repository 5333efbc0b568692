//! Commands that need a network or a large library. They are in binaries beside this one, so that the daemon has neither.

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// A command's arguments, which its companion parses.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    arguments: Vec<OsString>,
}

impl Forwarded {
    /// Becomes `centroidd-COMPANION COMMAND ARGUMENTS…`.
    pub fn execute(self, companion: &str, command: &str) -> Result<()> {
        let mut program = find(companion)?;
        let failure = program.arg(command).args(self.arguments).exec();
        Err(failure).with_context(|| format!("cannot run {}", program.get_program().display()))
    }
}

/// The binary `centroidd-COMPANION`.
pub fn find(companion: &str) -> Result<Command> {
    let name = format!("centroidd-{companion}");
    let path = std::env::current_exe().context("cannot tell where this program is")?.with_file_name(&name);
    anyhow::ensure!(
        path.exists(),
        "{} is missing; install the package, or build {name} beside centroidd with `make build`",
        path.display()
    );
    Ok(Command::new(path))
}
