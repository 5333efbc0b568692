//! Keeps frames from all over a video whose length is not known beforehand, for their median.

use super::median::median_of;
use crate::backend::Reference;
use crate::backend::cpu::pixel_values;
use crate::frame::Layout;
use crate::ring::Slot;

/// It holds every `step`th frame, and at most twice as many as are wanted: then every other one is dropped.
pub struct Spread {
    pub layout: Layout,
    pub offered: u64,
    wanted: usize,
    step: u64,
    taken: Vec<Vec<u16>>,
}

impl Spread {
    pub fn new(layout: Layout, wanted: u32) -> Self {
        Self { layout, offered: 0, wanted: wanted as usize, step: 1, taken: Vec::new() }
    }

    pub fn offer(&mut self, pixels: &Slot) {
        if self.offered.is_multiple_of(self.step) {
            if self.taken.len() == 2 * self.wanted {
                self.taken = std::mem::take(&mut self.taken).into_iter().step_by(2).collect();
                self.step *= 2;
            }
            self.taken.push(pixel_values(self.layout, pixels));
        }
        self.offered += 1;
    }

    /// Of so many `frames`, or of all if there are fewer. One must have been offered.
    pub fn median(&self, frames: u32) -> Reference {
        median_of(&self.chosen(frames as usize), self.layout)
    }

    /// The one in the middle of each of `count` equal stretches.
    fn chosen(&self, count: usize) -> Vec<&[u16]> {
        let (held, count) = (self.taken.len(), count.min(self.taken.len()));
        (0..count).map(|stretch| &self.taken[(2 * stretch + 1) * held / (2 * count)][..]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, Format};

    #[test]
    fn the_chosen_frames_are_distinct_and_leave_no_long_gap_in_a_video_of_any_length() {
        let layout = Layout::packed(1, 1, Format::Gray, Depth::SIXTEEN).unwrap();
        for wanted in [1, 2, 9] {
            let mut spread = Spread::new(layout, wanted.into());
            for length in 1..400_u16 {
                spread.offer(&Slot::holding(&(length - 1).to_le_bytes()).unwrap());
                let chosen: Vec<_> = spread.chosen(wanted.into()).concat();
                assert!(spread.taken.len() <= 2 * usize::from(wanted) && chosen.is_sorted_by(|a, b| a < b));
                assert_eq!(chosen.len(), usize::from(length.min(wanted)));
                let ends = [&[0], &chosen[..], &[length]].concat();
                assert!(ends.windows(2).all(|gap| gap[1] - gap[0] <= 2 * length.div_ceil(wanted)), "{ends:?}");
            }
        }
    }
}
