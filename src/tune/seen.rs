//! A frame's pixels, freed of the camera's layout.

use crate::backend::cpu::pixel_values;
use crate::frame::{Format, Layout, Pixels};
use crate::overlay::visible_white;
use crate::ring::Slot;
use anyhow::Result;

pub struct Seen {
    pub layout: Layout,
    /// As the source gave them.
    pub bytes: Vec<u8>,
    /// The sample value that is shown as 255: a dim frame of more than 8 bits is brightened.
    pub white: u16,
    /// In raster order.
    pub values: Vec<u16>,
}

impl Seen {
    pub fn new(layout: Layout, bytes: Vec<u8>) -> Result<Self> {
        let (white, values) = (visible_white(&layout, &bytes), pixel_values(layout, &Slot::holding(&bytes)?));
        Ok(Self { layout, bytes, white, values })
    }

    pub fn full_scale(&self) -> u16 {
        self.layout.depth().full_scale()
    }

    pub fn has_color(&self) -> bool {
        self.layout.format() != Format::Gray
    }

    pub fn value(&self, x: u32, y: u32) -> u16 {
        self.values[y as usize * self.layout.width() as usize + x as usize]
    }

    /// Reads red, green and blue at the frame's depth.
    pub fn pixels(&self) -> Pixels<'_> {
        Pixels::new(&self.layout, &self.bytes)
    }

    /// Reads red, green and blue as people are shown them.
    pub fn picture(&self) -> impl Fn(u32, u32) -> [u8; 3] {
        let (pixels, gain) = (self.pixels(), 255.0 / f32::from(self.white.max(1)));
        move |x, y| pixels.rgb(x, y).map(|sample| (f32::from(sample) * gain + 0.5) as u8)
    }

    #[cfg(test)]
    pub fn painted([width, height]: [u32; 2], color: impl Fn(u32, u32) -> [u8; 3]) -> Self {
        let layout = Layout::packed(width, height, Format::Rgb, crate::frame::Depth::EIGHT).unwrap();
        Self::new(layout, image::RgbImage::from_fn(width, height, |x, y| color(x, y).into()).into_raw()).unwrap()
    }
}
