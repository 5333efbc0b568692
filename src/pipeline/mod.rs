//! The processing stage that every command shares: ring → back end → ordered objects → tracker → calibration.

mod median;
mod planner;
mod reference;

use crate::backend::{Backend, Plan, PlanError, Segmenter};
use crate::calibration::{Calibration, Mismatch};
use crate::config::Config;
use crate::frame::{Layout, Rect, monotonic_us};
use crate::objects::Objects;
use crate::ring::{self, Frame, Overload, Producer};
use crate::tracker::Tracker;
use anyhow::Result;
use crossbeam_channel::Receiver;
use planner::{Planner, Prepared};
use std::collections::VecDeque;
use std::sync::Arc;

/// A frame whose objects are known. Drop it soon: it holds a ring slot.
pub struct Processed {
    pub frame: Frame,
    pub plan: Arc<Plan>,
    /// When the back end started on it, on `CLOCK_MONOTONIC`.
    pub started_us: u64,
}

/// Whether `error` says that a frame and the settings do not suit each other. Only that frame is lost.
pub fn is_unsuitable(error: &anyhow::Error) -> bool {
    error.is::<PlanError>() || error.is::<Mismatch>()
}

/// New settings for a running pipeline. All that can fail or take long is done in making it.
pub struct Change {
    config: Config,
    prepared: Option<Prepared>,
}

impl Change {
    /// Checks `config` against the `layout` of the frames to come, if that is known.
    pub fn prepare(config: &Config, layout: Option<Layout>) -> Result<Self> {
        let prepared = layout.map(|layout| Prepared::new(config, layout)).transpose()?;
        if let Some(layout) = layout {
            Calibration::new(&config.calibration, config.lens.as_ref(), layout.size(), layout.bounds())?;
        }
        Ok(Self { config: config.clone(), prepared })
    }
}

pub struct Pipeline {
    backend: Box<dyn Backend>,
    config: Config,
    tracker: Tracker,
    /// The plan of the latest tracked frame.
    tracked: Option<Arc<Plan>>,
    planner: Planner,
    calibration: Calibration,
    /// The frame size and region that `calibration` is for, unless the settings have changed since.
    calibrated: Option<([u32; 2], Rect)>,
    /// The plan of the latest started frame.
    started: Option<Arc<Plan>>,
    /// The plan and starting time of each frame that the back end holds, oldest first.
    in_flight: VecDeque<(Arc<Plan>, u64)>,
    /// Why a later frame could not start, kept until the frames before it are out.
    refusal: Option<anyhow::Error>,
}

impl Pipeline {
    pub fn new(backend: Box<dyn Backend>, config: &Config) -> Self {
        let (config, tracker, in_flight) = (config.clone(), Tracker::default(), VecDeque::new());
        Self {
            backend,
            config,
            tracker,
            tracked: None,
            planner: Planner::default(),
            calibration: Calibration::default(),
            calibrated: None,
            started: None,
            in_flight,
            refusal: None,
        }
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
    pub fn apply(&mut self, Change { config, prepared }: Change) {
        if config.source.input != self.config.source.input {
            self.forget_scene();
        }
        (self.config, self.calibrated) = (config, None);
        self.planner.revise(prepared);
    }

    /// Whether to sum the channels of the frames to come even if `output.fields` does not ask for that.
    pub fn add_sums(&mut self, adds_sums: bool) {
        self.planner.add_sums(adds_sums);
    }

    /// From the next frame, each background starts again: from its reference, or else from a new median.
    pub fn forget_backgrounds(&mut self) {
        self.planner.forget_backgrounds();
    }

    /// The next frame has another view, so its backgrounds and tracks start again. The pipeline must be idle.
    pub fn forget_scene(&mut self) {
        self.tracked = None;
        self.forget_backgrounds();
    }

    /// The plan for the next frame, with what its backgrounds have adapted to as their references.
    /// `None` if none has adapted. The pipeline must be idle.
    pub fn adapted_plan(&mut self) -> Result<Option<Arc<Plan>>> {
        let Some(latest) = &self.started else { return Ok(None) };
        // Settings that do not suit the latest frame may yet suit the next.
        let Ok(next) = self.planner.plan_for(&self.config, latest.layout) else { return Ok(None) };
        let (mut plan, mut has_adapted) = (Plan::clone(&next), false);
        for class in &mut plan.classes {
            if let Some(index) = latest.classes.iter().position(|earlier| earlier.name == class.name)
                && let Segmenter::Background { reference, rate: 1.., .. } = &mut class.segmenter
                && matches!(&latest.classes[index].segmenter, Segmenter::Background { reference: same, .. } if same == reference)
                && let Some(adapted) = self.backend.adapted_background(index)?
            {
                (*reference, has_adapted) = (Arc::new(adapted), true);
            }
        }
        Ok(has_adapted.then(|| Arc::new(plan)))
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
        self.calibrate(frame.layout.size(), plan.roi)?.locate(objects);
        Ok(Some(Processed { frame, plan, started_us }))
    }

    fn calibrate(&mut self, size: [u32; 2], roi: Rect) -> Result<&Calibration, Mismatch> {
        if self.calibrated != Some((size, roi)) {
            let calibration = Calibration::new(&self.config.calibration, self.config.lens.as_ref(), size, roi)?;
            let logged = self.calibration.warnings();
            calibration.warnings().iter().filter(|new| !logged.contains(new)).for_each(|new| log::warn!("{new}"));
            (self.calibration, self.calibrated) = (calibration, Some((size, roi)));
        }
        Ok(&self.calibration)
    }

    fn track(&mut self, frame: &Frame, plan: &Arc<Plan>, objects: &mut Objects) {
        let continues = self.tracked.take().is_some_and(|last| {
            let has_same_classes = last.classes.iter().map(|c| &c.name).eq(plan.classes.iter().map(|c| &c.name));
            has_same_classes && last.layout.size() == plan.layout.size()
        });
        if !continues {
            self.tracker.forget();
        }
        if self.config.track.enabled {
            self.tracker.update(&self.config.track, frame.stamp, objects);
            self.tracked = Some(Arc::clone(plan));
        }
    }

    fn submit(&mut self, frame: Frame) -> Result<()> {
        let plan = self.planner.plan(&self.config, &frame)?;
        self.started = Some(Arc::clone(&plan));
        let started_us = monotonic_us();
        self.backend.submit(frame, &plan)?;
        self.in_flight.push_back((plan, started_us));
        Ok(())
    }
}
