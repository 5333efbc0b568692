//! A radix sort of order keys, which beats comparing once objects are many and therefore mostly small.

use crate::backend::{MAX_CLASSES, MAX_OBJECTS};
use crate::frame::MAX_SIDE;

/// An entry has these digits from its highest bit down: how far the object's area is below [`LARGE`], its class, its
/// first pixel's row and column, and its index. All but the first and the last are as in a
/// [`Blob::order_key`](crate::backend::Blob::order_key).
const DIGIT_BITS: [u32; 4] = [LARGE.ilog2() + 1, MAX_CLASSES.ilog2(), MAX_SIDE.ilog2(), MAX_SIDE.ilog2()];
const INDEX_BITS: u32 = 21;
const AREA_SHIFT: u32 = u64::BITS - DIGIT_BITS[0];
/// A frame has room for few objects of this area, so they are compared.
const LARGE: u32 = 4095;

const _: () = assert!(AREA_SHIFT == INDEX_BITS + DIGIT_BITS[1] + DIGIT_BITS[2] + DIGIT_BITS[3]);
const _: () = assert!(2 * MAX_CLASSES * (MAX_OBJECTS as usize) < 1 << INDEX_BITS);

/// Keep one from frame to frame: it reuses its memory.
#[derive(Clone, Debug, Default)]
pub struct Sorter {
    entries: Vec<u64>,
    spare: Vec<u64>,
    starts: Vec<u32>,
    /// Whole keys, and their indices.
    compared: Vec<(u64, u32)>,
}

impl Sorter {
    pub const FEW: usize = 256;

    pub fn reserve(&mut self, count: usize) {
        self.entries.reserve(count.saturating_sub(self.entries.len()));
        self.spare.reserve(count.saturating_sub(self.spare.len()));
        self.compared.reserve(count.saturating_sub(self.compared.len()));
        self.starts.reserve((MAX_SIDE as usize).saturating_sub(self.starts.len()));
    }

    pub fn sort(&mut self, indices: &mut [u32], key_of: impl Fn(u32) -> u64) {
        let large = if indices.len() > Self::FEW { self.sort_small(indices, &key_of) } else { indices.len() };
        self.compared.clear();
        self.compared.extend(indices[..large].iter().map(|&index| (key_of(index), index)));
        self.compared.sort_unstable_by_key(|&(key, _)| key);
        indices.iter_mut().zip(&self.compared).for_each(|(to, &(_, index))| *to = index);
    }

    /// Returns how many are large. They come first, in any order.
    fn sort_small(&mut self, indices: &mut [u32], key_of: impl Fn(u32) -> u64) -> usize {
        self.entries.resize(indices.len(), 0);
        self.spare.resize(indices.len(), 0);
        let mut used = 0;
        for (entry, &index) in self.entries.iter_mut().zip(&*indices) {
            let key = key_of(index);
            let shortfall = LARGE.saturating_sub(!(key >> 32) as u32);
            *entry = u64::from(shortfall) << AREA_SHIFT | u64::from(key as u32) << INDEX_BITS | u64::from(index);
            used |= *entry;
        }
        let mut shift = INDEX_BITS;
        for bits in DIGIT_BITS.into_iter().rev() {
            if let Some(highest) = (used >> shift & ((1 << bits) - 1)).checked_ilog2() {
                self.distribute(shift, (2 << highest) - 1);
            }
            shift += bits;
        }
        indices.iter_mut().zip(&self.entries).for_each(|(index, &entry)| *index = entry as u32 % (1 << INDEX_BITS));
        self.entries.partition_point(|entry| entry >> AREA_SHIFT == 0)
    }

    /// A stable sort by the digit that `mask` leaves of a shifted entry.
    fn distribute(&mut self, shift: u32, mask: usize) {
        self.starts.clear();
        self.starts.resize(mask + 1, 0);
        let (starts, sorted) = (&mut self.starts[..=mask], &mut self.spare[..]);
        let digit = |entry: u64| (entry >> shift) as usize & mask;
        self.entries.iter().for_each(|&entry| starts[digit(entry)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &entry in &self.entries {
            let place = starts[digit(entry)];
            starts[digit(entry)] = place + 1;
            sorted[place as usize] = entry;
        }
        std::mem::swap(&mut self.entries, &mut self.spare);
    }
}
