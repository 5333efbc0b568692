//! A radix sort of order keys, which beats comparing once objects are many and therefore mostly small.

use crate::frame::MAX_SIDE;

/// A [`Blob::order_key`](crate::backend::Blob::order_key) and the blob's index. Sorting these moves far fewer bytes than
/// sorting blobs.
type Entry = (u64, u32);

/// Keep one from frame to frame: it reuses its memory.
#[derive(Clone, Debug, Default)]
pub struct Sorter {
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    starts: Vec<u32>,
}

impl Sorter {
    pub const FEW: usize = 512;
    /// A key's lowest two digits are its first pixel's column and row.
    const DIGIT_BITS: u32 = MAX_SIDE.ilog2();
    /// How many combinations of area and class, from the smallest area up, get a bucket of their own.
    const SMALL: u64 = 2048;

    pub fn reserve(&mut self, count: usize) {
        self.entries.reserve(count.saturating_sub(self.entries.len()));
        self.spare.reserve(count.saturating_sub(self.spare.len()));
        self.starts.reserve((MAX_SIDE as usize).saturating_sub(self.starts.len()));
    }

    pub fn sort(&mut self, indices: &mut [u32], key_of: impl Fn(u32) -> u64) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        entries.extend(indices.iter().map(|&index| (key_of(index), index)));
        self.sort_entries(&mut entries);
        indices.iter_mut().zip(&entries).for_each(|(to, &(_, index))| *to = index);
        self.entries = entries;
    }

    fn sort_entries(&mut self, entries: &mut Vec<Entry>) {
        let mut large = entries.len();
        if entries.len() > Self::FEW {
            let (bits, digit) = (Self::DIGIT_BITS, u64::from(MAX_SIDE - 1));
            let used = entries.iter().fold(0, |used, &(key, _)| used | key);
            self.distribute(entries, used & digit, |key| key & digit);
            self.distribute(entries, used >> bits & digit, |key| key >> bits & digit);
            let largest_small = (u64::MAX >> (2 * bits)) - Self::SMALL;
            self.distribute(entries, Self::SMALL, |key| (key >> (2 * bits)).saturating_sub(largest_small));
            large = self.starts[0] as usize;
        }
        entries[..large].sort_unstable_by_key(|&(key, _)| key);
    }

    /// A stable sort by `bucket`, which is at most `last`. Leaves each bucket's end in `starts`.
    fn distribute(&mut self, entries: &mut Vec<Entry>, last: u64, bucket: impl Fn(u64) -> u64) {
        self.starts.clear();
        self.starts.resize(last as usize + 1, 0);
        self.spare.resize(entries.len(), (0, 0));
        let (starts, sorted) = (&mut self.starts[..], &mut self.spare[..]);
        entries.iter().for_each(|&(key, _)| starts[bucket(key) as usize] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &entry in &*entries {
            let place = &mut starts[bucket(entry.0) as usize];
            sorted[*place as usize] = entry;
            *place += 1;
        }
        std::mem::swap(entries, &mut self.spare);
    }
}
