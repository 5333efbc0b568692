//! Puts an open camera into the configured mode.

use super::controls::{Controls, Values};
use super::device::{Device, ImageFormat, MAX_PLANES, Mode};
use super::fault::{During, Fault};
use super::mode::{self, Wish};
use super::pixel::{Coding, Raw};
use super::tegra::{self, Tegra};
use crate::frame::{Depth, Format};
use crate::source::SourceSettings;
use std::sync::Arc;

/// What the camera agreed to.
pub struct Setup {
    pub image: ImageFormat,
    pub coding: Coding,
    pub fps: Option<f64>,
    pub tegra: Option<Tegra>,
}

impl Setup {
    /// The time from one frame to the next. A camera that does not say is taken to give 30 a second.
    pub fn period_us(&self) -> u64 {
        (1e6 / self.fps.unwrap_or(30.0)) as u64
    }
}

/// Adds to `complaints` whatever the camera replaced, clamped or refused.
pub fn set_up(
    device: &Arc<dyn Device>,
    wish: &Wish,
    settings: &SourceSettings,
    controls: &Controls,
    complaints: &mut Vec<String>,
) -> Result<Setup, Fault> {
    let tegra = Tegra::detect(device.capabilities());
    let (modes, present) = (device.modes(), device.format().during("read the format")?);
    let unreadable =
        || Fault::Failed(format!("none of its formats can be read. It offers {}", mode::offers(modes.iter())));
    let mode = wish.choose(&modes, &present).ok_or_else(unreadable)?;

    let stride_align = settings.stride_align.or(tegra.map(|_| tegra::STRIDE_ALIGN));
    let set_format = |mode: &Mode| {
        let (width, height) = wish.size_in(mode, &present);
        let stride = match (mode.fourcc.coding(), stride_align) {
            (Some(Coding::Raw(raw)), Some(align)) => {
                (width * (raw.format.samples_per_pixel() * raw.depth.bytes()) as u32).next_multiple_of(align)
            }
            _ => 0,
        };
        device.set_format(mode.fourcc, width, height, stride).during("set the format").map(|()| stride)
    };
    let presets = if tegra.is_some() {
        tegra::enter_mode(&**device, controls, wish, &modes, mode, set_format)?
    } else {
        set_format(mode)?;
        if let Some(fps) = wish.fps {
            // A refusal is reported below, with the rate that the camera has instead.
            let _ = device.set_fps(fps);
        }
        Values::new()
    };
    complaints.extend(controls.attach(device, presets));

    // Only now is the format final: a flip changes the Bayer order, for one.
    let image = device.format().during("read the format")?;
    let fps = tegra.and_then(|_| tegra::fps(&**device)).or_else(|| device.fps());
    complaints.extend(wish.disappointment(&image, fps, &modes));
    complaints.extend(tegra.and_then(|_| tegra::check_stride(&image)));
    let coding = match image.fourcc.coding().filter(|_| (1..=MAX_PLANES).contains(&image.planes.len())) {
        Some(Coding::Raw(raw)) => {
            let is_mono = settings.mono || tegra.is_some() && tegra::is_mono(device.capabilities());
            Coding::Raw(interpret(raw, is_mono, settings.bit_shift, tegra)?)
        }
        Some(Coding::Jpeg) => Coding::Jpeg,
        None => return Err(Fault::Failed(format!("it insists on {}, which cannot be read", image.fourcc))),
    };
    Ok(Setup { image, coding, fps, tegra })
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
