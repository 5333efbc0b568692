//! Decides what each request, and each change in the source, leads to. It has no I/O, no clock and no thread.

mod change;
mod changes;
mod layouts;
mod messages;
#[cfg(test)]
mod tests;
mod watchers;

pub use layouts::Layouts;
pub use messages::{Action, Arrival, ControlEvent, PictureWish, SampledFrame, StepOutcome, Trial};

use crate::config::{Edit, Layers, Setup};
use crate::publish::{Because, Call, Reply};
use crate::source::STDIN;
use centroidd_client::{ErrorCode, Failure, Request, Settings};
use changes::{ChangeWish, Changes};
use std::path::PathBuf;
use watchers::Watchers;

pub struct Controller {
    changes: Changes,
    watchers: Watchers,
    /// The daemon's working directory, from which relative paths are taken.
    folder: PathBuf,
}

impl Controller {
    pub fn new(layers: Layers, setup: Setup, folder: PathBuf) -> Self {
        Self { changes: Changes::new(layers, setup), watchers: Watchers::default(), folder }
    }

    pub fn layers(&self) -> &Layers {
        &self.changes.running.layers
    }

    /// The actions are to be done in order.
    pub fn step(&mut self, now_us: u64, event: ControlEvent) -> Vec<Action> {
        let mut actions = Vec::new();
        match event {
            ControlEvent::Call { call, permission } => {
                let client = Some(call.client);
                actions.extend(self.handle(call, permission).unwrap_or_else(|no| Some(Action::Reply(client, Err(no)))));
            }
            ControlEvent::Hangup => self.changes.wish(None, ChangeWish::Reload),
            ControlEvent::Tick => {}
            ControlEvent::Arrived(arrival) => self.changes.arrive(arrival),
            ControlEvent::Stepped(outcome) => self.changes.stepped(outcome, now_us, &mut actions),
            ControlEvent::Opened { attempt, outcome } => self.changes.opened(attempt, outcome, &mut actions),
            ControlEvent::Sampled { ticket, sample } => self.watchers.serve(ticket, sample, &mut actions),
            ControlEvent::Drawn(captured) => {
                self.watchers.drawn();
                actions.extend((!captured.is_empty()).then_some(Action::Tidy(captured)));
            }
        }
        self.changes.tend(now_us, &mut actions);
        self.watchers.tend(now_us, &mut actions);
        actions
    }

    /// Every request that is not answered from the stream of frames alone. The order of the arms gives the rights.
    fn handle(&mut self, call: Call, permission: Result<(), Failure>) -> Result<Option<Action>, Failure> {
        let client = call.client;
        let reply = |reply| Ok(Some(Action::Reply(Some(client), Ok(reply))));
        match (call.request, permission, call.unknown_member) {
            (Request::Get { .. }, ..) => return reply(Reply::of(&self.settings())),
            (Request::Controls { .. }, ..) => return Ok(Some(Action::ListControls(client))),

            (_, Err(denial), _) => return Err(denial),
            (Request::Subscribe(_), ..) => return reply(Reply::default()),
            (Request::Image(extras), ..) => self.watchers.add(client, PictureWish::Image(extras)),

            // A change must not be made in part, whether a member is misspelt or meant for a later release.
            (.., Some(unknown)) => return Err(ErrorCode::BadRequest.because(unknown)),
            (Request::Set { values, save, .. }, ..) => {
                let edits = Edit::list(&values, &self.folder).map_err(|error| ErrorCode::BadConfig.because(error))?;
                self.changes.wish(Some(client), ChangeWish::Set { edits, save });
            }
            (Request::Save { .. }, ..) => self.changes.wish(Some(client), ChangeWish::Save),
            (Request::Reload { .. }, ..) => self.changes.wish(Some(client), ChangeWish::Reload),
            (Request::Background { .. }, ..) => self.watchers.add(client, PictureWish::Background),
            (Request::Relearn { .. }, ..) => {
                return Ok(Some(Action::BetweenFrames(client, |pipeline| {
                    pipeline.forget_backgrounds();
                    Reply::default()
                })));
            }
            _ => return Err(ErrorCode::BadRequest.because("this daemon cannot do that")),
        }
        Ok(None)
    }

    fn settings(&self) -> Settings {
        let (layers, mut settings) = (self.layers(), Settings::default());
        settings.config = serde_json::to_value(layers.config()).unwrap_or_default();
        settings.rev = self.changes.running.rev;
        settings.file = layers.file().map(|path| path.display().to_string());
        settings.unsaved = layers.unsaved().iter().map(|edit| edit.key.to_string()).collect();
        let is_stdin = layers.config().source.input.as_ref().is_some_and(|input| input == STDIN);
        let stdin = is_stdin.then(|| format!("/proc/{}/fd/0", std::process::id()).into());
        settings.inputs =
            layers.inputs().into_iter().chain(stdin).map(|path| self.folder.join(path).display().to_string()).collect();
        settings
    }
}
