//! [`YuvToRgb::convert`] for bytes, to the same results in 16-bit steps, which put twice as many in a vector.

use crate::frame::YuvToRgb;

/// Each coefficient is cut in two at this bit, and the two parts' products are summed apart.
const LOW_BITS: u32 = 7;

/// A high part and a low part.
type Split = [i16; 2];

#[derive(Clone, Copy)]
pub struct ByteYuv {
    y_gain: Split,
    /// What the middle of Y gives, with the half that rounds.
    middle: Split,
    rv: Split,
    gu: Split,
    gv: Split,
    bu: Split,
}

impl ByteYuv {
    /// `yuv` must be for 8 bits.
    pub fn new(yuv: &YuvToRgb) -> Self {
        let split = |number: i32| {
            let high = (number + (1 << (LOW_BITS - 1))) >> LOW_BITS;
            [high as i16, (number - (high << LOW_BITS)) as i16]
        };
        let middle = yuv.y_gain * (128 - yuv.y_black) + YuvToRgb::HALF;
        let [y_gain, middle, rv, gu, gv, bu] = [yuv.y_gain, middle, yuv.rv, yuv.gu, yuv.gv, yuv.bu].map(split);
        Self { y_gain, middle, rv, gu, gv, bu }
    }

    #[inline(always)]
    pub fn convert(self, y: u8, u: u8, v: u8) -> (u8, u8, u8) {
        let (y, u, v) = (i16::from(y) - 128, i16::from(u) - 128, i16::from(v) - 128);
        let times = |[high, low]: Split, sample: i16| [high * sample, low * sample];
        let plus = |one: Split, other: Split| [one[0] + other[0], one[1] + other[1]];
        let luma = plus(times(self.y_gain, y), self.middle);
        // Only a sum that is far above full scale can saturate.
        let channel = |[high, low]: Split| {
            let sum = (luma[0] + ((luma[1] + low) >> LOW_BITS)).saturating_add(high);
            let level = (sum >> (YuvToRgb::FRACTION_BITS - LOW_BITS)).max(0);
            level.min(255) as u8
        };
        let green = plus(times(self.gu, u), times(self.gv, v));
        (channel(times(self.rv, v)), channel(green), channel(times(self.bu, u)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, Format, Layout, YuvEncoding, YuvMatrix};

    #[test]
    fn every_colour_in_every_encoding_is_exact() {
        for matrix in [YuvMatrix::Bt601, YuvMatrix::Bt709, YuvMatrix::Bt2020] {
            for is_full_range in [false, true] {
                let layout = Layout::packed(2, 2, Format::Yuyv, Depth::EIGHT).unwrap();
                let wide = YuvToRgb::of(&layout.with_encoding(YuvEncoding { matrix, is_full_range })).unwrap();
                let narrow = ByteYuv::new(&wide);
                for colour in 0..1_u32 << 24 {
                    let [y, u, v, _] = colour.to_le_bytes();
                    let ((red, green, blue), exact) =
                        (narrow.convert(y, u, v), wide.convert([y.into(), u.into(), v.into()]));
                    assert!(exact == [red, green, blue].map(u16::from), "{y}, {u}, {v} in {wide:?}");
                }
            }
        }
    }
}
