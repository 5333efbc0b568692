//! The CUDA back end: the host's side of the kernels in `kernels/`.
#![allow(unsafe_code)]

mod backgrounds;
mod colors;
mod delivery;
mod driver;
mod exports;
mod gpu;
mod job;
mod kernels;
mod lane;
mod levels;
mod local;
mod memory;
mod module;
mod morphology;
mod needs;
mod ordering;
mod pixels;
mod planes;
mod route;
mod segmentation;
mod statistics;
mod upload;
mod waiter;
mod workspace;

pub use gpu::{Properties, Version};
pub use module::{MODULES, Ptx, choose as choose_module};
pub use upload::BareUpload;

use super::{Backend, ComputeSettings, Detections, Plan, Reference};
use crate::ring::{Allocator, Frame};
use anyhow::{Context, Result, ensure};
use centroidd_client::Field;
use delivery::Parcel;
use gpu::Gpu;
use kernels::{Kernels, Launches};
use lane::Lane;
use memory::{Pinned, PinnedAllocator};
use route::Route;
use std::collections::VecDeque;
use std::sync::Arc;
use waiter::Waiter;
use workspace::Workspace;

const LANES: usize = 2;
/// Drivers send a copy of 64 kB or less by another way than they do a frame.
const BLANK_BYTES: usize = 128 << 10;

pub fn open(settings: &ComputeSettings) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Cuda::open(settings)?))
}

/// For timing the kernels alone: this back end uploads only the first frame of each plan, and
/// measures that copy in place of the later ones.
pub fn open_resident(settings: &ComputeSettings) -> Result<Box<dyn Backend>> {
    let mut cuda = Cuda::open(settings)?;
    cuda.route = Route::Resident(None);
    Ok(Box::new(cuda))
}

struct InFlight {
    frame: Frame,
    plan: Arc<Plan>,
    lane: usize,
    /// Where the kernels find the frame.
    address: u64,
}

struct Cuda {
    /// Oldest first. A frame's upload starts when it is submitted, and its kernels when it is collected.
    in_flight: VecDeque<InFlight>,
    lanes: [Lane; LANES],
    workspace: Workspace,
    kernels: Kernels,
    ptx: &'static Ptx,
    route: Route,
    /// What is uploaded to warm up.
    blank: Pinned,
    for_objects: Waiter,
    for_order: Waiter,
    /// Whether the latest frame had more than a few objects, as the next then probably has.
    was_crowded: bool,
    /// Last, so that it is dropped after all that was made in its context.
    gpu: Arc<Gpu>,
}

impl Cuda {
    fn open(settings: &ComputeSettings) -> Result<Self> {
        let properties = Properties::query()?;
        let ptx = module::choose(settings.module, properties.capability, properties.driver)?;
        let route = Route::new(settings.transfer, &properties);
        let gpu = Arc::new(Gpu::open(properties, settings.wait)?);
        let kernels = Kernels::compile(ptx, gpu.properties.multiprocessors)?;
        let (lanes, workspace) = ([Lane::new()?, Lane::new()?], Workspace::new(&gpu)?);
        Ok(Self {
            in_flight: VecDeque::with_capacity(LANES),
            lanes,
            workspace,
            kernels,
            ptx,
            route,
            blank: Pinned::zeroed(&gpu, BLANK_BYTES)?,
            for_objects: Waiter::new(settings.wait),
            for_order: Waiter::new(settings.wait),
            was_crowded: false,
            gpu,
        })
    }

    fn detect(&mut self, flight: &InFlight, detections: &mut Detections) -> Result<()> {
        let lane = &self.lanes[flight.lane];
        self.workspace.prepare(&self.gpu, &flight.plan)?;
        let Workspace { job, order_job, delivery, segmentation, statistics, .. } = &mut self.workspace;
        let frame =
            Launches { kernels: &self.kernels, stream: &lane.stream, plan: &flight.plan, address: flight.address };
        job.read_from(flight.address, &flight.plan.layout);
        statistics.queue(&frame, job)?;
        segmentation.queue(&frame, job)?;
        let start_ordering = || {
            delivery.expect(Parcel::Order);
            frame.order_objects(order_job)
        };
        let mut await_objects = || {
            self.for_objects.wait(lane, || delivery.has_arrived(Parcel::Objects))?;
            delivery.found()
        };
        let mut await_order = || self.for_order.wait(lane, || delivery.has_arrived(Parcel::Order));

        delivery.expect(Parcel::Objects);
        frame.find_objects(job)?;
        let mut is_ordering = self.was_crowded;
        if is_ordering {
            start_ordering()?;
        }
        detections.clear();
        detections.found = await_objects()?;
        let mut delivered = detections.found;
        if !delivery.holds(&delivered) {
            if std::mem::take(&mut is_ordering) {
                await_order()?;
            }
            delivery.expect(Parcel::Objects);
            frame.find_survivors(job)?;
            delivered = await_objects()?;
        }
        self.was_crowded = delivered.iter().sum::<u32>() > ordering::FEW;
        if self.was_crowded && !is_ordering {
            start_ordering()?;
        }
        delivery.take_objects(detections)?;
        if self.was_crowded || is_ordering {
            await_order()?;
            delivery.take_order(detections)?;
        }
        segmentation.exporter.take(&flight.plan, detections);
        if flight.plan.demand.has(Field::Channels) {
            detections.sums = statistics.sums();
        }
        Ok(())
    }
}

impl Backend for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn description(&self) -> String {
        let Properties { name, capability, driver, .. } = &self.gpu.properties;
        let route = if matches!(self.route, Route::Mapped | Route::MappedIfReadOnce) { "mapped" } else { "copied" };
        format!("{name}, compute capability {capability}, CUDA {driver}, module {}, {route} frames", self.ptx.name)
    }

    fn allocator(&self) -> Arc<dyn Allocator> {
        Arc::new(PinnedAllocator(Arc::clone(&self.gpu)))
    }

    fn capacity(&self) -> usize {
        LANES
    }

    /// After a few idle milliseconds, the driver and the GPU take several times as long over a first copy and launch.
    fn warm_up(&mut self) -> Result<()> {
        self.gpu.enter()?;
        let lane = &mut self.lanes[0];
        if let Route::Copied = self.route {
            // SAFETY: nothing writes to it, and it outlasts the stream's work.
            unsafe { lane.upload(&self.blank, 0..self.blank.len()) }?;
        }
        self.kernels.wake_up(&lane.stream)
    }

    fn submit(&mut self, frame: Frame, plan: &Arc<Plan>) -> Result<()> {
        ensure!(self.in_flight.len() < LANES, "the GPU already holds {LANES} frames");
        let mapped = frame.slot.device_address().context("the frame is not in pinned memory")?;
        ensure!(frame.slot.len() >= plan.layout.byte_len() + crate::ring::SLACK, "the frame overruns its slot");
        self.gpu.enter()?;
        let lane = self.in_flight.back().map_or(0, |newest| (newest.lane + 1) % LANES);
        let address = match self.route {
            Route::Mapped => mapped,
            Route::MappedIfReadOnce if route::reads_once(plan) => mapped,
            Route::Resident(Some(address)) if self.workspace.is_prepared_for(plan) => address,
            // SAFETY: the frame stays in flight until its lane has finished.
            _ => unsafe { self.lanes[lane].upload(&frame.slot, route::needed_bytes(plan)) }?,
        };
        self.in_flight.push_back(InFlight { frame, plan: Arc::clone(plan), lane, address });
        if let Route::Resident(_) = self.route {
            self.route = Route::Resident(Some(address));
        }
        Ok(())
    }

    fn collect(&mut self, detections: &mut Detections) -> Result<Frame> {
        let oldest = self.in_flight.pop_front().context("no frame was submitted")?;
        let outcome = self.gpu.enter().and_then(|()| self.detect(&oldest, detections));
        if outcome.is_err() {
            // The slot is about to be freed, so the GPU must have let go of it.
            let _ = self.lanes[oldest.lane].stream.synchronize();
        }
        outcome.map(|()| oldest.frame)
    }

    fn adapted_background(&mut self, class: usize) -> Result<Option<Reference>> {
        let Workspace { segmentation, job, .. } = &self.workspace;
        segmentation.backgrounds.adapted(class, &job.region, &self.gpu, &self.lanes[0].stream)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // A context that has failed runs nothing more, which is all that matters here.
        let _ = self.gpu.enter();
        for lane in &self.lanes {
            let _ = lane.stream.synchronize();
        }
    }
}
