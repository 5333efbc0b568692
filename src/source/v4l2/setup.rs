//! Puts an open camera into the configured mode.

use super::controls::Controls;
use super::device::{Device, MAX_PLANES, Mode, System, ValuesById};
use super::fault::{During, Fault};
use super::mode::{self, Wish};
use super::pixel::{Coding, ImageFormat, Raw};
use super::tegra::claim::Claim;
use super::tegra::hardware::{self, Tegra};
use super::tegra::{knobs, modes};
use super::timing::Stamps;
use crate::frame::{Depth, Format};
use crate::source::SourceSettings;
use std::sync::Arc;

/// What the camera agreed to.
pub struct Agreement {
    pub image: ImageFormat,
    pub coding: Coding,
    pub fps: Option<f64>,
    pub stamps: Stamps,
    pub tegra: Option<Tegra>,
    _claim: Option<Claim>,
}

impl Agreement {
    /// The time from one frame to the next. A camera that does not say is taken to give 30 a second.
    pub fn period_us(&self) -> u64 {
        (1e6 / self.fps.unwrap_or(30.0)) as u64
    }

    /// Follows a CSI camera's rate, which is a control, and says so if it has become too low.
    pub fn follow_rate(&mut self, device: &dyn Device) -> Option<String> {
        let fps = self.tegra.and_then(|_| knobs::fps(device)).filter(|&fps| self.fps != Some(fps))?;
        self.fps = Some(fps);
        knobs::check_rate(device, fps)
    }
}

/// Adds to `complaints` whatever the camera replaced, clamped or refused.
pub fn set_up(
    system: &dyn System,
    device: &Arc<dyn Device>,
    wish: &Wish,
    settings: &SourceSettings,
    controls: &Controls,
    complaints: &mut Vec<String>,
) -> Result<Agreement, Fault> {
    let tegra = Tegra::detect(device.capabilities());
    let _claim = tegra.map(|_| Claim::new(device)).transpose()?;
    let (modes, presets) = match tegra {
        Some(_) => enter_sensor_mode(&**device, wish, settings, controls)?,
        None => (enter_mode(&**device, wish, settings)?, ValuesById::new()),
    };
    complaints.extend(controls.attach(device, presets));

    // Only now is the format final: a flip changes the Bayer order, for one.
    let image = device.format().during("read the format")?;
    let fps = tegra.and_then(|_| knobs::fps(&**device)).or_else(|| device.fps());
    complaints.extend(wish.disappointment(&image, fps, &modes));
    complaints.extend(tegra.and_then(|_| hardware::check_stride(&image)));
    complaints.extend(fps.and_then(|fps| knobs::check_rate(&**device, fps)));
    let coding = match image.fourcc.coding().filter(|_| (1..=MAX_PLANES).contains(&image.planes.len())) {
        Some(Coding::Raw(raw)) => {
            let is_mono = settings.mono || tegra.is_some() && hardware::is_mono(device.capabilities());
            Coding::Raw(interpret(raw, is_mono, settings.bit_shift, tegra)?)
        }
        Some(Coding::Jpeg) => Coding::Jpeg,
        None => return Err(Fault::Failed(format!("it insists on {}, which cannot be read", image.fourcc))),
    };
    let is_low_latency = || knobs::read(&**device, knobs::LOW_LATENCY_MODE) == Some(1);
    let stamps = tegra.map_or(Stamps::Monotonic, |tegra| tegra.stamps(system, is_low_latency()));
    Ok(Agreement { image, coding, fps, stamps, tegra, _claim })
}

/// Returns all that the camera offers.
fn enter_mode(device: &dyn Device, wish: &Wish, settings: &SourceSettings) -> Result<Vec<Mode>, Fault> {
    let (modes, present) = (device.modes(), device.format().during("read the format")?);
    let mode = choose(wish, &modes, &present)?;
    set_format(device, mode, wish.size_in(mode, &present), settings.stride_align)?;
    if let Some(fps) = wish.fps {
        // A refusal is reported later, with the rate that the camera has instead.
        let _ = device.set_fps(fps);
    }
    Ok(modes)
}

/// Returns all that a CSI camera offers, and the control values that its mode needs.
fn enter_sensor_mode(
    device: &dyn Device,
    wish: &Wish,
    settings: &SourceSettings,
    controls: &Controls,
) -> Result<(Vec<Mode>, ValuesById), Fault> {
    let (all, present) = (modes::sensor_modes(device), device.format().during("read the format")?);
    let named = controls.wanted(&device.controls(), knobs::SENSOR_MODE);
    let named = named.filter(|&number| all.iter().any(|it| it.number == number));
    let allowed: Vec<_> = all.iter().filter(|it| named.is_none_or(|number| it.number == number)).collect();
    let choices: Vec<_> = allowed.iter().map(|it| it.mode.clone()).collect();
    let align = settings.stride_align.or(Some(hardware::STRIDE_ALIGN));
    let presets = modes::enter(device, wish.fps, &allowed, choose(wish, &choices, &present)?, |mode| {
        set_format(device, mode, wish.size_in(mode, &present), align)
    })?;
    Ok((all.into_iter().map(|it| it.mode).collect(), presets))
}

fn choose<'a>(wish: &Wish, modes: &'a [Mode], present: &ImageFormat) -> Result<&'a Mode, Fault> {
    let unreadable = || format!("none of its formats can be read. It offers {}", mode::offers(modes.iter()));
    wish.choose(modes, present).ok_or_else(|| Fault::Failed(unreadable()))
}

/// Returns the stride that it asked for.
fn set_format(device: &dyn Device, mode: &Mode, (width, height): (u32, u32), align: Option<u32>) -> Result<u32, Fault> {
    let stride = match (mode.fourcc.coding(), align) {
        (Some(Coding::Raw(raw)), Some(align)) => {
            (width * (raw.format.samples_per_pixel() * raw.depth.bytes()) as u32).next_multiple_of(align)
        }
        _ => 0,
    };
    device.set_format(mode.fourcc, width, height, stride).during("set the format").map(|()| stride)
}

/// Corrects what the format's name says about its samples.
fn interpret(mut raw: Raw, is_mono: bool, bit_shift: Option<u8>, tegra: Option<Tegra>) -> Result<Raw, Fault> {
    if is_mono && matches!(raw.format, Format::Bayer(_)) {
        raw.format = Format::Gray;
    }
    if raw.depth != Depth::EIGHT {
        let bits = raw.depth.bits;
        raw.depth.shift = bit_shift.or(tegra.map(|tegra| tegra.bit_shift(bits))).unwrap_or(0);
        if raw.depth.shift > 16 - bits {
            return Err(Fault::Failed(format!("source.bit_shift can be at most {} for {bits}-bit samples", 16 - bits)));
        }
    }
    Ok(raw)
}
