//! The configuration of a running daemon.

use super::{Config, ConfigError};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Live {
    file: Option<PathBuf>,
    overrides: Vec<String>,
    config: Config,
}

impl Live {
    /// As [`Config::load`].
    pub fn load(file: Option<&Path>, overrides: &[String]) -> Result<Self, ConfigError> {
        Ok(Self { config: Config::load(file, overrides)?, file: file.map(Path::to_owned), overrides: overrides.into() })
    }

    /// With the file read again, and no live changes.
    pub fn reloaded(&self) -> Result<Self, ConfigError> {
        Self::load(self.file.as_deref(), &self.overrides)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }
}
