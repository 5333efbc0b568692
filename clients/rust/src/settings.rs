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
    /// The full path of the file, and of each file or folder that the running or the saved settings name.
    #[serde(default)]
    pub inputs: Vec<String>,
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
    /// The backgrounds that no file holds. They are attached in this order, after the files.
    #[serde(default)]
    pub backgrounds: Vec<LearnedBackground>,
}

/// What a class has learned of the empty scene, as of the frame that follows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LearnedBackground {
    pub class: String,
    pub width: u32,
    pub height: u32,
    pub bits: u8,
    /// Each pixel is a little-endian integer: its value in 2 bytes or, once it has adapted, 65536 times that in 4.
    /// There are none while the class is still learning.
    pub bytes: usize,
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
