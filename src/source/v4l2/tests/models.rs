//! The scripted cameras.

use super::scripted::Script;
use crate::source::v4l2::device::ControlKind::{Bool, Int, Int64, Menu};
use crate::source::v4l2::device::{Capabilities, Control, ControlKind, Mode};
use crate::source::v4l2::pixel::Fourcc;
use crate::source::v4l2::tegra::*;
use v4l::v4l_sys::*;

pub const NANO: &str = "platform:54080000.vi:0";
pub const TX2: &str = "platform:15700000.vi:2";
pub const XAVIER: &str = "platform:15c10000.vi:0";
pub const ORIN: &str = "platform:tegra-capture-vi:1";

pub fn mode(code: &[u8; 4], width: u32, height: u32, rates: &[f64]) -> Mode {
    Mode { fourcc: Fourcc(*code), widths: width..=width, heights: height..=height, rates: rates.to_vec() }
}

fn control(id: u32, name: &str, kind: ControlKind, [min, max, default]: [i64; 3]) -> Control {
    let menu = (min..=max).take_while(|_| kind == Menu).map(|value| (value, value.to_string())).collect();
    Control { id, name: name.into(), kind, min, max, step: 1, default, menu, read_only: false, inactive: false }
}

fn camera(name: &str, driver: &str, bus: &str, modes: Vec<Mode>, controls: Vec<Control>) -> Script {
    Script {
        capabilities: Capabilities { name: name.into(), driver: driver.into(), bus: bus.into(), is_camera: true },
        values: controls.iter().map(|control| (control.id, control.default)).collect(),
        modes,
        controls,
        ..Script::default()
    }
}

/// A USB 2 webcam on Linux 4.9, which reaches its full rate at its full size only in MJPEG.
pub fn webcam(bus: &str) -> Script {
    let modes = vec![
        mode(b"YUYV", 64, 48, &[30.0, 15.0]),
        mode(b"YUYV", 128, 96, &[10.0]),
        mode(b"H264", 128, 96, &[60.0]),
        mode(b"MJPG", 64, 48, &[30.0]),
        mode(b"MJPG", 128, 96, &[60.0, 30.0]),
    ];
    let menu = [(1, "Manual Mode".into()), (3, "Aperture Priority Mode".into())].into();
    let controls = vec![
        Control { step: 4, ..control(V4L2_CID_GAIN, "gain", Int, [0, 100, 20]) },
        control(V4L2_CID_AUTO_WHITE_BALANCE, "white_balance_temperature_auto", Bool, [0, 1, 1]),
        control(V4L2_CID_EXPOSURE_ABSOLUTE, "exposure_absolute", Int, [3, 2047, 250]),
        Control { menu, ..control(V4L2_CID_EXPOSURE_AUTO, "exposure_auto", Menu, [0, 3, 3]) },
        Control { read_only: true, ..control(V4L2_CID_PRIVACY, "privacy", Bool, [0, 1, 0]) },
    ];
    camera("Webcam", "uvcvideo", bus, modes, controls)
}

/// A CSI sensor as Argus leaves it. The driver lists the first rate for both modes of one size.
pub fn csi(sensor: &str, bus: &str, code: &[u8; 4]) -> Script {
    let modes = vec![mode(code, 200, 120, &[21.0]), mode(code, 100, 60, &[60.0]), mode(code, 100, 60, &[60.0])];
    let controls = vec![
        control(SENSOR_MODE, "sensor_mode", Int64, [0, 2, 0]),
        control(GAIN, "gain", Int64, [16, 170, 16]),
        control(EXPOSURE, "exposure", Int64, [13, 1 << 40, 2495]),
        control(FRAME_RATE, "frame_rate", Int64, [2_000_000, 21_000_000, 21_000_000]),
        control(BYPASS_MODE, "bypass_mode", Menu, [0, 1, 0]),
        control(OVERRIDE_ENABLE, "override_enable", Menu, [0, 1, 0]),
        control(LOW_LATENCY_MODE, "low_latency_mode", Bool, [0, 1, 0]),
    ];
    let mut script = camera(&format!("vi-output, {sensor} 6-0010"), "tegra-video", bus, modes, controls);
    script.values.extend([(BYPASS_MODE, 1), (EXPOSURE, 13), (FRAME_RATE, 2_000_000)]);
    Script { sensor_rates: vec![21, 60, 120], ..script }
}
