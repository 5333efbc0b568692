//! What the machine's cameras offer.

use super::controls::{ControlState, control_states, settable_controls};
use super::device::{BY_ID, Capabilities, Device, Mode, Node, System};
use super::fault::Fault;
use super::tegra::hardware::Tegra;
use super::tegra::modes::sensor_modes;
use super::{find, twins};
use serde::{Serialize, Serializer};
use std::path::{Path, PathBuf};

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
    /// That it shares its link in `/dev/v4l/by-id` with a twin. That link is then none of `stable_paths`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// Another node that a program must be able to open in order to stream.
    #[serde(skip)]
    pub capture_channel: Option<&'static Path>,
}

pub fn cameras(system: &dyn System) -> Vec<CameraInfo> {
    let nodes = system.nodes();
    let describe = |node: &Node| {
        let warning = twins::warning(node, &nodes);
        let mut stable_paths = node.stable_paths.clone();
        stable_paths.retain(|path| warning.is_none() || !path.starts_with(BY_ID));
        let info = CameraInfo { path: node.path.clone(), stable_paths, warning, ..CameraInfo::default() };
        match find::open(system, &node.path) {
            Ok(found) => Some(with_details(info, system, &*found.device)),
            Err(Fault::Absent(_)) => None,
            Err(fault) => Some(CameraInfo { error: Some(fault.to_string()), ..info }),
        }
    };
    nodes.iter().filter_map(describe).collect()
}

fn with_details(info: CameraInfo, system: &dyn System, device: &dyn Device) -> CameraInfo {
    let tegra = Tegra::detect(device.capabilities());
    CameraInfo {
        capabilities: device.capabilities().clone(),
        modes: match tegra {
            Some(_) => sensor_modes(device).into_iter().map(|it| it.mode).collect(),
            None => device.modes(),
        },
        controls: control_states(device),
        capture_channel: tegra.and_then(|tegra| tegra.capture_channel(system.l4t())),
        ..info
    }
}

fn serialize_settable<S: Serializer>(states: &[ControlState], serializer: S) -> Result<S::Ok, S::Error> {
    settable_controls(states).serialize(serializer)
}
