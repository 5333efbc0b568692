//! What NVIDIA's driver for CSI cameras needs beyond plain V4L2.

use super::controls::{Controls, Values};
use super::device::{Capabilities, Control, Device, ImageFormat, Mode};
use super::fault::{During, Fault};
use super::mode::{Wish, reaches};

pub const SENSOR_MODE: u32 = 0x009a_2008;
pub const GAIN: u32 = 0x009a_2009;
pub const EXPOSURE: u32 = 0x009a_200a;
pub const FRAME_RATE: u32 = 0x009a_200b;
pub const BYPASS_MODE: u32 = 0x009a_2064;
pub const OVERRIDE_ENABLE: u32 = 0x009a_2065;
pub const LOW_LATENCY_MODE: u32 = 0x009a_206d;
pub const PREFERRED_STRIDE: u32 = 0x009a_206e;

/// The widest alignment that any board's capture hardware wants of a row. Some drivers do not pad to it themselves.
pub const STRIDE_ALIGN: u32 = 256;

/// Sensors without a colour filter, whose drivers name a Bayer format because the stock kernel has no grey one.
const MONO_SENSORS: [&str; 3] = ["ov9281", "ov9282", "ov7251"];

/// The generations of capture hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tegra {
    /// Nano and TX1.
    X1,
    X2,
    /// Xavier, Orin and later.
    Xavier,
}

impl Tegra {
    /// Goes by the hardware's address in the bus name, which unlike the device tree is there in a container too.
    pub fn detect(camera: &Capabilities) -> Option<Self> {
        camera.driver.contains("tegra").then(|| match &camera.bus {
            bus if bus.contains("54080000") => Self::X1,
            bus if bus.contains("15700000") => Self::X2,
            _ => Self::Xavier,
        })
    }

    /// How far up its 16-bit word the hardware puts a sample of `bits` bits.
    pub fn bit_shift(self, bits: u8) -> u8 {
        match self {
            Self::X1 => 0,
            Self::X2 => 14u8.saturating_sub(bits),
            Self::Xavier => 16 - bits,
        }
    }
}

pub fn is_mono(camera: &Capabilities) -> bool {
    MONO_SENSORS.iter().any(|sensor| camera.name.contains(sensor))
}

/// Switches to `mode`, or to the one that the configuration's `sensor_mode` names, and returns the
/// control values to go with it. `set_format` must follow each change of `sensor_mode`.
pub fn enter_mode(
    device: &dyn Device,
    configured: &Controls,
    wish: &Wish,
    modes: &[Mode],
    mode: &Mode,
    set_format: impl Fn(&Mode) -> Result<u32, Fault>,
) -> Result<Values, Fault> {
    // Sensor modes are numbered as the sizes are listed. A size may come twice, at different rates.
    let sensor_modes: Vec<_> = (0..).zip(modes.iter().filter(|other| other.fourcc == mode.fourcc)).collect();
    let controls = device.controls();
    let named = configured.wanted(&controls, SENSOR_MODE);
    let mut candidates: Vec<_> = sensor_modes.iter().filter(|&&(number, _)| Some(number) == named).collect();
    if candidates.is_empty() {
        candidates.extend(sensor_modes.iter().filter(|(_, other)| other.largest() == mode.largest()));
    }

    let mut presets = Values::new();
    for &(number, mode) in candidates {
        if let Some(control) = find(&controls, SENSOR_MODE) {
            device.write_control(control, number).during("choose the sensor mode")?;
        }
        let stride = set_format(mode)?;
        // Ranges change with the mode.
        let controls = device.controls();
        presets = mode_presets(&controls, wish.fps, stride);
        presets.insert(SENSOR_MODE, number);
        let fastest = find(&controls, FRAME_RATE).map(|rate| rate.max as f64 / rate_unit(rate));
        if fastest.zip(wish.fps).is_none_or(|(fastest, fps)| reaches(fastest, fps)) {
            break;
        }
    }
    Ok(presets)
}

fn mode_presets(controls: &[Control], fps: Option<f64>, stride: u32) -> Values {
    // Argus leaves the bypass on, and no frames come. Without the override, controls set before streaming are lost.
    let mut presets = Values::from([
        (BYPASS_MODE, 0),
        (OVERRIDE_ENABLE, 1),
        (LOW_LATENCY_MODE, 1),
        (PREFERRED_STRIDE, stride.into()),
    ]);
    // These three rest at their minimum, so the override alone would give dark frames at 2 fps.
    presets.extend([GAIN, EXPOSURE].into_iter().filter_map(|id| Some((id, find(controls, id)?.default))));
    if let Some(rate) = find(controls, FRAME_RATE) {
        let wanted = fps.map_or(rate.max, |fps| (fps * rate_unit(rate)).round() as i64);
        presets.insert(FRAME_RATE, wanted.min(rate.max).max(rate.min));
    }
    presets
}

/// The frame rate, which this driver keeps in a control instead of the stream parameters.
pub fn fps(device: &dyn Device) -> Option<f64> {
    let controls = device.controls();
    let rate = find(&controls, FRAME_RATE)?;
    Some(device.read_control(rate).ok()? as f64 / rate_unit(rate)).filter(|&fps| fps > 0.0)
}

pub fn check_stride(image: &ImageFormat) -> Option<String> {
    let stride = image.planes.first()?.stride;
    (stride % 64 != 0).then(|| format!("rows are {stride} bytes apart, not a multiple of 64: frames may be skewed"))
}

/// NVIDIA's sensor drivers count millionths of a frame a second, and some vendors' thousandths.
fn rate_unit(rate: &Control) -> f64 {
    if rate.max >= 1_000_000 { 1e6 } else { 1e3 }
}

fn find(controls: &[Control], id: u32) -> Option<&Control> {
    controls.iter().find(|control| control.id == id)
}
