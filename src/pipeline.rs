//! The processing stage that every command shares: ring → back end → ordered objects.

use crate::backend::{Backend, ClassSettings, DetectSettings, Plan};
use crate::objects::Objects;
use crate::ring::{self, Frame, Overload, Producer};
use anyhow::Result;
use crossbeam_channel::Receiver;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// A frame whose objects are known. Drop it soon: it holds a ring slot.
pub struct Processed {
    pub frame: Frame,
    pub plan: Arc<Plan>,
}

pub struct Pipeline {
    backend: Box<dyn Backend>,
    detect: DetectSettings,
    classes: BTreeMap<String, ClassSettings>,
    /// The plan for the latest layout.
    plan: Option<Arc<Plan>>,
    /// The plans of the frames that the back end holds, oldest first.
    in_flight: VecDeque<Arc<Plan>>,
    /// Why a later frame could not start, kept until the frames before it are out.
    refusal: Option<anyhow::Error>,
}

impl Pipeline {
    pub fn new(backend: Box<dyn Backend>, detect: DetectSettings, classes: BTreeMap<String, ClassSettings>) -> Self {
        Self { backend, detect, classes, plan: None, in_flight: VecDeque::new(), refusal: None }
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
            self.refusal = self.submit(frame).err();
        }
        let Some(plan) = self.in_flight.pop_front() else {
            return self.refusal.take().map_or(Ok(None), Err);
        };
        let frame = objects.refill(plan.max_objects, |detections| self.backend.collect(detections))?;
        Ok(Some(Processed { frame, plan }))
    }

    fn submit(&mut self, frame: Frame) -> Result<()> {
        let plan = match self.plan.take().filter(|plan| plan.layout == frame.layout) {
            Some(plan) => plan,
            None => Arc::new(Plan::new(frame.layout, &self.detect, &self.classes)?),
        };
        self.backend.submit(frame, &plan)?;
        self.in_flight.push_back(Arc::clone(&plan));
        self.plan = Some(plan);
        Ok(())
    }
}
