//! The processing that every command shares: ring → back end → refined and ordered objects → the later stages.

mod backgrounds;
mod doubts;
mod median;
mod planner;
mod spread;
mod stages;

pub use spread::Spread;

use crate::backend::{Backend, Demand, Detections, Plan, PlanError, Segmenter, Wait};
use crate::calibration::Mismatch;
use crate::config::Setup;
use crate::counting::OutOfFrame;
use crate::frame::{Layout, monotonic_us};
use crate::objects::Objects;
use crate::refine::Refiner;
use crate::ring::{self, Frame, Overload, Producer};
use anyhow::Result;
use crossbeam_channel::Receiver;
use planner::Planner;
use stages::Stages;
use std::collections::VecDeque;
use std::sync::Arc;

/// A frame whose objects are known. Drop it soon: it holds a ring slot.
pub struct Processed {
    pub frame: Frame,
    pub plan: Arc<Plan>,
    /// A plan that gives the same objects without the frames before: its backgrounds are what they had adapted to.
    /// Where any adapts, it is made only on [`Demand::BACKGROUNDS`], and for a new plan on [`Demand::PIXELS`].
    pub standalone: Option<Arc<Plan>>,
    /// When the back end started on it, on `CLOCK_MONOTONIC`.
    pub started_us: u64,
}

/// Whether `error` says that a frame and the settings do not suit each other. Only that frame is lost.
pub fn is_unsuitable(error: &anyhow::Error) -> bool {
    error.is::<PlanError>() || error.is::<Mismatch>() || error.is::<OutOfFrame>()
}

/// Fails unless `setup` suits frames of `layout`, and returns the reasons to doubt its results.
/// It also does the slow part of taking on `setup`, so that [`Pipeline::apply`] costs no frame.
pub fn check(setup: &Setup, layout: Layout) -> Result<Vec<String>> {
    let plan = planner::from_files(setup, layout)?;
    Ok([doubts::about(&plan), Stages::new().configure(setup, &plan)?].concat())
}

/// What is known of a frame that the back end holds.
struct Started {
    plan: Arc<Plan>,
    standalone: Option<Arc<Plan>>,
    at_us: u64,
}

pub struct Pipeline {
    backend: Box<dyn Backend>,
    setup: Setup,
    planner: Planner,
    refiner: Refiner,
    stages: Stages,
    demand: Demand,
    /// The plans of the latest started frame and of the latest finished one.
    started: Option<Arc<Plan>>,
    finished: Option<Arc<Plan>>,
    /// Those of the finished plan, which have been logged.
    warnings: Vec<String>,
    /// Oldest first.
    in_flight: VecDeque<Started>,
    /// Why a later frame could not start, kept until the frames before it are out.
    refusal: Option<anyhow::Error>,
}

impl Pipeline {
    pub fn new(backend: Box<dyn Backend>, setup: &Setup) -> Self {
        Self {
            backend,
            setup: setup.clone(),
            planner: Planner::default(),
            refiner: Refiner::default(),
            stages: Stages::new(),
            demand: Demand::default(),
            started: None,
            finished: None,
            warnings: Vec::new(),
            in_flight: VecDeque::new(),
            refusal: None,
        }
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Whether the settings allow a core to be kept awake for a frame that is about to come.
    pub fn may_watch(&self) -> bool {
        self.setup.config.compute.wait != Wait::Block
    }

    /// See [`Backend::warm_up`].
    pub fn warm_up(&mut self) -> Result<()> {
        self.backend.warm_up()
    }

    pub fn into_backend(self) -> Box<dyn Backend> {
        self.backend
    }

    /// A ring whose slots suit the back end, with room for `waiting` frames in its queue.
    pub fn ring(&self, waiting: usize, overload: Overload) -> (Producer, Receiver<Frame>) {
        ring::ring(self.backend.allocator(), waiting, self.backend.capacity(), overload)
    }

    /// Fills `objects` from the next frame, or returns `None` once the ring is closed and empty.
    ///
    /// Frames that are already waiting start early, so their transfer overlaps this frame's
    /// kernels. It waits for a frame only when it holds none.
    pub fn next(&mut self, frames: &Receiver<Frame>, objects: &mut Objects) -> Result<Option<Processed>> {
        // An adapted background can be read only between frames.
        let is_alone = self.is_watched() && self.started.as_deref().is_some_and(adapts);
        while self.refusal.is_none() && self.in_flight.len() < if is_alone { 1 } else { self.backend.capacity() } {
            let frame = if self.in_flight.is_empty() { frames.recv().ok() } else { frames.try_recv().ok() };
            let Some(frame) = frame else { break };
            self.start(frame);
        }
        self.finish(objects)
    }

    /// Whether every frame that was started has come out.
    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty() && self.refusal.is_none()
    }

    /// Takes effect from the next frame. The pipeline must be idle.
    pub fn apply(&mut self, setup: Setup) {
        if setup.config.source.input != self.setup.config.source.input {
            self.forget_scene();
        }
        self.setup = setup;
        self.planner.plan_anew();
    }

    /// What the frames to come must give, besides what `output.fields` asks for.
    pub fn demand(&mut self, demand: Demand) {
        if std::mem::replace(&mut self.demand, demand).measured() != demand.measured() {
            self.planner.plan_anew();
        }
    }

    /// From the next frame, each background starts again: from its reference, or else from a new median.
    pub fn forget_backgrounds(&mut self) {
        self.planner = Planner::default();
    }

    /// The next frame has another view, so its backgrounds and tracks start again. The pipeline must be idle.
    pub fn forget_scene(&mut self) {
        self.stages.forget_scene();
        self.forget_backgrounds();
    }

    /// At the end of a view's frames: warns of each class that found nothing as it never learned its background.
    pub fn warn_of_unlearned(&self) {
        self.planner.unlearned().for_each(|warning| log::warn!("{warning}"));
    }

    /// Starts on a frame that the caller took from the ring while the pipeline was idle.
    pub fn start(&mut self, frame: Frame) {
        self.refusal = self.submit(frame).err();
    }

    /// Fills `objects` from the oldest started frame, if there is one, and starts no other.
    pub fn finish(&mut self, objects: &mut Objects) -> Result<Option<Processed>> {
        let Some(Started { plan, standalone, at_us }) = self.in_flight.pop_front() else {
            return self.refusal.take().map_or(Ok(None), Err);
        };
        let frame = objects.refill_in_detail(plan.max_objects, |detections, details| {
            let frame = self.collect(detections)?;
            self.follow(&plan)?;
            self.refiner.expect(|forecasts| self.stages.foresee(frame.stamp, forecasts));
            self.refiner.rebuild(&plan, &frame.slot, detections, details);
            anyhow::Ok(frame)
        })?;
        self.refiner.describe(&plan, &frame.slot, objects);
        self.stages.add_to(objects, frame.stamp);
        self.refiner.remember(objects);
        Ok(Some(Processed { frame, plan, standalone, started_us: at_us }))
    }

    /// The planes go to the refiner.
    fn collect(&mut self, detections: &mut Detections) -> Result<Frame> {
        std::mem::swap(&mut detections.planes, &mut self.refiner.planes);
        let frame = self.backend.collect(detections);
        std::mem::swap(&mut detections.planes, &mut self.refiner.planes);
        frame
    }

    /// Makes what comes after the back end ready for the frames of `plan`.
    fn follow(&mut self, plan: &Arc<Plan>) -> Result<()> {
        if !is_same(&self.finished, plan) {
            let warnings = [doubts::about(plan), self.stages.configure(&self.setup, plan)?].concat();
            warnings.iter().filter(|new| !self.warnings.contains(new)).for_each(|new| log::warn!("{new}"));
            self.refiner.configure(&self.setup.config.class, plan);
            (self.finished, self.warnings) = (Some(Arc::clone(plan)), warnings);
        }
        Ok(())
    }

    fn is_watched(&self) -> bool {
        self.demand.covers(Demand::PIXELS) || self.demand.covers(Demand::BACKGROUNDS)
    }

    fn submit(&mut self, frame: Frame) -> Result<()> {
        let plan = self.planner.plan(&self.setup, self.demand, &frame)?;
        let standalone = self.standalone(&plan)?;
        self.started = Some(Arc::clone(&plan));
        let at_us = monotonic_us();
        self.backend.submit(frame, &plan)?;
        self.in_flight.push_back(Started { plan, standalone, at_us });
        Ok(())
    }

    fn standalone(&mut self, plan: &Arc<Plan>) -> Result<Option<Arc<Plan>>> {
        let Some(latest) = self.started.as_ref().filter(|latest| adapts(latest) && adapts(plan)) else {
            return Ok(Some(Arc::clone(plan)));
        };
        let is_due = self.demand.covers(Demand::BACKGROUNDS) || self.is_watched() && !Arc::ptr_eq(latest, plan);
        if !is_due || !self.in_flight.is_empty() {
            return Ok(None);
        }
        let mut standalone = Plan::clone(plan);
        for class in &mut standalone.classes {
            if let Some(index) = latest.classes.iter().position(|earlier| earlier.name == class.name)
                && let Segmenter::Background { reference, rate: 1.., .. } = &mut class.segmenter
                && matches!(&latest.classes[index].segmenter, Segmenter::Background { reference: same, .. } if same == reference)
                && let Some(adapted) = self.backend.adapted_background(index)?
            {
                *reference = Arc::new(adapted);
            }
        }
        Ok(Some(Arc::new(standalone)))
    }
}

fn adapts(plan: &Plan) -> bool {
    plan.classes.iter().any(|class| matches!(class.segmenter, Segmenter::Background { rate: 1.., .. }))
}

fn is_same(earlier: &Option<Arc<Plan>>, plan: &Arc<Plan>) -> bool {
    earlier.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, plan))
}
