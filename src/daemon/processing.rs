//! The processing thread: takes frames from the ring and publishes their objects.
//!
//! Source events and new settings pass through here too, which puts them in order with the frames.

use super::TICK;
use super::worker::Pulse;
use crate::backend::Plan;
use crate::frame::monotonic_us;
use crate::notices::Notices;
use crate::objects::Objects;
use crate::pipeline::{Change, Pipeline, Processed};
use crate::publish::{Publisher, Report, Revision};
use crate::ring::Frame;
use anyhow::{Error, Result};
use centroidd_client::{SourceEvent, SourceState};
use crossbeam_channel::{Receiver, Sender, select_biased};
use log::Level;
use std::sync::Arc;

/// A file or a pipe counts as stalled after this long, or after [`STALL_PERIODS`] frames' time if that is longer.
const STALL_US: u64 = 1_000_000;
const STALL_PERIODS: f64 = 5.0;

pub enum Order {
    /// No frames are coming for now. Those numbered below `after_seq` go out first.
    Pause { event: SourceEvent, after_seq: u64 },
    /// The source has failed for good.
    Fail(Error),
    /// Changes the settings between two frames, no earlier than `from_seq`, and then says so.
    Revise { change: Box<Change>, revision: Arc<Revision>, from_seq: u64, done: Sender<()> },
    /// Asks for the next frame with its pixels.
    Sample(Sender<Report>),
    /// Starts every background again, and then says so.
    Relearn(Sender<()>),
}

pub struct Processing {
    pipeline: Pipeline,
    frames: Receiver<Frame>,
    publisher: Publisher,
    revision: Arc<Revision>,
    objects: Objects,
    state: SourceState,
    processed: u64,
    newest: Option<Newest>,
    /// With the plan by which to picture the frame, if a background adapts.
    sampler: Option<(Sender<Report>, Option<Arc<Plan>>)>,
    notices: Notices,
}

#[derive(Clone, Copy)]
struct Newest {
    seq: u64,
    finished_us: u64,
}

impl Processing {
    pub fn new(pipeline: Pipeline, frames: Receiver<Frame>, revision: Arc<Revision>, publisher: Publisher) -> Self {
        publisher.revised(Arc::clone(&revision));
        let (objects, state, notices) = (Objects::default(), SourceState::Waiting, Notices::default());
        Self {
            pipeline,
            frames,
            publisher,
            revision,
            objects,
            state,
            processed: 0,
            newest: None,
            sampler: None,
            notices,
        }
    }

    pub fn run(mut self, orders: &Receiver<Order>, pulse: &Pulse) -> Result<()> {
        while pulse.beat() {
            if let Ok(order) = orders.try_recv() {
                self.obey(order)?;
            } else if self.has_frames() {
                self.advance()?;
            } else {
                select_biased! {
                    recv(orders) -> order => {
                        let Ok(order) = order else { break };
                        self.obey(order)?;
                    }
                    recv(self.frames) -> frame => {
                        let Ok(frame) = frame else { break };
                        self.pipeline.add_sums(self.publisher.wants_sums());
                        self.pipeline.start(frame);
                    }
                    default(TICK) => self.check_for_stall(),
                }
            }
        }
        Ok(())
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Pause { event, after_seq } => {
                self.advance_to(after_seq)?;
                self.announce(event);
            }
            Order::Fail(error) => {
                self.advance_to(u64::MAX)?;
                return Err(error);
            }
            Order::Revise { change, revision, from_seq, done } => {
                self.advance_to(from_seq)?;
                self.drain()?;
                self.pipeline.apply(*change);
                self.sampler.iter_mut().for_each(|(_, adapted)| *adapted = None);
                self.revision = Arc::clone(&revision);
                self.publisher.revised(revision);
                let _ = done.send(());
            }
            Order::Sample(answer) => {
                self.drain()?;
                let adapted = self.pipeline.adapted_plan()?;
                self.sampler = Some((answer, adapted)).filter(|_| self.state != SourceState::Ended);
            }
            Order::Relearn(done) => {
                self.pipeline.forget_backgrounds();
                let _ = done.send(());
            }
        }
        Ok(())
    }

    /// Publishes the frames that have been started.
    fn drain(&mut self) -> Result<()> {
        while let Some(processed) = self.pipeline.finish(&mut self.objects)? {
            self.publish(processed);
        }
        Ok(())
    }

    fn has_frames(&self) -> bool {
        !self.pipeline.is_idle() || !self.frames.is_empty()
    }

    fn advance_to(&mut self, seq: u64) -> Result<()> {
        while self.has_frames() && self.newest.map_or(0, |newest| newest.seq + 1) < seq {
            self.advance()?;
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        self.pipeline.add_sums(self.publisher.wants_sums());
        if let Some(processed) = self.pipeline.next(&self.frames, &mut self.objects)? {
            self.publish(processed);
        }
        Ok(())
    }

    fn publish(&mut self, Processed { frame, plan, started_us }: Processed) {
        let (finished_us, stamp) = (monotonic_us(), frame.stamp);
        self.newest = Some(Newest { seq: stamp.seq, finished_us });
        if self.state != SourceState::Streaming {
            let intake = self.publisher.intake().clone();
            self.notices.log(finished_us, Level::Info, &format!("streaming {} from {}", frame.layout, intake.name));
            let clock = Some(intake.clock.to_owned());
            let mut event = SourceEvent::new(SourceState::Streaming, None);
            event.clock = clock;
            self.announce(event);
        }
        let watched = self.sampler.is_some() || self.publisher.wants_pixels();
        let pixels = watched.then(|| Arc::new(frame.slot[..frame.layout.byte_len()].to_vec()));
        let objects = std::mem::replace(&mut self.objects, self.publisher.spare_objects());
        let (revision, ordinal) = (Arc::clone(&self.revision), self.processed);
        let report = Report { objects, plan, revision, stamp, ordinal, started_us, finished_us, pixels };
        self.processed += 1;
        if let Some((sampler, adapted)) = self.sampler.take() {
            let plan =
                adapted.filter(|adapted| adapted.layout == frame.layout).unwrap_or_else(|| Arc::clone(&report.plan));
            let _ = sampler.try_send(Report { plan, ..report.clone() });
        }
        drop(frame);
        self.publisher.frame(report);
    }

    fn announce(&mut self, event: SourceEvent) {
        let mut log = |level| self.notices.log(monotonic_us(), level, &format!("the source is {event}"));
        match event.state {
            SourceState::Streaming => {}
            SourceState::Stalled | SourceState::Lost => log(Level::Warn),
            SourceState::Ended => log::info!("the source has ended"),
            _ => log(Level::Info),
        }
        self.state = event.state;
        self.publisher.intake().is_stalled = event.state == SourceState::Stalled;
        self.publisher.source(event);
    }

    /// It is done here because capture may be stuck on a disk.
    fn check_for_stall(&mut self) {
        let Some(newest) = self.newest.filter(|_| self.state == SourceState::Streaming) else { return };
        let intake = self.publisher.intake();
        let limit_us = intake.fps.map_or(0, |fps| (STALL_PERIODS * 1e6 / fps) as u64).max(STALL_US);
        if !intake.is_live && monotonic_us() - newest.finished_us > limit_us {
            drop(intake);
            let reason = Some("no frame has come from the input".to_owned());
            self.announce(SourceEvent::new(SourceState::Stalled, reason));
        }
    }
}
