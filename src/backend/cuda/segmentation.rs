//! Finds the pixels of the classes that need more than a brightness range, as planes of bits.

use super::arguments::{ColorClass, ColorJob, CompareJob, Integral, IntegrateJob, LocalJob, MorphJob, polarity_code};
use super::backgrounds::Backgrounds;
use super::job::{Class, Job, Range, Region, TILE};
use super::kernels::Launches;
use super::memory::Buffer;
use super::needs::Needs;
use super::planes;
use crate::backend::{ClassPlan, ClassSettings, MAX_CLASSES, Plan, Segmenter};
use anyhow::Result;

/// The pixels that a thread reads at a time.
const CHUNK: u32 = 16;

#[derive(Default)]
struct ClassPlanes {
    matches: Buffer,
    weights: Buffer,
}

#[derive(Default)]
pub struct Segmentation {
    classes: [ClassPlanes; MAX_CLASSES],
    pub backgrounds: Backgrounds,
    mask: Buffer,
    /// Morphology goes back and forth between a class's matches and this.
    spare_bits: Buffer,
    /// Set if there is a local class.
    integral: Option<Integral>,
    integral_sums: Buffer,
    values: Buffer,
}

impl Segmentation {
    /// Makes and fills the planes that the plan needs, and tells `job` where they are.
    pub fn prepare(&mut self, plan: &Plan, job: &mut Job) -> Result<()> {
        if let Some(mask) = &plan.mask {
            job.region.mask = self.mask.store(bytemuck::cast_slice(&planes::mask_bits(mask, &job.region)))?;
        }
        let bits_bytes = job.region.words() * size_of::<u32>();
        let values_bytes = (job.region.plane_width * plan.layout.height()) as usize * plan.layout.depth().bytes();
        self.backgrounds.follow(plan, &job.region)?;
        for ((needs, planes), class) in Needs::of_each(plan).zip(&mut self.classes).zip(&mut job.classes) {
            if needs.plane_of_matches {
                class.matches = planes.matches.reserve(bits_bytes)?;
                self.spare_bits.reserve(bits_bytes)?;
            }
            if needs.plane_of_weights {
                class.weights = planes.weights.reserve(values_bytes)?;
            }
        }
        self.integral = integral_for(plan);
        if let Some(integral) = &mut self.integral {
            let entries = (integral.pitch * (integral.bottom - integral.top + 1)) as usize;
            integral.sums = self.integral_sums.reserve(entries * (size_of::<u32>() << integral.is_wide))?;
            self.values.reserve(values_bytes)?;
        }
        Ok(())
    }

    pub fn queue(&self, frame: &Launches, job: &Job) -> Result<()> {
        let Job { pixels, region, .. } = *job;
        self.match_colors(frame, job)?;
        let integral = self.integral.unwrap_or_default();
        let shared = IntegrateJob { pixels, region, integral, values: self.values.address() };
        self.integral.iter().try_for_each(|_| frame.integrate(&shared))?;

        for (index, (class, on_device)) in frame.plan.classes.iter().zip(&job.classes).enumerate() {
            if on_device.matches == 0 {
                continue;
            }
            let Class { matches, weights, values, .. } = *on_device;
            let plain = CompareJob { pixels, region, matches, weights, differences: values, ..CompareJob::default() };
            match class.segmenter {
                Segmenter::Color(_) | Segmenter::Nothing => {}
                Segmenter::Background { rate, difference, .. } => frame.compare_pixels(&CompareJob {
                    reference: if rate == 0 { self.backgrounds.address(index) } else { 0 },
                    adapting: if rate == 0 { 0 } else { self.backgrounds.address(index) },
                    rate,
                    polarity: polarity_code(difference.polarity),
                    differences: Range::new(&(difference.min..=difference.max), frame.plan.layout.depth()),
                    ..plain
                })?,
                Segmenter::Local { radius, difference } => frame.compare_locally(&LocalJob {
                    shared,
                    matches,
                    weights,
                    radius,
                    polarity: polarity_code(difference.polarity),
                    min_difference: difference.min.into(),
                    max_difference: difference.max.into(),
                })?,
                Segmenter::Brightness(_) | Segmenter::Otsu { .. } => frame.compare_pixels(&plain)?,
            }
            self.open_and_close(frame, class, region, matches)?;
        }
        Ok(())
    }

    fn match_colors(&self, frame: &Launches, job: &Job) -> Result<()> {
        let (mut classes, mut count) = ([ColorClass::default(); MAX_CLASSES], 0);
        for (class, &Class { matches, .. }) in frame.plan.classes.iter().zip(&job.classes) {
            if let Segmenter::Color(range) = &class.segmenter {
                let value = [*range.value.start(), *range.value.end()].map(u32::from);
                classes[count] = ColorClass { matches, hue: range.hue, saturation: range.saturation, value };
                count += 1;
            }
        }
        if count == 0 {
            return Ok(());
        }
        frame.match_colors(&ColorJob {
            pixels: job.pixels,
            region: job.region,
            colors: job.colors,
            class_count: count as u32,
            classes,
        })
    }

    /// Each erosion has a dilation to match, so the result ends up back in `matches`.
    fn open_and_close(&self, frame: &Launches, class: &ClassPlan, mut region: Region, matches: u64) -> Result<()> {
        const { assert!(ClassSettings::MAX_RADIUS < TILE) };
        const ERODE: u32 = !0;
        const DILATE: u32 = 0;
        let (mut from, mut to) = (matches, self.spare_bits.address());
        let passes = [(class.open, ERODE), (class.open, DILATE), (class.close, DILATE), (class.close, ERODE)];
        for (radius, inversion) in passes.into_iter().filter(|&(radius, _)| radius > 0) {
            frame.dilate_bits(&MorphJob { region, from, to, radius, inversion })?;
            (from, to, region.mask) = (to, from, 0);
        }
        Ok(())
    }
}

/// The shape of an integral image that serves every local class, if there is one.
fn integral_for(plan: &Plan) -> Option<Integral> {
    let (radius, roi) = (Needs::of_each(plan).filter_map(|needs| needs.window).max()?, plan.roi);
    let (left, right) = (roi.x.saturating_sub(radius) / CHUNK * CHUNK, (roi.right() + radius).min(plan.layout.width()));
    let (top, bottom) = (roi.y.saturating_sub(radius), (roi.bottom() + radius).min(plan.layout.height()));
    let largest_sum = u64::from(2 * radius + 1).pow(2) * u64::from(plan.layout.depth().full_scale());
    let (is_wide, pitch) = (u32::from(largest_sum > u32::MAX.into()), (right - left + 1).next_multiple_of(TILE));
    Some(Integral { sums: 0, is_wide, pitch, left, top, right, bottom })
}
