//! Loads one frame: a sample of a source, a reference or a mask.

use super::clip::{Decoded, EMPTY, guarded};
use super::interpreter::{Interpreter, Purpose};
use super::open::{cannot_read, label, open_clip};
use super::{depth, pipe};
use crate::frame::Layout;
use crate::ring::{Heap, Slots};
use crate::source::Reading;
use anyhow::{Context, Result};
use std::path::Path;
use std::sync::Arc;

/// One frame in ordinary memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub layout: Layout,
    pub bytes: Vec<u8>,
    /// False if the file held float, signed or wide samples. They are values, not shares of the layout's full scale.
    pub has_full_scale: bool,
}

impl Image {
    pub fn new(layout: Layout, bytes: Vec<u8>) -> Self {
        Self { layout, bytes, has_full_scale: true }
    }

    /// The first frame of an image or video file, as a source would give it.
    pub fn load(path: &Path, reading: Reading) -> Result<Self> {
        Self::load_for(Purpose::Frames, path, reading)
    }

    /// An empty scene: stored as the frames are, or as a captured background is.
    pub fn load_reference(path: &Path, reading: Reading) -> Result<Self> {
        Self::load_for(Purpose::Reference, path, reading)
    }

    /// An image that is 0 exactly where the file is, whatever the frames' depth, scale and offset.
    pub fn load_mask(path: &Path, reading: Reading) -> Result<Self> {
        Self::load_for(Purpose::Mask, path, Reading { channel: reading.channel, ..Reading::default() })
    }

    fn load_for(purpose: Purpose, path: &Path, reading: Reading) -> Result<Self> {
        let mut interpreter = Interpreter::new(reading, purpose);
        interpreter.turn_to(&label(path));
        let image = guarded(|| {
            // The first frame's time is 0 at any rate.
            let (mut clip, mut slots) = (open_clip(path, &interpreter, 1.0)?.0, Slots::new(Arc::new(Heap), 0));
            let Decoded { mut slot, mut layout, .. } = loop {
                match clip.read(&mut slots) {
                    Err(error) if pipe::is_silence(&error) => {}
                    outcome => break outcome?.context(EMPTY)?,
                }
            };
            let has_full_scale = !interpreter.has_met_numbers();
            if let Some(depth) = reading.depth().filter(|&depth| depth::is_deeper(&layout, depth)) {
                let may_be_widened = purpose == Purpose::Reference && has_full_scale;
                if !(may_be_widened && depth::is_widened(&layout, &slot, depth, clip.noted_bits())) {
                    layout = depth::narrow(&layout, &mut slot, depth)?;
                }
            }
            Ok(Self { layout, bytes: slot[..layout.byte_len()].to_vec(), has_full_scale })
        });
        image.with_context(|| cannot_read(path))
    }
}
