//! One change of settings, which takes effect whole or not at all.
//!
//! Its steps are: reread the file, load the resources, try the new source, check against the frames, set the
//! camera's controls, save, and apply. Those that it does not need are passed over, and saving is the last that can fail.

use super::layouts::Layouts;
use super::messages::{Action, StepOutcome, Trial};
use crate::config::{Edit, Layers, Resources, Setup};
use crate::frame::Layout;
use crate::pipeline;
use crate::publish::Because;
use crate::source::SourceSettings;
use centroidd_client::{ErrorCode, Failure};

/// How long capture may take to let go of its source, and to try another.
const TRIAL_TIMEOUT_US: u64 = 20_000_000;

/// The settings that are in force, and what is known of their frames.
pub struct Running {
    pub layers: Layers,
    pub setup: Setup,
    pub rev: u64,
    /// Of the source's latest frames, once there have been any.
    pub layout: Option<Layout>,
    pub layouts: Layouts,
    /// The reasons to doubt their results, which a reply tells of only once.
    pub doubts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ChangeStep {
    Reading,
    Loading,
    Opening { deadline_us: u64 },
    SettingControls,
    Saving,
    Applying,
}

pub struct Change {
    layers: Layers,
    /// Whose files need not be read again.
    resources: Resources,
    /// Of the frames that it must suit.
    layout: Option<Layout>,
    from_seq: u64,
    to_save: Option<Vec<Edit>>,
    /// Tells its trial from those of earlier changes.
    attempt: u64,
    step: ChangeStep,
    has_new_source: bool,
    doubts: Vec<String>,
    pub warnings: Vec<String>,
}

impl Change {
    pub fn new(layers: Layers, resources: Resources, layout: Option<Layout>, attempt: u64) -> Self {
        let (doubts, warnings, step) = (Vec::new(), Vec::new(), ChangeStep::Loading);
        Self {
            layers,
            resources,
            layout,
            from_seq: 0,
            to_save: None,
            attempt,
            step,
            has_new_source: false,
            doubts,
            warnings,
        }
    }

    pub fn saving(self, to_save: Option<Vec<Edit>>) -> Self {
        Self { to_save, ..self }
    }

    pub fn starting_at(self, from_seq: u64) -> Self {
        Self { from_seq, ..self }
    }

    pub fn reread(&mut self) -> Action {
        self.step = ChangeStep::Reading;
        Action::Reread(Box::new(self.layers.clone()))
    }

    pub fn load(&mut self) -> Action {
        self.step = ChangeStep::Loading;
        Action::Load(Box::new(self.layers.clone()), Box::new(self.resources.clone()))
    }

    /// The next action, or `None` once it is in force.
    pub fn advance(&mut self, outcome: StepOutcome, running: &Running, now_us: u64) -> Result<Option<Action>, Failure> {
        match outcome {
            StepOutcome::Read(layers) => {
                let late = running.layers.config().needs_restart_for(layers.config());
                self.warnings.extend(late.map(|what| format!("the change to {what} waits for a restart")));
                self.layers = layers.without_restart(&running.layers).map_err(bad_config)?;
                return Ok(Some(self.load()));
            }
            StepOutcome::Loaded(setup) => {
                self.resources = setup.resources.clone();
                if self.needs_new_source(running) && !self.has_new_source {
                    self.step = ChangeStep::Opening { deadline_us: now_us + TRIAL_TIMEOUT_US };
                    let [settings, previous] =
                        [&self.layers, &running.layers].map(|it| Box::new(it.config().source.clone()));
                    return Ok(Some(Action::Open { attempt: self.attempt, settings, previous }));
                }
                let doubts =
                    self.layout.map(|layout| pipeline::check(&setup, layout)).transpose().map_err(bad_config)?;
                self.doubts = doubts.unwrap_or_default();
            }
            StepOutcome::Done(warnings) => self.warnings.extend(warnings),
        }
        Ok(self.next_after_check(running))
    }

    pub fn awaits(&self, attempt: u64) -> bool {
        matches!(self.step, ChangeStep::Opening { .. }) && self.attempt == attempt
    }

    pub fn is_overdue(&self, now_us: u64) -> bool {
        matches!(self.step, ChangeStep::Opening { deadline_us } if now_us >= deadline_us)
    }

    /// A recording may bring settings, and so files, of its own.
    pub fn go_on_with(&mut self, Trial { layout, recorded, first_seq }: Trial) -> Result<Action, Failure> {
        (self.has_new_source, self.layout, self.from_seq) = (true, layout, first_seq);
        self.layers = self.layers.replaying(recorded.as_ref()).map_err(bad_config)?;
        Ok(self.load())
    }

    /// What takes back the steps so far.
    pub fn undo(&self, running: &Running) -> Option<Action> {
        if self.has_new_source || matches!(self.step, ChangeStep::Opening { .. }) {
            return Some(Action::Revert);
        }
        let has_set_controls = self.step > ChangeStep::SettingControls && self.sets_controls(running);
        has_set_controls.then(|| Action::RestoreControls(running.layers.config().source.controls.clone()))
    }

    pub fn has_new_source(&self) -> bool {
        self.has_new_source
    }

    /// Makes it what is running, once it has been applied. Returns the doubts that are new.
    pub fn commit(self, running: &mut Running) -> Vec<String> {
        let new_doubts = self.doubts.iter().filter(|doubt| !running.doubts.contains(doubt)).cloned().collect();
        (running.setup, running.rev, running.doubts) = (self.setup(), running.rev + 1, self.doubts);
        if self.has_new_source {
            running.layout = self.layout;
        }
        if let Some(layout) = running.layout {
            running.layouts.note(&self.layers.config().source, layout);
        }
        running.layers = self.layers;
        new_doubts
    }

    fn next_after_check(&mut self, running: &Running) -> Option<Action> {
        let source = &self.layers.config().source;
        let (step, action) = if self.step < ChangeStep::SettingControls && self.sets_controls(running) {
            (ChangeStep::SettingControls, Action::SetControls(source.controls.clone()))
        } else if let Some(edits) = self.to_save.take() {
            let mut layouts = running.layouts.clone();
            self.layout.into_iter().for_each(|layout| layouts.note(source, layout));
            (ChangeStep::Saving, Action::Save { layers: Box::new(self.layers.clone()), edits, layouts })
        } else if self.step < ChangeStep::Applying {
            let (setup, rev) = (Box::new(self.setup()), running.rev + 1);
            (
                ChangeStep::Applying,
                Action::Apply { setup, rev, from_seq: self.from_seq, is_new_source: self.has_new_source },
            )
        } else {
            return None;
        };
        self.step = step;
        Some(action)
    }

    fn setup(&self) -> Setup {
        Setup { config: self.layers.config().clone(), resources: self.resources.clone() }
    }

    fn needs_new_source(&self, running: &Running) -> bool {
        let (old, new) = (&running.layers.config().source, &self.layers.config().source);
        *old != SourceSettings { controls: old.controls.clone(), ..new.clone() }
    }

    /// Controls alone change while frames flow.
    fn sets_controls(&self, running: &Running) -> bool {
        !self.has_new_source && running.layers.config().source.controls != self.layers.config().source.controls
    }
}

pub fn bad_config(error: impl std::fmt::Display) -> Failure {
    ErrorCode::BadConfig.because(error)
}
