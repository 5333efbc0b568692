//! Health and counters.

use crate::SourceState;
use serde::{Deserialize, Serialize};

/// The reply to `status`. Counts run from the daemon's start.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Status {
    /// The name of the daemon's camera, as its frames have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub camera: Option<String>,
    pub version: String,
    pub uptime_s: f64,
    /// The revision of the running configuration.
    pub rev: u64,
    /// `cpu` or `cuda`.
    pub backend: String,
    /// What the back end runs on, for people.
    pub device: String,
    pub source: SourceStatus,
    /// Frames processed a second, lately.
    pub fps: f64,
    /// Objects in the newest frame.
    pub found: u64,
    /// Each of these is processed, dropped or still on its way.
    pub captured: u64,
    pub processed: u64,
    pub dropped: Drops,
    /// Frames that a subscriber was not sent, summed over subscribers.
    pub skipped: u64,
    /// Over the most recent frames; unset before the first.
    pub latency_us: Option<Latency>,
    pub clients: usize,
    pub subscribers: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct SourceStatus {
    pub state: SourceState,
    /// Why no frames flow.
    pub reason: Option<String>,
    /// The camera or the file.
    pub name: String,
    /// The size and format of the newest frame, for people.
    pub mode: Option<String>,
    /// The nominal frame rate.
    pub fps: Option<f64>,
    /// Where `t_us` comes from: `driver`, `corrected` or `arrival`.
    pub clock: String,
}

/// Frames lost before processing, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Drops {
    /// Processing fell behind.
    pub overload: u64,
    /// The driver skipped them.
    pub driver: u64,
    /// They were flagged bad, short or undecodable.
    pub corrupt: u64,
    /// Their size or format did not suit the settings.
    pub unsuitable: u64,
}

impl Drops {
    /// Each cause's name and count.
    pub fn by_cause(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        [
            ("overload", self.overload),
            ("driver", self.driver),
            ("corrupt", self.corrupt),
            ("unsuitable", self.unsuitable),
        ]
        .into_iter()
    }

    pub fn total(&self) -> u64 {
        self.by_cause().map(|(_, count)| count).sum()
    }
}

/// Where a frame's time goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Latency {
    /// From capture until the back end starts.
    pub capture: Percentiles,
    /// From there until the objects are finished.
    pub process: Percentiles,
    /// From there until every subscriber has been served.
    pub publish: Percentiles,
    pub total: Percentiles,
}

impl Latency {
    /// Each stage's name and times, in order, and then the total.
    pub fn by_stage(&self) -> impl Iterator<Item = (&'static str, Percentiles)> + use<> {
        [("capture", self.capture), ("process", self.process), ("publish", self.publish), ("total", self.total)]
            .into_iter()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Percentiles {
    pub p50: u64,
    pub p99: u64,
}
