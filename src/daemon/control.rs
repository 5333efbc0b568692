//! The control thread: changes the running settings, all at once or not at all.

use super::backgrounds::Backgrounds;
use super::capture::{Arrival, Switch, Trial};
use super::feed::Feed;
use super::processing::Order;
use super::worker::Pulse;
use super::{TICK, revision, systemd};
use crate::config::Live;
use crate::frame::Layout;
use crate::pipeline::Change;
use crate::publish::{Because, Job, Publisher, Revision};
use crate::source::v4l2::Controls;
use crate::source::{self, STDIN, SourceSettings};
use anyhow::{Context, Result, ensure};
use centroidd_client::{ErrorCode, Failure};
use crossbeam_channel::{Receiver, Sender, bounded, select};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How long capture may take to let go of its source, and to try another.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Control {
    pub settings: Live,
    pub revision: Arc<Revision>,
    /// Of the latest frames, once there have been any.
    pub layout: Option<Layout>,
    /// Capture keeps this current, as it may have to reopen a camera.
    pub camera: Arc<Mutex<Option<Arc<Controls>>>>,
    pub backgrounds: Backgrounds,
    pub orders: Sender<Order>,
    pub switches: Sender<Switch>,
    /// Each holds up capture until it has been dealt with.
    pub arrivals: Receiver<Arrival>,
}

/// What the control thread waits for.
pub struct Calls {
    pub jobs: Receiver<Job>,
    pub reloads: Receiver<()>,
}

impl Control {
    pub fn run(mut self, calls: &Calls, publisher: &Publisher, pulse: &Pulse) -> Result<()> {
        while pulse.beat() {
            select! {
                recv(calls.jobs) -> job => {
                    let Ok(job) = job else { break };
                    publisher.answer(&job, pulse.excuse(|| self.answer(&job)));
                }
                recv(calls.reloads) -> _ => {
                    if let Err(failure) = pulse.excuse(|| systemd::reloading(|| self.reload())) {
                        log::error!("keeping the old configuration: {failure}");
                    }
                }
                recv(self.arrivals) -> arrival => {
                    let Ok(arrival) = arrival else { break };
                    pulse.excuse(|| self.welcome(arrival));
                }
                default(TICK) => {}
            }
        }
        Ok(())
    }

    pub(super) fn reload(&mut self) -> Result<Vec<String>, Failure> {
        let settings = self.settings.reloaded().map_err(bad_config)?;
        let late = self.needs_restart(&settings).map(|what| format!("the change to {what} waits for a restart"));
        let mut warnings = self.adopt(settings, || Ok(()))?;
        log::info!("reloaded the configuration");
        warnings.extend(late.inspect(|warning| log::warn!("{warning}")));
        Ok(warnings)
    }

    /// The controls of the source, if it is a camera.
    pub(super) fn camera(&self) -> Option<Arc<Controls>> {
        self.camera.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What differs in `settings` that the back end and the ring were made from.
    pub(super) fn needs_restart(&self, settings: &Live) -> Option<&'static str> {
        let (old, new) = (self.settings.config(), settings.config());
        (old.compute != new.compute)
            .then_some("[compute]")
            .or((old.source.queue != new.source.queue).then_some("source.queue"))
    }

    /// Runs with `settings` from the next frame on, or changes nothing. `last_step` is the last that may fail.
    /// Returns what the camera clamped or refused.
    pub(super) fn adopt(
        &mut self,
        settings: Live,
        last_step: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Vec<String>, Failure> {
        let (old, new) = (&self.settings.config().source, &settings.config().source);
        let reopen = *old != SourceSettings { controls: old.controls.clone(), queue: old.queue, ..new.clone() };
        let trial = reopen.then(|| self.try_source(new)).transpose().map_err(bad_config)?;
        let (settings, layout) = match &trial {
            Some(trial) => (settings.replaying(trial.recorded.clone()).map_err(bad_config)?, trial.layout),
            None => (settings.clone(), self.layout),
        };
        let change = Change::prepare(settings.config(), layout).map_err(bad_config)?;
        // Controls alone change while frames flow.
        let camera = self.camera();
        let camera = camera.as_ref().filter(|_| !reopen && old.controls != new.controls);
        let warnings = camera.map_or(Ok(Vec::new()), |camera| camera.set(&new.controls)).map_err(bad_config)?;
        last_step().inspect_err(|_| drop(camera.map(|camera| camera.set(&old.controls))))?;
        if let Some(Trial { first_seq, .. }) = trial {
            drop(self.orders.send(Order::Pause { event: Trial::event(), after_seq: first_seq }));
        }
        self.commit(settings, change, 0)?;
        if let Some(trial) = trial {
            self.layout = trial.layout.or(self.layout);
            // One from the old source would be taken for the new one's.
            self.arrivals.try_iter().for_each(drop);
            trial.commit();
        }
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        Ok(warnings)
    }

    /// A failure ends the daemon by way of processing, so that the frames before it are published.
    pub(super) fn welcome(&mut self, arrival: Arrival) {
        if let Err(error) = self.prepare_for(&arrival) {
            drop(self.orders.send(Order::Fail { error, after_seq: arrival.seq }));
        }
    }

    /// Takes on a recording's settings, and gives up unsaved changes that do not suit the new frames:
    /// they could not be checked when they were made, and must not end the daemon.
    fn prepare_for(&mut self, &Arrival { ref recorded, layout, seq, .. }: &Arrival) -> Result<()> {
        self.layout = Some(layout);
        let recorded = recorded.clone().filter(|_| self.settings.follows_recordings());
        let is_new_recording = recorded.as_ref() != self.settings.recording();
        if !is_new_recording && self.settings.unsaved_edits().is_empty() {
            return Ok(());
        }
        let prepare = |settings: &Live, layout| -> Result<(Live, Change)> {
            let settings = settings.replaying(recorded.clone())?;
            Change::prepare(settings.config(), layout).map(|change| (settings, change))
        };
        let (settings, change) = match prepare(&self.settings, Some(layout)) {
            Ok(_) if !is_new_recording => return Ok(()),
            Ok(prepared) => prepared,
            Err(error) => match prepare(&self.settings.without_unsaved_detection(), Some(layout)) {
                Ok(prepared) => {
                    log::error!("discarding the unsaved changes, which do not suit these frames: {error:#}");
                    prepared
                }
                // The changes are not to blame, and processing will say what is.
                Err(_) if !is_new_recording => return Ok(()),
                Err(_) => prepare(&self.settings, None)?,
            },
        };
        Ok(self.commit(settings, change, seq)?)
    }

    /// Frames numbered below `from_seq` keep the old settings, even if they have not been started.
    fn commit(&mut self, settings: Live, change: Change, from_seq: u64) -> Result<(), Failure> {
        let revision = revision::describe(self.revision.number + 1, &settings);
        self.ask(|done| Order::Revise { change: Box::new(change), revision: Arc::clone(&revision), from_seq, done })?;
        (self.settings, self.revision) = (settings, revision);
        Ok(())
    }

    fn try_source(&self, settings: &SourceSettings) -> Result<Trial> {
        let is_stdin = settings.input.as_ref().is_some_and(|input| input == STDIN);
        ensure!(!is_stdin, "standard input cannot be opened again; restart the daemon to change its settings");
        // A second reader would take bytes from the middle of the stream, and spoil it for the first.
        let is_same = settings.input == self.settings.config().source.input;
        let is_open_pipe = is_same && settings.input.as_deref().is_some_and(source::is_pipe);
        ensure!(!is_open_pipe, "a pipe cannot be opened again; restart the daemon to change its settings");
        let feed = Feed::new(source::open(settings).context("the new source does not open")?, settings);
        let ((outcome, outcomes), previous) = (bounded(0), self.settings.config().source.clone());
        let taken = self.switches.send_timeout(Switch { feed, previous, outcome }, PATIENCE);
        ensure!(taken.is_ok(), "the present source is stuck");
        outcomes.recv_timeout(PATIENCE).context("the new source gives no frames")?.context("cannot use the new source")
    }

    /// Gives processing an order, and waits for its answer.
    pub(super) fn ask<T>(&self, order: impl FnOnce(Sender<T>) -> Order) -> Result<T, Failure> {
        let (answer, answers) = bounded(1);
        drop(self.orders.send(order(answer)));
        answers.recv().map_err(|_| ErrorCode::Failed.because("the daemon is stopping"))
    }
}

pub(super) fn bad_config(error: impl std::fmt::Display) -> Failure {
    ErrorCode::BadConfig.because(error)
}
