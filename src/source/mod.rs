//! Where frames come from.

mod demo;
mod events;
mod file;
mod input;
mod interface;
pub mod jpeg;
pub(crate) mod notices;
mod settings;
pub mod v4l2;

pub use events::{Clock, Description, Event, Idle, Loss, Picture};
pub use file::{Image, images_in, is_image_name};
pub use input::{DEMO, RESERVED_INPUTS, STDIN, is_camera, is_pipe};
pub use interface::Source;
pub use settings::{ControlValue, IoMethod, Reading, SourceSettings};

use anyhow::Result;
use std::path::PathBuf;

/// Opens what `settings.input` names. With `settings.repeat`, files start again at their end.
pub fn open(settings: &SourceSettings) -> Result<Box<dyn Source>> {
    match &settings.input {
        Some(input) if !is_camera(input) => open_files(std::slice::from_ref(input), settings),
        _ => {
            if (Reading { bit_shift: None, ..settings.reading() }) != Reading::default() {
                log::warn!("source.bits, scale, offset and channel are for files; a camera's format gives its depth");
            }
            v4l2::open(settings)
        }
    }
}

/// Plays `inputs` in turn, in place of `settings.input`. The demo scene has no end, so it stands alone.
pub fn open_files(inputs: &[PathBuf], settings: &SourceSettings) -> Result<Box<dyn Source>> {
    Ok(match inputs {
        [input] if input == DEMO => Box::new(demo::Scene::new(settings)?),
        _ => Box::new(file::Files::new(inputs, settings)?),
    })
}
