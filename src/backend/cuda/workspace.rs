//! The kernels' scratch memory. It is sized for the worst frame, so no frame can overrun it.

use super::delivery::Delivery;
use super::gpu::Gpu;
use super::job::{COUNTERS_BYTES, Class, HIGH_MOMENTS_BYTES, Job, PIECE_BYTES, QUAD_BYTES, TOTAL_BYTES};
use super::memory::Buffer;
use super::ordering::OrderJob;
use super::pixels::TILE;
use super::segmentation::Segmentation;
use super::statistics::Statistics;
use crate::backend::{Connectivity, MAX_CLASSES, Plan};
use anyhow::Result;
use std::sync::Arc;

#[derive(Default)]
struct ClassScratch {
    borders: Buffer,
    border_nodes: Buffer,
    pieces: Buffer,
    high_moments: Buffer,
    parents: Buffer,
    totals: Buffer,
    keys: Buffer,
    places: Buffer,
    counters: Buffer,
}

impl ClassScratch {
    fn lend(&mut self, class: &mut Class, tiles: usize, blobs: usize, most_objects: usize) -> Result<()> {
        let open = class.open_capacity as usize;
        let high_pieces = if class.weight_bytes == 2 { open + blobs } else { 0 };
        class.borders = self.borders.reserve(tiles * QUAD_BYTES)?;
        class.border_nodes = self.border_nodes.reserve(tiles * TILE as usize / 2 * QUAD_BYTES)?;
        class.pieces = self.pieces.reserve((open + blobs) * PIECE_BYTES)?;
        class.high_moments = self.high_moments.reserve(high_pieces * HIGH_MOMENTS_BYTES)?;
        class.parents = self.parents.reserve(open * size_of::<u32>())?;
        class.totals = self.totals.reserve(open * TOTAL_BYTES)?;
        class.keys = self.keys.reserve(most_objects * size_of::<u64>())?;
        class.places = self.places.reserve(blobs * size_of::<u32>())?;
        class.counters = self.counters.reserve(COUNTERS_BYTES)?;
        Ok(())
    }
}

/// Serves one frame at a time.
pub struct Workspace {
    /// The plan that `job` was made for.
    plan: Option<Arc<Plan>>,
    pub job: Job,
    pub order_job: OrderJob,
    pub delivery: Delivery,
    pub segmentation: Segmentation,
    pub statistics: Statistics,
    scratch: [ClassScratch; MAX_CLASSES],
    order_scratch: Buffer,
}

impl Workspace {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            plan: None,
            job: Job::default(),
            order_job: OrderJob::default(),
            delivery: Delivery::new(gpu)?,
            segmentation: Segmentation::default(),
            statistics: Statistics::new(gpu)?,
            scratch: Default::default(),
            order_scratch: Buffer::default(),
        })
    }

    pub fn is_prepared_for(&self, plan: &Arc<Plan>) -> bool {
        self.plan.as_ref().is_some_and(|prepared| Arc::ptr_eq(prepared, plan))
    }

    /// Makes `job` that of `plan`. No kernel may be running.
    pub fn prepare(&mut self, gpu: &Arc<Gpu>, plan: &Arc<Plan>) -> Result<()> {
        if self.is_prepared_for(plan) {
            return Ok(());
        }
        self.plan = None;
        self.job = Job::new(plan);
        let (tiles, blobs) = (self.job.tile_count as usize, self.job.blob_capacity as usize);
        for (class, scratch) in self.job.classes.iter_mut().zip(&mut self.scratch).take(plan.classes.len()) {
            scratch.lend(class, tiles, blobs, most_objects(plan, class))?;
        }
        let picked = self.statistics.prepare(plan)?;
        self.segmentation.prepare(gpu, plan, &mut self.job, picked)?;
        self.delivery.lend(gpu, &mut self.job)?;
        self.order_job = OrderJob::new(&self.job, &mut self.order_scratch, self.delivery.order_addresses())?;
        self.plan = Some(Arc::clone(plan));
        Ok(())
    }
}

/// A checkerboard has the most 4-connected objects, and a grid of dots the most 8-connected.
fn most_objects(plan: &Plan, class: &Class) -> usize {
    let (width, height) = (plan.roi.width as usize, plan.roi.height as usize);
    let densest = match plan.connectivity {
        _ if class.split == 0 => 1,
        Connectivity::Four => (width * height).div_ceil(2),
        Connectivity::Eight => width.div_ceil(2) * height.div_ceil(2),
    };
    densest.min(width * height / class.min_area as usize)
}
