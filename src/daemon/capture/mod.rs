//! The capture thread: numbers a source's frames and puts them in the ring.

#[cfg(test)]
mod tests;

use super::control::{Arrival, ControlEvent, Trial};
use super::feed::Feed;
use super::processing::{Order, changing_source};
use super::watchdog::{Pulse, TICK};
use crate::frame::{Stamp, monotonic_us};
use crate::publish::{Because, SharedIntake};
use crate::ring::{Frame, Producer};
use crate::source::v4l2::Controls;
use crate::source::{self, Clock, Event, Idle, Loss, Picture, SourceSettings};
use anyhow::Result;
use centroidd_client::{ErrorCode, SourceEvent, SourceState};
use crossbeam_channel::{Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How long a new source may take to give a frame in place of one that was streaming.
const PROBATION_US: u64 = 5_000_000;
/// How often the source is asked to describe itself, as a camera may change its clock.
const DESCRIBE_EVERY_US: u64 = 1_000_000;

/// The controls of the source, if it is a camera. Capture keeps this current, as it may have to reopen one.
pub type SharedCamera = Arc<Mutex<Option<Arc<Controls>>>>;

/// The [actions](super::control::Action) that concern the source.
pub enum CaptureCommand {
    Try { attempt: u64, feed: Box<Feed>, previous: Box<SourceSettings> },
    Keep,
    Revert,
    Resume,
}

/// How capture reaches the other threads.
pub struct Outlets {
    pub orders: Sender<Order>,
    pub events: Sender<ControlEvent>,
    pub camera: SharedCamera,
    pub intake: SharedIntake,
}

/// While it lasts, the feed is a new one that may not be kept.
struct Probation {
    attempt: u64,
    /// A file or a pipe keeps its place. A camera has one user at a time, so it is closed, and opened again by these.
    old: Result<Feed, Box<SourceSettings>>,
    deadline_us: u64,
    /// Why it fails if no frame comes. A source that is absent may replace one that gave no frames either.
    complaint: Option<String>,
}

pub struct Capture {
    feed: Feed,
    probation: Option<Probation>,
    producer: Producer,
    outlets: Outlets,
    next_seq: u64,
    /// What was last said about the lack of frames; `None` while they flow.
    pause: Option<SourceEvent>,
    described_us: u64,
}

impl Capture {
    pub fn new(feed: Feed, producer: Producer, outlets: Outlets) -> Self {
        Self {
            feed,
            probation: None,
            producer,
            outlets,
            next_seq: 0,
            pause: Some(SourceEvent::default()),
            described_us: 0,
        }
    }

    pub fn run(mut self, commands: &Receiver<CaptureCommand>, pulse: &Pulse) -> Result<()> {
        self.describe();
        while pulse.beat() {
            let command = match self.feed.wait_us() {
                0 => commands.try_recv().ok(),
                wait_us => commands.recv_timeout(Duration::from_micros(wait_us).min(TICK)).ok(),
            };
            match command {
                Some(command) => self.obey(command)?,
                None => self.step(pulse)?,
            }
        }
        Ok(())
    }

    fn obey(&mut self, command: CaptureCommand) -> Result<()> {
        match command {
            CaptureCommand::Try { attempt, feed, previous } => {
                let was_streaming = self.pause.is_none() && !self.outlets.intake.lock().is_stalled;
                if self.feed.source.is_live() {
                    self.pause(changing_source());
                }
                let old = Some(std::mem::replace(&mut self.feed, *feed)).filter(|old| !old.source.is_live());
                let (deadline_us, complaint) =
                    (monotonic_us() + PROBATION_US, was_streaming.then(|| "it gives no frames".into()));
                self.probation = Some(Probation { attempt, old: old.ok_or(previous), deadline_us, complaint });
                return Ok(());
            }
            CaptureCommand::Keep => {
                (self.probation, self.pause, self.feed.is_held_back) = (None, Some(changing_source()), false)
            }
            CaptureCommand::Revert => match self.probation.take().map(|probation| probation.old) {
                Some(Ok(old)) => self.feed = old,
                Some(Err(previous)) => self.feed = Feed::new(source::open(&previous)?, &previous),
                None => {}
            },
            CaptureCommand::Resume => self.feed.is_held_back = false,
        }
        self.describe();
        Ok(())
    }

    fn step(&mut self, pulse: &Pulse) -> Result<()> {
        if self.feed.is_held_back || self.feed.ended {
            return Ok(());
        }
        if self.probation.is_some() {
            self.try_feed(pulse);
            return Ok(());
        }
        if self.feed.held().is_none() {
            match self.read(pulse) {
                Ok(Event::Frame(picture)) => self.feed.hold(picture),
                Ok(other) => self.note(other),
                Err(error) => {
                    // It goes by way of processing, so that the frames before it are published.
                    self.feed.ended = true;
                    drop(self.outlets.orders.send(Order::Fail { error, after_seq: self.next_seq }));
                }
            }
        }
        if let Some((layout, recorded)) = self.feed.held().filter(|held| self.feed.announced.as_ref() != Some(held)) {
            (self.feed.announced, self.feed.is_held_back) = (self.feed.held(), true);
            drop(self.outlets.events.send(ControlEvent::Arrived(Arrival { layout, recorded, seq: self.next_seq })));
            return Ok(());
        }
        self.feed.take_due().map_or(Ok(()), |picture| self.deliver(picture, pulse))
    }

    /// Looks for a new source's first frame, which is kept for later, and tells control once there is a verdict.
    fn try_feed(&mut self, pulse: &Pulse) {
        let (event, mut idle) = (self.read(pulse), None);
        let mut failure = None;
        match event {
            Ok(Event::Frame(picture)) => self.feed.hold(picture),
            Ok(lost @ Event::Lost { .. }) => self.note(lost),
            Ok(Event::Idle { state, reason }) => idle = Some(reason).filter(|_| state != Idle::BetweenFrames),
            Ok(Event::Ended) => failure = Some("it has no frames".to_owned()),
            Err(error) => failure = Some(format!("{error:#}")),
        }
        let Some(Probation { attempt, deadline_us, complaint, .. }) = &mut self.probation else { return };
        complaint.iter_mut().zip(idle).for_each(|(complaint, reason)| *complaint = reason.to_string());
        let (attempt, held) = (*attempt, self.feed.held());
        if held.is_none() && failure.is_none() {
            if monotonic_us() < *deadline_us {
                return;
            }
            failure = complaint.take();
        }
        let (layout, recorded) = held.clone().unzip();
        let outcome = match failure {
            Some(cause) => Err(ErrorCode::BadConfig.because(format!("cannot use the new source: {cause}"))),
            None => Ok(Trial { layout, recorded: recorded.flatten(), first_seq: self.next_seq }),
        };
        (self.feed.announced, self.feed.is_held_back) = (held, true);
        self.describe();
        drop(self.outlets.events.send(ControlEvent::Opened { attempt, outcome }));
    }

    fn read(&mut self, pulse: &Pulse) -> Result<Event> {
        let is_live = self.feed.source.is_live();
        let mut next = || self.feed.next(&mut self.producer.slots);
        if is_live { next() } else { pulse.with_file_deadline(next) }
    }

    fn deliver(&mut self, Picture { slot, layout, t_us, input }: Picture, pulse: &Pulse) -> Result<()> {
        let (now_us, is_live) = (monotonic_us(), self.feed.source.is_live());
        if self.pause.take().is_some() || now_us >= self.described_us + DESCRIBE_EVERY_US {
            self.describe();
        }
        let stamp = Stamp { seq: self.count(1), t_us: if is_live { t_us } else { now_us } };
        let mut frame = Frame { slot, layout, stamp, input };
        if !is_live {
            // This ring does not close when processing stops, so only the pulse can end the wait.
            while let Some(refused) = self.producer.offer(frame, TICK)?.filter(|_| pulse.beat()) {
                frame = refused;
            }
        } else if let displaced @ 1.. = self.producer.send(frame)? {
            self.outlets.intake.lock().dropped.overload += displaced;
        }
        Ok(())
    }

    /// Deals with anything but a frame.
    fn note(&mut self, event: Event) {
        let because = |state, reason: &str| SourceEvent::new(state, Some(reason.to_owned()));
        match event {
            Event::Lost { frames, cause } => {
                self.count(frames);
                let dropped = &mut self.outlets.intake.lock().dropped;
                match cause {
                    Loss::Driver => dropped.driver += frames,
                    Loss::Corrupt => dropped.corrupt += frames,
                    Loss::Overload => dropped.overload += frames,
                }
            }
            Event::Idle { state: Idle::Waiting, reason } => self.pause(because(SourceState::Waiting, &reason)),
            Event::Idle { state: Idle::Stalled, reason } => self.pause(because(SourceState::Stalled, &reason)),
            Event::Idle { state: Idle::Lost, reason } => self.pause(because(SourceState::Lost, &reason)),
            Event::Ended => {
                self.feed.ended = true;
                self.pause(SourceEvent::new(SourceState::Ended, None));
            }
            Event::Idle { state: Idle::BetweenFrames, .. } | Event::Frame(_) => {}
        }
    }

    /// Uses up `frames` sequence numbers, and returns the first.
    fn count(&mut self, frames: u64) -> u64 {
        self.next_seq += frames;
        self.outlets.intake.lock().captured = self.next_seq;
        self.next_seq - frames
    }

    fn pause(&mut self, event: SourceEvent) {
        if self.pause.as_ref() != Some(&event) {
            self.describe();
            let _ = self.outlets.orders.send(Order::Pause { event: event.clone(), after_seq: self.next_seq });
            self.pause = Some(event);
        }
    }

    fn describe(&mut self) {
        self.described_us = monotonic_us();
        *self.outlets.camera.lock().unwrap_or_else(PoisonError::into_inner) = self.feed.source.controls();
        let description = self.feed.source.describe();
        let mut intake = self.outlets.intake.lock();
        (intake.name, intake.fps) = (description.name, description.fps);
        intake.stall_us = self.feed.stall_us(description.fps);
        intake.clock = match description.clock {
            Clock::Driver => "driver",
            Clock::Corrected => "corrected",
            // A file's frames are stamped as they are played.
            Clock::Arrival | Clock::File => "arrival",
        };
    }
}
