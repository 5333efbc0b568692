use super::Common;
use crate::config::Edit;
use anyhow::Result;

/// Change the running daemon's settings: all of them, or none
#[derive(clap::Args)]
pub struct Set {
    /// A TOML value or a bare string; null unsets a key or a whole class
    #[arg(value_name = "KEY=VALUE", required_unless_present = "overrides")]
    assignments: Vec<String>,
    /// Also write these keys to the daemon's configuration file
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    common: Common,
}

impl Set {
    pub fn execute(mut self) -> Result<()> {
        let assignments = self.common.overrides.drain(..).chain(self.assignments);
        let values = assignments.map(|assignment| Edit::parse(&assignment)).collect::<Result<Vec<_>, _>>()?;
        let changed = self.common.connect()?.set(values, self.save)?;
        changed.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        log::info!(
            "the daemon runs revision {}{}",
            changed.rev,
            if self.save && changed.warnings.is_empty() { ", saved" } else { "" }
        );
        Ok(())
    }
}
