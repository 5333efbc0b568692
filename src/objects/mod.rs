//! Puts a frame's objects in their published order, and applies the cap.

mod details;
mod order;
mod poses;
mod sorter;

pub use details::{Detail, Details, Intensity, Run, Shape};
pub use order::Orderer;
pub use poses::{BodyPose, Poses};

use crate::backend::{Blob, Detections, MAX_CLASSES};
use crate::counting::{Counts, Followed};
use sorter::Sorter;

/// One frame's objects. Reusing a value for the next frame keeps its memory.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// Its `order` is complete, and ends at the cap.
    detections: Detections,
    sorter: Sorter,
    max_objects: u32,
    pub details: Details,
    /// One for each object, in their order, once they have been tracked.
    pub identities: Vec<Identity>,
    /// The ids that the merged objects stand for, one object's after another's.
    pub members: Vec<u64>,
    /// One for each object, in their order, once a calibration has been applied.
    pub locations: Vec<Location>,
    /// While there are zones or lines: every track that has not ended, and what they have counted.
    pub followed: Vec<Followed>,
    pub counts: Counts,
    pub poses: Poses,
}

/// What tracking adds to an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Identity {
    pub id: u64,
    /// Frames since it was first seen.
    pub age: u64,
    /// Smoothed, in pixels a second.
    pub velocity: Option<[f64; 2]>,
    /// It stands for several tracks.
    pub is_merged: bool,
    /// Where their ids start and end in [`Objects::members`].
    pub members: [u32; 2],
}

/// What calibration adds to an object. A part is `None` if it is not configured, and `Some(None)`
/// if it is undefined for this centroid.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Location {
    pub bearing: Option<Option<[f64; 2]>>,
    pub world: Option<Option<[f64; 2]>>,
    /// Where there is a `world`: the steps there that a pixel to the right and a pixel down make.
    pub scale: Option<[[f64; 2]; 2]>,
    pub range: Option<Option<f64>>,
}

impl Location {
    /// A small step in the frame, as it is on the plane.
    pub fn in_world(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        self.scale.map(|[across, down]| [0, 1].map(|axis| across[axis] * x + down[axis] * y))
    }

    /// How much of the plane a pixel covers.
    pub fn pixel_area(&self) -> Option<f64> {
        self.scale.map(|[across, down]| (across[0] * down[1] - across[1] * down[0]).abs())
    }
}

impl Objects {
    /// Lets `detect` replace the detections, then orders them and keeps each class's first `max_objects`.
    pub fn refill<T>(&mut self, max_objects: u32, detect: impl FnOnce(&mut Detections) -> T) -> T {
        self.refill_in_detail(max_objects, |detections, _| detect(detections))
    }

    pub fn refill_in_detail<T>(
        &mut self,
        max_objects: u32,
        detect: impl FnOnce(&mut Detections, &mut Details) -> T,
    ) -> T {
        self.detections.clear();
        self.details.clear();
        let outcome = detect(&mut self.detections, &mut self.details);
        self.max_objects = max_objects;
        self.identities.clear();
        self.locations.clear();
        self.poses.clear();
        self.complete_order();
        if self.detections.count() > max_objects as usize {
            let (mut order, mut seen) = (std::mem::take(&mut self.detections.order), [0; MAX_CLASSES]);
            order.retain(|&index| {
                let count = &mut seen[usize::from(self.detections.object(index).class)];
                *count += 1;
                *count <= max_objects
            });
            self.detections.order = order;
        }
        outcome
    }

    /// Sorts what the back end has not.
    fn complete_order(&mut self) {
        let (mut order, detections) = (std::mem::take(&mut self.detections.order), &self.detections);
        let mut unordered = order.partition_point(|&index| detections.object(index).area >= Detections::UNORDERED_AREA);
        // Reserved even for a few, so that a later crowd allocates nothing.
        self.sorter.reserve(detections.blobs.capacity());
        if order.is_empty() {
            unordered = detections.count();
            order.reserve(detections.blobs.capacity());
            order.extend(0..unordered as u32);
        }
        self.sorter.sort(&mut order[..unordered], |index| detections.object(index).order_key());
        self.detections.order = order;
    }

    /// Largest first, then by class name, then by first pixel in raster order, until an [`Orderer`] has had them.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Blob> + Clone {
        self.detections.order.iter().map(
            #[inline(always)]
            |&index| self.detections.object(index),
        )
    }

    /// The object at `index` in that order.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Blob {
        self.detections.object(self.detections.order[index])
    }

    #[inline]
    pub fn detail(&self, index: usize) -> Option<&Detail> {
        self.details.each.get(self.detections.order[index] as usize)
    }

    /// Where the object at `index` is: at the centroid of its `blob`, unless that was refined.
    #[inline(always)]
    pub fn position(&self, index: usize, blob: &Blob) -> [f64; 2] {
        let refined = self.detail(index).and_then(|detail| detail.position);
        if let Some(position) = refined { position } else { blob.centroid().into() }
    }

    /// Those of all the objects, in their order.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = [f64; 2]> + Clone {
        self.iter().enumerate().map(|(index, blob)| self.position(index, &blob))
    }

    /// If the plan asked for them.
    pub fn corners(&self, index: usize) -> Option<[[f64; 2]; 4]> {
        self.detail(index)?.corners
    }

    /// Lets `describe` add to the details of each object of `class`. It is given the object's index among those.
    pub fn describe(&mut self, class: usize, mut describe: impl FnMut(&Blob, usize, &mut Details)) {
        self.details.each.resize(self.detections.count(), Detail::default());
        for &index in &self.detections.order {
            let blob = self.detections.object(index);
            if usize::from(blob.class) == class {
                describe(&blob, index as usize, &mut self.details);
            }
        }
    }

    /// The ids that the object at `index` stands for, if it is merged.
    pub fn members_of(&self, index: usize) -> &[u64] {
        self.identities.get(index).map_or(&[], |it| &self.members[it.members[0] as usize..it.members[1] as usize])
    }

    /// A last filter, for before the objects are located. What it drops does not count as found.
    pub fn retain(&mut self, mut keep: impl FnMut(&Blob, Option<&Identity>) -> bool) {
        let (count, mut kept) = (self.detections.order.len(), 0);
        let mut tallies = [[0; 2]; MAX_CLASSES];
        for index in 0..count {
            let blob = self.get(index);
            let is_kept = keep(&blob, self.identities.get(index));
            tallies[usize::from(blob.class)][usize::from(is_kept)] += 1;
            if is_kept {
                self.swap(kept, index);
                kept += 1;
            }
        }
        self.detections.order.truncate(kept);
        self.identities.truncate(kept);
        for (found, [dropped, kept]) in self.detections.found.iter_mut().zip(tallies) {
            *found = if dropped > 0 { kept } else { *found };
        }
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.detections.order.swap(a, b);
        if !self.identities.is_empty() {
            self.identities.swap(a, b);
        }
    }

    /// How many objects passed the filters, those beyond the cap included.
    pub fn found(&self) -> u64 {
        self.detections.found.iter().copied().map(u64::from).sum()
    }

    /// The same for one class.
    pub fn found_in(&self, class: usize) -> u64 {
        self.detections.found[class].into()
    }

    /// Of each channel, if the plan asked for them.
    pub fn sums(&self) -> &[u64; 4] {
        &self.detections.sums
    }

    /// The indices of the classes that lost objects to the cap.
    pub fn truncated(&self) -> impl Iterator<Item = usize> {
        (0..MAX_CLASSES).filter(|&class| self.detections.found[class] > self.max_objects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::MAX_SIDE;

    #[test]
    fn a_crowd_is_ordered_as_comparing_would() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut blob = || Blob {
            area: 1 + (rng.u32(..1 << 26) >> rng.u32(..27)),
            class: rng.u16(..MAX_CLASSES as u16),
            top: rng.u16(..MAX_SIDE as u16) >> rng.u32(..15),
            first_x: rng.u16(..MAX_SIDE as u16),
            ..Default::default()
        };
        let mut objects = Objects::default();
        for count in [20_000, Sorter::FEW, Sorter::FEW + 1] {
            let mut blobs: Vec<_> = (0..count).map(|_| blob()).collect();
            objects.refill(u32::MAX, |detections| detections.blobs.clone_from(&blobs));
            blobs.sort_by_key(Blob::order_key);
            assert!(objects.iter().eq(blobs));
        }
    }

    #[test]
    fn order_is_area_then_class_then_first_pixel_and_the_cap_is_per_class() {
        let blob = |area, class, top, first_x| Blob { area, class, top, first_x, ..Default::default() };
        let kept = [blob(9, 1, 50, 0), blob(4, 0, 7, 300), blob(4, 0, 8, 2), blob(4, 1, 0, 0)];
        let mut objects = Objects::default();
        objects.refill(2, |detections| {
            detections.blobs = vec![kept[3], blob(4, 0, 8, 9), kept[2], kept[0], kept[1]];
            detections.found[..2].copy_from_slice(&[3, 2]);
        });
        assert!(objects.iter().eq(kept));
        assert_eq!((objects.found(), objects.truncated().collect()), (5, vec![0]));
    }
}
