//! Keeps each background class's plane on the GPU from one plan to the next.

use super::gpu::Gpu;
use super::job::Region;
use super::memory::Buffer;
use super::planes;
use crate::backend::{MAX_CLASSES, Plan, Reference, Segmenter};
use anyhow::Result;
use cust::stream::Stream;
use std::sync::Arc;

/// By the class's index in the latest plan.
#[derive(Default)]
pub struct Backgrounds([Option<Background>; MAX_CLASSES]);

struct Background {
    origin: Origin,
    plane: Buffer,
}

/// What a plane started as. It lasts while this stays the same.
#[derive(PartialEq)]
struct Origin {
    class: String,
    reference: Arc<Reference>,
    adapts: bool,
}

impl Backgrounds {
    /// Keeps what `plan` goes on with, frees the rest, and then starts what is new.
    pub fn follow(&mut self, plan: &Plan, region: &Region) -> Result<()> {
        let origins: [_; MAX_CLASSES] = std::array::from_fn(|index| {
            let class = plan.classes.get(index)?;
            let Segmenter::Background { reference, rate, .. } = &class.segmenter else { return None };
            Some(Origin { class: class.name.clone(), reference: Arc::clone(reference), adapts: *rate > 0 })
        });
        self.0 = origins.each_ref().map(|origin| self.take(origin.as_ref()?));
        for (held, origin) in self.0.iter_mut().zip(origins) {
            if let (None, Some(origin)) = (&held, origin) {
                let mut plane = Buffer::default();
                plane.store(&planes::background(&origin.reference, origin.adapts, region))?;
                *held = Some(Background { origin, plane });
            }
        }
        Ok(())
    }

    pub fn address(&self, class: usize) -> u64 {
        self.0[class].as_ref().map_or(0, |background| background.plane.address())
    }

    /// The state that each pixel of a class has reached, if the class adapts.
    pub fn adapted(&self, class: usize, region: &Region, gpu: &Arc<Gpu>, stream: &Stream) -> Result<Option<Reference>> {
        let Some(Background { origin: Origin { reference, adapts: true, .. }, plane }) = &self.0[class] else {
            return Ok(None);
        };
        let bytes = (region.plane_width * reference.size()[1]) as usize * size_of::<u32>();
        // Copied in one go, as pinned memory may be uncached.
        let states: Vec<u32> = bytemuck::pod_collect_to_vec(&plane.download(bytes, gpu, stream)?[..]);
        let state = |x: u32, y: u32| states[(y * region.plane_width + x) as usize];
        Ok(Some(Reference::from_states(reference.size(), reference.bits(), state)))
    }

    fn take(&mut self, origin: &Origin) -> Option<Background> {
        self.0.iter_mut().find_map(|held| held.take_if(|background| background.origin == *origin))
    }
}
