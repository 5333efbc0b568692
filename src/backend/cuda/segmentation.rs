//! Sets up how each class finds its pixels, and queues the kernels that leave them in planes of bits.

use super::backgrounds::Backgrounds;
use super::colors::ColorJob;
use super::exports::{Exporter, Part};
use super::gpu::Gpu;
use super::job::{Against, CompareJob, Comparison, Job, polarity_code};
use super::kernels::Launches;
use super::levels::{LevelJob, Levels};
use super::local::{Columns, LocalLaunch};
use super::memory::Buffer;
use super::morphology::MorphJob;
use super::needs::Needs;
use super::pixels::{Range, holds_plain_values};
use super::planes;
use crate::backend::leveling::PROTECTED_RADIUS;
use crate::backend::{MAX_CLASSES, Plan, Segmenter};
use crate::frame::Depth;
use anyhow::{Context, Result};
use std::sync::Arc;

#[derive(Default)]
struct ClassPlanes {
    /// Its matches before morphology.
    matches: Buffer,
    spare: Buffer,
    weights: Buffer,
    morphology: Vec<MorphJob>,
    /// Where its matches are after that; 0 if they are in no plane.
    finished: u64,
    levels: Option<LevelJob>,
    /// Widens them to the pixels that are not learned.
    protection: Option<MorphJob>,
}

#[derive(Default)]
pub struct Segmentation {
    classes: [ClassPlanes; MAX_CLASSES],
    pub backgrounds: Backgrounds,
    mask: Buffer,
    colors: Option<ColorJob>,
    columns: Columns,
    levels: Levels,
    pub exporter: Exporter,
    /// A plane of bits that is never written, for the classes that are not measured.
    nothing: Buffer,
}

impl Segmentation {
    /// Makes and fills the planes that the plan needs, and tells `job` where they are.
    /// `picked` is where Otsu's threshold will be.
    pub fn prepare(&mut self, gpu: &Arc<Gpu>, plan: &Plan, job: &mut Job, picked: u64) -> Result<()> {
        if let Some(mask) = &plan.mask {
            job.region.mask = self.mask.store(bytemuck::cast_slice(&planes::mask_bits(mask, &job.region)))?;
        }
        let (region, bits_bytes) = (job.region, job.region.words() * size_of::<u32>());
        let values_bytes = (region.plane_width * plan.layout.height()) as usize * plan.layout.depth().bytes();
        self.backgrounds.follow(plan, &region)?;
        self.levels.prepare(plan, &region)?;
        self.exporter.prepare(gpu, plan)?;
        if plan.classes.iter().any(|class| !class.is_measured) {
            self.nothing.reserve(bits_bytes)?;
        }
        for (index, (class, needs)) in plan.classes.iter().zip(Needs::of_each(plan)).enumerate() {
            let mut comparison = self.comparison(plan, index, picked);
            let planes = &mut self.classes[index];
            (planes.finished, planes.protection) = (0, None);
            if needs.plane_of_matches {
                let bits = [planes.matches.reserve(bits_bytes)?, planes.spare.reserve(bits_bytes)?];
                planes.morphology = MorphJob::all(class, region, bits);
                let [finished, free] = [0, 1].map(|turn| bits[(planes.morphology.len() + turn) % 2]);
                planes.finished = finished;
                planes.protection =
                    class.leveling.protects.then(|| MorphJob::dilation(PROTECTED_RADIUS, region, [finished, free]));
                job.classes[index].matches = if class.is_measured { finished } else { self.nothing.address() };
            }
            if needs.plane_of_weights {
                comparison.weights = planes.weights.reserve(values_bytes)?;
            }
            job.classes[index].comparison = comparison;
            planes.levels = needs.levels.then(|| {
                let mut levels = self.levels.job(plan, job, index);
                levels.matches = if let Segmenter::Color(_) = class.segmenter { 0 } else { planes.matches.address() };
                levels.unlearned = planes.protection.map_or(0, |dilation| dilation.to);
                levels.values = self.exporter.address(Part::Values, plan, class);
                levels.differences = self.exporter.address(Part::Differences, plan, class);
                levels
            });
        }
        let has_plain_bytes = holds_plain_values(&plan.layout) && plan.layout.depth() == Depth::EIGHT;
        job.is_plain = u32::from(
            has_plain_bytes && job.reads_frame == 1 && job.classes[0].comparison.against == Against::FixedBounds,
        );
        self.colors = ColorJob::new(plan, job, self.classes.each_ref().map(|planes| planes.matches.address()));
        self.columns.prepare(plan, &region)
    }

    fn comparison(&self, plan: &Plan, class: usize, picked: u64) -> Comparison {
        let depth = plan.layout.depth();
        let within = |values| Comparison { range: Range::new(&values, depth), ..Comparison::default() };
        match &plan.classes[class].segmenter {
            Segmenter::Brightness(values) => within(values.clone()),
            &Segmenter::Otsu { max } => Comparison { against: Against::PickedBound, picked, ..within(0..=max) },
            &Segmenter::Background { rate, difference, .. } => {
                let ([bases, fractions], polarity) =
                    (self.backgrounds.addresses(class), polarity_code(difference.polarity));
                let differences = within(difference.min..=difference.max);
                Comparison { against: Against::Background, bases, fractions, polarity, rate, ..differences }
            }
            Segmenter::Color(_) | Segmenter::Local { .. } | Segmenter::Nothing => {
                Comparison { range: Range::nothing(depth), ..Comparison::default() }
            }
        }
    }

    pub fn queue(&self, frame: &Launches, job: &Job) -> Result<()> {
        let Job { pixels, region, .. } = *job;
        if let Some(mut colors) = self.colors {
            colors.pixels = pixels;
            frame.match_colors(&colors)?;
        }
        let columns = self.columns.job(pixels);
        columns.iter().try_for_each(|columns| frame.sum_columns(columns))?;

        for (index, (class, planes)) in frame.plan.classes.iter().zip(&self.classes).enumerate() {
            if planes.finished == 0 {
                continue;
            }
            let (comparison, matches) = (job.classes[index].comparison, planes.matches.address());
            let windows = |radius, difference| -> Result<_> {
                let around = columns.as_ref().context("no columns were summed")?.around;
                Ok(LocalLaunch::new(region, around, frame.plan.layout.depth(), radius, difference))
            };
            let mut levels = planes.levels;
            levels.iter_mut().for_each(|levels| levels.pixels = pixels);
            match (&class.segmenter, &levels) {
                (&Segmenter::Local { radius, difference }, Some(levels)) => {
                    self.levels.compare(frame, class, levels, Some(windows(radius, difference)?))?;
                }
                (_, Some(levels)) => self.levels.compare(frame, class, levels, None)?,
                (Segmenter::Color(_) | Segmenter::Nothing, None) => {}
                (Segmenter::Brightness(_) | Segmenter::Otsu { .. } | Segmenter::Background { .. }, None) => {
                    frame.compare_pixels(&CompareJob { pixels, region, comparison, matches })?;
                }
                (&Segmenter::Local { radius, difference }, None) => {
                    let mut launch = windows(radius, difference)?;
                    (launch.job.matches, launch.job.weights) = (matches, comparison.weights);
                    launch.job.weighs_all = u32::from(class.close > 0);
                    frame.compare_locally(&launch)?;
                }
            }
            planes.morphology.iter().chain(&planes.protection).try_for_each(|step| frame.reshape_bits(step))?;
            levels.iter().try_for_each(|levels| Levels::learn(frame, levels))?;
            self.exporter.queue(frame, index, region, [planes.finished, levels.map_or(0, |levels| levels.findings)])?;
        }
        Ok(())
    }
}
