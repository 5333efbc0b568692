//! What the machine's cameras offer.

use super::device::{Capabilities, Control, ControlKind, Device, Mode, Node, System};
use super::fault::Fault;
use super::find;
use centroidd_client::{CameraControl, MenuEntry};
use serde::{Serialize, Serializer};
use std::path::PathBuf;

#[derive(Debug, Default, Serialize)]
pub struct CameraInfo {
    pub path: PathBuf,
    pub stable_paths: Vec<PathBuf>,
    #[serde(flatten)]
    pub capabilities: Capabilities,
    pub modes: Vec<Mode>,
    #[serde(serialize_with = "serialize_settable")]
    pub controls: Vec<ControlState>,
    /// Why the node cannot be opened, and what to do about it. Only the paths are known then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug)]
pub struct ControlState {
    pub control: Control,
    /// Unknown for a control that can only be written.
    pub value: Option<i64>,
}

pub fn cameras(system: &dyn System) -> Vec<CameraInfo> {
    let describe = |Node { path, stable_paths, .. }| {
        let opened = find::open(system, &path);
        let info = CameraInfo { path, stable_paths, ..CameraInfo::default() };
        match opened.map(|found| found.device) {
            Ok(device) => Some(CameraInfo {
                capabilities: device.capabilities().clone(),
                modes: device.modes(),
                controls: control_states(&*device),
                ..info
            }),
            Err(Fault::Absent(_)) => None,
            Err(fault) => Some(CameraInfo { error: Some(fault.to_string()), ..info }),
        }
    };
    system.nodes().into_iter().filter_map(describe).collect()
}

pub fn control_states(device: &dyn Device) -> Vec<ControlState> {
    let state = |control| ControlState { value: device.read_control(&control).ok(), control };
    device.controls().into_iter().map(state).collect()
}

/// The controls that a setting can hold, in the protocol's form.
pub fn settable_controls(states: &[ControlState]) -> Vec<CameraControl> {
    states.iter().filter_map(settable).collect()
}

fn serialize_settable<S: Serializer>(states: &[ControlState], serializer: S) -> Result<S::Ok, S::Error> {
    settable_controls(states).serialize(serializer)
}

fn settable(ControlState { control, value }: &ControlState) -> Option<CameraControl> {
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
    Some(listed)
}
