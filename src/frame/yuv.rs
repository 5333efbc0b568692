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
    /// The Y of white.
    pub y_white: i32,
    /// The most that rounding Y, U and V can have taken from a channel.
    pub rounding: i32,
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
        if !layout.format().is_yuv() {
            return None;
        }
        let (full_scale, step) = (i32::from(layout.depth().full_scale()), 1 << (layout.depth().bits - 8));
        let stretch = |levels: i32| f64::from(full_scale) / f64::from(levels * step);
        let (y_black, y_gain, chroma_gain) =
            if layout.encoding().is_full_range { (0, 1.0, 1.0) } else { (16 * step, stretch(219), stretch(224)) };
        let [red, green, blue] = layout.encoding().matrix.shares();
        let (rv, bu) = (2.0 * (1.0 - red) * chroma_gain, 2.0 * (1.0 - blue) * chroma_gain);
        let [y_gain, rv, gu, gv, bu] = [y_gain, rv, -bu * blue / green, -rv * red / green, bu]
            .map(|real| (real * f64::from(1 << Self::FRACTION_BITS)).round() as i32);
        let (y_white, rounding) = (layout.white().into(), (y_gain + bu) / 2);
        Some(Self { y_gain, y_black, chroma_zero: 128 * step, rv, gu, gv, bu, full_scale, y_white, rounding })
    }

    /// Whether red, green or blue was at full scale. Pure red comes back as 254, so a colour is
    /// given the benefit of its rounding. A grey is not.
    #[inline(always)]
    pub fn is_clipped(&self, [y, u, v]: [u16; 3]) -> bool {
        let (u, v) = (i32::from(u) - self.chroma_zero, i32::from(v) - self.chroma_zero);
        let lift = (self.rv * v).max(self.gu * u + self.gv * v).max(self.bu * u);
        lift + lift.min(self.rounding) >= self.y_gain * (self.y_white - i32::from(y))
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

impl Layout {
    /// The highest value that the signal reaches, which in limited-range video is below full scale.
    pub fn white(&self) -> u16 {
        let is_limited = self.format().is_yuv() && !self.encoding().is_full_range;
        if is_limited { 235 << (self.depth().bits - 8) } else { self.depth().full_scale() }
    }
}

impl Format {
    fn is_yuv(self) -> bool {
        match self {
            Self::Yuyv | Self::Uyvy | Self::Yuv | Self::Nv12 | Self::Planar { .. } => true,
            Self::Gray | Self::Rgb | Self::Bgr | Self::Rgba | Self::Bayer(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, YuvEncoding};

    fn video(bits: u8, matrix: YuvMatrix, is_full_range: bool) -> Layout {
        let layout = Layout::packed(2, 2, Format::Planar { x_shift: 1, y_shift: 1 }, Depth::bits(bits));
        layout.unwrap().with_encoding(YuvEncoding { matrix, is_full_range })
    }

    #[test]
    fn white_follows_the_range_and_the_depth() {
        let white = |bits, is_full_range| video(bits, YuvMatrix::Bt709, is_full_range).white();
        assert_eq!([white(8, false), white(10, false), white(8, true), white(10, true)], [235, 940, 255, 1023]);
        assert_eq!(Layout::packed(2, 2, Format::Gray, Depth::EIGHT).unwrap().white(), 255);
    }

    #[test]
    fn a_clipped_channel_is_seen_through_any_encoding() {
        for matrix in [YuvMatrix::Bt601, YuvMatrix::Bt709, YuvMatrix::Bt2020] {
            for (is_full_range, black, luma, chroma) in [(false, 16.0, 219.0, 224.0), (true, 0.0, 255.0, 255.0)] {
                let layout = video(8, matrix, is_full_range);
                let (yuv, shares) = (YuvToRgb::of(&layout).unwrap(), matrix.shares());
                let encode = |rgb: [u8; 3]| {
                    let [r, g, b] = rgb.map(|sample| f64::from(sample) / 255.0);
                    let y = shares[0] * r + shares[1] * g + shares[2] * b;
                    let [u, v] = [(b - y) / (1.0 - shares[2]), (r - y) / (1.0 - shares[0])];
                    [black + luma * y, 128.0 + chroma * u / 2.0, 128.0 + chroma * v / 2.0]
                        .map(|x| x.round().min(255.0) as u16)
                };
                for (a, b) in (0..=250).flat_map(|a| (0..=250).step_by(5).map(move |b| (a, b))) {
                    for (top, is_clipped) in [(255, true), (250, false)] {
                        for rgb in [[top, a, b], [a, top, b], [a, b, top]] {
                            assert_eq!(yuv.is_clipped(encode(rgb)), is_clipped, "{rgb:?} in {layout:?}");
                        }
                    }
                }
                assert!(yuv.is_clipped([layout.white(), 128, 128]) && !yuv.is_clipped([layout.white() - 1, 128, 128]));
            }
        }
    }
}
