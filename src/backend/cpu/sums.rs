//! Sums each channel's samples over one strip's share of the ROI.

use super::simd::Simd;
use crate::backend::Plan;
use crate::frame::{Channel, Depth, Rect};
use centroidd_client::Field;
use std::ops::Range;

pub struct ChannelSums {
    depth: Depth,
    /// Empty unless the plan asks for sums.
    samples: Vec<(Channel, Rect)>,
}

impl ChannelSums {
    pub fn new(plan: &Plan, rows: &Range<u32>) -> Self {
        let share = |(channel, all): (Channel, Rect)| {
            let [top, bottom] = [rows.start, rows.end].map(|y| all.y + all.height * (y - plan.roi.y) / plan.roi.height);
            (channel, Rect { y: top, height: bottom - top, ..all })
        };
        let samples =
            plan.summed_samples().into_iter().filter(|_| plan.demand.has(Field::Channels)).map(share).collect();
        Self { depth: plan.layout.depth(), samples }
    }

    pub fn of(&self, simd: impl Simd, pixels: &[u8]) -> [u64; 4] {
        let (mut sums, shift, full_scale) = ([0; 4], self.depth.shift, self.depth.full_scale());
        for (sum, (channel, samples)) in sums.iter_mut().zip(&self.samples) {
            for y in samples.y..samples.bottom() {
                let start = channel.offset + y as usize * channel.stride + samples.x as usize * channel.step;
                let row = &pixels[start..][..samples.width as usize * channel.step];
                *sum += u64::from(simd.run(
                    #[inline(always)]
                    || match self.depth {
                        Depth::EIGHT => sum_row(row, channel.step, u32::from),
                        _ => sum_row(bytemuck::cast_slice(row), channel.step / 2, |word: u16| {
                            (word >> shift & full_scale).into()
                        }),
                    },
                ));
            }
        }
        sums
    }
}

/// The compiler vectorises a loop only if it knows the step.
#[inline(always)]
fn sum_row<T: Copy>(row: &[T], step: usize, sample: impl Fn(T) -> u32) -> u32 {
    match step {
        1 => sum_every::<T, 1>(row, sample),
        2 => sum_every::<T, 2>(row, sample),
        3 => sum_every::<T, 3>(row, sample),
        _ => sum_every::<T, 4>(row, sample),
    }
}

#[inline(always)]
fn sum_every<T: Copy, const STEP: usize>(row: &[T], sample: impl Fn(T) -> u32) -> u32 {
    let mut sum = 0;
    for samples in row.as_chunks::<STEP>().0 {
        sum += sample(samples[0]);
    }
    sum
}
