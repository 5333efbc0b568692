//! Turns a frame of any layout into 8-bit RGB, for people to look at.

use crate::frame::{Layout, Pixels};
use image::{Rgb, RgbImage};

/// `white` is the sample value that is shown at full brightness; usually full scale.
pub fn to_rgb(layout: &Layout, pixels: &[u8], white: u16) -> RgbImage {
    let (frame, gain) = (Pixels::new(layout, pixels), 255.0 / f32::from(white.max(1)));
    let shown = |x, y| Rgb(frame.rgb(x, y).map(|sample| (f32::from(sample) * gain + 0.5) as u8));
    RgbImage::from_fn(layout.width(), layout.height(), shown)
}

/// A `white` at which a dim frame of more than 8 bits can be seen. It moves in steps of two, so
/// that video does not flicker, and lets a thousandth of the pixels burn out.
pub fn visible_white(layout: &Layout, pixels: &[u8]) -> u16 {
    if layout.depth().bits == 8 {
        return 255;
    }
    let (frame, mut by_bits) = (Pixels::new(layout, pixels), [0; 17]);
    for (x, y) in (0..layout.height()).flat_map(|y| (0..layout.width()).map(move |x| (x, y))) {
        let [red, green, blue] = frame.rgb(x, y);
        by_bits[16 - (red | green | blue).leading_zeros() as usize] += 1;
    }
    let burnt = layout.width() * layout.height() / 1000;
    let bits = (8..16).find(|&bits| by_bits[bits + 1..].iter().sum::<u32>() <= burnt).unwrap_or(16);
    u16::MAX >> (16 - bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{BayerOrder, Depth, Format, YuvEncoding, YuvMatrix};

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
