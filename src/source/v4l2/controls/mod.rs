//! Keeps a camera's controls at the values that the configuration asks for.

mod listing;
mod names;
mod repeat;
mod write;

pub use listing::{ControlState, control_states, settable_controls};

use super::device::{Control, ControlKind, Device, ValuesById};
use super::tegra::knobs;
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
    needs_repeat: AtomicBool,
}

#[derive(Default)]
struct State {
    wanted: Wanted,
    device: Option<Weak<dyn Device>>,
    /// What the driver needs, where `wanted` does not say otherwise.
    presets: ValuesById,
    /// What was last written to this device, or waits for the restart.
    written: ValuesById,
    /// What each control was before it was first written, to go back to when it is no longer wanted.
    originals: ValuesById,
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
            // The camera may be halfway through being set up for the old values.
            self.needs_restart.store(true, Ordering::Relaxed);
            return Ok(Vec::new());
        };
        let controls = device.controls();
        for (name, value) in wanted.iter().filter(|&(name, value)| state.wanted.get(name) != Some(value)) {
            names::resolve(&controls, name, value).map_err(BadControl)?;
        }
        let (format, before) = (device.format().ok(), state.resolve(&controls, &mut Vec::new()));
        state.wanted.clone_from(wanted);
        let after = state.resolve(&controls, &mut Vec::new());
        let (held_back, live): (Vec<_>, Vec<_>) =
            controls.iter().cloned().partition(|control| knobs::needs_restart(device.capabilities(), control));
        let outcome = state.apply(&*device, &controls, &live);
        let has_changed = |control: &Control| before.get(&control.id) != after.get(&control.id);
        if outcome.was_busy || held_back.iter().any(has_changed) || device.format().ok() != format {
            self.needs_restart.store(true, Ordering::Relaxed);
        }
        // A longer frame has room for an exposure that was cut short.
        if live.iter().any(|control| knobs::sets_rate(control) && has_changed(control)) {
            self.needs_repeat.store(true, Ordering::Relaxed);
        }
        Ok(outcome.complaints)
    }

    /// The open camera's controls and their present values; none while it is absent.
    pub fn list(&self) -> Vec<ControlState> {
        self.state().device().map(|device| control_states(&*device)).unwrap_or_default()
    }

    /// The value that the configuration gives one of `controls`.
    pub(super) fn wanted(&self, controls: &[Control], name: &str) -> Option<i64> {
        self.state().resolve(controls, &mut Vec::new()).get(&knobs::find(controls, name)?.id).copied()
    }

    /// Writes every value to a camera that has just been opened, and returns what it did not take.
    pub(super) fn attach(&self, device: &Arc<dyn Device>, presets: ValuesById) -> Vec<String> {
        let mut state = self.state();
        (state.device, state.presets, state.written) = (Some(Arc::downgrade(device)), presets, ValuesById::new());
        self.needs_repeat.store(true, Ordering::Relaxed);
        let controls = device.controls();
        state.apply(&**device, &controls, &controls).complaints
    }

    /// For while frames flow. If values are due to be written again, does so and returns what the camera refused.
    pub(super) fn repeat_if_due(&self, device: &dyn Device) -> Option<Vec<String>> {
        self.needs_repeat.swap(false, Ordering::Relaxed).then(|| repeat::repeat(device, &self.state().written))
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
struct WriteOutcome {
    complaints: Vec<String>,
    /// A control is locked while the camera streams.
    was_busy: bool,
}

impl State {
    fn device(&self) -> Option<Arc<dyn Device>> {
        self.device.as_ref()?.upgrade()
    }

    fn resolve(&self, controls: &[Control], complaints: &mut Vec<String>) -> ValuesById {
        let resolved = self.wanted.iter().map(|(name, value)| names::resolve(controls, name, value));
        let known = resolved.filter_map(|outcome| outcome.map_err(|complaint| complaints.push(complaint)).ok());
        known.map(|(control, value)| (control.id, value)).collect()
    }

    /// Of the camera's `controls`, this touches only the `writable` ones.
    fn apply(&mut self, device: &dyn Device, controls: &[Control], writable: &[Control]) -> WriteOutcome {
        let mut outcome = WriteOutcome::default();
        let mut values = self.presets.clone();
        values.extend(self.resolve(controls, &mut outcome.complaints));
        write::add_manual_modes(&mut values);

        // In reverse, so that a manual value goes back while its automatic mode is still off.
        let unwanted = self.originals.extract_if(.., |id, _| !values.contains_key(id)).collect();
        for (control, original) in write::in_order(writable, &unwanted).into_iter().rev() {
            if let Err(error) = device.write_control(control, original) {
                outcome.complaints.push(format!("cannot put the control {} back to {original}: {error}", control.name));
            }
        }
        for (control, value) in write::in_order(writable, &values) {
            let present = device.read_control(control).ok();
            let is_in_place = control.kind == ControlKind::Button || present == Some(value);
            if is_in_place && self.written.get(&control.id) == Some(&value) {
                continue;
            }
            // The capture engine's values go back whenever the stream ends.
            if let Some(present) = present.filter(|_| !knobs::needs_restart(device.capabilities(), control)) {
                self.originals.entry(control.id).or_insert(present);
            }
            match write::write(device, control, value) {
                Ok(complaint) => outcome.complaints.extend(complaint),
                Err(error) => {
                    outcome.was_busy |= error.raw_os_error() == Some(libc::EBUSY);
                    outcome.complaints.push(write::refusal(control, value, &error));
                }
            }
        }
        self.written = values;
        outcome
    }
}
