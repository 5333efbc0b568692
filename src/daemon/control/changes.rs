//! Makes changes one at a time: those that clients wish for, and those that new frames call for.

use super::change::{Change, Running, bad_config};
use super::layouts::Layouts;
use super::messages::{Action, Arrival, StepOutcome, Trial};
use crate::config::{Edit, Layers, Setup};
use crate::pipeline;
use crate::publish::Reply;
use centroidd_client::{Changed, Failure};
use log::Level;
use mio::Token;
use std::collections::VecDeque;

pub enum ChangeWish {
    Set { edits: Vec<Edit>, save: bool },
    Save,
    Reload,
}

/// Why a change is being made.
enum Motive {
    /// With what to log once it is made.
    ChangeWish(Option<Token>, Level, String),
    Frames(Arrival, Remedy),
}

/// What is tried, in this order, for frames that bring a recording's settings or do not suit the running ones.
enum Remedy {
    Follow,
    /// Unsaved changes could not be checked against these frames when they were made, and must not end the daemon.
    DiscardUnsaved(Failure),
    /// They are not to blame, and processing will say what is.
    FollowUnchecked,
}

pub struct Changes {
    pub running: Running,
    current: Option<(Change, Motive)>,
    /// It goes ahead of the wishes, as capture waits for it.
    arrival: Option<Arrival>,
    wishes: VecDeque<(Option<Token>, ChangeWish)>,
    attempts: u64,
}

impl Changes {
    pub fn new(layers: Layers, setup: Setup) -> Self {
        let running = Running { layers, setup, rev: 0, layout: None, layouts: Layouts::default(), doubts: Vec::new() };
        Self { running, current: None, arrival: None, wishes: VecDeque::new(), attempts: 0 }
    }

    /// A client has one at a time, and so do signals.
    pub fn wish(&mut self, client: Option<Token>, wish: ChangeWish) {
        if client.is_some() || self.wishes.iter().all(|(client, _)| client.is_some()) {
            self.wishes.push_back((client, wish));
        }
    }

    pub fn arrive(&mut self, arrival: Arrival) {
        self.arrival = Some(arrival);
    }

    pub fn stepped(&mut self, outcome: Result<StepOutcome, Failure>, now_us: u64, actions: &mut Vec<Action>) {
        let Some((change, _)) = &mut self.current else { return };
        match outcome.and_then(|outcome| change.advance(outcome, &self.running, now_us)) {
            Ok(Some(action)) => actions.push(action),
            Ok(None) => self.succeed(actions),
            Err(failure) => self.fail(failure, actions),
        }
    }

    pub fn opened(&mut self, attempt: u64, outcome: Result<Trial, Failure>, actions: &mut Vec<Action>) {
        let Some((change, _)) = self.current.as_mut().filter(|(change, _)| change.awaits(attempt)) else { return };
        match outcome.and_then(|trial| change.go_on_with(trial)) {
            Ok(action) => actions.push(action),
            Err(failure) => self.fail(failure, actions),
        }
    }

    /// Gives up on a trial that is overdue, and starts whatever is next.
    pub fn tend(&mut self, now_us: u64, actions: &mut Vec<Action>) {
        if self.current.as_ref().is_some_and(|(change, _)| change.is_overdue(now_us)) {
            self.fail(bad_config("the present source is stuck, or the new one gives no frames"), actions);
        }
        while self.current.is_none() {
            if let Some(arrival) = self.arrival.take() {
                self.admit(arrival, actions);
            } else if let Some((client, wish)) = self.wishes.pop_front() {
                actions.push(self.begin(client, wish).unwrap_or_else(|failure| Action::Reply(client, Err(failure))));
            } else {
                break;
            }
        }
    }

    fn begin(&mut self, client: Option<Token>, wish: ChangeWish) -> Result<Action, Failure> {
        self.attempts += 1;
        let Running { layers: old, setup: Setup { resources, .. }, layout, .. } = &self.running;
        let (edits, save) = match wish {
            ChangeWish::Set { edits, save } => (edits, save),
            ChangeWish::Save => (old.unsaved(), true),
            ChangeWish::Reload => {
                let change = Change::new(old.clone(), resources.without_files(), *layout, self.attempts);
                let motive = Motive::ChangeWish(client, Level::Info, "reloaded the configuration".to_owned());
                return Ok(self.current.insert((change, motive)).0.reread());
            }
        };
        let layers = old.edited(&edits, save).map_err(bad_config)?;
        if let Some(what) = old.config().needs_restart_for(layers.config()) {
            return Err(bad_config(format!(
                "{what} cannot change while the daemon runs; edit the file and restart it"
            )));
        }
        if save && layers.file().is_none() {
            return Err(bad_config("there is no file to save to, as the daemon was started without --config"));
        }
        let overridden = edits.iter().filter(|edit| save && layers.is_overridden(edit));
        let warnings =
            overridden.map(|edit| format!("the daemon's --set will override {} at its next start", edit.key)).collect();
        // A slider sends many changes a second.
        let level = if save { Level::Info } else { Level::Debug };
        let motive = Motive::ChangeWish(
            client,
            level,
            format!("set {}", edits.iter().map(Edit::to_string).collect::<Vec<_>>().join(", ")),
        );
        let mut change = Change::new(layers, resources.without_files_of(&edits), *layout, self.attempts)
            .saving(save.then_some(edits));
        change.warnings = warnings;
        Ok(self.current.insert((change, motive)).0.load())
    }

    fn admit(&mut self, arrival: Arrival, actions: &mut Vec<Action>) {
        let running = &mut self.running;
        running.layout = Some(arrival.layout);
        running.layouts.note(&running.layers.config().source, arrival.layout);
        if running.layers.would_follow(arrival.recorded.as_ref()) {
            return self.try_remedy(arrival, Remedy::Follow, actions);
        }
        match pipeline::check(&running.setup, arrival.layout) {
            Ok(doubts) => running.doubts = doubts,
            Err(_) if running.layers.unsaved().is_empty() => {}
            Err(error) => return self.try_remedy(arrival, Remedy::DiscardUnsaved(bad_config(error)), actions),
        }
        actions.push(Action::Resume);
    }

    fn try_remedy(&mut self, arrival: Arrival, remedy: Remedy, actions: &mut Vec<Action>) {
        let (Running { layers, setup, .. }, recorded) = (&self.running, arrival.recorded.as_ref());
        let (layers, layout) = match remedy {
            Remedy::Follow => (layers.replaying(recorded), Some(arrival.layout)),
            Remedy::DiscardUnsaved(_) => (layers.reverted(recorded), Some(arrival.layout)),
            Remedy::FollowUnchecked if layers.would_follow(recorded) => (layers.replaying(recorded), None),
            Remedy::FollowUnchecked => return actions.push(Action::Resume),
        };
        match layers {
            Ok(layers) => {
                let change = Change::new(layers, setup.resources.clone(), layout, 0).starting_at(arrival.seq);
                actions.push(self.current.insert((change, Motive::Frames(arrival, remedy))).0.load());
            }
            Err(error) => self.try_next_remedy(arrival, remedy, bad_config(error), actions),
        }
    }

    fn try_next_remedy(&mut self, arrival: Arrival, failed: Remedy, failure: Failure, actions: &mut Vec<Action>) {
        match failed {
            Remedy::Follow => self.try_remedy(arrival, Remedy::DiscardUnsaved(failure), actions),
            Remedy::DiscardUnsaved(_) => self.try_remedy(arrival, Remedy::FollowUnchecked, actions),
            Remedy::FollowUnchecked => actions.push(Action::Fail { cause: failure.message, after_seq: arrival.seq }),
        }
    }

    fn succeed(&mut self, actions: &mut Vec<Action>) {
        let Some((mut change, motive)) = self.current.take() else { return };
        if change.has_new_source() {
            // One from the old source would be taken for the new one's.
            self.arrival = None;
            actions.push(Action::Keep);
        }
        let warnings = std::mem::take(&mut change.warnings);
        // Processing logs these as they take effect.
        let doubts = change.commit(&mut self.running);
        match motive {
            Motive::ChangeWish(client, level, deed) => {
                actions.push(Action::Log(level, deed));
                actions.extend(warnings.iter().map(|warning| Action::Log(Level::Warn, warning.clone())));
                let mut changed = Changed::default();
                (changed.rev, changed.warnings) = (self.running.rev, [warnings, doubts].concat());
                actions.push(Action::Reply(client, Ok(Reply::of(&changed))));
            }
            Motive::Frames(_, remedy) => {
                if let Remedy::DiscardUnsaved(cause) = remedy {
                    let deed = format!("discarding the unsaved changes, which do not suit these frames: {cause}");
                    actions.push(Action::Log(Level::Error, deed));
                }
                actions.push(Action::Resume);
            }
        }
    }

    fn fail(&mut self, failure: Failure, actions: &mut Vec<Action>) {
        let Some((change, motive)) = self.current.take() else { return };
        actions.extend(change.undo(&self.running));
        match motive {
            Motive::ChangeWish(client, ..) => actions.push(Action::Reply(client, Err(failure))),
            Motive::Frames(arrival, remedy) => self.try_next_remedy(arrival, remedy, failure, actions),
        }
    }
}
