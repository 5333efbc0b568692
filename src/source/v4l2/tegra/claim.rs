//! Takes a camera only when it is free, and leaves its capture engine as it was.

use super::knobs;
use crate::source::v4l2::device::{Control, Device, Memory};
use crate::source::v4l2::fault::{During, Fault};
use std::io;
use std::sync::Arc;

/// The engine's settings outlast the program that made them, and overrule the next one's format.
/// Dropping this puts them back, so the stream must be dropped first.
pub struct Claim {
    device: Arc<dyn Device>,
    found: Vec<(Control, i64)>,
}

impl Claim {
    pub fn new(device: &Arc<dyn Device>) -> Result<Self, Fault> {
        ensure_free(&**device).during("claim it")?;
        let engine = device.controls().into_iter().filter(|it| knobs::needs_restart(device.capabilities(), it));
        let found = engine.filter_map(|control| device.read_control(&control).ok().map(|value| (control, value)));
        Ok(Self { device: Arc::clone(device), found: found.collect() })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if ensure_free(&*self.device).is_ok() {
            for (control, value) in &self.found {
                // What the driver refuses now, it also refused while the camera was ours.
                let _ = self.device.write_control(control, *value);
            }
        }
    }
}

/// Asking for no buffers is the one harmless test: even a refused format changes the owner's sensor mode.
fn ensure_free(device: &dyn Device) -> io::Result<()> {
    device.request_buffers(Memory::Mapped, 0).map(drop)
}
