//! What the daemon sends.

use crate::{ConfigEvent, Event, Frame, Points};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The first message on a connection.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hello {
    pub protocol: u32,
    pub version: String,
    /// `cpu` or `cuda`, or `rig` from `centroidd triangulate`.
    pub backend: String,
    /// Differs for each start of the daemon.
    pub run: String,
    /// Added to a frame's `t_us`, it gives Unix time.
    pub epoch_us: i64,
    /// The name of the daemon's camera, as its frames have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<String>,
}

impl Hello {
    /// Whether it is from `centroidd triangulate`, which sends [`Points`] in place of frames.
    pub fn is_rig(&self) -> bool {
        self.backend == "rig"
    }
}

/// What a subscriber receives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a box would break the programs that match on a frame")]
pub enum Message {
    Frame(Frame),
    /// The source's state has changed.
    Source(SourceEvent),
    Heartbeat(Heartbeat),
    Config(ConfigEvent),
    /// For a client that has asked for `events`.
    Event(Event),
    /// From the socket of `centroidd triangulate`, in place of frames.
    Points(Points),
    /// A type that this crate does not know.
    Other,
}

/// The daemon is there, and has had nothing to send for a second.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Heartbeat {
    #[serde(flatten)]
    pub source: SourceEvent,
    /// The time on `CLOCK_MONOTONIC`.
    pub t_us: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SourceEvent {
    pub state: SourceState,
    /// Why no frames flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// While streaming, where `t_us` comes from: `driver`, `corrected` or `arrival`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
    /// How many changes just before this one a subscriber was too slow to be told of.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub missed: u64,
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl SourceEvent {
    pub fn new(state: SourceState, reason: Option<String>) -> Self {
        Self { state, reason, clock: None, missed: 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SourceState {
    /// It has not given its first frame.
    #[default]
    Waiting,
    Streaming,
    /// It is there, but its frames have stopped.
    Stalled,
    /// It has gone, and is being looked for.
    Lost,
    /// It has given its last frame.
    Ended,
    /// A state that this crate does not know.
    #[serde(other)]
    #[cfg_attr(feature = "schemars", schemars(skip))]
    Unknown,
}

impl SourceState {
    /// Every state but [`Unknown`](Self::Unknown).
    pub const ALL: &[Self] = &[Self::Waiting, Self::Streaming, Self::Stalled, Self::Lost, Self::Ended];
}

impl fmt::Display for SourceState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for SourceEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            Some(reason) => write!(f, "{}: {reason}", self.state),
            None => self.state.fmt(f),
        }
    }
}

/// Why a request was refused.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, thiserror::Error)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    BadRequest,
    /// The settings are invalid, or do not suit the source.
    BadConfig,
    /// This user may not change settings or see pixels.
    Denied,
    NoFrame,
    /// The daemon has as many clients as it takes.
    Busy,
    /// The request was sound but could not be carried out.
    Failed,
    /// A code that this crate does not know.
    #[serde(other)]
    #[cfg_attr(feature = "schemars", schemars(skip))]
    Unknown,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_daemons_state_is_unknown() {
        let event: SourceEvent = serde_json::from_str(r#"{"state":"asleep","reason":"night","until":6}"#).unwrap();
        assert_eq!(event, SourceEvent::new(SourceState::Unknown, Some("night".to_owned())));
    }
}
