//! The daemon's configuration, and its camera's controls.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The reply to `get`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Settings {
    /// Every setting, in the shape of the configuration file. Unset keys are `null`.
    pub config: Value,
    pub rev: u64,
    /// The file that `save` writes to, if the daemon has one.
    pub file: Option<String>,
    /// The keys that were set live and not saved.
    pub unsaved: Vec<String>,
}

/// The reply to `set` and `reload`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Changed {
    /// The revision of every frame that is processed from now on.
    pub rev: u64,
    /// What was taken but not as given, such as a value that the camera clamped.
    pub warnings: Vec<String>,
}

/// The configuration behind the frames that follow, for a subscriber that asked for images.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ConfigEvent {
    pub rev: u64,
    pub config: Value,
    /// The files that the settings name. Their contents are attached in this order.
    pub files: Vec<ConfigFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ConfigFile {
    /// The setting that names it, such as `detect.mask`.
    pub key: String,
    /// Its name, without the folder.
    pub name: String,
    pub bytes: usize,
}

/// Something that `source.controls.NAME` can set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CameraControl {
    pub name: String,
    /// `integer`, `boolean` or `menu`.
    pub kind: String,
    pub min: i64,
    pub max: i64,
    pub step: u64,
    pub default: i64,
    /// Unset if the driver will not say.
    pub value: Option<i64>,
    /// False while it cannot be set, as under an automatic mode.
    pub active: bool,
    pub menu: Vec<MenuEntry>,
    /// It sets up the capture hardware, so changing it restarts the stream.
    #[serde(default)]
    pub needs_restart: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MenuEntry {
    pub value: i64,
    pub name: String,
}
