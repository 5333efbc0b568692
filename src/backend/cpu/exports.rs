//! Fills the planes that a class returns on demand.

use super::mask::{BitPlane, bits_from};
use super::simd::BLOCK;
use crate::backend::{Detections, Exports, MAX_CLASSES, Plan, Planes};
use crate::frame::Rect;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The caller's own planes, while a frame is scanned. Each strip writes its rows.
#[derive(Clone, Default)]
pub struct SharedPlanes(Arc<[Mutex<Planes>; MAX_CLASSES]>);

impl SharedPlanes {
    /// Borrows the planes of `detections` until [`Self::report`].
    pub fn begin(&self, plan: &Plan, detections: &mut Detections) {
        let pitch = plan.layout.width().div_ceil(BLOCK as u32) as usize;
        for (class, planes) in plan.classes.iter().zip(&mut detections.planes) {
            planes.fit(class.exports, plan.layout.size());
            if class.exports.bits {
                planes.bits[..plan.roi.y as usize * pitch].fill(0);
                planes.bits[plan.roi.bottom() as usize * pitch..].fill(0);
            }
        }
        self.report(detections);
    }

    pub fn report(&self, detections: &mut Detections) {
        for (class, planes) in detections.planes.iter_mut().enumerate() {
            std::mem::swap(planes, &mut self.lock(class));
        }
    }

    fn lock(&self, class: usize) -> MutexGuard<'_, Planes> {
        self.0[class].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One class's way to its planes.
pub struct Exporter {
    pub wanted: Exports,
    planes: SharedPlanes,
    class: usize,
    roi: Rect,
    frame_width: usize,
}

impl Exporter {
    pub fn new(plan: &Plan, class: usize, planes: &SharedPlanes) -> Self {
        let (wanted, frame_width) = (plan.classes[class].exports, plan.layout.width() as usize);
        Self { wanted, planes: planes.clone(), class, roi: plan.roi, frame_width }
    }

    pub fn lock(&self) -> MutexGuard<'_, Planes> {
        self.planes.lock(self.class)
    }

    /// Where the ROI's part of row `y` is in a plane of numbers.
    #[inline(always)]
    pub fn place(&self, y: u32) -> Range<usize> {
        let start = y as usize * self.frame_width + self.roi.x as usize;
        start..start + self.roi.width as usize
    }

    pub fn put_bits(&self, mask: &BitPlane, rows: Range<u32>) {
        if !self.wanted.bits {
            return;
        }
        let (mut planes, pitch, left) = (self.lock(), self.frame_width.div_ceil(BLOCK), self.roi.x as usize);
        for (words, y) in planes.bits[rows.start as usize * pitch..].chunks_exact_mut(pitch).zip(rows) {
            if self.roi.width as usize == self.frame_width {
                words.copy_from_slice(&mask.row(y)[..pitch]);
                continue;
            }
            words[..left / BLOCK].fill(0);
            words[left / BLOCK] = mask.row(y)[0] << (left % BLOCK);
            for (index, word) in words.iter_mut().enumerate().skip(left / BLOCK + 1) {
                *word = bits_from(mask.row(y), index * BLOCK - left);
            }
        }
    }
}
