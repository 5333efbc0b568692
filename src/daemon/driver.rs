//! The control thread: tells [`Controller`] what happens, and does what it decides.

use super::backgrounds::{self, Captured};
use super::capture::{CaptureCommand, SharedCamera};
use super::control::{Action, ControlEvent, Controller, StepOutcome};
use super::feed::Feed;
use super::pictures::Drawing;
use super::processing::Order;
use super::watchdog::{Pulse, TICK};
use super::{access, saving, systemd};
use crate::config::{ConfigError, Setup};
use crate::frame::monotonic_us;
use crate::publish::{Because, Call, Publisher, Reply, Revision};
use crate::source::v4l2::{Controls, settable_controls};
use crate::source::{self, STDIN, SourceSettings};
use anyhow::{Context, Result, ensure};
use centroidd_client::{ErrorCode, Failure};
use crossbeam_channel::{Receiver, Sender, select_biased};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

pub struct ControlDriver {
    pub control: Controller,
    pub camera: SharedCamera,
    pub commands: Sender<CaptureCommand>,
    pub orders: Sender<Order>,
    pub drawings: Sender<Drawing>,
    pub publisher: Publisher,
    pub captured: Vec<Captured>,
    pub socket: PathBuf,
}

impl ControlDriver {
    pub fn run(mut self, calls: &Receiver<Call>, events: &Receiver<ControlEvent>, pulse: &Pulse) -> Result<()> {
        while pulse.beat() {
            let event = select_biased! {
                recv(events) -> event => event.ok(),
                recv(calls) -> call => call.ok().map(|call| {
                    let permission = access::check(call.peer, self.control.layers().config().socket.control_group.as_deref());
                    ControlEvent::Call { call, permission }
                }),
                default(TICK) => Some(ControlEvent::Tick),
            };
            let Some(event) = event else { break };
            if matches!(event, ControlEvent::Hangup) {
                systemd::reloading();
            }
            let mut pending = VecDeque::from([event]);
            while let Some(event) = pending.pop_front() {
                for action in pulse.with_file_deadline(|| self.control.step(monotonic_us(), event)) {
                    pending.extend(pulse.with_file_deadline(|| self.perform(action)));
                }
            }
        }
        Ok(())
    }

    /// Returns what came of it, unless another thread will tell, or there is nothing to tell.
    fn perform(&mut self, action: Action) -> Option<ControlEvent> {
        let stepped = |outcome: Result<StepOutcome, Failure>| Some(ControlEvent::Stepped(outcome));
        let bad_config = |error: ConfigError| ErrorCode::BadConfig.because(error);
        match action {
            Action::Reply(Some(client), outcome) => self.publisher.answer(client, outcome),
            Action::Reply(None, outcome) => {
                outcome.err().into_iter().for_each(|failure| log::error!("keeping the old configuration: {failure}"));
                systemd::reloaded();
            }
            Action::Log(level, message) => log::log!(level, "{message}"),
            Action::ListControls(client) => {
                let states = self.camera().map(|camera| camera.list()).unwrap_or_default();
                self.publisher.answer(client, Ok(Reply::named("controls", &settable_controls(&states))));
            }
            Action::BetweenFrames(client, work) => self.order(Order::Do(client, work)),
            Action::Reread(layers) => {
                return stepped(layers.reread().map(|layers| StepOutcome::Read(Box::new(layers))).map_err(bad_config));
            }
            Action::Load(layers, earlier) => {
                let setup = Setup::after(&earlier, &layers);
                return stepped(setup.map(|setup| StepOutcome::Loaded(Box::new(setup))).map_err(bad_config));
            }
            Action::SetControls(controls) => {
                let warnings = self.camera().map_or(Ok(Vec::new()), |camera| camera.set(&controls));
                return stepped(warnings.map(StepOutcome::Done).map_err(|error| ErrorCode::BadConfig.because(error)));
            }
            Action::Save { layers, edits, layouts } => {
                return stepped(saving::save(&layers, &edits, &layouts).map(StepOutcome::Done));
            }
            Action::Apply { setup, rev, from_seq, is_new_source } => {
                let revision = Revision::served_on(&self.socket, rev, &setup);
                self.order(Order::Revise { revision, setup, from_seq, is_new_source });
            }
            Action::RestoreControls(controls) => drop(self.camera().map(|camera| camera.set(&controls))),
            Action::Open { attempt, settings, previous } => match open(&settings, &previous) {
                Ok(feed) => self.command(CaptureCommand::Try { attempt, feed: Box::new(feed), previous }),
                Err(error) => {
                    return Some(ControlEvent::Opened { attempt, outcome: Err(ErrorCode::BadConfig.because(error)) });
                }
            },
            Action::Keep => self.command(CaptureCommand::Keep),
            Action::Revert => self.command(CaptureCommand::Revert),
            Action::Resume => self.command(CaptureCommand::Resume),
            Action::Fail { cause, after_seq } => {
                self.order(Order::Fail { error: ConfigError(cause).into(), after_seq })
            }
            Action::Sample { ticket } => self.order(Order::Sample { ticket }),
            Action::Draw { sample, wishes } => drop(self.drawings.send(Drawing { sample, wishes })),
            Action::Tidy(captured) => {
                self.captured.extend(captured);
                let is_connected = |client| self.publisher.is_connected(client);
                backgrounds::remove_unused(&mut self.captured, self.control.layers(), is_connected);
            }
        }
        None
    }

    fn camera(&self) -> Option<Arc<Controls>> {
        self.camera.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    // A thread that has gone ends the daemon, and with it whoever waits.
    fn command(&self, command: CaptureCommand) {
        drop(self.commands.send(command));
    }

    fn order(&self, order: Order) {
        drop(self.orders.send(order));
    }
}

fn open(settings: &SourceSettings, previous: &SourceSettings) -> Result<Feed> {
    let is_stdin = settings.input.as_ref().is_some_and(|input| input == STDIN);
    ensure!(!is_stdin, "standard input cannot be opened again; restart the daemon to change its settings");
    // A second reader would take bytes from the middle of the stream, and spoil it for the first.
    let is_open_pipe = settings.input == previous.input && settings.input.as_deref().is_some_and(source::is_pipe);
    ensure!(!is_open_pipe, "a pipe cannot be opened again; restart the daemon to change its settings");
    Ok(Feed::new(source::open(settings).context("the new source does not open")?, settings))
}
