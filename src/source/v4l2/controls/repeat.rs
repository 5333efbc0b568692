//! Writes exposure and its like again once frames flow. What a camera reads back proves nothing:
//!
//! - JetPack 3 overwrites a sensor's settings with its mode's as the stream starts.
//! - Later releases replay them, but cut the exposure to the frame time of the stream before.
//! - Some USB cameras heed a manual value only while they stream, or once the automatic mode has been on and off.

use super::write::{self, MANUAL_EXPOSURE};
use crate::source::v4l2::device::{Control, ControlKind, Device, ValuesById};
use crate::source::v4l2::tegra::hardware::Tegra;
use crate::source::v4l2::tegra::knobs;
use v4l::v4l_sys::{V4L2_CID_EXPOSURE, V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE_AUTO};

/// Returns what the camera refused.
pub fn repeat(device: &dyn Device, written: &ValuesById) -> Vec<String> {
    let is_csi = Tegra::detect(device.capabilities()).is_some();
    let has_exposure = [V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE].iter().any(|id| written.contains_key(id));
    let is_repeated = |&(control, value): &(&Control, i64)| match control.id {
        V4L2_CID_EXPOSURE_AUTO => value == MANUAL_EXPOSURE && has_exposure,
        id => write::is_manual_value(id) || is_csi && (knobs::sets_rate(control) || knobs::sets_brightness(control)),
    };
    let write_again = |(control, value): (&Control, i64)| {
        // The kernel passes on only a change.
        if let Some(other) = detour(control, value) {
            let _ = device.write_control(control, other);
        }
        write::write(device, control, value).err().map(|error| write::refusal(control, value, &error))
    };
    write::in_order(&device.controls(), written).into_iter().filter(is_repeated).filter_map(write_again).collect()
}

/// Another value that the control can hold for a moment.
fn detour(control: &Control, value: i64) -> Option<i64> {
    if control.kind == ControlKind::Menu {
        return control.menu.keys().copied().rfind(|&other| other != value);
    }
    let (value, step) = (value.min(control.max).max(control.min), control.step.max(1));
    let neighbours = [value.saturating_sub_unsigned(step), value.saturating_add_unsigned(step)];
    neighbours.into_iter().find(|other| (control.min..=control.max).contains(other))
}
