//! The capture thread: numbers a source's frames and puts them in the ring.

use super::TICK;
use super::feed::Feed;
use super::processing::Order;
use super::worker::Pulse;
use crate::frame::{Layout, Stamp, monotonic_us};
use crate::publish::Publisher;
use crate::recording::Recorded;
use crate::ring::{Frame, Producer};
use crate::source::v4l2::Controls;
use crate::source::{self, Clock, Event, Idle, Loss, Picture, SourceSettings};
use anyhow::{Result, anyhow, bail};
use centroidd_client::{SourceEvent, SourceState};
use crossbeam_channel::{Receiver, Sender, bounded, select};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long a new source may take to give a frame in place of one that was streaming.
const PROBATION: Duration = Duration::from_secs(5);
/// How often the source is asked to describe itself, as a camera may change its clock.
const DESCRIBE_EVERY_US: u64 = 1_000_000;

const CHANGING: &str = "the source's settings are changing";

/// A request to try another source.
pub struct Switch {
    pub feed: Feed,
    /// What to reopen if a camera has to come back.
    pub previous: SourceSettings,
    /// Must have no buffer, so that a trial that nobody takes is dropped.
    pub outcome: Sender<Result<Trial>>,
}

/// A new source that works. Capture waits until this is committed, or dropped to bring back the old one.
pub struct Trial {
    /// Unknown if neither source had a frame to give.
    pub layout: Option<Layout>,
    /// The settings of its first frame, if that comes from a recording.
    pub recorded: Option<Arc<Recorded>>,
    /// The number of its first frame.
    pub first_seq: u64,
    verdict: Sender<()>,
}

impl Trial {
    /// What clients are told until its frames come.
    pub fn event() -> SourceEvent {
        SourceEvent::new(SourceState::Waiting, Some(CHANGING.to_owned()))
    }

    pub fn commit(self) {
        let _ = self.verdict.send(());
    }
}

/// The frame numbered `seq` differs from the one before in its layout or its recorded settings.
/// It waits until this is dropped.
pub struct Arrival {
    pub recorded: Option<Arc<Recorded>>,
    pub layout: Layout,
    pub seq: u64,
    _done: Sender<()>,
}

/// How capture reaches the other threads.
pub struct Links {
    pub orders: Sender<Order>,
    pub arrivals: Sender<Arrival>,
    pub camera: Arc<Mutex<Option<Arc<Controls>>>>,
    pub publisher: Publisher,
}

pub struct Capture {
    feed: Feed,
    producer: Producer,
    links: Links,
    next_seq: u64,
    /// What was last said about the lack of frames; `None` while they flow.
    pause: Option<SourceEvent>,
    described_us: u64,
    recorded: Option<Arc<Recorded>>,
    layout: Option<Layout>,
    /// Closes once the settings of the last [`Arrival`] are in force.
    settling: Option<Receiver<()>>,
}

impl Capture {
    pub fn new(feed: Feed, producer: Producer, links: Links) -> Self {
        let pause = Some(SourceEvent::default());
        Self {
            feed,
            producer,
            links,
            next_seq: 0,
            pause,
            described_us: 0,
            recorded: None,
            layout: None,
            settling: None,
        }
    }

    pub fn run(mut self, switches: &Receiver<Switch>, pulse: &Pulse) -> Result<()> {
        self.describe();
        while pulse.beat() {
            match self.wait(switches) {
                Some(switch) => self.try_switch(switch, pulse)?,
                None if self.settling.is_none() => self.step(pulse)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Sleeps while there is nothing to do, unless a switch comes.
    fn wait(&mut self, switches: &Receiver<Switch>) -> Option<Switch> {
        if let Some(settling) = self.settling.clone() {
            select! {
                recv(switches) -> switch => return switch.ok(),
                recv(settling) -> _ => self.settling = None,
                default(TICK) => {}
            }
            return None;
        }
        match self.feed.wait_us() {
            Some(wait_us @ 1..) => switches.recv_timeout(Duration::from_micros(wait_us).min(TICK)).ok(),
            None if self.feed.ended => switches.recv_timeout(TICK).ok(),
            _ => switches.try_recv().ok(),
        }
    }

    fn step(&mut self, pulse: &Pulse) -> Result<()> {
        if self.feed.held().is_none() && !self.feed.ended {
            match self.read(pulse) {
                Ok(Event::Frame(picture)) => self.feed.hold(picture),
                Ok(other) => self.note(other),
                Err(error) => {
                    // It goes by way of processing, so that the frames before it are published.
                    self.feed.ended = true;
                    let _ = self.links.orders.send(Order::Fail { error, after_seq: self.next_seq });
                }
            }
        }
        if self.feed.ended {
            self.pause(SourceState::Ended, None);
        }
        if let Some(&Picture { layout, .. }) = self.feed.held()
            && (self.layout != Some(layout) || self.feed.source.recorded() != self.recorded)
        {
            let (done, settling) = bounded(0);
            (self.recorded, self.layout, self.settling) = (self.feed.source.recorded(), Some(layout), Some(settling));
            drop(self.links.arrivals.send(Arrival {
                recorded: self.recorded.clone(),
                layout,
                seq: self.next_seq,
                _done: done,
            }));
            return Ok(());
        }
        self.feed.take_due().map_or(Ok(()), |picture| self.deliver(picture, pulse))
    }

    fn read(&mut self, pulse: &Pulse) -> Result<Event> {
        let is_live = self.feed.source.is_live();
        let mut next = || self.feed.source.next(&mut self.producer.slots);
        if is_live { next() } else { pulse.excuse(next) }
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
            self.links.publisher.intake().dropped.overload += displaced;
        }
        Ok(())
    }

    /// Deals with anything but a frame.
    fn note(&mut self, event: Event) {
        match event {
            Event::Lost { frames, cause } => {
                self.count(frames);
                let dropped = &mut self.links.publisher.intake().dropped;
                match cause {
                    Loss::Driver => dropped.driver += frames,
                    Loss::Corrupt => dropped.corrupt += frames,
                    Loss::Overload => dropped.overload += frames,
                }
            }
            Event::Idle { state: Idle::Waiting, reason } => self.pause(SourceState::Waiting, Some(&reason)),
            Event::Idle { state: Idle::Stalled, reason } => self.pause(SourceState::Stalled, Some(&reason)),
            Event::Idle { state: Idle::Lost, reason } => self.pause(SourceState::Lost, Some(&reason)),
            Event::Ended => self.feed.ended = true,
            Event::Idle { state: Idle::BetweenFrames, .. } | Event::Frame(_) => {}
        }
    }

    /// Uses up `frames` sequence numbers, and returns the first.
    fn count(&mut self, frames: u64) -> u64 {
        self.next_seq += frames;
        self.links.publisher.intake().captured = self.next_seq;
        self.next_seq - frames
    }

    fn pause(&mut self, state: SourceState, reason: Option<&str>) {
        if self.pause.as_ref().is_none_or(|told| (told.state, told.reason.as_deref()) != (state, reason)) {
            let event = SourceEvent::new(state, reason.map(str::to_owned));
            self.describe();
            let _ = self.links.orders.send(Order::Pause { event: event.clone(), after_seq: self.next_seq });
            self.pause = Some(event);
        }
    }

    fn describe(&mut self) {
        self.described_us = monotonic_us();
        *self.links.camera.lock().unwrap_or_else(PoisonError::into_inner) = self.feed.source.controls();
        let description = self.feed.source.describe();
        let mut intake = self.links.publisher.intake();
        (intake.name, intake.fps) = (description.name, description.fps);
        intake.stall_us = self.feed.stall_us(description.fps);
        intake.clock = match description.clock {
            Clock::Driver => "driver",
            Clock::Corrected => "corrected",
            // A file's frames are stamped as they are played.
            Clock::Arrival | Clock::File => "arrival",
        };
    }

    fn try_switch(&mut self, Switch { feed, previous, outcome }: Switch, pulse: &Pulse) -> Result<()> {
        let was_streaming = self.pause.is_none() && !self.links.publisher.intake().is_stalled;
        // A camera has one user at a time, so it is closed. A file or a pipe keeps its place and its state.
        let is_camera = self.feed.source.is_live();
        if is_camera {
            self.pause(SourceState::Waiting, Some(CHANGING));
        }
        let old = Some(std::mem::replace(&mut self.feed, feed)).filter(|_| !is_camera);
        let ((verdict, verdicts), first_seq) = (bounded(1), self.next_seq);
        let layout = self.first_frame(was_streaming, pulse);
        let trial = layout.map(|layout| Trial { layout, recorded: self.feed.source.recorded(), first_seq, verdict });
        self.describe();
        drop(outcome.send(trial));
        match (pulse.excuse(|| verdicts.recv()), old) {
            (Ok(()), _) => (self.layout, self.pause) = (None, Some(Trial::event())),
            (Err(_), Some(old)) => self.feed = old,
            (Err(_), None) => self.feed = Feed::new(source::open(&previous)?, &previous),
        }
        self.describe();
        Ok(())
    }

    /// Waits for a new source's first frame, which is kept for later. One that is absent passes if not `needed`.
    fn first_frame(&mut self, needed: bool, pulse: &Pulse) -> Result<Option<Layout>> {
        let (deadline, mut complaint) = (Instant::now() + PROBATION, anyhow!("it gives no frames"));
        while pulse.beat() && Instant::now() < deadline {
            match self.read(pulse)? {
                Event::Frame(picture) => {
                    let layout = picture.layout;
                    self.feed.hold(picture);
                    return Ok(Some(layout));
                }
                Event::Idle { state: Idle::BetweenFrames, .. } => {}
                Event::Idle { reason, .. } => complaint = anyhow!(reason),
                lost @ Event::Lost { .. } => self.note(lost),
                Event::Ended => bail!("it has no frames"),
            }
        }
        if needed { Err(complaint) } else { Ok(None) }
    }
}
