//! What the machine's cameras offer.

use super::device::{Capabilities, Control, Device, Mode, Node, System};
use super::fault::Fault;
use super::find;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Default, Serialize)]
pub struct CameraInfo {
    pub path: PathBuf,
    pub stable_paths: Vec<PathBuf>,
    #[serde(flatten)]
    pub capabilities: Capabilities,
    pub modes: Vec<Mode>,
    pub controls: Vec<ControlState>,
    /// Why the node cannot be opened, and what to do about it. Only the paths are known then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ControlState {
    #[serde(flatten)]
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
