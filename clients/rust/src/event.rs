//! What zones and lines count.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A zone's totals, since the daemon started or the zone was added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ZoneTotals {
    /// Always `entered` less `left`.
    pub inside: u64,
    pub entered: u64,
    pub left: u64,
}

/// A line's totals, since the daemon started or the line was added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LineTotals {
    pub forward: u64,
    pub backward: u64,
}

/// An event, as its frame lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FrameEvent {
    /// Counts the run's events from 1.
    pub n: u64,
    pub kind: EventKind,
    /// Of the zone or the line.
    pub name: String,
    /// Only a crossing has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    /// Of the track.
    pub id: u64,
    pub class: String,
}

/// A track has entered or left a zone, or crossed a line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// Counts the run's events from 1.
    pub n: u64,
    pub kind: EventKind,
    /// Of the zone or the line.
    pub name: String,
    /// Only a crossing has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    /// Of the track.
    pub id: u64,
    pub class: String,
    /// Of its frame.
    pub seq: u64,
    /// Its frame's capture time on `CLOCK_MONOTONIC`.
    pub t_us: u64,
    /// The same as Unix time.
    pub unix_us: i64,
    /// Differs for each start of the daemon.
    pub run: String,
    /// How many events just before this one the daemon no longer had for this client.
    #[serde(default, skip_serializing_if = "crate::message::is_zero")]
    pub missed: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EventKind {
    /// It has come into a zone, or has started there.
    #[default]
    Enter,
    /// It has gone out of a zone, or has ended there.
    Leave,
    Cross,
    /// A kind that this crate does not know.
    #[serde(other)]
    #[cfg_attr(feature = "schemars", schemars(skip))]
    Unknown,
}

/// Over a line that is drawn from the top down, forward is to the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Forward,
    Backward,
}

/// The reply to `events`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EventsStart {
    /// How many of the events that were asked for are no longer kept.
    pub missed: u64,
    /// The `n` of the newest event so far, or 0.
    pub newest: u64,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
