//! The full-frame images that detection consults: the mask, and each background class's reference.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Images {
    pub mask: Option<Arc<Mask>>,
    /// By class name. A background class without one matches nothing.
    pub references: BTreeMap<String, Arc<Reference>>,
}

/// A bit for each pixel, set where objects may be.
#[derive(PartialEq, Eq)]
pub struct Mask {
    size: [u32; 2],
    words: Vec<u64>,
}

impl Mask {
    pub fn from_fn([width, height]: [u32; 2], mut is_allowed: impl FnMut(u32, u32) -> bool) -> Self {
        let starts = (0..height).flat_map(|y| (0..width).step_by(64).map(move |left| (left, y)));
        let word =
            |(left, y)| (left..width.min(left + 64)).map(|x| u64::from(is_allowed(x, y)) << (x % 64)).sum::<u64>();
        Self { size: [width, height], words: starts.map(word).collect() }
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// All of its rows.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The leftmost pixel of a word is its lowest bit, and bits past the frame are 0.
    pub fn row(&self, y: u32) -> &[u64] {
        let length = self.size[0].div_ceil(64) as usize;
        &self.words[y as usize * length..][..length]
    }

    /// How many bits of row `y` are set among `columns`.
    pub fn count(&self, y: u32, columns: Range<u32>) -> u32 {
        let from = |column: u32, left: u32| u64::MAX.unbounded_shl(column.saturating_sub(left));
        let words = self.row(y).iter().zip((0..).step_by(64));
        words.map(|(word, left)| (word & from(columns.start, left) & !from(columns.end, left)).count_ones()).sum()
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mask{:?}", self.size)
    }
}

/// The value of each pixel of an empty scene.
///
/// It equals only itself: an adapting background starts again exactly when its reference is another.
#[derive(Clone)]
pub struct Reference {
    size: [u32; 2],
    bits: u8,
    /// Words, so that deep values are aligned. 8-bit values lie two to a word.
    storage: Vec<u16>,
    /// The low half of each pixel's state. Empty until it has adapted.
    fractions: Vec<u16>,
}

impl Reference {
    /// How many bytes follow the last value, so that whole vectors can be read.
    const SLACK: usize = 256;

    /// `value` must be within the full scale of `bits`.
    pub fn from_fn([width, height]: [u32; 2], bits: u8, mut value: impl FnMut(u32, u32) -> u16) -> Self {
        let bytes = usize::from(bits.div_ceil(8));
        let mut storage = vec![0; (width as usize * height as usize * bytes + Self::SLACK).div_ceil(2)];
        let values = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| value(x, y));
        match bytes {
            1 => {
                bytemuck::cast_slice_mut::<_, u8>(&mut storage).iter_mut().zip(values).for_each(|(to, v)| *to = v as u8)
            }
            _ => storage.iter_mut().zip(values).for_each(|(to, value)| *to = value),
        }
        Self { size: [width, height], bits, storage, fractions: Vec::new() }
    }

    /// A background that has adapted, and can go on exactly from there.
    pub fn from_states(size @ [width, height]: [u32; 2], bits: u8, state: impl Fn(u32, u32) -> u32) -> Self {
        let fractions = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| state(x, y) as u16);
        Self { fractions: fractions.collect(), ..Self::from_fn(size, bits, |x, y| (state(x, y) >> 16) as u16) }
    }

    pub fn has_adapted(&self) -> bool {
        !self.fractions.is_empty()
    }

    /// What an adapting background starts from: the value in the high half, and a fraction in the low.
    pub fn state(&self, x: u32, y: u32) -> u32 {
        let fraction = self.fractions.get(y as usize * self.size[0] as usize + x as usize);
        u32::from(self.value(x, y)) << 16 | u32::from(*fraction.unwrap_or(&0x8000))
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub fn bits(&self) -> u8 {
        self.bits
    }

    /// Rows without padding, of a byte for each value at 8 bits and else a word. Some zeros follow.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.storage)
    }

    pub fn value(&self, x: u32, y: u32) -> u16 {
        let index = y as usize * self.size[0] as usize + x as usize;
        if self.bits == 8 { self.bytes()[index].into() } else { self.storage[index] }
    }

    pub fn has_same_values(&self, other: &Self) -> bool {
        (self.size, self.bits) == (other.size, other.bits) && self.storage == other.storage
    }
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Reference {}

impl fmt::Debug for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reference{:?} of {} bits", self.size, self.bits)
    }
}
