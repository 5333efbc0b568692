//! The CPU back end.

use super::{Backend, ComputeSettings};

pub fn open(_settings: &ComputeSettings) -> anyhow::Result<Box<dyn Backend>> {
    anyhow::bail!("this build has no CPU back end")
}
