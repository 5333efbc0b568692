//! Keeps a camera's controls at the values that the configuration asks for.

mod names;
mod write;

pub use names::identifier;
pub use write::Values;

use super::device::{Control, ControlKind, Device};
use super::list::{ControlState, control_states};
use super::tegra;
use crate::source::ControlValue;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

type Wanted = BTreeMap<String, ControlValue>;

/// A camera's controls. Any thread may use them while frames flow.
#[derive(Default)]
pub struct Controls {
    state: Mutex<State>,
    needs_restart: AtomicBool,
}

#[derive(Default)]
struct State {
    wanted: Wanted,
    device: Option<Weak<dyn Device>>,
    /// What the driver needs, where `wanted` does not say otherwise.
    presets: Values,
    /// What was last written to this device.
    written: Values,
    /// What each control was before it was first written, to go back to when it is no longer wanted.
    originals: Values,
}

/// A control that the camera lacks, or a value that is not of its kind.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadControl(String);

impl Controls {
    pub(super) fn new(wanted: Wanted) -> Self {
        Self { state: Mutex::new(State { wanted, ..State::default() }), ..Self::default() }
    }

    /// Replaces the whole of `[source.controls]`, and returns what the camera clamped or refused.
    /// After an error nothing has changed. An absent camera gets the values when it comes.
    pub fn set(&self, wanted: &Wanted) -> Result<Vec<String>, BadControl> {
        let mut state = self.state();
        let Some(device) = state.device() else {
            state.wanted.clone_from(wanted);
            return Ok(Vec::new());
        };
        let controls = device.controls();
        for (name, value) in wanted.iter().filter(|&(name, value)| state.wanted.get(name) != Some(value)) {
            names::resolve(&controls, name, value).map_err(BadControl)?;
        }
        state.wanted.clone_from(wanted);
        let shape = |state: &State| (device.format().ok(), state.written.get(&tegra::SENSOR_MODE).copied());
        let before = shape(&state);
        let outcome = state.apply(&*device, &controls);
        if outcome.was_busy || shape(&state) != before {
            self.needs_restart.store(true, Ordering::Relaxed);
        }
        Ok(outcome.complaints)
    }

    /// The open camera's controls and their present values; none while it is absent.
    pub fn list(&self) -> Vec<ControlState> {
        self.state().device().map(|device| control_states(&*device)).unwrap_or_default()
    }

    /// The value that the configuration gives one of `controls`.
    pub(super) fn wanted(&self, controls: &[Control], id: u32) -> Option<i64> {
        self.state().resolve(controls, &mut Vec::new()).get(&id).copied()
    }

    /// Writes every value to a camera that has just been opened, and returns what it did not take.
    pub(super) fn attach(&self, device: &Arc<dyn Device>, presets: Values) -> Vec<String> {
        let mut state = self.state();
        (state.device, state.presets, state.written) = (Some(Arc::downgrade(device)), presets, Values::new());
        state.apply(&**device, &device.controls()).complaints
    }

    /// True, once, after a change that takes effect only in a new stream.
    pub(super) fn take_restart(&self) -> bool {
        self.needs_restart.swap(false, Ordering::Relaxed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Outcome {
    complaints: Vec<String>,
    /// A control is locked while the camera streams.
    was_busy: bool,
}

impl State {
    fn device(&self) -> Option<Arc<dyn Device>> {
        self.device.as_ref()?.upgrade()
    }

    fn resolve(&self, controls: &[Control], complaints: &mut Vec<String>) -> Values {
        let resolved = self.wanted.iter().map(|(name, value)| names::resolve(controls, name, value));
        let known = resolved.filter_map(|outcome| outcome.map_err(|complaint| complaints.push(complaint)).ok());
        known.map(|(control, value)| (control.id, value)).collect()
    }

    fn apply(&mut self, device: &dyn Device, controls: &[Control]) -> Outcome {
        let mut outcome = Outcome::default();
        let mut values = self.presets.clone();
        values.extend(self.resolve(controls, &mut outcome.complaints));
        write::add_manual_modes(&mut values);

        // In reverse, so that a manual value goes back while its automatic mode is still off.
        let unwanted = self.originals.extract_if(.., |id, _| !values.contains_key(id)).collect();
        for (control, original) in write::in_order(controls, &unwanted).into_iter().rev() {
            if let Err(error) = device.write_control(control, original) {
                outcome.complaints.push(format!("cannot put the control {} back to {original}: {error}", control.name));
            }
        }
        for (control, value) in write::in_order(controls, &values) {
            let present = device.read_control(control).ok();
            let is_in_place = control.kind == ControlKind::Button || present == Some(value);
            if is_in_place && self.written.get(&control.id) == Some(&value) {
                continue;
            }
            if let Some(present) = present {
                self.originals.entry(control.id).or_insert(present);
            }
            match write::write(device, control, value) {
                Ok(complaint) => outcome.complaints.extend(complaint),
                Err(error) => {
                    outcome.was_busy |= error.raw_os_error() == Some(libc::EBUSY);
                    outcome.complaints.push(format!("cannot set the control {} to {value}: {error}", control.name));
                }
            }
        }
        self.written = values;
        outcome
    }
}
