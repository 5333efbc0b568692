//! The scripted cameras.

use super::script::Script;
use super::tegra_video::{NANO, ORIN, TX2};
use crate::source::v4l2::device::ControlKind::{Bool, Int, Int64, Menu};
use crate::source::v4l2::device::{Capabilities, Control, ControlKind, Mode};
use crate::source::v4l2::l4t::L4t;
use crate::source::v4l2::pixel::Fourcc;
use v4l::v4l_sys::*;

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

/// A CSI sensor on a release that is usual for its board.
pub fn csi(sensor: &str, bus: &str, code: &[u8; 4]) -> Script {
    let l4t = match bus {
        NANO | TX2 => L4t(32, 6, 1),
        ORIN => L4t(36, 4, 0),
        _ => L4t(35, 5, 0),
    };
    csi_on(l4t, sensor, bus, code)
}

/// A CSI sensor as Argus leaves it after a stream at 60 fps. The driver lists the first rate for both modes of one size.
pub fn csi_on(l4t: L4t, sensor: &str, bus: &str, code: &[u8; 4]) -> Script {
    let modes = vec![mode(code, 200, 120, &[21.0]), mode(code, 100, 60, &[60.0]), mode(code, 100, 60, &[60.0])];
    let first = if l4t < L4t(28, 2, 0) { 0x009a_200a } else { 0x009a_2008 };
    let (exposure, rate) =
        (|range| control(first + 2, "exposure", Int64, range), |range| control(first + 3, "frame_rate", Int64, range));
    let mut controls =
        vec![control(first, "sensor_mode", Int64, [0, 2, 0]), control(first + 1, "gain", Int64, [16, 170, 16])];
    controls.extend(if l4t < L4t(32, 0, 0) {
        [
            Control { step: 4, ..exposure([125, 1 << 22, 125]) },
            Control { step: 1 << 22, ..rate([1, 60, 30].map(|fps| fps << 22)) },
        ]
    } else {
        [exposure([13, 1 << 40, 2495]), rate([200_000, 21_000_000, 21_000_000])]
    });
    let engine = [
        (0, control(0x009a_2064, "bypass_mode", Menu, [0, 1, 0])),
        (0, control(0x009a_2065, "override_enable", Menu, [0, 1, 0])),
        (0, control(0x009a_2066, "height_align", Int, [1, 16, 1])),
        (32, control(0x009a_206d, "low_latency_mode", Bool, [0, 1, 0])),
        (32, control(0x009a_206e, "preferred_stride", Int, [0, 65535, 0])),
        (36, control(0x009a_206f, "override_capture_timeout_ms", Int, [-1, i32::MAX.into(), 2500])),
    ];
    controls.extend(engine.into_iter().filter(|&(since, _)| l4t.0 >= since).map(|(_, control)| control));

    let resting = [(0x009a_2064, 1), (first + 2, controls[2].min), (first + 3, controls[3].min)];
    let mut script = camera(&format!("vi-output, {sensor} 6-0010"), "tegra-video", bus, modes, controls);
    script.values.extend(resting);
    script.l4t = Some(l4t);
    let sensor_modes = [21, 60, 120].map(|fps| (Fourcc(*code), fps)).into();
    Script { sensor_modes, longest_exposure: script.unit() / 60, ..script }
}
