//! The processing stage that every command shares: ring → back end → ordered objects → tracker → calibration.

use crate::backend::{Backend, Plan};
use crate::config::Config;
use crate::frame::{Layout, monotonic_us};
use crate::objects::Objects;
use crate::ring::{self, Frame, Overload, Producer};
use crate::tracker::Tracker;
use anyhow::Result;
use crossbeam_channel::Receiver;
use std::collections::VecDeque;
use std::sync::Arc;

/// A frame whose objects are known. Drop it soon: it holds a ring slot.
pub struct Processed {
    pub frame: Frame,
    pub plan: Arc<Plan>,
    /// When the back end started on it, on `CLOCK_MONOTONIC`.
    pub started_us: u64,
}

/// New settings for a running pipeline. All that can fail or take long is done in making it.
pub struct Change {
    config: Config,
    plan: Option<Arc<Plan>>,
}

impl Change {
    /// Checks `config` against the `layout` of the frames to come, if that is known.
    pub fn prepare(config: &Config, layout: Option<Layout>) -> Result<Self> {
        let plan = layout.map(|layout| Plan::new(layout, &config.detect, &config.class)).transpose()?;
        layout.map(|layout| config.calibration.lens_for([layout.width(), layout.height()])).transpose()?;
        Ok(Self { config: config.clone(), plan: plan.map(Arc::new) })
    }
}

pub struct Pipeline {
    backend: Box<dyn Backend>,
    config: Config,
    tracker: Tracker,
    /// The latest tracked frame: its plan, file and time.
    tracked: Option<(Arc<Plan>, Option<Arc<str>>, u64)>,
    /// The plan for the latest layout.
    plan: Option<Arc<Plan>>,
    /// The plan and starting time of each frame that the back end holds, oldest first.
    in_flight: VecDeque<(Arc<Plan>, u64)>,
    /// Why a later frame could not start, kept until the frames before it are out.
    refusal: Option<anyhow::Error>,
}

impl Pipeline {
    pub fn new(backend: Box<dyn Backend>, config: &Config) -> Self {
        let (config, tracker, in_flight) = (config.clone(), Tracker::default(), VecDeque::new());
        Self { backend, config, tracker, tracked: None, plan: None, in_flight, refusal: None }
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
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
        while self.refusal.is_none() && self.in_flight.len() < self.backend.capacity() {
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
    pub fn apply(&mut self, Change { config, plan }: Change) {
        (self.config, self.plan) = (config, plan);
    }

    /// Starts on a frame that the caller took from the ring while the pipeline was idle.
    pub fn start(&mut self, frame: Frame) {
        self.refusal = self.submit(frame).err();
    }

    /// Fills `objects` from the oldest started frame, if there is one, and starts no other.
    pub fn finish(&mut self, objects: &mut Objects) -> Result<Option<Processed>> {
        let Some((plan, started_us)) = self.in_flight.pop_front() else {
            return self.refusal.take().map_or(Ok(None), Err);
        };
        let frame = objects.refill(plan.max_objects, |detections| self.backend.collect(detections))?;
        self.track(&frame, &plan, objects);
        self.config.calibration.locate([frame.layout.width(), frame.layout.height()], objects)?;
        Ok(Some(Processed { frame, plan, started_us }))
    }

    fn track(&mut self, frame: &Frame, plan: &Arc<Plan>, objects: &mut Objects) {
        let continues = self.tracked.take().is_some_and(|(last_plan, last_input, last_us)| {
            let is_another_video = frame.input != last_input && frame.stamp.t_us <= last_us;
            let has_same_classes = last_plan.classes.iter().map(|c| &c.name).eq(plan.classes.iter().map(|c| &c.name));
            !is_another_video && has_same_classes && last_plan.layout.bounds() == plan.layout.bounds()
        });
        if !continues {
            self.tracker.forget();
        }
        if self.config.track.enabled {
            self.tracker.update(&self.config.track, frame.stamp, objects);
            self.tracked = Some((Arc::clone(plan), frame.input.clone(), frame.stamp.t_us));
        }
    }

    fn submit(&mut self, frame: Frame) -> Result<()> {
        let plan = match self.plan.take().filter(|plan| plan.layout == frame.layout) {
            Some(plan) => plan,
            None => Arc::new(Plan::new(frame.layout, &self.config.detect, &self.config.class)?),
        };
        let started_us = monotonic_us();
        self.backend.submit(frame, &plan)?;
        self.in_flight.push_back((Arc::clone(&plan), started_us));
        self.plan = Some(plan);
        Ok(())
    }
}
