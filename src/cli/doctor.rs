use super::Common;
use crate::doctor::{self, Finding, Scope, Verdict};
use anyhow::{Result, ensure};
use std::io::{self, Write};
use std::path::PathBuf;

const SERVICE_CONFIG: &str = "/etc/centroidd/centroidd.toml";

/// Diagnose this machine, and exit with 1 if there is a problem
///
/// Checks the board, the GPU, permissions, the configuration, the cameras and the running daemons, and compares the
/// kernels' results with the CPU's. Without --config it reads /etc/centroidd/centroidd.toml, if that exists, and
/// checks the input that the daemon is using.
#[derive(clap::Args)]
pub struct Doctor {
    /// Print a line of JSON for each finding
    #[arg(long)]
    json: bool,
    /// Count a fault of any daemon in the socket's folder as a problem, and not as a warning
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    common: Common,
}

impl Doctor {
    pub fn execute(self) -> Result<()> {
        let Self { json, all, mut common } = self;
        let is_input_given = common.config.is_some() || common.overrides.iter().any(|it| sets_input(it));
        let were_settings_given = common.config.is_some() || !common.overrides.is_empty();
        common.config = common.config.or_else(|| Some(PathBuf::from(SERVICE_CONFIG)).filter(|file| file.exists()));
        let config = common.load().map(|(_, setup)| setup.config);

        let (mut problems, mut printed) = (0, Ok(()));
        let scope = Scope { socket: common.socket(), all, is_input_given };
        doctor::examine(common.config.as_deref(), config.as_ref(), scope, &mut |finding| {
            problems += usize::from(finding.verdict == Verdict::Problem);
            if printed.is_ok() {
                printed = print(&finding, json);
            }
        });
        if were_settings_given {
            config?;
        }
        ensure!(problems == 0, "found {problems} problem{}", if problems == 1 { "" } else { "s" });
        Ok(printed?)
    }
}

fn sets_input(setting: &str) -> bool {
    setting.split_once('=').is_some_and(|(key, _)| matches!(key.trim(), "source" | "source.input"))
}

fn print(finding: &Finding, json: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if json {
        return writeln!(out, "{}", serde_json::to_string(finding)?);
    }
    writeln!(out, "{:8} {:14} {}", finding.verdict, finding.check, finding.detail)?;
    finding.remedy.iter().try_for_each(|remedy| writeln!(out, "{:23} remedy: {remedy}", ""))
}
