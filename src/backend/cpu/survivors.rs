//! Filters one class's objects, and keeps the first `max_objects` of them in bounded memory.

use super::component::{Component, Sum};
use crate::backend::{Blob, Detections, Filter, Plan};
use crate::frame::Rect;

pub struct Survivors {
    class: u16,
    filter: Filter,
    /// The ROI, if the filter looks at boxes.
    roi: Option<Rect>,
    max_objects: usize,
    found: u32,
    blobs: Vec<Blob>,
    /// No object whose order key is this or more can be among the first `max_objects`.
    cutoff: u64,
}

impl Survivors {
    pub fn new(plan: &Plan, class: usize) -> Self {
        let max_objects = plan.max_objects as usize;
        Self {
            class: class as u16,
            filter: plan.classes[class].filter.clone(),
            roi: plan.classes[class].filter.judges_boxes().then_some(plan.roi),
            max_objects,
            found: 0,
            // The spare room spreads the cost of each trim over many objects.
            blobs: Vec::with_capacity(max_objects + max_objects / 2 + 64),
            cutoff: u64::MAX,
        }
    }

    pub fn clear(&mut self) {
        self.blobs.clear();
        (self.found, self.cutoff) = (0, u64::MAX);
    }

    #[inline(always)]
    pub fn offer<S: Sum>(&mut self, object: &Component<S>) {
        if self.filter.areas.contains(&object.area())
            && self.roi.is_none_or(|roi| self.filter.accepts_box(&object.to_blob(self.class), &roi))
        {
            self.found += 1;
            self.keep(object.to_blob(self.class));
        }
    }

    pub fn take_from(&mut self, other: &mut Self) {
        self.found += std::mem::take(&mut other.found);
        other.blobs.drain(..).for_each(|blob| self.keep(blob));
    }

    pub fn report(&mut self, detections: &mut Detections) {
        self.trim();
        detections.found[usize::from(self.class)] = self.found;
        detections.blobs.extend_from_slice(&self.blobs);
    }

    #[inline(always)]
    fn keep(&mut self, blob: Blob) {
        if blob.order_key() < self.cutoff {
            self.blobs.push(blob);
            if self.blobs.len() == self.blobs.capacity() {
                self.trim();
            }
        }
    }

    #[cold]
    fn trim(&mut self) {
        if self.blobs.len() > self.max_objects {
            self.cutoff = self.blobs.select_nth_unstable_by_key(self.max_objects, Blob::order_key).1.order_key();
            self.blobs.truncate(self.max_objects);
        }
    }
}
