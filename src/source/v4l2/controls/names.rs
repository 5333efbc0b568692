//! Turns the names and values in `[source.controls]` into a camera's own.

use crate::source::ControlValue;
use crate::source::v4l2::device::{Control, ControlKind, identifier};
use crate::text::spelling;
use v4l::v4l_sys::*;

/// The USB driver renamed these around Linux 5.15. Either name works on any kernel.
const RENAMED: &[(u32, [&str; 2])] = &[
    (V4L2_CID_EXPOSURE_AUTO, ["exposure_auto", "auto_exposure"]),
    (V4L2_CID_EXPOSURE_ABSOLUTE, ["exposure_absolute", "exposure_time_absolute"]),
    (V4L2_CID_EXPOSURE_AUTO_PRIORITY, ["exposure_auto_priority", "exposure_dynamic_framerate"]),
    (V4L2_CID_AUTO_WHITE_BALANCE, ["white_balance_temperature_auto", "white_balance_automatic"]),
    (V4L2_CID_RED_BALANCE, ["white_balance_red_component", "red_balance"]),
    (V4L2_CID_BLUE_BALANCE, ["white_balance_blue_component", "blue_balance"]),
    (V4L2_CID_FOCUS_AUTO, ["focus_auto", "focus_automatic_continuous"]),
    (V4L2_CID_HUE_AUTO, ["hue_auto", "hue_automatic"]),
];

/// The control that `name` stands for, and the number to write to it.
pub fn resolve<'a>(controls: &'a [Control], name: &str, value: &ControlValue) -> Result<(&'a Control, i64), String> {
    let control = find(controls, name)?;
    if control.read_only {
        return Err(format!("the control {name} is read-only"));
    }
    let number = match value {
        ControlValue::Switch(on) => Some(i64::from(*on)),
        ControlValue::Number(number) => Some(*number),
        ControlValue::Name(entry) => menu_value(control, entry),
    };
    match (number, control.kind) {
        (Some(number), ControlKind::Menu) if control.menu.contains_key(&number) => Ok((control, number)),
        (_, ControlKind::Menu) => {
            let entries: Vec<_> = control.menu.iter().map(|(value, entry)| format!("{value} ({entry})")).collect();
            Err(format!("the control {name} must be one of {}", entries.join(", ")))
        }
        (Some(number), _) => Ok((control, number)),
        (None, _) => Err(format!("the control {name} must be a number from {} to {}", control.min, control.max)),
    }
}

fn find<'a>(controls: &'a [Control], name: &str) -> Result<&'a Control, String> {
    let name = identifier(name);
    let id = match name.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => RENAMED.iter().find(|(_, names)| names.contains(&&*name)).map(|&(id, _)| id),
    };
    controls.iter().find(|control| control.name == name || Some(control.id) == id).ok_or_else(|| {
        let names: Vec<_> = controls.iter().map(|control| &*control.name).collect();
        match spelling::nearest(&name, &names, 0.8) {
            Some(nearest) => format!("the camera has no control {name}; did you mean {nearest}?"),
            None => format!("the camera has no control {name}; `centroidd cameras` lists those it has"),
        }
    })
}

/// An entry by its name, or by first words that no other entry has: "manual" finds "Manual Mode".
fn menu_value(control: &Control, name: &str) -> Option<i64> {
    let name = identifier(name);
    let only = |matches: &dyn Fn(String) -> bool| {
        let mut values = control.menu.iter().filter(|(_, entry)| matches(identifier(entry))).map(|(&value, _)| value);
        values.next().filter(|_| values.next().is_none())
    };
    only(&|entry| entry == name).or_else(|| only(&|entry| entry.starts_with(&format!("{name}_"))))
}
