use super::Common;
use crate::pipeline::Change;
use crate::source::Image;
use std::io::{self, Write};
use std::path::PathBuf;

/// Validate a configuration
#[derive(clap::Args)]
pub struct Check {
    /// The same as --config
    #[arg(conflicts_with = "config")]
    file: Option<PathBuf>,
    /// Also make sure that the settings, masks and references suit this image or video
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Check {
    pub fn execute(self) -> anyhow::Result<()> {
        let common = Common { config: self.file.or(self.common.config), ..self.common };
        let config = common.load_config()?;
        if let Some(sample) = &self.against {
            Change::prepare(&config, Some(Image::load(sample, config.source.reading())?.layout))?;
        }
        match &common.config {
            Some(file) => writeln!(io::stdout(), "{} is valid", file.display())?,
            None => writeln!(io::stdout(), "the settings are valid; no configuration file was given")?,
        }
        Ok(())
    }
}
