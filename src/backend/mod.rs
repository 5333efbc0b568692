//! Turns pixels into exact sums for each object, on the CPU or the GPU.
//!
//! Back ends return integers. Floating point happens once, afterwards, which is why both give the same bytes.

mod blob;
pub mod cpu;
pub mod cuda;
mod demand;
mod detections;
mod filter;
mod fit;
mod images;
mod leveling;
mod otsu;
mod plan;
mod planes;
mod segmenter;
mod settings;
mod small_blob;

pub use crate::frame::LUMA;
pub use blob::Blob;
pub use demand::Demand;
pub use detections::Detections;
pub use filter::Filter;
pub use fit::PlanError;
pub use images::{Images, Mask, Reference};
pub use leveling::Leveling;
pub use otsu::otsu_values;
pub use plan::{ClassPlan, DEFAULT_CLASS, Plan};
pub use planes::{Exports, Planes};
pub use segmenter::{ColorRange, Difference, Segmenter};
pub use settings::{
    BackendChoice, ClassKind, ClassSettings, ComputeSettings, Connectivity, DetectSettings, Level, MAX_CLASSES,
    MAX_OBJECTS, MedianStep, ModuleChoice, Order, Polarity, Prominence, Separation, Threshold, Transfer, Wait,
    Weighting,
};
pub use small_blob::SmallBlob;

use crate::ring::{Allocator, Frame};
use anyhow::{Context, Result};
use std::sync::Arc;

pub trait Backend: Send {
    /// `cpu` or `cuda`.
    fn name(&self) -> &'static str;

    /// What it runs on, for people.
    fn description(&self) -> String;

    /// Makes the ring's slots. Only frames in such slots may be submitted.
    fn allocator(&self) -> Arc<dyn Allocator>;

    /// The most frames that may be submitted and not yet collected.
    fn capacity(&self) -> usize;

    /// Says that a frame is about to come, while it holds none.
    fn warm_up(&mut self) -> Result<()> {
        Ok(())
    }

    /// Starts on a frame, whose layout is the plan's.
    fn submit(&mut self, frame: Frame, plan: &Arc<Plan>) -> Result<()>;

    /// Waits for the oldest submitted frame, replaces `detections` with its own, and hands it back.
    fn collect(&mut self, detections: &mut Detections) -> Result<Frame>;

    /// The states that an adapting class of the latest plan has reached. It must hold no frame.
    /// `None` if the class does not adapt.
    fn adapted_background(&mut self, class: usize) -> Result<Option<Reference>>;
}

/// Opens the configured back end, and logs which it is and why.
pub fn open(settings: &ComputeSettings) -> Result<Box<dyn Backend>> {
    let (backend, why) = match settings.backend {
        BackendChoice::Cpu => (cpu::open(settings)?, "as configured".to_owned()),
        BackendChoice::Cuda => (cuda::open(settings).context("cannot use CUDA")?, "as configured".to_owned()),
        BackendChoice::Auto => match cuda::open(settings) {
            Ok(backend) => (backend, "because a usable GPU is present".to_owned()),
            Err(error) => (cpu::open(settings)?, format!("because {error:#}")),
        },
    };
    log::info!("using the {} back end ({}) {why}", backend.name(), backend.description());
    Ok(backend)
}
