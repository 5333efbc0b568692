//! Reads a few pixels of any layout. Whole frames are for the back ends.

use super::{Channel, Format, Layout, YuvToRgb};
use std::ops::Range;

/// The share of red, green and blue in a pixel's value, out of 256.
pub const LUMA: [u8; 3] = [77, 150, 29];

#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    layout: Layout,
    bytes: &'a [u8],
    channels: [Channel; 4],
    yuv: Option<YuvToRgb>,
}

impl<'a> Pixels<'a> {
    pub fn new(layout: &Layout, bytes: &'a [u8]) -> Self {
        let channels = layout.channels();
        let channels = std::array::from_fn(|index| channels[index % channels.len()]);
        Self { layout: *layout, bytes, channels, yuv: YuvToRgb::of(layout) }
    }

    /// For another frame of the same layout. Unlike [`Self::new`], it allocates nothing.
    pub fn over(self, bytes: &[u8]) -> Pixels<'_> {
        Pixels { layout: self.layout, bytes, channels: self.channels, yuv: self.yuv }
    }

    /// Gives `take` the values of some pixels of row `y`.
    #[inline]
    pub fn each_value(&self, y: u32, columns: Range<usize>, mut take: impl FnMut(u16)) {
        let is_stored = self.layout.format() == Format::Gray || self.yuv.is_some();
        if is_stored && self.channels[0].step == 1 {
            let row = &self.bytes[self.channels[0].at_pixel(0, y as usize)..];
            return row[columns].iter().for_each(|&value| take(value.into()));
        }
        for x in columns {
            let weighed = |rgb: [u16; 3]| {
                rgb.iter().zip(LUMA).map(|(&sample, share)| u32::from(sample) * u32::from(share)).sum::<u32>()
            };
            take(if is_stored {
                self.sample(0, x as u32, y)
            } else {
                ((weighed(self.rgb(x as u32, y)) + 128) >> 8) as u16
            });
        }
    }

    /// Whether it is white, or at the limit of one colour.
    #[inline]
    pub fn is_clipped(&self, x: u32, y: u32) -> bool {
        let colors = if self.layout.format() == Format::Rgba { 3 } else { self.layout.channel_count() };
        match self.yuv {
            Some(yuv) => yuv.is_clipped([0, 1, 2].map(|channel| self.sample(channel, x, y))),
            None => (0..colors).any(|channel| self.sample(channel, x, y) == self.layout.depth().full_scale()),
        }
    }

    /// The sample of a channel that serves pixel (x, y).
    #[inline]
    pub fn sample(&self, channel: usize, x: u32, y: u32) -> u16 {
        let (bytes, depth) =
            (&self.bytes[self.channels[channel].at_pixel(x as usize, y as usize)..], self.layout.depth());
        match depth.bytes() {
            1 => bytes[0].into(),
            _ => u16::from_le_bytes([bytes[0], bytes[1]]) >> depth.shift & depth.full_scale(),
        }
    }

    /// At the frame's depth.
    #[inline]
    pub fn rgb(&self, x: u32, y: u32) -> [u16; 3] {
        let sample = |channel| self.sample(channel, x, y);
        match (self.layout.format(), self.yuv) {
            (Format::Gray, _) => [sample(0); 3],
            (Format::Bayer(_), _) => {
                [sample(0), (u32::from(sample(1)) + u32::from(sample(2))).div_ceil(2) as u16, sample(3)]
            }
            (_, Some(yuv)) => yuv.convert([0, 1, 2].map(sample)),
            (_, None) => [0, 1, 2].map(sample),
        }
    }
}
