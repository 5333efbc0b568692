//! The one conversion from Y, U and V to R, G and B. It is in integers, so every back end agrees.

use super::{Format, Layout, YuvMatrix};

/// Coefficients with [`Self::FRACTION_BITS`] bits after the point. No step overflows at 16 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct YuvToRgb {
    pub y_gain: i32,
    pub y_black: i32,
    pub chroma_zero: i32,
    /// What V adds to red, U and V to green, and U to blue.
    pub rv: i32,
    pub gu: i32,
    pub gv: i32,
    pub bu: i32,
    pub full_scale: i32,
}

impl YuvMatrix {
    /// The shares of red, green and blue in Y.
    pub fn shares(self) -> [f64; 3] {
        let (red, blue) = match self {
            Self::Bt601 => (0.299, 0.114),
            Self::Bt709 => (0.2126, 0.0722),
            Self::Bt2020 => (0.2627, 0.0593),
        };
        [red, 1.0 - red - blue, blue]
    }
}

impl YuvToRgb {
    pub const FRACTION_BITS: u32 = 13;
    /// Added before the fraction is dropped, to round.
    pub const HALF: i32 = 1 << (Self::FRACTION_BITS - 1);

    /// `None` unless the layout holds Y, U and V.
    pub fn of(layout: &Layout) -> Option<Self> {
        if matches!(layout.format, Format::Gray | Format::Rgb | Format::Bgr | Format::Rgba | Format::Bayer(_)) {
            return None;
        }
        let (full_scale, step) = (i32::from(layout.depth.full_scale()), 1 << (layout.depth.bits - 8));
        let stretch = |levels: i32| f64::from(full_scale) / f64::from(levels * step);
        let (y_black, y_gain, chroma_gain) =
            if layout.encoding.is_full_range { (0, 1.0, 1.0) } else { (16 * step, stretch(219), stretch(224)) };
        let [red, green, blue] = layout.encoding.matrix.shares();
        let (rv, bu) = (2.0 * (1.0 - red) * chroma_gain, 2.0 * (1.0 - blue) * chroma_gain);
        let [y_gain, rv, gu, gv, bu] = [y_gain, rv, -bu * blue / green, -rv * red / green, bu]
            .map(|real| (real * f64::from(1 << Self::FRACTION_BITS)).round() as i32);
        Some(Self { y_gain, y_black, chroma_zero: 128 * step, rv, gu, gv, bu, full_scale })
    }

    /// At the samples' own depth.
    #[inline(always)]
    pub fn convert(&self, [y, u, v]: [u16; 3]) -> [u16; 3] {
        let luma = self.y_gain * (i32::from(y) - self.y_black) + Self::HALF;
        let (u, v) = (i32::from(u) - self.chroma_zero, i32::from(v) - self.chroma_zero);
        let channel = |chroma: i32| ((luma + chroma) >> Self::FRACTION_BITS).max(0).min(self.full_scale) as u16;
        [channel(self.rv * v), channel(self.gu * u + self.gv * v), channel(self.bu * u)]
    }
}
