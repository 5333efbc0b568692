//! Learns a background as each pixel's median over several frames, which leaves out whatever moves.

use crate::backend::cpu::pixel_values;
use crate::backend::{ClassSettings, MedianStep, Reference};
use crate::frame::Layout;
use crate::ring::{Frame, Slot};
use std::sync::Arc;

/// Pixels whose medians are found together, within the fastest cache.
const BATCH: usize = 512;

/// While these stay the same, so does the background.
#[derive(Clone, Copy, PartialEq)]
pub struct Schedule {
    frames: u32,
    step: u32,
    layout: Layout,
}

impl Schedule {
    pub fn new(class: &ClassSettings, layout: Layout) -> Self {
        Self {
            frames: class.median_frames.unwrap_or(ClassSettings::DEFAULT_MEDIAN_FRAMES),
            step: class.median_step.and_then(MedianStep::frames).unwrap_or(ClassSettings::DEFAULT_MEDIAN_STEP),
            layout,
        }
    }

    /// How many frames it spans.
    pub fn length(self) -> u32 {
        (self.frames - 1) * self.step + 1
    }
}

pub struct Median {
    pub schedule: Schedule,
    /// Set once the last frame has been taken.
    pub learned: Option<Arc<Reference>>,
    pub offered: u32,
    taken: Vec<Vec<u16>>,
}

impl Median {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, learned: None, offered: 0, taken: Vec::new() }
    }

    /// Returns whether this frame completes it.
    pub fn offer(&mut self, frame: &Frame) -> bool {
        if self.learned.is_some() {
            return false;
        }
        let Schedule { frames, step, layout } = self.schedule;
        if self.offered.is_multiple_of(step) {
            // The ring may be uncached, where one straight copy costs far less than picking out the values.
            let copy = Slot::holding(&frame.slot[..layout.byte_len()]);
            self.taken.push(pixel_values(layout, copy.as_ref().unwrap_or(&frame.slot)));
        }
        self.offered += 1;
        if self.taken.len() == frames as usize {
            self.learned = Some(Arc::new(median_of(&std::mem::take(&mut self.taken), layout)));
        }
        self.learned.is_some()
    }
}

/// `frames` hold each pixel's value.
pub fn median_of(frames: &[impl AsRef<[u16]>], layout: Layout) -> Reference {
    let values = medians(frames, layout.depth().bits);
    Reference::from_fn(layout.size(), layout.depth().bits, |x, y| values[(y * layout.width() + x) as usize])
}

/// Of two middle values it takes the upper. Settling one bit at a time, unlike sorting, vectorises.
fn medians(frames: &[impl AsRef<[u16]>], bits: u8) -> Vec<u16> {
    let mut medians = vec![0; frames[0].as_ref().len()];
    for (index, batch) in medians.chunks_mut(BATCH).enumerate() {
        for bit in (0..bits).rev().map(|place| 1 << place) {
            let mut below = [0u16; BATCH];
            for frame in frames.iter().map(AsRef::as_ref) {
                for ((below, &median), &value) in below.iter_mut().zip(&*batch).zip(&frame[index * BATCH..]) {
                    *below += u16::from(value < median | bit);
                }
            }
            for (median, &below) in batch.iter_mut().zip(&below) {
                *median |= if below <= frames.len() as u16 / 2 { bit } else { 0 };
            }
        }
    }
    medians
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_median_is_the_middle_of_the_sorted_values() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (count, bits) in [(1, 8), (2, 8), (9, 8), (6, 12), (7, 16)] {
            let frame = |_| (0..2 * BATCH + 5).map(|_| rng.u16(..) >> (16 - bits)).collect();
            let frames: Vec<Vec<_>> = (0..count).map(frame).collect();
            for (pixel, median) in medians(&frames, bits).into_iter().enumerate() {
                let mut values: Vec<_> = frames.iter().map(|frame| frame[pixel]).collect();
                values.sort_unstable();
                assert_eq!(median, values[count / 2]);
            }
        }
    }
}
