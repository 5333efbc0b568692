//! The built-in scenes: noisy frames whose objects are the bright pixels.

use super::Input;
use crate::backend::MAX_OBJECTS;
use crate::config::Config;
use crate::frame::{Depth, Format, Layout};
use crate::source::Image;
use anyhow::Result;
use fastrand::Rng;

#[derive(Clone, Copy)]
enum Shapes {
    /// Fifty for each 1080p frame's worth of pixels.
    Discs,
    /// One object that fills the frame.
    Giant,
    /// Squares of this side, half of them bright.
    Noise(usize),
}

#[derive(Clone, Copy)]
enum Storage {
    Gray,
    Gray16,
    Yuyv,
}

/// A name, what is drawn, how it is stored, and the settings of its one class.
const SCENES: &[(&str, Shapes, Storage, &str)] = &[
    ("discs", Shapes::Discs, Storage::Gray, ""),
    ("giant", Shapes::Giant, Storage::Gray, ""),
    ("noise16", Shapes::Noise(16), Storage::Gray, ""),
    ("noise4", Shapes::Noise(4), Storage::Gray, ""),
    ("noise1", Shapes::Noise(1), Storage::Gray, ""),
    ("discs-yuyv", Shapes::Discs, Storage::Yuyv, ""),
    ("discs-16-bit", Shapes::Discs, Storage::Gray16, ""),
    ("discs-weighted", Shapes::Discs, Storage::Gray, "weighting = 'intensity'"),
    ("whole-weighted", Shapes::Discs, Storage::Gray, "weighting = 'intensity'\nsplit = false\nmin = 0"),
];

/// Each scene at the configured `source.width` and `source.height`, or 1080p, with every object returned.
pub fn built_in(config: &Config) -> impl Iterator<Item = Result<Input>> {
    let size = (config.source.width.unwrap_or(1920), config.source.height.unwrap_or(1080));
    SCENES.iter().map(move |&(name, shapes, storage, class)| {
        let mut config = config.clone();
        config.detect.max_objects = MAX_OBJECTS;
        config.class = [("object".to_owned(), toml::from_str(class)?)].into();
        Ok(Input { name: name.to_owned(), image: paint(size, shapes, storage)?, config })
    })
}

fn paint((width, height): (u32, u32), shapes: Shapes, storage: Storage) -> Result<Image> {
    let layout = match storage {
        Storage::Gray => Layout::packed(width, height, Format::Gray, Depth::EIGHT),
        Storage::Gray16 => Layout::packed(width, height, Format::Gray, Depth::SIXTEEN),
        Storage::Yuyv => Layout::packed(width, height, Format::Yuyv, Depth::EIGHT),
    }?;
    let mut random = Rng::with_seed(1);
    let mut bytes = Vec::with_capacity(layout.byte_len());
    for is_object in draw(width as usize, height as usize, shapes, &mut random) {
        let value = if is_object { 185 } else { 15 } + random.u8(..=30);
        match storage {
            Storage::Gray => bytes.push(value),
            Storage::Gray16 => bytes.extend([value, value]),
            Storage::Yuyv => bytes.extend([value, 128]),
        }
    }
    Ok(Image { layout, bytes })
}

fn draw(width: usize, height: usize, shapes: Shapes, random: &mut Rng) -> Vec<bool> {
    let mut mask = vec![matches!(shapes, Shapes::Giant); width * height];
    match shapes {
        Shapes::Giant => {}
        Shapes::Discs => {
            for _ in 0..(50 * width * height).div_ceil(1920 * 1080) {
                let (x, y, radius) = (random.usize(..width), random.usize(..height), random.usize(5..35));
                for row in y.saturating_sub(radius)..height.min(y + radius + 1) {
                    let reach = (radius.pow(2) - row.abs_diff(y).pow(2)).isqrt();
                    mask[row * width..][x.saturating_sub(reach)..width.min(x + reach + 1)].fill(true);
                }
            }
        }
        Shapes::Noise(grain) => {
            for band in mask.chunks_mut(grain * width) {
                band[..width].chunks_mut(grain).for_each(|cell| cell.fill(random.bool()));
                (width..band.len()).step_by(width).for_each(|row| band.copy_within(..width, row));
            }
        }
    }
    mask
}
