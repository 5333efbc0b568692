//! How the capture hardware and its driver differ from board to board, and from release to release.

use crate::source::v4l2::device::{Capabilities, System};
use crate::source::v4l2::l4t::L4t;
use crate::source::v4l2::pixel::ImageFormat;
use crate::source::v4l2::timing::Stamps;
use std::path::Path;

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

    /// A wrong guess here can be off by less than a frame, which no test of a single stamp would catch.
    pub fn stamps(self, system: &dyn System, is_low_latency: bool) -> Stamps {
        match (self, system.l4t()) {
            (Self::X1, Some(l4t)) if l4t < L4t(32, 5, 0) => Stamps::Monotonic,
            (Self::X1, Some(l4t)) if l4t < L4t(32, 7, 0) || !is_low_latency => Stamps::AheadOfRaw(0),
            // A buffer is stamped as it is armed, a frame before its own begins.
            (Self::X1, _) => Stamps::Misleading,
            (Self::X2 | Self::Xavier, _) => system.counter_lead_us().map_or(Stamps::Monotonic, Stamps::AheadOfRaw),
        }
    }

    /// True if the driver, when no frame comes, may give a buffer back as though it had been filled.
    pub fn hides_timeouts(self, l4t: Option<L4t>) -> bool {
        self == Self::X2 && l4t.is_none_or(|l4t| l4t < L4t(31, 0, 0))
    }

    /// How long the driver waits for a frame, unless a control says otherwise.
    pub fn timeout_ms(self) -> i64 {
        if self == Self::Xavier { 2500 } else { 200 }
    }

    /// The node that the driver opens with the caller's rights. If it cannot, the stream starts and no frames come.
    pub fn capture_channel(self, l4t: Option<L4t>) -> Option<&'static Path> {
        (self == Self::Xavier && l4t >= Some(L4t(32, 7, 3))).then_some(Path::new("/dev/capture-vi-channel0"))
    }
}

pub fn is_mono(camera: &Capabilities) -> bool {
    MONO_SENSORS.iter().any(|sensor| camera.name.contains(sensor))
}

pub fn check_stride(image: &ImageFormat) -> Option<String> {
    let stride = image.planes.first()?.stride;
    (stride % 64 != 0).then(|| format!("rows are {stride} bytes apart, not a multiple of 64: frames may be skewed"))
}
