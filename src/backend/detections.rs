//! What a back end reports of one frame.

use super::blob::Blob;
use super::planes::Planes;
use super::settings::MAX_CLASSES;
use super::small_blob::SmallBlob;

#[derive(Clone, Debug, Default)]
pub struct Detections {
    /// The objects are these and then `small`, in any order. All passed the filters, and each class's first
    /// `max_objects` are among them.
    pub blobs: Vec<Blob>,
    pub small: Vec<SmallBlob>,
    /// Empty, or the objects' indices in published order, except that those of at least
    /// [`Self::UNORDERED_AREA`] pixels come first in any order.
    pub order: Vec<u32>,
    /// How many objects of each class passed the filters.
    pub found: [u32; MAX_CLASSES],
    /// Each channel's samples summed over the ROI if the plan asks for that, else 0.
    pub sums: [u64; 4],
    /// For each class, what its `exports` ask for.
    pub planes: [Planes; MAX_CLASSES],
}

impl Detections {
    pub const UNORDERED_AREA: u32 = 1023;

    pub fn clear(&mut self) {
        self.blobs.clear();
        self.small.clear();
        self.order.clear();
        self.found = [0; MAX_CLASSES];
        self.sums = [0; 4];
    }

    pub fn count(&self) -> usize {
        self.blobs.len() + self.small.len()
    }

    #[inline(always)]
    pub fn object(&self, index: u32) -> Blob {
        match self.blobs.get(index as usize) {
            Some(blob) => *blob,
            None => self.small[index as usize - self.blobs.len()].expand(),
        }
    }
}
