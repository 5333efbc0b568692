//! Reads and validates the configuration.
//!
//! The file and each `--set` are layers of TOML tables. They are merged, read into a [`Config`] and
//! validated; a [`Mistake`] found at either step is traced back to the layer that holds its key.

mod edit;
mod history;
mod images;
mod key;
mod layer;
mod live;
mod mistake;
mod paths;
mod save;
mod schema;
mod typed;
mod validate;

pub use edit::Edit;
pub use images::LoadedImages;
pub use live::Live;

use crate::backend::{ClassSettings, ComputeSettings, DetectSettings};
use crate::calibration::{CalibrationSettings, Lens};
use crate::source::SourceSettings;
use crate::text::file as text;
use crate::tracker::TrackSettings;
use centroidd_client::Field;

use mistake::Mistake;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub source: SourceSettings,
    pub compute: ComputeSettings,
    pub detect: DetectSettings,
    #[schemars(extend("maxProperties" = crate::backend::MAX_CLASSES))]
    pub class: BTreeMap<String, ClassSettings>,
    pub track: TrackSettings,
    pub calibration: CalibrationSettings,
    pub output: OutputSettings,
    pub socket: SocketSettings,
    #[serde(skip)]
    pub images: LoadedImages,
    /// What `calibration.file` held when the configuration was read.
    #[serde(skip)]
    pub lens: Option<Lens>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SocketSettings {
    /// Besides root and the daemon's own user, its members may change settings and see pixels.
    pub control_group: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OutputSettings {
    /// The optional parts of each object.
    pub fields: Vec<Field>,
}

impl Default for OutputSettings {
    fn default() -> Self {
        Self { fields: vec![Field::Moments] }
    }
}

/// A wrong call or configuration, which ends a command with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl Config {
    /// Reads `file`, then applies each `KEY=VALUE` of `overrides` in turn.
    pub fn load(file: Option<&Path>, overrides: &[String]) -> Result<Self, ConfigError> {
        Live::load(file, overrides).map(|live| live.config().clone())
    }

    fn from_table(table: toml::Table) -> Result<Self, Mistake> {
        let mut config: Self = typed::read(table.clone())?;
        schema::check(&table)?;
        validate::check(&config)?;
        config.lens = config.calibration.file.as_deref().map(read_lens).transpose()?;
        if let Some(Err(mismatch)) = config.lens.as_ref().map(|lens| lens.check_choice(&config.calibration)) {
            return Err(Mistake::new(&["calibration", mismatch.key], mismatch.complaint));
        }
        config.images = images::load(&config)?;
        Ok(config)
    }
}

fn read_lens(path: &Path) -> Result<Lens, Mistake> {
    let unusable = |cause| Mistake::new(&["calibration", "file"], format!("cannot be used: {}{cause}", path.display()));
    let text = text::read_calibration(path).map_err(|error| unusable(format!(": {error}")))?;
    Lens::parse(&text).map_err(|error| match error.line {
        Some(line) => unusable(format!(":{line}: {error}")),
        None => unusable(format!(": {error}")),
    })
}
