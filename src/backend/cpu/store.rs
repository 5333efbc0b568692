//! One class's components in one strip, and where they go when they are finished.

use super::component::{Component, Sum};
use super::seams::Borders;
use super::survivors::SharedSurvivors;

pub struct Store<S> {
    pub class: usize,
    /// By label. Those not in use are empty.
    pub components: Vec<Component<S>>,
    pub borders: Borders,
    pub survivors: SharedSurvivors,
}

impl<S: Sum> Store<S> {
    /// `kept` is the lower label.
    #[inline(always)]
    pub fn merge(&mut self, kept: u16, gone: u16) {
        let (earlier, later) = self.components.split_at_mut(gone.into());
        let (kept, gone) = (&mut earlier[usize::from(kept)], &mut later[0]);
        self.borders.note_merge(kept, gone);
        kept.absorb(gone);
        gone.clear();
    }

    #[inline(always)]
    pub fn retire(&mut self, labels: &mut [u16]) {
        let (components, mut inside) = (&mut self.components[..], labels.len());
        if self.borders.has_neighbours() {
            inside = 0;
            for index in 0..labels.len() {
                let component = &mut components[usize::from(labels[index])];
                if self.borders.may_continue(component) {
                    self.borders.hold(&std::mem::take(component));
                } else {
                    labels[inside] = labels[index];
                    inside += 1;
                }
            }
        }
        self.survivors.lock().take(self.class, components, labels[..inside].iter().map(|&label| label.into()));
    }

    #[inline(always)]
    pub fn relabel(&mut self, old: u16, new: usize) {
        let components = &mut self.components[..];
        let component = components[usize::from(old)];
        components[usize::from(old)].clear();
        components[new] = component;
    }
}
