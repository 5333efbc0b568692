//! The arguments of the kernels that work on levels. `kernels/levels.cuh` has the same layouts, and explains each field.

use super::job::{Comparison, CountJob, Job, PICKED_BYTES, polarity_code};
use super::kernels::Launches;
use super::local::LocalLaunch;
use super::memory::Buffer;
use super::pixels::{CHUNK, Pixels, Region, repeat};
use crate::backend::leveling::{BINS, Noise};
use crate::backend::{ClassPlan, Plan, Segmenter};
use anyhow::Result;

const FINDINGS_BYTES: usize = 40;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LevelJob {
    pub pixels: Pixels,
    pub region: Region,
    comparison: Comparison,
    pub levels: u64,
    /// They start with the median and the deviation.
    pub findings: u64,
    histogram: u64,
    pub matches: u64,
    pub unlearned: u64,
    pub values: u64,
    pub differences: u64,
    frame_width: u32,
    bits: u32,
    black_and_white: [u32; 2],
    passes: u32,
    normalizes: u32,
    first_row: u32,
    row_step: u32,
    row_count: u32,
    round: u32,
    least_deviation: u32,
    follows_noise: u32,
    deviations: u32,
    min: u32,
    max: u32,
    baseline: u32,
}

const _: () = assert!(size_of::<LevelJob>() == 296);

impl LevelJob {
    pub fn sampled_chunks(&self) -> u32 {
        (self.region.right - self.region.tiles_x).div_ceil(CHUNK) * self.row_count
    }
}

/// The memory that all classes with levels share, as each is done before the next starts.
#[derive(Default)]
pub struct Levels {
    levels: Buffer,
    findings: Buffer,
    histogram: Buffer,
    /// For Otsu's method: a plane of smoothed values, and the threshold.
    wholes: Buffer,
    picked: Buffer,
}

impl Levels {
    pub fn prepare(&mut self, plan: &Plan, region: &Region) -> Result<()> {
        let depth = plan.layout.depth();
        let values_bytes = (region.plane_width * plan.layout.height()) as usize * depth.bytes();
        for class in plan.classes.iter().filter(|class| class.has_levels()) {
            self.levels.reserve(2 * values_bytes)?;
            self.findings.reserve(FINDINGS_BYTES)?;
            self.histogram.reserve(BINS * size_of::<u32>())?;
            if let Segmenter::Otsu { .. } = class.segmenter {
                self.histogram.reserve(size_of::<u32>() << depth.bits)?;
                self.wholes.reserve(values_bytes)?;
                self.picked.reserve(PICKED_BYTES)?;
            }
        }
        Ok(())
    }

    /// The job of a class, without its planes of bits and its exports.
    pub fn job(&self, plan: &Plan, job: &Job, index: usize) -> LevelJob {
        let (class, depth, sampled) = (&plan.classes[index], plan.layout.depth(), plan.sampled_rows());
        let (leveling, difference) = (class.leveling, class.segmenter.difference(depth.full_scale()));
        let picked = if matches!(class.segmenter, Segmenter::Otsu { .. }) { self.picked.address() } else { 0 };
        let polarity = polarity_code(difference.polarity);
        LevelJob {
            pixels: job.pixels,
            region: job.region,
            comparison: Comparison { picked, polarity, ..job.classes[index].comparison },
            levels: self.levels.address(),
            findings: self.findings.address(),
            histogram: self.histogram.address(),
            matches: 0,
            unlearned: 0,
            values: 0,
            differences: 0,
            frame_width: plan.layout.width(),
            bits: depth.bits.into(),
            black_and_white: plan.black_and_white().map(u32::from),
            passes: leveling.passes,
            normalizes: u32::from(leveling.normalizes && matches!(class.segmenter, Segmenter::Background { .. })),
            first_row: sampled.first,
            row_step: sampled.step,
            row_count: sampled.count,
            round: 0,
            least_deviation: leveling.least_deviation(),
            follows_noise: leveling.deviations.is_some().into(),
            deviations: leveling.deviations.unwrap_or(0),
            min: difference.min.into(),
            max: difference.max.into(),
            baseline: repeat(class.baseline.unwrap_or(0), depth),
        }
    }

    /// Queues all up to the class's matches. `windows` are those of a local class.
    pub fn compare(
        &self,
        frame: &Launches,
        class: &ClassPlan,
        job: &LevelJob,
        windows: Option<LocalLaunch>,
    ) -> Result<()> {
        if job.normalizes == 1 {
            frame.measure_gain(job)?;
        }
        frame.smooth_pixels(job)?;
        windows.into_iter().try_for_each(|windows| frame.subtract_means(windows, job.levels))?;
        if class.measures_noise() {
            (0..Noise::rounds(job.bits as u8))
                .try_for_each(|round| frame.measure_noise(&LevelJob { round, ..*job }))?;
        }
        if let picked @ 1.. = job.comparison.picked {
            // Its weights, from a baseline of 0, are the smoothed values.
            let comparison = Comparison { picked: 0, weights: self.wholes.address(), ..job.comparison };
            frame.compare_levels(&LevelJob { comparison, baseline: 0, matches: 0, values: 0, ..*job })?;
            let pixels = job.pixels.of_plane(comparison.weights, &job.region);
            frame.pick_threshold(&CountJob { pixels, region: job.region, histogram: job.histogram, picked })?;
        }
        frame.compare_levels(job)
    }

    /// Queues the learning of a background that adapts.
    pub fn learn(frame: &Launches, job: &LevelJob) -> Result<()> {
        if job.comparison.rate == 0 {
            return Ok(());
        }
        if job.normalizes == 1 {
            frame.sum_lights(job)?;
        }
        frame.learn_background(job)
    }
}
