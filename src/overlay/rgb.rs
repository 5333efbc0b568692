//! Turns a frame of any layout into 8-bit RGB, for people to look at.

use crate::frame::{Format, Layout, YuvMatrix};
use image::RgbImage;

/// `white` is the sample value that is shown at full brightness; usually full scale.
pub fn to_rgb(layout: &Layout, pixels: &[u8], white: u16) -> RgbImage {
    let frame = Samples { layout, pixels };
    let gain = 255.0 / f32::from(white.max(1));
    let yuv = YuvToRgb::new(layout);
    let mut picture = RgbImage::new(layout.width(), layout.height());
    for (x, y, pixel) in picture.enumerate_pixels_mut() {
        let (x, y) = (x as usize, y as usize);
        let at = |index| frame.at(0, index, y);
        let color = match layout.format() {
            Format::Gray => [at(x); 3],
            Format::Rgb => [0, 1, 2].map(|channel| at(3 * x + channel)),
            Format::Bgr => [2, 1, 0].map(|channel| at(3 * x + channel)),
            Format::Rgba => [0, 1, 2].map(|channel| at(4 * x + channel)),
            Format::Yuv => yuv.convert([0, 1, 2].map(|channel| at(3 * x + channel))),
            Format::Yuyv => yuv.convert([2 * x, x / 2 * 4 + 1, x / 2 * 4 + 3].map(at)),
            Format::Uyvy => yuv.convert([2 * x + 1, x / 2 * 4, x / 2 * 4 + 2].map(at)),
            Format::Nv12 => yuv.convert([at(x), frame.at(1, x & !1, y / 2), frame.at(1, x | 1, y / 2)]),
            Format::Planar { x_shift, y_shift } => {
                let [u, v] = [1, 2].map(|plane| frame.at(plane, x >> x_shift, y >> y_shift));
                yuv.convert([at(x), u, v])
            }
            Format::Bayer(order) => {
                let (red_x, red_y) = order.red();
                let cell = |dx: usize, dy: usize| frame.at(0, x & !1 | (red_x ^ dx), y & !1 | (red_y ^ dy));
                [cell(0, 0), (cell(1, 0) + cell(0, 1)) / 2.0, cell(1, 1)]
            }
        };
        pixel.0 = color.map(|value| (value * gain + 0.5) as u8);
    }
    picture
}

/// A `white` at which a dim frame of more than 8 bits can be seen. It moves in steps of two, so
/// that video does not flicker, and lets a thousandth of the samples burn out.
pub fn visible_white(layout: &Layout, pixels: &[u8]) -> u16 {
    if layout.depth().bits == 8 {
        return 255;
    }
    let frame = Samples { layout, pixels };
    let (columns, rows) = (layout.row_bytes(0) / 2, layout.rows(0));
    let mut by_bits = [0; 17];
    for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
        by_bits[16 - (frame.at(0, x, y) as u16).leading_zeros() as usize] += 1;
    }
    let bits = (8..16).find(|&bits| by_bits[bits + 1..].iter().sum::<usize>() <= columns * rows / 1000).unwrap_or(16);
    u16::MAX >> (16 - bits)
}

struct Samples<'a> {
    layout: &'a Layout,
    pixels: &'a [u8],
}

impl Samples<'_> {
    /// Sample `index` of a plane's row `y`.
    #[inline]
    fn at(&self, plane: usize, index: usize, y: usize) -> f32 {
        let (plane, depth) = (self.layout.planes()[plane], self.layout.depth());
        let bytes = &self.pixels[plane.offset + y * plane.stride + index * depth.bytes()..];
        match depth.bytes() {
            1 => bytes[0].into(),
            _ => (u16::from_le_bytes([bytes[0], bytes[1]]) >> depth.shift & depth.full_scale()).into(),
        }
    }
}

struct YuvToRgb {
    black: f32,
    neutral: f32,
    luma_gain: f32,
    chroma_gain: f32,
    /// The shares of red and blue in Y.
    shares: (f32, f32),
}

impl YuvToRgb {
    fn new(layout: &Layout) -> Self {
        let (full_scale, step) = (f32::from(layout.depth().full_scale()), f32::from(1u16 << (layout.depth().bits - 8)));
        let (black, luma_gain, chroma_gain) = match layout.encoding().is_full_range {
            true => (0.0, 1.0, 1.0),
            false => (16.0 * step, full_scale / (219.0 * step), full_scale / (224.0 * step)),
        };
        let shares = match layout.encoding().matrix {
            YuvMatrix::Bt601 => (0.299, 0.114),
            YuvMatrix::Bt709 => (0.2126, 0.0722),
            YuvMatrix::Bt2020 => (0.2627, 0.0593),
        };
        Self { black, neutral: 128.0 * step, luma_gain, chroma_gain, shares }
    }

    #[inline]
    fn convert(&self, [y, u, v]: [f32; 3]) -> [f32; 3] {
        let (luma, (of_red, of_blue)) = ((y - self.black) * self.luma_gain, self.shares);
        let red = luma + 2.0 * (1.0 - of_red) * (v - self.neutral) * self.chroma_gain;
        let blue = luma + 2.0 * (1.0 - of_blue) * (u - self.neutral) * self.chroma_gain;
        [red, (luma - of_red * red - of_blue * blue) / (1.0 - of_red - of_blue), blue]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{BayerOrder, Depth, YuvEncoding};

    #[test]
    fn one_orange_looks_the_same_in_every_layout() {
        const ORANGE: [u8; 3] = [240, 120, 20];
        let ([r, g, b], [y, u, v]) = (ORANGE, [140, 66, 188]);
        let deep = |samples: &[u8]| samples.iter().flat_map(|&sample| (u16::from(sample) << 6).to_le_bytes()).collect();
        let (plain, planar) = (YuvEncoding::default(), Format::Planar { x_shift: 1, y_shift: 1 });
        let hd = YuvEncoding { matrix: YuvMatrix::Bt709, is_full_range: false };
        for (format, depth, encoding, bytes) in [
            (Format::Rgb, Depth::EIGHT, plain, [r, g, b].repeat(4)),
            (Format::Bgr, Depth::EIGHT, plain, [b, g, r].repeat(4)),
            (Format::Rgba, Depth::EIGHT, plain, [r, g, b, 0].repeat(4)),
            (Format::Bayer(BayerOrder::Gbrg), Depth::EIGHT, plain, vec![g - 9, b, r, g + 9]),
            (Format::Yuyv, Depth::EIGHT, plain, [y, u, y, v].repeat(2)),
            (Format::Uyvy, Depth::EIGHT, plain, [u, y, v, y].repeat(2)),
            (Format::Nv12, Depth::EIGHT, hd, vec![135, 135, 135, 135, 72, 185]),
            (Format::Yuv, Depth::EIGHT, YuvEncoding::JPEG, [144, 58, 196].repeat(4)),
            (planar, Depth { bits: 10, shift: 4 }, plain, deep(&[y, y, y, y, u, v])),
        ] {
            let layout = Layout::packed(2, 2, format, depth).unwrap().with_encoding(encoding);
            for pixel in to_rgb(&layout, &bytes, depth.full_scale()).pixels() {
                assert!(pixel.0.iter().zip(ORANGE).all(|(got, want)| got.abs_diff(want) <= 2), "{layout}: {pixel:?}");
            }
        }
    }

    #[test]
    fn a_hot_pixel_does_not_darken_a_dim_frame() {
        let mut samples = vec![900u16; 2000];
        samples[7] = u16::MAX;
        let layout = Layout::packed(50, 40, Format::Gray, Depth::SIXTEEN).unwrap();
        assert_eq!(visible_white(&layout, bytemuck::cast_slice(&samples)), 1023);
    }
}
