use super::Common;
use crate::pipeline;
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
        let (_, setup) = common.load()?;
        if let Some(sample) = &self.against {
            let doubts = pipeline::check(&setup, Image::load(sample, setup.config.source.reading())?.layout)?;
            doubts.iter().for_each(|doubt| log::warn!("{doubt}"));
        }
        match &common.config {
            Some(file) => writeln!(io::stdout(), "{} is valid", file.display())?,
            None => writeln!(io::stdout(), "the settings are valid; no configuration file was given")?,
        }
        Ok(())
    }
}
