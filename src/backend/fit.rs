//! Checks that settings suit the frames.

use super::settings::Level;
use crate::frame::{Depth, Layout};
use std::path::Path;

/// Settings that are valid in themselves but do not suit the frames.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(pub(super) String);

pub(super) fn reachable(key: &str, level: Level, depth: Depth) -> Result<u16, PlanError> {
    let (bits, full_scale) = (depth.bits, depth.full_scale());
    match level.at(full_scale) {
        sample if sample <= full_scale => Ok(sample),
        _ => Err(PlanError(format!("{key} = {level} is above {full_scale}, the full scale of {bits}-bit frames"))),
    }
}

pub(super) fn same_size(
    key: &str,
    file: Option<&Path>,
    [width, height]: [u32; 2],
    layout: &Layout,
) -> Result<(), PlanError> {
    if [width, height] == layout.size() {
        return Ok(());
    }
    let file = file.map(|file| format!(" ({})", file.display())).unwrap_or_default();
    Err(PlanError(format!(
        "{key} is {width}x{height}{file}, and the frames are {}x{}",
        layout.width(),
        layout.height()
    )))
}
