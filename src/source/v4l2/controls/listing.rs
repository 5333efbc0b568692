//! A camera's controls as users see them.

use crate::source::v4l2::device::{Control, ControlKind, Device};
use crate::source::v4l2::tegra::knobs;
use centroidd_client::{CameraControl, MenuEntry};

#[derive(Debug)]
pub struct ControlState {
    pub control: Control,
    /// Unknown for a control that can only be written.
    pub value: Option<i64>,
    /// It sets up the capture hardware, so it changes only between streams.
    pub needs_restart: bool,
}

pub fn control_states(device: &dyn Device) -> Vec<ControlState> {
    let state = |control| ControlState {
        value: device.read_control(&control).ok(),
        needs_restart: knobs::needs_restart(device.capabilities(), &control),
        control,
    };
    device.controls().into_iter().map(state).collect()
}

/// The controls that a setting can hold, in the protocol's form.
pub fn settable_controls(states: &[ControlState]) -> Vec<CameraControl> {
    states.iter().filter_map(settable).collect()
}

fn settable(ControlState { control, value, needs_restart }: &ControlState) -> Option<CameraControl> {
    let kind = match control.kind {
        _ if control.read_only => return None,
        ControlKind::Button => return None,
        ControlKind::Int | ControlKind::Int64 | ControlKind::Bitmask => "integer",
        ControlKind::Bool => "boolean",
        ControlKind::Menu => "menu",
    };
    let entry = |(&value, name): (&i64, &String)| {
        let mut entry = MenuEntry::default();
        (entry.value, entry.name) = (value, name.clone());
        entry
    };
    let mut listed = CameraControl::default();
    (listed.name, listed.kind) = (control.name.clone(), kind.to_owned());
    (listed.min, listed.max, listed.step) = (control.min, control.max, control.step);
    (listed.default, listed.value, listed.active) = (control.default, *value, !control.inactive);
    listed.menu = control.menu.iter().map(entry).collect();
    listed.needs_restart = *needs_restart;
    Some(listed)
}
