//! The camera as a source that never ends: after any fault it is found, set up and started again.

use super::controls::Controls;
use super::device::System;
use super::fallback::Fallback;
use super::fault::Fault;
use super::find::{Finder, Found};
use super::mode::Wish;
use super::patience::Patience;
use super::pixel::Fourcc;
use super::setup::set_up;
use super::stream::{Dequeued, Stream};
use super::twins;
use super::unpack::Reject;
use crate::ring::Slots;
use crate::source::notices::Notices;
use crate::source::{Clock, Description, Event, Idle, Loss, Source, SourceSettings};
use anyhow::{Result, anyhow};
use log::Level;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// The longest that one call waits.
const TICK: Duration = Duration::from_millis(100);
/// The pause before a camera is tried again after an error.
const RETRY_US: u64 = 300_000;

pub struct Camera {
    system: Arc<dyn System>,
    settings: SourceSettings,
    wish: Wish,
    finder: Finder,
    controls: Arc<Controls>,
    name: String,
    stream: Option<Stream>,
    patience: Patience,
    retry_us: u64,
    fallback: Fallback,
    has_given_frames: bool,
    /// What to report while there is no frame.
    idle: (Idle, Arc<str>),
    /// The rest of what came of the last buffer.
    pending: VecDeque<Event>,
    pub(super) notices: Notices,
}

impl Camera {
    pub fn new(system: Arc<dyn System>, settings: &SourceSettings) -> Result<Self> {
        let fourcc = settings.format.as_deref().map(Fourcc::parse).transpose();
        let fourcc = fourcc.map_err(|error| anyhow!("source.format {error}"))?;
        Ok(Self {
            system,
            settings: settings.clone(),
            wish: Wish { fourcc, width: settings.width, height: settings.height, fps: settings.fps },
            finder: Finder::new(settings.input.clone()),
            controls: Arc::new(Controls::new(settings.controls.clone())),
            name: settings.input.as_ref().map_or("the first camera".into(), |input| input.display().to_string()),
            stream: None,
            patience: Patience::new(settings.stall_ms),
            retry_us: 0,
            fallback: Fallback::default(),
            has_given_frames: false,
            idle: (Idle::Waiting, "the camera is starting".into()),
            pending: VecDeque::new(),
            notices: Notices::default(),
        })
    }

    fn connect(&mut self, slots: &mut Slots) -> Result<(), Fault> {
        let Found { path, device } = self.finder.find(&*self.system)?;
        self.name = format!("{} ({})", device.capabilities().name, path.display());
        let io = self.fallback.method(self.settings.io);
        let mut complaints = Vec::from_iter(twins::check_input(&*self.system, &path));
        let stream = set_up(&*self.system, &device, &self.wish, &self.settings, &self.controls, &mut complaints)
            .and_then(|setup| Stream::start(&*self.system, device, setup, io, slots));
        complaints.iter().for_each(|complaint| self.notify(Level::Warn, complaint));
        let stream = stream.map_err(|fault| fault.about(&self.name))?;
        self.notify(Level::Info, &stream);
        self.stream = Some(stream);
        self.patience.stream_started(self.system.now_us());
        Ok(())
    }

    fn capture(&mut self, slots: &mut Slots) -> Result<Option<Event>, Fault> {
        let Some(stream) = &mut self.stream else { return Ok(None) };
        let delivery = stream.next(&*self.system, TICK, slots).map_err(|fault| fault.about(&self.name))?;
        let (now_us, period_us) = (self.system.now_us(), stream.setup.period_us());
        let is_good = delivery.as_ref().is_some_and(|delivery| delivery.picture.is_ok());
        if is_good {
            self.fallback.frame_came(stream.memory());
        }
        let mut complaint = "no frames are coming";
        if let Some(delivery) = delivery {
            complaint = "every frame is damaged";
            self.deliver(delivery, now_us)?;
        }
        if !is_good && self.patience.runs_out(now_us, period_us) {
            if !self.patience.is_flowing() {
                self.fallback.start_failed();
            }
            self.recover_from(Fault::Failed(complaint.into()).about(&self.name))?;
            // The wait was pause enough. The next stream may give something at once, so the stall is reported first.
            self.pending.push_back(self.idle_event());
            self.retry_us = now_us;
        }
        Ok(self.pending.pop_front())
    }

    fn deliver(&mut self, Dequeued { lost, picture }: Dequeued, now_us: u64) -> Result<()> {
        let event = match picture {
            Ok(picture) => {
                self.patience.frame_came(now_us);
                (self.has_given_frames, self.idle.0) = (true, Idle::BetweenFrames);
                Event::Frame(picture)
            }
            Err(Reject::Allocation(error)) => return Err(error),
            Err(reject) => {
                self.notify(Level::Warn, format_args!("dropped a frame: {reject}"));
                Event::Lost { frames: 1, cause: Loss::Corrupt }
            }
        };
        let losses = lost.into_iter().filter(|&(frames, _)| frames > 0);
        self.pending.extend(losses.map(|(frames, cause)| Event::Lost { frames, cause }).chain([event]));
        Ok(())
    }

    fn recover_from(&mut self, fault: Fault) -> Result<()> {
        let (state, reason) = match fault {
            Fault::Fatal(error) => return Err(error),
            Fault::Failed(reason) => (Idle::Stalled, reason),
            Fault::Absent(reason) => {
                // The next camera to come may have other habits.
                (self.patience, self.fallback) = (Patience::new(self.settings.stall_ms), Fallback::default());
                (Idle::Lost, reason)
            }
        };
        self.idle = (if self.has_given_frames { state } else { Idle::Waiting }, reason.into());
        self.stream = None;
        self.retry_us = self.system.now_us() + RETRY_US;
        Ok(())
    }

    fn idle_event(&self) -> Event {
        Event::Idle { state: self.idle.0, reason: Arc::clone(&self.idle.1) }
    }

    fn notify(&mut self, level: Level, message: impl std::fmt::Display) {
        self.notices.log(self.system.now_us(), level, &format!("{}: {message}", self.name));
    }

    fn step(&mut self, slots: &mut Slots) -> Result<Option<Event>, Fault> {
        if self.controls.take_restart() {
            self.stream = None;
        }
        if self.stream.is_none() {
            match self.retry_us.saturating_sub(self.system.now_us()) {
                0 => self.connect(slots)?,
                pause_us => self.system.sleep(TICK.min(Duration::from_micros(pause_us))),
            }
        }
        for complaint in self.stream.as_mut().map(|stream| stream.settle(&self.controls)).unwrap_or_default() {
            self.notify(Level::Warn, complaint);
        }
        self.capture(slots)
    }
}

impl Source for Camera {
    fn next(&mut self, slots: &mut Slots) -> Result<Event> {
        if let Some(event) = self.pending.pop_front() {
            return Ok(event);
        }
        match self.step(slots) {
            Ok(Some(event)) => return Ok(event),
            Ok(None) => {}
            Err(fault) => self.recover_from(fault)?,
        }
        Ok(self.idle_event())
    }

    fn is_live(&self) -> bool {
        true
    }

    fn describe(&self) -> Description {
        Description {
            name: self.name.clone(),
            fps: self.stream.as_ref().and_then(|stream| stream.setup.fps),
            clock: self.stream.as_ref().map_or(Clock::Arrival, Stream::clock),
        }
    }

    fn controls(&self) -> Option<Arc<Controls>> {
        Some(Arc::clone(&self.controls))
    }
}
