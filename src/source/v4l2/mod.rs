//! Cameras. Only `linux` makes system calls; the rest works through `device`, and is tested with scripted cameras.

mod buffers;
mod camera;
mod controls;
mod device;
mod fallback;
mod fault;
mod find;
mod gaps;
mod l4t;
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
mod twins;
pub mod unpack;

pub use controls::{BadControl, ControlState, Controls, settable_controls};
pub use device::{Capabilities, Control, ControlKind, Filled, Mode};
pub use list::CameraInfo;
pub use mode::group_modes;
pub use pixel::{Coding, Fourcc, ImageFormat, PlaneFormat, UnreadableFormat};
pub(crate) use {device::BY_PATH, l4t::L4t};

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
