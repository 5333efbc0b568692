//! Reads and validates the configuration.

use crate::backend::{ClassSettings, ComputeSettings, DetectSettings};
use crate::source::SourceSettings;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub source: SourceSettings,
    pub compute: ComputeSettings,
    pub detect: DetectSettings,
    pub class: BTreeMap<String, ClassSettings>,
}

/// A wrong call or configuration, which ends a command with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl Config {
    /// Reads `file`, then applies each `KEY=VALUE` of `overrides` in turn.
    pub fn load(_file: Option<&Path>, _overrides: &[String]) -> Result<Self, ConfigError> {
        Err(ConfigError("this build reads no configuration".into()))
    }
}
