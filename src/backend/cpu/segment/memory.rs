//! Keeps adapting backgrounds from one plan to the next. While a plan runs, its strips hold the newest states.

use crate::backend::{MAX_CLASSES, Plan, Reference, Segmenter};
use std::sync::Arc;

#[derive(Default)]
pub struct Memory([Option<Adapted>; MAX_CLASSES]);

struct Adapted {
    reference: Arc<Reference>,
    /// For the full frame, in raster order.
    states: Vec<u32>,
}

impl Memory {
    /// Keeps what `plan` goes on with, starts what is new in it, and forgets the rest.
    pub fn follow(&mut self, plan: &Plan) {
        for (index, adapted) in self.0.iter_mut().enumerate() {
            let earlier = adapted.take();
            if let Some(Segmenter::Background { reference, rate: 1.., .. }) =
                plan.classes.get(index).map(|class| &class.segmenter)
            {
                *adapted = earlier
                    .filter(|earlier| Arc::ptr_eq(&earlier.reference, reference))
                    .or_else(|| Some(Adapted::new(reference)));
            }
        }
    }

    /// The base that each pixel of a class has reached, if the class adapts.
    pub fn bases(&self, class: usize) -> Option<Reference> {
        let Adapted { reference, states } = self.0[class].as_ref()?;
        let base = |x, y| (states[(y * reference.size()[0] + x) as usize] >> 16) as u16;
        Some(Reference::from_fn(reference.size(), reference.bits(), base))
    }

    /// Empty unless the class adapts.
    pub(super) fn states(&self, class: usize) -> &[u32] {
        self.0[class].as_ref().map_or(&[], |adapted| &adapted.states)
    }

    pub(super) fn states_mut(&mut self, class: usize) -> &mut [u32] {
        self.0[class].as_mut().map_or(&mut [], |adapted| &mut adapted.states)
    }
}

impl Adapted {
    fn new(reference: &Arc<Reference>) -> Self {
        let [width, height] = reference.size();
        let mut states = Vec::with_capacity((width * height) as usize);
        for y in 0..height {
            states.extend((0..width).map(|x| u32::from(reference.value(x, y)) << 16 | 0x8000));
        }
        Self { reference: Arc::clone(reference), states }
    }
}
