//! The processing thread: takes frames from the ring and publishes their objects.
//!
//! Source events and new settings pass through here too, which puts them in order with the frames.

use super::TICK;
use super::worker::Pulse;
use crate::backend::Plan;
use crate::frame::monotonic_us;
use crate::objects::Objects;
use crate::pipeline::{Change, Pipeline, Processed, is_unsuitable};
use crate::publish::{Publisher, Report, Revision};
use crate::ring::Frame;
use crate::source::notices::Notices;
use anyhow::{Error, Result};
use centroidd_client::{SourceEvent, SourceState};
use crossbeam_channel::{Receiver, Sender, select_biased};
use log::Level;
use std::sync::Arc;

pub enum Order {
    /// No frames are coming for now. Those numbered below `after_seq` go out first.
    Pause { event: SourceEvent, after_seq: u64 },
    /// The source has failed for good, after the frames numbered below `after_seq`.
    Fail { error: Error, after_seq: u64 },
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
    /// What clients were last told of the source.
    told: SourceEvent,
    began_on_camera: bool,
    processed: u64,
    /// No frame with a lower number is still to come.
    passed: u64,
    /// When the newest frame was finished.
    finished_us: u64,
    /// With the plan by which to picture the frame, if a background adapts.
    sampler: Option<(Sender<Report>, Option<Arc<Plan>>)>,
    notices: Notices,
}

impl Processing {
    pub fn new(
        pipeline: Pipeline,
        frames: Receiver<Frame>,
        revision: Arc<Revision>,
        publisher: Publisher,
        began_on_camera: bool,
    ) -> Self {
        publisher.revised(Arc::clone(&revision));
        let (objects, told, notices) = (Objects::default(), SourceEvent::default(), Notices::default());
        Self {
            pipeline,
            frames,
            publisher,
            revision,
            objects,
            told,
            began_on_camera,
            processed: 0,
            passed: 0,
            finished_us: 0,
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
                if event != self.told {
                    self.announce(event);
                }
            }
            Order::Fail { error, after_seq } => {
                self.advance_to(after_seq)?;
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
                self.sampler = Some((answer, adapted)).filter(|_| self.told.state != SourceState::Ended);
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
        while !self.pipeline.is_idle() {
            let outcome = self.pipeline.finish(&mut self.objects);
            self.pass_on(outcome)?;
        }
        Ok(())
    }

    fn has_frames(&self) -> bool {
        !self.pipeline.is_idle() || !self.frames.is_empty()
    }

    fn advance_to(&mut self, seq: u64) -> Result<()> {
        while self.has_frames() && self.passed < seq {
            self.advance()?;
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        self.pipeline.add_sums(self.publisher.wants_sums());
        let outcome = self.pipeline.next(&self.frames, &mut self.objects);
        self.pass_on(outcome)
    }

    /// A camera may come up in another mode, and go back. Only a file that was never suitable ends the daemon.
    fn pass_on(&mut self, outcome: Result<Option<Processed>>) -> Result<()> {
        match outcome {
            Ok(processed) => processed.into_iter().for_each(|processed| self.publish(processed)),
            Err(error) if is_unsuitable(&error) && (self.passed > 0 || self.began_on_camera) => {
                self.passed += 1;
                self.publisher.intake().dropped.unsuitable += 1;
                let reason = format!("its frames do not suit the settings: {error}");
                if self.told.reason.as_ref() != Some(&reason) {
                    self.announce(SourceEvent::new(SourceState::Stalled, Some(reason)));
                }
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn publish(&mut self, Processed { frame, plan, started_us }: Processed) {
        let (finished_us, stamp) = (monotonic_us(), frame.stamp);
        (self.passed, self.finished_us) = (stamp.seq + 1, finished_us);
        if self.told.state != SourceState::Streaming {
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
        self.told = event.clone();
        self.publisher.intake().is_stalled = event.state == SourceState::Stalled;
        self.publisher.source(event);
    }

    /// It is done here because capture may be stuck on a disk.
    fn check_for_stall(&mut self) {
        let is_overdue =
            self.publisher.intake().stall_us.is_some_and(|limit| monotonic_us() - self.finished_us > limit);
        if self.told.state == SourceState::Streaming && is_overdue {
            let reason = Some("no frame has come from the input".to_owned());
            self.announce(SourceEvent::new(SourceState::Stalled, reason));
        }
    }
}
