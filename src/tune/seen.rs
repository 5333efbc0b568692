//! A frame's pixels, freed of the camera's layout.

use super::color::Hsv;
use crate::backend::cpu::pixel_values;
use crate::frame::{Format, Layout};
use crate::overlay::{to_rgb, visible_white};
use crate::ring::Slot;
use anyhow::Result;
use centroidd_client::Snapshot;
use image::RgbImage;

pub struct Seen {
    pub seq: u64,
    /// For people: a dim frame of more than 8 bits is brightened.
    pub picture: RgbImage,
    /// The sample value that `picture` shows as 255.
    pub white: u16,
    pub full_scale: u16,
    pub has_color: bool,
    /// In raster order.
    pub values: Vec<u16>,
}

impl Seen {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let layout = Layout::try_from(&snapshot.image)?;
        let white = visible_white(&layout, &snapshot.pixels);
        Ok(Self {
            seq: snapshot.frame.seq,
            picture: to_rgb(&layout, &snapshot.pixels, white),
            white,
            full_scale: layout.depth().full_scale(),
            has_color: layout.format() != Format::Gray,
            values: pixel_values(layout, &Slot::holding(&snapshot.pixels)?),
        })
    }

    pub fn value(&self, x: u32, y: u32) -> u16 {
        self.values[y as usize * self.picture.width() as usize + x as usize]
    }

    /// As it is in `picture`.
    pub fn color(&self, x: u32, y: u32) -> Hsv {
        Hsv::from(self.picture.get_pixel(x, y).0)
    }
}
