//! Every setting, as plain data. Each stage defines its own table.

use crate::backend::{ClassSettings, ComputeSettings, DetectSettings};
use crate::bodies::BodySettings;
use crate::calibration::CalibrationSettings;
use crate::counting::{LineSettings, ZoneSettings};
use crate::source::SourceSettings;
use crate::tracker::TrackSettings;
use centroidd_client::Field;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub source: SourceSettings,
    pub compute: ComputeSettings,
    pub detect: DetectSettings,
    #[schemars(extend("maxProperties" = crate::backend::MAX_CLASSES))]
    pub class: BTreeMap<String, ClassSettings>,
    pub track: TrackSettings,
    pub zone: BTreeMap<String, ZoneSettings>,
    pub line: BTreeMap<String, LineSettings>,
    pub calibration: CalibrationSettings,
    #[schemars(extend("maxProperties" = crate::bodies::MAX_BODIES))]
    pub body: BTreeMap<String, BodySettings>,
    pub output: OutputSettings,
    pub socket: SocketSettings,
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
    /// The camera's name, in each frame and in the status. Unset, a daemon takes its socket's: "left" for left.sock.
    pub camera: Option<String>,
}

impl Default for OutputSettings {
    fn default() -> Self {
        Self { fields: vec![Field::Moments], camera: None }
    }
}

impl Config {
    pub fn has_borders(&self) -> bool {
        !self.zone.is_empty() || !self.line.is_empty()
    }

    /// What differs in `other` that the back end and the ring are made from.
    pub fn needs_restart_for(&self, other: &Self) -> Option<&'static str> {
        let compute = (self.compute != other.compute).then_some("[compute]");
        compute.or((self.source.queue != other.source.queue).then_some("source.queue"))
    }
}

/// The keys of [`Config::needs_restart_for`].
pub const FIXED_AT_START: [&[&str]; 2] = [&["compute"], &["source", "queue"]];
