//! Keeps adapting backgrounds from one plan to the next. While a plan runs, its strips hold the newest states.

use crate::backend::{MAX_CLASSES, Plan, Reference, Segmenter};
use std::sync::Arc;

#[derive(Default)]
pub struct Memory([Option<Adapted>; MAX_CLASSES]);

struct Adapted {
    class: String,
    reference: Arc<Reference>,
    /// For the full frame, in raster order.
    states: Vec<u32>,
}

impl Memory {
    /// Keeps what `plan` goes on with, starts what is new in it, and forgets the rest.
    pub fn follow(&mut self, plan: &Plan) {
        let mut earlier = std::mem::take(&mut self.0);
        for (adapted, class) in self.0.iter_mut().zip(&plan.classes) {
            if let Segmenter::Background { reference, rate: 1.., .. } = &class.segmenter {
                let goes_on = |old: &mut Adapted| old.class == class.name && old.reference == *reference;
                let kept = earlier.iter_mut().find_map(|old| old.take_if(goes_on));
                *adapted = kept.or_else(|| Some(Adapted::new(&class.name, reference)));
            }
        }
    }

    /// The state that each pixel of a class has reached, if the class adapts.
    pub fn adapted(&self, class: usize) -> Option<Reference> {
        let Adapted { reference, states, .. } = self.0[class].as_ref()?;
        let state = |x, y| states[(y * reference.size()[0] + x) as usize];
        Some(Reference::from_states(reference.size(), reference.bits(), state))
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
    fn new(class: &str, reference: &Arc<Reference>) -> Self {
        let [width, height] = reference.size();
        let mut states = Vec::with_capacity((width * height) as usize);
        for y in 0..height {
            states.extend((0..width).map(|x| reference.state(x, y)));
        }
        Self { class: class.to_owned(), reference: Arc::clone(reference), states }
    }
}
