//! The driver's controls. They go by name, because the sensor's had other ids in early releases.

use super::hardware::Tegra;
use crate::source::v4l2::device::{Capabilities, Control, Device, Mode, ValuesById};

pub const SENSOR_MODE: &str = "sensor_mode";
pub const GAIN: &str = "gain";
pub const EXPOSURE: &str = "exposure";
pub const FRAME_RATE: &str = "frame_rate";
pub const BYPASS_MODE: &str = "bypass_mode";
pub const OVERRIDE_ENABLE: &str = "override_enable";
pub const LOW_LATENCY_MODE: &str = "low_latency_mode";
pub const PREFERRED_STRIDE: &str = "preferred_stride";
/// It has no preset, because stopping a stream may block for as long as this.
const CAPTURE_TIMEOUT: &str = "override_capture_timeout_ms";

/// These set up the capture engine. The driver takes most of them in mid-stream too, and then stalls, or writes past
/// the end of a buffer.
const ENGINE: [&str; 9] = [
    SENSOR_MODE,
    BYPASS_MODE,
    OVERRIDE_ENABLE,
    "height_align",
    "size_align",
    "write_isp_format",
    LOW_LATENCY_MODE,
    PREFERRED_STRIDE,
    CAPTURE_TIMEOUT,
];
/// Older sensor drivers count rows: `frame_length` and `coarse_time` stand for the rate and the exposure.
const RATE: [&str; 2] = [FRAME_RATE, "frame_length"];
const BRIGHTNESS: [&str; 5] = [GAIN, EXPOSURE, "exposure_short", "coarse_time", "coarse_time_short"];

/// One second, or one frame a second, in the drivers of JetPack 3 and 4.1.
const FIXED_POINT: f64 = (1 << 22) as f64;
const MILLIONTHS: f64 = 1e6;

/// True for a control that may be written only between streams.
pub fn needs_restart(camera: &Capabilities, control: &Control) -> bool {
    Tegra::detect(camera).is_some() && ENGINE.contains(&&*control.name)
}

pub fn sets_rate(control: &Control) -> bool {
    RATE.contains(&&*control.name)
}

pub fn sets_brightness(control: &Control) -> bool {
    BRIGHTNESS.contains(&&*control.name)
}

pub fn find<'a>(controls: &'a [Control], name: &str) -> Option<&'a Control> {
    controls.iter().find(|control| control.name == name)
}

pub fn read(device: &dyn Device, name: &str) -> Option<i64> {
    device.read_control(find(&device.controls(), name)?).ok()
}

/// The values that suit `mode`, whose ranges `controls` has.
pub fn presets(controls: &[Control], mode: &Mode, fps: Option<f64>, stride: u32) -> ValuesById {
    let mut presets = ValuesById::new();
    let mut preset = |name, choose: &dyn Fn(&Control) -> i64| {
        let control = find(controls, name)?;
        let value = choose(control).min(control.max).max(control.min);
        presets.insert(control.id, value);
        Some((control, value))
    };
    // Argus leaves the bypass on, and no frames come. Without the override, controls set before streaming are lost.
    for (name, value) in [(BYPASS_MODE, 0), (OVERRIDE_ENABLE, 1), (LOW_LATENCY_MODE, 1), (PREFERRED_STRIDE, stride)] {
        preset(name, &|_| value.into());
    }
    // These three rest at their minimum, so the override alone would give dark frames at 2 fps.
    let rate = preset(FRAME_RATE, &|rate| rate_value(rate, mode, fps)).filter(|&(_, value)| value > 0);
    let timing = rate.map(|(rate, value)| (rate_unit(rate), rate_unit(rate) / value as f64));
    preset(GAIN, &|gain| gain.default);
    preset(EXPOSURE, &|exposure| match timing {
        // Such a default gives black frames. NVIDIA's drivers count seconds as they count frames a second.
        Some((unit, seconds)) if exposure.default <= exposure.min && unit >= MILLIONTHS => {
            on_step(exposure, unit * seconds / 2.0)
        }
        _ => exposure.default,
    });
    presets
}

fn rate_value(rate: &Control, mode: &Mode, fps: Option<f64>) -> i64 {
    // A fixed-point driver has one range for all of its modes, so its top may be too fast for this one.
    let listed = mode.rates.first().copied().filter(|_| rate_unit(rate) == FIXED_POINT);
    fps.or(listed).map_or(rate.max, |fps| on_step(rate, fps * rate_unit(rate)))
}

/// The nearest value that `control` can hold, its range aside.
fn on_step(control: &Control, value: f64) -> i64 {
    let (min, step) = (control.min as f64, control.step.max(1) as f64);
    (min + ((value - min) / step).round() * step) as i64
}

/// The top of the rate's range.
pub fn fastest(controls: &[Control]) -> Option<f64> {
    find(controls, FRAME_RATE).map(|rate| rate.max as f64 / rate_unit(rate))
}

/// The frame rate, which this driver keeps in a control instead of the stream parameters.
pub fn fps(device: &dyn Device) -> Option<f64> {
    let controls = device.controls();
    let rate = find(&controls, FRAME_RATE)?;
    Some(device.read_control(rate).ok()? as f64 / rate_unit(rate)).filter(|&fps| fps > 0.0)
}

pub fn check_rate(device: &dyn Device, fps: f64) -> Option<String> {
    let tegra = Tegra::detect(device.capabilities())?;
    let timeout_ms = read(device, CAPTURE_TIMEOUT).unwrap_or(tegra.timeout_ms());
    // A negative timeout is none.
    (0.0..=1000.0 / fps).contains(&(timeout_ms as f64)).then(|| {
        format!("at {fps} fps few frames will come, or none: this board's driver gives each up after {timeout_ms} ms")
    })
}

/// One frame a second. Nothing but the range tells: some vendors count thousandths, or whole frames.
fn rate_unit(rate: &Control) -> f64 {
    match rate.max {
        ..1000 => 1.0,
        1000..1_000_000 => 1e3,
        // No likely number of millionths is a multiple of this.
        max if max % (1 << 20) == 0 => FIXED_POINT,
        _ => MILLIONTHS,
    }
}
