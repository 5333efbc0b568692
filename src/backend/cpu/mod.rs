//! The CPU back end: pixels → values → mask → runs → spans → components, one row at a time.
//!
//! Each thread scans a strip of the frame, and the objects that cross strips are joined afterwards.

mod component;
mod contacts;
mod grey;
mod label;
mod mask;
mod measure;
mod picture;
mod row;
mod runs;
mod seams;
mod segment;
mod simd;
mod strip;
mod survivors;
mod values;
mod weights;
mod workers;

pub use grey::pixel_values;
pub use picture::class_masks;
pub use simd::InstructionSet;

use super::{Backend, ComputeSettings, Detections, Plan};
use crate::ring::{Allocator, Frame, Heap, SLACK};
use anyhow::{Context, Result, ensure};
use seams::Stitcher;
use std::sync::Arc;
use strip::Strip;
use workers::Workers;

/// Opens the back end with the fastest instructions that this processor has.
pub fn open(settings: &ComputeSettings) -> Result<Box<dyn Backend>> {
    open_with(settings, InstructionSet::best())
}

pub fn open_with(settings: &ComputeSettings, instructions: InstructionSet) -> Result<Box<dyn Backend>> {
    ensure!(settings.threads > 0, "compute.threads must be at least 1");
    Ok(Box::new(Cpu {
        instructions,
        workers: Workers::start(settings.threads)?,
        plan: None,
        strips: Vec::new(),
        stitcher: Stitcher::default(),
        submitted: None,
    }))
}

struct Cpu {
    instructions: InstructionSet,
    workers: Workers,
    /// What `strips` were made for.
    plan: Option<Arc<Plan>>,
    strips: Vec<Box<dyn Strip>>,
    stitcher: Stitcher,
    submitted: Option<Frame>,
}

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }

    fn description(&self) -> String {
        let threads = self.workers.threads();
        format!("{}, {threads} thread{}", self.instructions, if threads == 1 { "" } else { "s" })
    }

    fn allocator(&self) -> Arc<dyn Allocator> {
        Arc::new(Heap)
    }

    fn capacity(&self) -> usize {
        1
    }

    fn submit(&mut self, frame: Frame, plan: &Arc<Plan>) -> Result<()> {
        ensure!(self.submitted.is_none(), "the CPU back end already holds a frame");
        ensure!(plan.is_plain(), "the CPU back end runs only fixed brightness ranges and area filters");
        ensure!(frame.layout == plan.layout, "a {} frame does not suit a plan for {}", frame.layout, plan.layout);
        ensure!(frame.slot.len() >= frame.layout.byte_len() + SLACK, "the slot is too short for {}", frame.layout);
        if self.plan.as_ref() != Some(plan) {
            // Freed first, so that the old and the new are never resident together.
            self.strips.clear();
            self.strips.extend(strip::divide(plan, self.workers.threads(), self.instructions));
            self.plan = Some(Arc::clone(plan));
        }
        self.submitted = Some(frame);
        Ok(())
    }

    fn collect(&mut self, detections: &mut Detections) -> Result<Frame> {
        let (frame, plan) = self.submitted.take().zip(self.plan.as_ref()).context("no frame was submitted")?;
        let frame = self.workers.scan(frame, &mut self.strips)?;
        detections.clear();
        detections.blobs.reserve(plan.classes.len() * plan.max_objects as usize);
        for class in 0..plan.classes.len() {
            let borders = self.strips.iter().map(|strip| strip.borders(class));
            let stitched = self.stitcher.stitch(borders, plan.connectivity, plan.classes[class].split);
            let Some((first, others)) = self.strips.split_first_mut() else { continue };
            let survivors = first.survivors(class);
            stitched.iter().for_each(|component| survivors.offer(component));
            others.iter_mut().for_each(|strip| survivors.take_from(strip.survivors(class)));
            survivors.report(detections);
        }
        Ok(frame)
    }
}
