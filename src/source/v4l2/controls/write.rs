//! Writes controls in an order that cameras accept, and checks what they made of each.

use crate::source::v4l2::device::{Control, ControlKind, Device, ValuesById};
use crate::source::v4l2::tegra::knobs;
use std::io;
use v4l::v4l_sys::*;

pub const MANUAL_EXPOSURE: i64 = 1;

/// Each automatic mode, the value that switches it off, and the controls that it rules.
const AUTOMATIC: &[(u32, i64, &[u32])] = &[
    (V4L2_CID_EXPOSURE_AUTO, MANUAL_EXPOSURE, &[V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE]),
    (V4L2_CID_AUTOGAIN, 0, &[V4L2_CID_GAIN]),
    (
        V4L2_CID_AUTO_WHITE_BALANCE,
        0,
        &[V4L2_CID_WHITE_BALANCE_TEMPERATURE, V4L2_CID_RED_BALANCE, V4L2_CID_BLUE_BALANCE],
    ),
    (V4L2_CID_FOCUS_AUTO, 0, &[V4L2_CID_FOCUS_ABSOLUTE]),
    (V4L2_CID_HUE_AUTO, 0, &[V4L2_CID_HUE]),
    (V4L2_CID_AUTOBRIGHTNESS, 0, &[V4L2_CID_BRIGHTNESS]),
    (V4L2_CID_ISO_SENSITIVITY_AUTO, 0, &[V4L2_CID_ISO_SENSITIVITY]),
];

/// Switches off each automatic mode that would overrule one of `values`, unless `values` sets it too.
pub fn add_manual_modes(values: &mut ValuesById) {
    for &(automatic, off, ruled) in AUTOMATIC {
        if ruled.iter().any(|id| values.contains_key(id)) {
            values.entry(automatic).or_insert(off);
        }
    }
}

/// True for a control that an automatic mode may rule.
pub fn is_manual_value(id: u32) -> bool {
    AUTOMATIC.iter().any(|(.., ruled)| ruled.contains(&id))
}

/// Those of `values` that the camera has, in the order to write them.
pub fn in_order<'a>(controls: &'a [Control], values: &ValuesById) -> Vec<(&'a Control, i64)> {
    let mut writes: Vec<_> = controls.iter().filter_map(|control| Some((control, *values.get(&control.id)?))).collect();
    writes.sort_by_key(|(control, _)| {
        let is_mode = AUTOMATIC.iter().any(|&(automatic, ..)| automatic == control.id);
        // The frame rate bounds the exposure.
        (!is_mode, !knobs::sets_rate(control))
    });
    writes
}

/// Writes one control. If it took another value, says so.
pub fn write(device: &dyn Device, control: &Control, value: i64) -> io::Result<Option<String>> {
    let Control { name, min, max, step, .. } = control;
    // Some drivers refuse a value out of range, and a 32-bit control would see only its low half.
    let has_range = matches!(control.kind, ControlKind::Int | ControlKind::Int64) && min < max;
    device.write_control(control, if has_range { value.clamp(*min, *max) } else { value })?;
    Ok(device.read_control(control).ok().filter(|&taken| taken != value).map(|taken| {
        format!("the control {name} is {taken}, not {value}: it goes from {min} to {max} in steps of {step}")
    }))
}

pub fn refusal(control: &Control, value: i64, error: &io::Error) -> String {
    format!("cannot set the control {} to {value}: {error}", control.name)
}
