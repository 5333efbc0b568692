//! The processing thread: takes frames from the ring and publishes their objects.
//!
//! Source events and new settings pass through here too, which puts them in order with the frames.

mod cadence;
#[cfg(test)]
mod tests;

use super::control::{ControlEvent, SampledFrame, StepOutcome};
use super::watchdog::{Pulse, TICK};
use crate::backend::Demand;
use crate::config::Setup;
use crate::frame::monotonic_us;
use crate::objects::Objects;
use crate::pipeline::{Pipeline, Processed, is_unsuitable};
use crate::publish::{Publisher, Reply, Report, Revision, SharedIntake};
use crate::ring::Frame;
use crate::source::notices::Notices;
use anyhow::{Error, Result};
use cadence::Cadence;
use centroidd_client::{SourceEvent, SourceState};
use crossbeam_channel::{Receiver, Sender, select_biased};
use log::Level;
use mio::Token;
use std::sync::Arc;
use std::time::Duration;

pub enum Order {
    /// No frames are coming for now. Those numbered below `after_seq` go out first.
    Pause { event: SourceEvent, after_seq: u64 },
    /// The source has failed for good, after the frames numbered below `after_seq`.
    Fail { error: Error, after_seq: u64 },
    /// Changes the settings between two frames, no earlier than `from_seq`, and then tells control.
    Revise { setup: Box<Setup>, revision: Arc<Revision>, from_seq: u64, is_new_source: bool },
    /// Gives control the next frame with its pixels.
    Sample { ticket: u64 },
    /// Does this between two frames, and replies to the client.
    Do(Token, fn(&mut Pipeline) -> Reply),
}

/// What clients are told until a new source's frames come.
pub fn changing_source() -> SourceEvent {
    SourceEvent::new(SourceState::Waiting, Some("the source's settings are changing".to_owned()))
}

pub struct Processing {
    pipeline: Pipeline,
    frames: Receiver<Frame>,
    publisher: Publisher,
    intake: SharedIntake,
    events: Sender<ControlEvent>,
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
    /// Of the sample that is wanted, if one is.
    ticket: Option<u64>,
    notices: Notices,
    cadence: Cadence,
}

impl Processing {
    pub fn new(
        pipeline: Pipeline,
        frames: Receiver<Frame>,
        revision: Arc<Revision>,
        publisher: Publisher,
        events: Sender<ControlEvent>,
        began_on_camera: bool,
    ) -> Self {
        publisher.revised(Arc::clone(&revision));
        Self {
            pipeline,
            frames,
            intake: publisher.intake(),
            publisher,
            events,
            revision,
            objects: Objects::default(),
            told: SourceEvent::default(),
            began_on_camera,
            processed: 0,
            passed: 0,
            finished_us: 0,
            ticket: None,
            notices: Notices::default(),
            cadence: Cadence::default(),
        }
    }

    pub fn run(mut self, orders: &Receiver<Order>, pulse: &Pulse) -> Result<()> {
        while pulse.beat() && self.step(orders)? {}
        Ok(())
    }

    /// Returns whether there can be more to do.
    fn step(&mut self, orders: &Receiver<Order>) -> Result<bool> {
        if !self.has_frames() {
            self.check_for_stall(monotonic_us());
        }
        if let Ok(order) = orders.try_recv() {
            self.obey(order)?;
        } else if self.has_frames() {
            self.advance()?;
        } else {
            let patience = self.prepare_to_wait()?;
            select_biased! {
                recv(orders) -> order => {
                    let Ok(order) = order else { return Ok(false) };
                    self.obey(order)?;
                }
                recv(self.frames) -> frame => {
                    let Ok(frame) = frame else { return Ok(false) };
                    self.pass_demand();
                    self.pipeline.start(frame);
                }
                default(patience) => {}
            }
        }
        Ok(true)
    }

    /// Warms up and watches for a frame that is about to come, and returns how long to sleep.
    fn prepare_to_wait(&mut self) -> Result<Duration> {
        let now_us = monotonic_us();
        let watch_us = self.cadence.watch_us.clone().filter(|it| now_us < it.end && self.pipeline.may_watch());
        let Some(watch_us) = watch_us else { return Ok(TICK) };
        if now_us < watch_us.start {
            return Ok(TICK.min(Duration::from_micros(watch_us.start - now_us)));
        }
        self.cadence.watch_us = None;
        self.pipeline.warm_up()?;
        self.publisher.warm_up();
        while self.frames.is_empty() && monotonic_us() < watch_us.end {
            // Capture may need this core.
            std::thread::yield_now();
        }
        Ok(TICK)
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Pause { event, after_seq } => {
                self.advance_to(after_seq)?;
                self.announce(event);
            }
            Order::Fail { error, after_seq } => {
                self.advance_to(after_seq)?;
                return Err(error);
            }
            Order::Revise { setup, revision, from_seq, is_new_source } => {
                self.advance_to(from_seq)?;
                self.drain()?;
                if is_new_source {
                    self.announce(changing_source());
                }
                self.pipeline.apply(*setup);
                self.revision = Arc::clone(&revision);
                self.publisher.revised(revision);
                drop(self.events.send(ControlEvent::Stepped(Ok(StepOutcome::Done(Vec::new())))));
            }
            Order::Sample { ticket } => {
                self.drain()?;
                self.ticket = Some(ticket);
                self.refuse_sample_if_ended();
            }
            Order::Do(client, work) => {
                self.drain()?;
                self.publisher.answer(client, Ok(work(&mut self.pipeline)));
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
        self.pass_demand();
        let outcome = self.pipeline.next(&self.frames, &mut self.objects);
        self.pass_on(outcome)
    }

    fn pass_demand(&mut self) {
        self.pipeline.demand(self.publisher.demand() | self.ticket.map_or(Demand::default(), |_| Demand::BACKGROUNDS));
    }

    /// A camera may come up in another mode, and go back. Only a file that was never suitable ends the daemon.
    fn pass_on(&mut self, outcome: Result<Option<Processed>>) -> Result<()> {
        match outcome {
            Ok(processed) => processed.into_iter().for_each(|processed| self.publish(processed)),
            Err(error) if is_unsuitable(&error) && (self.passed > 0 || self.began_on_camera) => {
                self.passed += 1;
                self.intake.lock().dropped.unsuitable += 1;
                let reason = format!("its frames do not suit the settings: {error}");
                self.announce(SourceEvent::new(SourceState::Stalled, Some(reason)));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn publish(&mut self, Processed { frame, plan, standalone, started_us }: Processed) {
        let (finished_us, stamp) = (monotonic_us(), frame.stamp);
        (self.passed, self.finished_us) = (stamp.seq + 1, finished_us);
        if self.told.state != SourceState::Streaming {
            let intake = self.intake.lock().clone();
            self.notices.log(finished_us, Level::Info, &format!("streaming {} from {}", frame.layout, intake.name));
            let mut event = SourceEvent::new(SourceState::Streaming, None);
            event.clock = Some(intake.clock.to_owned());
            self.announce(event);
        }
        let objects = std::mem::replace(&mut self.objects, self.publisher.spare_objects());
        let (revision, ordinal) = (Arc::clone(&self.revision), self.processed);
        let pixels_follow = self.publisher.wants_pixels(stamp.t_us);
        let report =
            Report { objects, plan, standalone, revision, stamp, ordinal, started_us, finished_us, pixels_follow };
        self.processed += 1;
        let sampled = self.ticket.take().map(|ticket| (ticket, Box::new(report.clone())));
        let watched = Some(frame).filter(|_| pixels_follow || sampled.is_some());
        self.publisher.frame(report, !self.has_frames());
        self.cadence.note(started_us);

        // Reading the ring is slow on old boards, so the objects have gone first.
        let Some(pixels) = watched.map(|frame| Arc::new(frame.slot[..frame.layout.byte_len()].to_vec())) else {
            return;
        };
        if pixels_follow {
            self.publisher.pixels(Arc::clone(&pixels));
        }
        if let Some((ticket, report)) = sampled {
            drop(self.events.send(ControlEvent::Sampled { ticket, sample: Some(SampledFrame { report, pixels }) }));
        }
    }

    fn announce(&mut self, event: SourceEvent) {
        if event == self.told {
            return;
        }
        let mut log = |level| self.notices.log(monotonic_us(), level, &format!("the source is {event}"));
        match event.state {
            SourceState::Streaming => {}
            SourceState::Stalled | SourceState::Lost => log(Level::Warn),
            SourceState::Ended => {
                log::info!("the source has ended");
                self.pipeline.warn_of_unlearned();
            }
            _ => log(Level::Info),
        }
        self.told = event.clone();
        self.intake.lock().is_stalled = event.state == SourceState::Stalled;
        self.publisher.source(event);
        self.refuse_sample_if_ended();
    }

    fn refuse_sample_if_ended(&mut self) {
        if let Some(ticket) = self.ticket.take_if(|_| self.told.state == SourceState::Ended) {
            drop(self.events.send(ControlEvent::Sampled { ticket, sample: None }));
        }
    }

    /// It is done here because capture may be stuck on a disk.
    fn check_for_stall(&mut self, now_us: u64) {
        let is_overdue = self.intake.lock().stall_us.is_some_and(|limit| now_us - self.finished_us > limit);
        if self.told.state == SourceState::Streaming && is_overdue {
            let reason = Some("no frame has come from the input".to_owned());
            self.announce(SourceEvent::new(SourceState::Stalled, reason));
        }
    }
}
