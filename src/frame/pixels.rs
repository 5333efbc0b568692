//! Reads single pixels of any layout, where speed matters little.

use super::{Channel, Format, Layout, YuvToRgb};

pub struct Pixels<'a> {
    layout: Layout,
    bytes: &'a [u8],
    channels: Vec<Channel>,
    yuv: Option<YuvToRgb>,
}

impl<'a> Pixels<'a> {
    pub fn new(layout: &Layout, bytes: &'a [u8]) -> Self {
        Self { layout: *layout, bytes, channels: layout.channels(), yuv: YuvToRgb::of(layout) }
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
