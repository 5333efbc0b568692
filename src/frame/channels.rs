//! Where each channel's samples lie, whatever the format.

use super::{Format, Layout, Rect};

/// A grid of samples. Sample (i, j) serves the pixels with `(x >> x_shift, y >> y_shift) == (i, j)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// Where sample (0, 0) is in the frame's buffer.
    pub offset: usize,
    /// Bytes between rows of samples.
    pub stride: usize,
    /// Bytes between the samples of a row.
    pub step: usize,
    pub x_shift: u8,
    pub y_shift: u8,
    /// Which pixel of its cell a Bayer sample is, as (x, y).
    site: Option<(u32, u32)>,
}

impl Channel {
    /// Where the sample that serves pixel (x, y) is in the frame's buffer.
    #[inline(always)]
    pub fn at_pixel(&self, x: usize, y: usize) -> usize {
        self.offset + (y >> self.y_shift) * self.stride + (x >> self.x_shift) * self.step
    }

    /// The samples that belong to `roi`, which may be none: a Bayer sample if its own pixel is
    /// inside, and any other if it serves a pixel that is.
    pub fn samples_in(&self, roi: Rect) -> Rect {
        let span = |start: u32, end: u32, shift: u8, site: Option<u32>| match site {
            Some(site) => ((start + 1 - site) / 2, (end + 1 - site) / 2),
            None => (start >> shift, end.div_ceil(1 << shift)),
        };
        let (x, right) = span(roi.x, roi.right(), self.x_shift, self.site.map(|site| site.0));
        let (y, bottom) = span(roi.y, roi.bottom(), self.y_shift, self.site.map(|site| site.1));
        Rect { x, y, width: right - x, height: bottom - y }
    }
}

impl Layout {
    /// Grey; Y, U, V; R, G, B and perhaps A; or Bayer R, G1, G2, B, where G1 shares red's row.
    pub fn channels(&self) -> Vec<Channel> {
        let bytes = self.depth().bytes();
        let channel = |plane: usize, first: usize, step: usize, (x_shift, y_shift): (u8, u8)| Channel {
            offset: self.planes()[plane].offset + first * bytes,
            stride: self.planes()[plane].stride,
            step: step * bytes,
            x_shift,
            y_shift,
            site: None,
        };
        let full = |first| channel(0, first, self.format().samples_per_pixel(), (0, 0));
        match self.format() {
            Format::Gray | Format::Yuv | Format::Rgb | Format::Rgba => (0..self.channel_count()).map(full).collect(),
            Format::Bgr => vec![full(2), full(1), full(0)],
            Format::Yuyv => vec![full(0), channel(0, 1, 4, (1, 0)), channel(0, 3, 4, (1, 0))],
            Format::Uyvy => vec![full(1), channel(0, 0, 4, (1, 0)), channel(0, 2, 4, (1, 0))],
            Format::Nv12 => vec![full(0), channel(1, 0, 2, (1, 1)), channel(1, 1, 2, (1, 1))],
            Format::Planar { x_shift, y_shift } => {
                vec![full(0), channel(1, 0, 1, (x_shift, y_shift)), channel(2, 0, 1, (x_shift, y_shift))]
            }
            Format::Bayer(order) => {
                let (red_x, red_y) = order.red();
                let sites = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| (red_x ^ right, red_y ^ down));
                let on_site = |(x, y): (usize, usize)| {
                    let row = channel(0, x, 2, (1, 1));
                    let site = Some((x as u32, y as u32));
                    Channel { offset: row.offset + y * row.stride, stride: 2 * row.stride, site, ..row }
                };
                sites.map(on_site).into()
            }
        }
    }

    pub fn channel_count(&self) -> usize {
        match self.format() {
            Format::Gray => 1,
            Format::Rgba | Format::Bayer(_) => 4,
            _ => 3,
        }
    }
}
