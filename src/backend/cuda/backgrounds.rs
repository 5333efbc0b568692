//! Keeps each background class's planes on the GPU from one plan to the next.

use super::gpu::Gpu;
use super::memory::Buffer;
use super::pixels::Region;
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
    bases: Buffer,
    /// Empty unless it adapts.
    fractions: Buffer,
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
                let (mut bases, mut fractions) = (Buffer::default(), Buffer::default());
                bases.store(&planes::bases(&origin.reference, region))?;
                if origin.adapts {
                    fractions.store(bytemuck::cast_slice(&planes::fractions(&origin.reference, region)))?;
                }
                *held = Some(Background { origin, bases, fractions });
            }
        }
        Ok(())
    }

    /// Of the bases and the fractions; 0 for what the class lacks.
    pub fn addresses(&self, class: usize) -> [u64; 2] {
        self.0[class].as_ref().map_or([0; 2], |held| [held.bases.address(), held.fractions.address()])
    }

    /// The state that each pixel of a class has reached, if the class adapts.
    pub fn adapted(&self, class: usize, region: &Region, gpu: &Arc<Gpu>, stream: &Stream) -> Result<Option<Reference>> {
        let Some(Background { origin: Origin { reference, adapts: true, .. }, bases, fractions }) = &self.0[class]
        else {
            return Ok(None);
        };
        let (count, bytes) =
            ((region.plane_width * reference.size()[1]) as usize, usize::from(reference.bits().div_ceil(8)));
        // Each is copied in one go, as pinned memory may be uncached.
        let bases = bases.download(count * bytes, gpu, stream)?.to_vec();
        let fractions: Vec<u16> = bytemuck::pod_collect_to_vec(&fractions.download(2 * count, gpu, stream)?[..]);
        let state = |x: u32, y: u32| {
            let base = &bases[(y * region.plane_width + x) as usize * bytes..];
            let base = u16::from_le_bytes([base[0], if bytes == 2 { base[1] } else { 0 }]);
            u32::from(base) << 16 | u32::from(fractions[planes::fraction_index(region, x, y)])
        };
        Ok(Some(Reference::from_states(reference.size(), reference.bits(), state)))
    }

    fn take(&mut self, origin: &Origin) -> Option<Background> {
        self.0.iter_mut().find_map(|held| held.take_if(|background| background.origin == *origin))
    }
}
