//! Filters the objects, and keeps the first `max_objects` of each class in bounded memory.

use super::component::{Component, Sum};
use crate::backend::{Blob, Detections, Filter, Plan};
use crate::frame::Rect;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// All the strips share one list, so that more threads need no more memory for it.
#[derive(Clone, Default)]
pub struct SharedSurvivors(Arc<Mutex<Survivors>>);

impl SharedSurvivors {
    pub fn lock(&self) -> MutexGuard<'_, Survivors> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Survivors {
    roi: Rect,
    max_objects: usize,
    /// A class is trimmed when it holds this many. The spare room spreads the cost over many objects.
    most_held: usize,
    classes: Vec<Quota>,
    /// Room for the order keys of each class's blobs.
    keys: Vec<Vec<u64>>,
    /// The caller's own list, while a frame is scanned.
    blobs: Vec<Blob>,
}

#[derive(Clone)]
struct Quota {
    filter: Filter,
    judges_boxes: bool,
    found: u32,
    /// How many of the blobs are its own.
    held: usize,
    /// No object whose order key is this or more can be among the first `max_objects`.
    cutoff: u64,
}

impl Survivors {
    pub fn new(plan: &Plan) -> Self {
        let max_objects = plan.max_objects as usize;
        let most_held = max_objects + max_objects / 2 + 64;
        let quota = |filter: &Filter| Quota {
            filter: filter.clone(),
            judges_boxes: filter.judges_boxes(),
            found: 0,
            held: 0,
            cutoff: u64::MAX,
        };
        let classes = plan.classes.iter().map(|class| quota(&class.filter)).collect();
        Self {
            roi: plan.roi,
            max_objects,
            most_held,
            classes,
            keys: plan.classes.iter().map(|_| Vec::with_capacity(most_held)).collect(),
            blobs: Vec::new(),
        }
    }

    /// Clears `detections`, and borrows its memory until [`Self::report`].
    pub fn begin(&mut self, detections: &mut Detections) {
        detections.clear();
        self.blobs = std::mem::take(&mut detections.blobs);
        self.blobs.reserve(self.classes.len() * self.most_held);
        for quota in &mut self.classes {
            (quota.found, quota.held, quota.cutoff) = (0, 0, u64::MAX);
        }
    }

    /// Takes the `chosen` of a class's `components`, and leaves them empty.
    #[inline(always)]
    pub fn take<S: Sum>(&mut self, class: usize, components: &mut [Component<S>], chosen: impl Iterator<Item = usize>) {
        let Quota { filter, judges_boxes, mut found, mut held, mut cutoff } = self.classes[class].clone();
        let ((least, most), roi) = (filter.areas.clone().into_inner(), self.roi);
        for index in chosen {
            let object = &mut components[index];
            if (least..=most).contains(&object.area()) && (!judges_boxes || accepts_box(&filter, object, &roi)) {
                found += 1;
                if object.blob(class as u16, roi.x as u16).order_key() < cutoff {
                    if held == self.most_held {
                        (held, cutoff) = self.trim(class);
                    }
                    held += 1;
                    // Knowing that there is room, the compiler builds the blob in its place.
                    assert!(self.blobs.len() < self.blobs.capacity());
                    self.blobs.push(object.blob(class as u16, roi.x as u16));
                }
            }
            object.clear();
        }
        (self.classes[class].found, self.classes[class].held) = (found, held);
    }

    pub fn report(&mut self, detections: &mut Detections) {
        detections.blobs = std::mem::take(&mut self.blobs);
        detections.found.iter_mut().zip(&self.classes).for_each(|(found, quota)| *found = quota.found);
    }

    /// Cuts every class down to `max_objects`, and returns what `class` then holds, and its cutoff.
    #[cold]
    fn trim(&mut self, class: usize) -> (usize, u64) {
        self.keys.iter_mut().for_each(Vec::clear);
        self.blobs.iter().for_each(|blob| self.keys[usize::from(blob.class)].push(blob.order_key()));
        for (quota, keys) in
            self.classes.iter_mut().zip(&mut self.keys).filter(|(_, keys)| keys.len() > self.max_objects)
        {
            (quota.held, quota.cutoff) = (self.max_objects, *keys.select_nth_unstable(self.max_objects).1);
        }
        self.blobs.retain(|blob| blob.order_key() < self.classes[usize::from(blob.class)].cutoff);
        (self.classes[class].held, self.classes[class].cutoff)
    }
}

#[inline(never)]
fn accepts_box<S: Sum>(filter: &Filter, object: &Component<S>, roi: &Rect) -> bool {
    filter.accepts_box(&object.blob(0, roi.x as u16), roi)
}
