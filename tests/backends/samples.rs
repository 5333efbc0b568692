//! Reads a frame one sample at a time, straight from each format's definition.

use centroidd::frame::{Format, Layout, Rect, YuvToRgb};
use std::collections::BTreeSet;

/// A sample's plane, its index in a row, and that row.
type Place = (usize, usize, usize);

/// The samples that serve pixel (x, y), in the order of the channels.
fn places(format: Format, x: usize, y: usize) -> [Option<Place>; 4] {
    let three = |places: [Place; 3]| [Some(places[0]), Some(places[1]), Some(places[2]), None];
    let packed = |indices: [usize; 3]| three(indices.map(|index| (0, index, y)));
    match format {
        Format::Gray => [Some((0, x, y)), None, None, None],
        Format::Yuyv => packed([2 * x, x / 2 * 4 + 1, x / 2 * 4 + 3]),
        Format::Uyvy => packed([2 * x + 1, x / 2 * 4, x / 2 * 4 + 2]),
        Format::Yuv | Format::Rgb => packed([3 * x, 3 * x + 1, 3 * x + 2]),
        Format::Bgr => packed([3 * x + 2, 3 * x + 1, 3 * x]),
        Format::Rgba => [0, 1, 2, 3].map(|channel| Some((0, 4 * x + channel, y))),
        Format::Nv12 => three([(0, x, y), (1, x / 2 * 2, y / 2), (1, x / 2 * 2 + 1, y / 2)]),
        Format::Planar { x_shift, y_shift } => {
            three([(0, x, y), (1, x >> x_shift, y >> y_shift), (2, x >> x_shift, y >> y_shift)])
        }
        Format::Bayer(order) => {
            let (red_x, red_y) = order.red();
            [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(right, down)| Some((0, x / 2 * 2 + (red_x ^ right), y / 2 * 2 + (red_y ^ down))))
        }
    }
}

fn sample(pixels: &[u8], layout: &Layout, (plane, index, y): Place) -> i64 {
    let (depth, row) = (layout.depth(), &pixels[layout.row(plane, y)]);
    match depth.bytes() {
        1 => row[index].into(),
        _ => (u16::from_le_bytes([row[2 * index], row[2 * index + 1]]) >> depth.shift & depth.full_scale()).into(),
    }
}

/// Grey and two zeros; Y, U and V; or R, G and B.
fn components(pixels: &[u8], layout: &Layout, x: usize, y: usize) -> [i64; 3] {
    let [a, b, c, d] = places(layout.format(), x, y).map(|place| place.map_or(0, |at| sample(pixels, layout, at)));
    if matches!(layout.format(), Format::Bayer(_)) { [a, (b + c + 1) / 2, d] } else { [a, b, c] }
}

/// The brightness of the pixel at (x, y).
pub fn value(pixels: &[u8], layout: &Layout, x: usize, y: usize) -> i64 {
    let [first, second, third] = components(pixels, layout, x, y);
    match layout.format() {
        Format::Rgb | Format::Rgba | Format::Bgr | Format::Bayer(_) => {
            (77 * first + 150 * second + 29 * third + 128) >> 8
        }
        _ => first,
    }
}

pub fn rgb(pixels: &[u8], layout: &Layout, yuv: Option<YuvToRgb>, x: usize, y: usize) -> [i64; 3] {
    let stored = components(pixels, layout, x, y);
    let Some(YuvToRgb { y_gain, y_black, chroma_zero, rv, gu, gv, bu, .. }) = yuv else { return stored };
    let [y_gain, y_black, zero, rv, gu, gv, bu] = [y_gain, y_black, chroma_zero, rv, gu, gv, bu].map(i64::from);
    let (luma, u, v) = (y_gain * (stored[0] - y_black), stored[1] - zero, stored[2] - zero);
    [rv * v, gu * u + gv * v, bu * u]
        .map(|more| ((luma + more + 4096) >> 13).clamp(0, layout.depth().full_scale().into()))
}

/// Whether red, green, blue or grey is at the limit of the signal. Any site of a Bayer cell counts, and alpha does not.
pub fn is_clipped(pixels: &[u8], layout: &Layout, yuv: Option<YuvToRgb>, x: usize, y: usize) -> bool {
    if let Some(yuv) = yuv {
        return yuv.is_clipped(components(pixels, layout, x, y).map(|sample| sample as u16));
    }
    let channels = if layout.format() == Format::Rgba { 3 } else { 4 };
    let mut places = places(layout.format(), x, y).into_iter().take(channels).flatten();
    places.any(|place| sample(pixels, layout, place) == i64::from(layout.white()))
}

pub fn channel_sums(pixels: &[u8], layout: &Layout, roi: Rect) -> [u64; 4] {
    let is_bayer = matches!(layout.format(), Format::Bayer(_));
    std::array::from_fn(|channel| {
        let raster = (roi.y..roi.bottom()).flat_map(|y| (roi.x..roi.right()).map(move |x| (x as usize, y as usize)));
        let counted = |(x, y)| places(layout.format(), x, y)[channel].filter(|&place| !is_bayer || place == (0, x, y));
        let each_once: BTreeSet<_> = raster.filter_map(counted).collect();
        each_once.into_iter().map(|place| sample(pixels, layout, place) as u64).sum()
    })
}
