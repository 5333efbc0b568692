//! Cameras. Only `linux` makes system calls; the rest works through `device`, and is tested with scripted cameras.

mod buffers;
mod camera;
mod controls;
mod device;
mod fault;
mod find;
mod linux;
mod list;
mod mode;
mod patience;
mod pixel;
mod setup;
mod stream;
mod tegra;
#[cfg(test)]
mod tests;
mod timing;
pub mod unpack;

pub use controls::{BadControl, Controls};
pub use device::{Capabilities, Control, ControlKind, Filled, ImageFormat, Mode, PlaneFormat};
pub use list::{CameraInfo, ControlState, settable_controls};
pub use mode::group_modes;
pub use pixel::{Coding, Fourcc, UnreadableFormat};

use super::{Source, SourceSettings};
use std::sync::Arc;

/// The camera that `settings.input` names, or the first one. It need not be there yet.
pub fn open(settings: &SourceSettings) -> anyhow::Result<Box<dyn Source>> {
    Ok(Box::new(camera::Camera::new(Arc::new(linux::Linux), settings)?))
}

/// This machine's cameras, without their metadata nodes. Those that are streaming are not disturbed.
pub fn cameras() -> Vec<CameraInfo> {
    list::cameras(&linux::Linux)
}
