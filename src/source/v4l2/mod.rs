//! Cameras.

use super::{Source, SourceSettings};

/// The camera that `settings.input` names, or the first one. It need not be there yet.
pub fn open(_settings: &SourceSettings) -> anyhow::Result<Box<dyn Source>> {
    anyhow::bail!("this build has no camera source")
}
