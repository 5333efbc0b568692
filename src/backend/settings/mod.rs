//! The `[compute]`, `[detect]` and `[class.*]` tables of the configuration.

mod class;
mod level;
mod median_step;
mod separation;

pub use class::{ClassKind, ClassSettings, Order, Polarity, Weighting};
pub use level::{Level, Threshold};
pub use median_step::MedianStep;
pub use separation::{Prominence, Separation};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub const MAX_CLASSES: usize = 8;
/// The largest `detect.max_objects`.
pub const MAX_OBJECTS: u32 = 65_536;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ComputeSettings {
    pub backend: BackendChoice,
    pub module: ModuleChoice,
    pub wait: Wait,
    pub transfer: Transfer,
    /// How many threads the CPU back end splits a frame across.
    #[schemars(range(min = 1, max = 64))]
    pub threads: usize,
}

impl Default for ComputeSettings {
    fn default() -> Self {
        Self {
            backend: BackendChoice::Auto,
            module: ModuleChoice::Auto,
            wait: Wait::Auto,
            transfer: Transfer::Auto,
            threads: 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BackendChoice {
    Auto,
    Cuda,
    Cpu,
}

/// Which of the embedded PTX modules the driver compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    /// Sleeps until just before the result is due, and then watches for it.
    Auto,
    /// Sleeps until the driver wakes it.
    Block,
    /// Watches all the time.
    Spin,
}

/// How a frame reaches the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transfer {
    /// `Mapped` where the GPU shares the host's memory, else `Copied`.
    Auto,
    /// The kernels read the ring slot itself.
    Mapped,
    /// The slot is first copied to GPU memory.
    Copied,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DetectSettings {
    /// With 4, pixels that touch only at a corner are separate objects.
    #[schemars(title = "Connectivity")]
    pub connectivity: Connectivity,
    /// x, y, width, height. Unset: the whole frame.
    #[schemars(title = "Region", extend("x-unit" = "px"))]
    pub roi: Option<[u32; 4]>,
    /// An image of the frame's size. Pixels that are 0 in it are ignored.
    #[schemars(title = "Mask")]
    pub mask: Option<PathBuf>,
    /// The most objects published for each class, largest first.
    #[schemars(title = "Most objects", range(min = 1, max = MAX_OBJECTS))]
    pub max_objects: u32,
}

impl Default for DetectSettings {
    fn default() -> Self {
        Self { connectivity: Connectivity::Eight, roi: None, mask: None, max_objects: 1024 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "i64", into = "i64")]
#[schemars(extend("enum" = [4, 8]))]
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
