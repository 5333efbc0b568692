//! The CPU back end: pixels → values → mask → runs → labels → components, a few rows at a time.
//!
//! Each thread scans a strip of the frame, and the objects that cross strips are joined afterwards.

mod band;
mod buffer;
mod clipping;
mod component;
mod exports;
mod flood;
mod forest;
mod grey;
mod label;
mod mask;
mod measure;
mod picture;
mod runs;
mod seams;
mod segment;
mod simd;
mod spans;
mod store;
mod strip;
mod sums;
mod survivors;
mod values;
mod weighers;
mod weights;
mod workers;

pub use forest::root;
pub use grey::{pixel_values, smoothed_values};
pub use picture::ClassMasks;
pub use simd::InstructionSet;

use super::{Backend, ComputeSettings, Detections, Plan, Reference, otsu_values};
use crate::ring::{Allocator, Frame, Heap, SLACK};
use anyhow::{Context, Result, ensure};
use exports::SharedPlanes;
use seams::Stitcher;
use segment::{Memory, Segmentation};
use std::array::from_fn;
use std::sync::Arc;
use strip::Strip;
use survivors::{SharedSurvivors, Survivors};
use workers::Workers;

/// Opens the back end with the fastest instructions that this processor has, and no more threads than it has cores.
pub fn open(settings: &ComputeSettings) -> Result<Box<dyn Backend>> {
    let threads = settings.threads.min(std::thread::available_parallelism().map_or(usize::MAX, usize::from));
    open_with(&ComputeSettings { threads, ..*settings }, InstructionSet::best())
}

pub fn open_with(settings: &ComputeSettings, instructions: InstructionSet) -> Result<Box<dyn Backend>> {
    ensure!(settings.threads > 0, "compute.threads must be at least 1");
    Ok(Box::new(Cpu {
        instructions,
        workers: Workers::start(settings.threads)?,
        plan: None,
        strips: Vec::new(),
        memory: Memory::default(),
        stitcher: Stitcher::default(),
        survivors: SharedSurvivors::default(),
        planes: SharedPlanes::default(),
        histogram: Vec::new(),
        submitted: None,
    }))
}

struct Cpu {
    instructions: InstructionSet,
    workers: Workers,
    /// What `strips` were made for.
    plan: Option<Arc<Plan>>,
    strips: Vec<Box<dyn Strip>>,
    memory: Memory,
    stitcher: Stitcher,
    survivors: SharedSurvivors,
    planes: SharedPlanes,
    histogram: Vec<u32>,
    submitted: Option<Frame>,
}

impl Cpu {
    fn save_backgrounds(&mut self) {
        self.strips.iter_mut().for_each(|strip| strip.segmentation().save_to(&mut self.memory));
    }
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
        ensure!(frame.layout == plan.layout, "a {} frame does not suit a plan for {}", frame.layout, plan.layout);
        ensure!(frame.slot.len() >= frame.layout.byte_len() + SLACK, "the slot is too short for {}", frame.layout);
        // Comparing the plans themselves would compare their masks.
        if !self.plan.as_ref().is_some_and(|current| Arc::ptr_eq(current, plan)) {
            self.save_backgrounds();
            // Freed first, so that the old and the new are never resident together.
            self.strips.clear();
            self.memory.follow(plan);
            *self.survivors.lock() = Survivors::new(plan);
            let (threads, results) = (self.workers.threads(), (&self.survivors, &self.planes));
            self.strips.extend(strip::divide(plan, &self.memory, results, threads, self.instructions));
            self.plan = Some(Arc::clone(plan));
        }
        self.submitted = Some(frame);
        Ok(())
    }

    fn collect(&mut self, detections: &mut Detections) -> Result<Frame> {
        let (mut frame, plan) = self.submitted.take().zip(self.plan.as_ref()).context("no frame was submitted")?;
        if Segmentation::needs_histogram(plan) {
            frame = self.workers.scan(frame, &mut self.strips, |strip, pixels| strip.count(pixels))?;
            self.histogram.clear();
            self.histogram.resize(1 << plan.layout.depth().bits, 0);
            self.strips.iter_mut().for_each(|strip| strip.segmentation().add_counts_to(&mut self.histogram));
            let min = *otsu_values(&self.histogram, u16::MAX).start();
            self.strips.iter_mut().for_each(|strip| strip.segmentation().set_thresholds(min));
        }
        self.survivors.lock().begin(detections);
        self.planes.begin(plan, detections);
        let frame = self.workers.scan(frame, &mut self.strips, |strip, pixels| strip.scan(pixels))?;
        self.planes.report(detections);
        detections.sums = from_fn(|channel| self.strips.iter().map(|strip| strip.sums()[channel]).sum());
        let mut survivors = self.survivors.lock();
        for class in (0..plan.classes.len()).filter(|&class| plan.classes[class].is_measured) {
            let borders = self.strips.iter().filter_map(|strip| strip.borders(class));
            let stitched = self.stitcher.stitch(borders, plan.connectivity, plan.classes[class].split);
            survivors.take(class, stitched, 0..stitched.len());
        }
        survivors.report(detections);
        Ok(frame)
    }

    fn adapted_background(&mut self, class: usize) -> Result<Option<Reference>> {
        self.save_backgrounds();
        Ok(self.memory.adapted(class))
    }
}
