//! The `[compute]`, `[detect]` and `[class.*]` tables of the configuration.

use serde::de::{self, Deserializer, Unexpected, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ComputeSettings {
    pub backend: BackendChoice,
    pub module: ModuleChoice,
    pub wait: Wait,
    pub transfer: Transfer,
    /// How many threads the CPU back end splits a frame across.
    pub threads: usize,
}

impl Default for ComputeSettings {
    fn default() -> Self {
        Self {
            backend: BackendChoice::Auto,
            module: ModuleChoice::Auto,
            wait: Wait::Block,
            transfer: Transfer::Auto,
            threads: 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BackendChoice {
    Auto,
    Cuda,
    Cpu,
}

/// Which of the embedded PTX modules the driver compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum ModuleChoice {
    #[serde(rename = "auto")]
    Auto,
    #[serde(rename = "sm_53")]
    Sm53,
    #[serde(rename = "sm_62")]
    Sm62,
    #[serde(rename = "sm_72")]
    Sm72,
}

/// How the host waits for the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    Block,
    Spin,
}

/// How a frame reaches the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Transfer {
    /// `Mapped` where the GPU shares the host's memory, else `Copied`.
    Auto,
    /// The kernels read the ring slot itself.
    Mapped,
    /// The slot is first copied to GPU memory.
    Copied,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DetectSettings {
    pub connectivity: Connectivity,
    /// x, y, width, height. Unset: the whole frame.
    pub roi: Option<[u32; 4]>,
    /// For each class.
    pub max_objects: u32,
}

impl Default for DetectSettings {
    fn default() -> Self {
        Self { connectivity: Connectivity::Eight, roi: None, max_objects: 1024 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "i64", into = "i64")]
pub enum Connectivity {
    Four = 4,
    Eight = 8,
}

impl TryFrom<i64> for Connectivity {
    type Error = String;

    fn try_from(neighbours: i64) -> Result<Self, String> {
        match neighbours {
            4 => Ok(Self::Four),
            8 => Ok(Self::Eight),
            _ => Err(format!("must be 4 or 8, not {neighbours}")),
        }
    }
}

impl From<Connectivity> for i64 {
    fn from(connectivity: Connectivity) -> Self {
        connectivity as Self
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClassSettings {
    pub kind: ClassKind,
    pub min: Option<Level>,
    pub max: Option<Level>,
    pub weighting: Weighting,
    pub baseline: Level,
    /// False: all matching pixels are one object.
    pub split: bool,
    pub min_area: u32,
    pub max_area: Option<u32>,
}

impl Default for ClassSettings {
    fn default() -> Self {
        Self {
            kind: ClassKind::Brightness,
            min: None,
            max: None,
            weighting: Weighting::None,
            baseline: Level::Sample(0),
            split: true,
            min_area: 1,
            max_area: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClassKind {
    Brightness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weighting {
    None,
    Intensity,
}

/// A pixel value, in sample units (`200`) or as a share of full scale (`"80%"`).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Sample(u16),
    /// From 0 to 100.
    Percent(f64),
}

impl Level {
    /// In sample units, a share rounded up.
    pub fn at(self, full_scale: u16) -> u16 {
        match self {
            Self::Sample(sample) => sample,
            Self::Percent(percent) => {
                // In integers, so that a share that lands on a sample is not pushed past it.
                let billionths = (percent * 1e7).round() as u64;
                (billionths * u64::from(full_scale)).div_ceil(1_000_000_000) as u16
            }
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sample(sample) => write!(f, "{sample}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Serialize for Level {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Sample(sample) => serializer.serialize_u16(sample),
            Self::Percent(_) => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LevelVisitor)
    }
}

struct LevelVisitor;

impl Visitor<'_> for LevelVisitor {
    type Value = Level;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number from 0 to 65535, or a share from \"0%\" to \"100%\"")
    }

    fn visit_i64<E: de::Error>(self, sample: i64) -> Result<Level, E> {
        sample.try_into().map(Level::Sample).map_err(|_| E::invalid_value(Unexpected::Signed(sample), &self))
    }

    fn visit_u64<E: de::Error>(self, sample: u64) -> Result<Level, E> {
        sample.try_into().map(Level::Sample).map_err(|_| E::invalid_value(Unexpected::Unsigned(sample), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Level, E> {
        let level = match text.trim().strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Level::Percent),
            None => text.trim().parse().ok().map(Level::Sample),
        };
        level.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_written_as_it_was_read() {
        for (json, level) in [("200", Level::Sample(200)), (r#""80%""#, Level::Percent(80.0))] {
            assert_eq!(serde_json::from_str::<Level>(json).unwrap(), level);
            assert_eq!(serde_json::to_string(&level).unwrap(), json);
        }
    }

    #[test]
    fn impossible_levels_are_refused() {
        for json in ["-1", "65536", "0.8", r#""100.1%""#, r#""-1%""#, r#""nan%""#, r#""%""#, r#""high""#] {
            assert!(serde_json::from_str::<Level>(json).is_err(), "{json}");
        }
    }
}
