//! How far apart the frames are that a background is learned from.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use std::borrow::Cow;

const SPREAD: &str = "spread";
const MAX_FRAMES: u32 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MedianStep {
    Frames(u32),
    /// Evenly over a whole file.
    Spread,
}

impl MedianStep {
    pub fn frames(self) -> Option<u32> {
        match self {
            Self::Frames(frames) => Some(frames),
            Self::Spread => None,
        }
    }
}

impl Serialize for MedianStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Frames(frames) => serializer.serialize_u32(frames),
            Self::Spread => serializer.serialize_str(SPREAD),
        }
    }
}

impl<'de> Deserialize<'de> for MedianStep {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = serde_json::Value::deserialize(deserializer)?;
        if written.as_str().is_some_and(|word| word.trim().eq_ignore_ascii_case(SPREAD)) {
            return Ok(Self::Spread);
        }
        let frames = written.as_u64().filter(|frames| (1..=MAX_FRAMES.into()).contains(frames));
        let complaint = || de::Error::custom(format!("must be from 1 to {MAX_FRAMES}, or {SPREAD:?}, not {written}"));
        frames.map(|frames| Self::Frames(frames as u32)).ok_or_else(complaint)
    }
}

impl JsonSchema for MedianStep {
    fn schema_name() -> Cow<'static, str> {
        "MedianStep".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "integer", "minimum": 1, "maximum": MAX_FRAMES}, {"const": SPREAD}]})
    }
}
