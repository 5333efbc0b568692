//! A sensor's modes. Their number, and not the size or the format, selects one.

use super::knobs::{self, SENSOR_MODE};
use crate::source::v4l2::device::{Device, Mode, ValuesById};
use crate::source::v4l2::fault::{During, Fault};
use crate::source::v4l2::mode::reaches;
use crate::source::v4l2::pixel::{Coding, Fourcc};

/// A row for each sensor mode, which starts with its width, height, line length and format.
pub const IMAGE_PROPERTIES: u32 = 0x009a_206a;

pub struct SensorMode {
    pub number: i64,
    pub mode: Mode,
}

/// The driver lists every mode's size under every format, though each mode has one depth.
pub fn sensor_modes(device: &dyn Device) -> Vec<SensorMode> {
    let table = device.read_table(IMAGE_PROPERTIES).unwrap_or_default();
    let own_bits = |SensorMode { number, mode }: &SensorMode| match table.get(*number as usize)?[..] {
        [width, height, _, code, ..] if (width, height) == mode.largest() => bits(Fourcc(code.to_le_bytes())),
        _ => None,
    };
    let mut all = Vec::new();
    for listed in device.modes().chunk_by(|a, b| a.fourcc == b.fourcc) {
        // Modes are numbered as the sizes are listed. A size may come twice, at different rates or depths.
        let numbered = (0..).zip(listed).map(|(number, mode)| SensorMode { number, mode: mode.clone() });
        let (fitting, others): (Vec<_>, Vec<_>) =
            numbered.partition(|it| own_bits(it).is_none_or(|own| bits(it.mode.fourcc) == Some(own)));
        // Some vendors' tables are placeholders, which say nothing of most formats.
        all.extend(if fitting.is_empty() { others } else { fitting });
    }
    all
}

fn bits(fourcc: Fourcc) -> Option<u8> {
    match fourcc.coding()? {
        Coding::Raw(raw) => Some(raw.depth.bits),
        Coding::Jpeg => None,
    }
}

/// Switches to the first of `offered` that has the format and size of `chosen` and reaches `fps`, and returns the
/// control values to go with it. `set_format` must follow each change of `sensor_mode`.
pub fn enter(
    device: &dyn Device,
    fps: Option<f64>,
    offered: &[&SensorMode],
    chosen: &Mode,
    set_format: impl Fn(&Mode) -> Result<u32, Fault>,
) -> Result<ValuesById, Fault> {
    let controls = device.controls();
    let selector = knobs::find(&controls, SENSOR_MODE);
    let is_alike = |mode: &Mode| (mode.fourcc, mode.largest()) == (chosen.fourcc, chosen.largest());
    let mut presets = ValuesById::new();
    for SensorMode { number, mode } in offered.iter().filter(|it| is_alike(&it.mode)) {
        if let Some(selector) = selector {
            device.write_control(selector, *number).during("choose the sensor mode")?;
        }
        let stride = set_format(mode)?;
        // Ranges change with the mode.
        let controls = device.controls();
        presets = knobs::presets(&controls, mode, fps, stride);
        presets.extend(selector.map(|selector| (selector.id, *number)));
        if knobs::fastest(&controls).zip(fps).is_none_or(|(fastest, fps)| reaches(fastest, fps)) {
            break;
        }
    }
    Ok(presets)
}
