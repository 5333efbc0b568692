//! The built-in scenes: noisy frames whose objects are the bright pixels, or the red ones.

use crate::backend::{ClassKind, ClassSettings, MAX_OBJECTS};
use crate::config::Setup;
use crate::frame::{BayerOrder, Depth, Format, Layout};
use crate::source::Image;
use anyhow::Result;
use centroidd_client::Field;
use fastrand::Rng;
use std::sync::Arc;

/// A frame, and the settings to look at it with.
pub struct Input {
    pub name: String,
    pub image: Image,
    pub setup: Setup,
}

#[derive(Clone, Copy)]
enum Shapes {
    /// Fifty for each 1080p frame's worth of pixels.
    Discs,
    /// Two hundred for each such frame, in rows of four that touch.
    Touching,
    /// One object that fills the frame.
    Giant,
    /// Squares of this side, half of them bright.
    Noise(usize),
    /// Thousands of objects of all sizes, in which no row repeats, as in a photograph of gravel.
    Ragged,
    Empty,
}

#[derive(Clone, Copy)]
enum Storage {
    Gray,
    Gray16,
    Yuyv,
    /// What a stock CSI camera gives.
    Bayer10,
    /// Red objects on every hue from yellow to magenta.
    ColorYuyv,
    ColorRgb,
}

/// A name, what is drawn, how it is stored, and the settings of its one class.
const SCENES: &[(&str, Shapes, Storage, &str)] = &[
    ("discs", Shapes::Discs, Storage::Gray, ""),
    ("giant", Shapes::Giant, Storage::Gray, ""),
    ("noise16", Shapes::Noise(16), Storage::Gray, ""),
    ("noise4", Shapes::Noise(4), Storage::Gray, ""),
    ("noise1", Shapes::Noise(1), Storage::Gray, ""),
    ("ragged", Shapes::Ragged, Storage::Gray, ""),
    ("discs-yuyv", Shapes::Discs, Storage::Yuyv, ""),
    ("discs-16-bit", Shapes::Discs, Storage::Gray16, ""),
    ("discs-bayer-10", Shapes::Discs, Storage::Bayer10, ""),
    ("discs-weighted", Shapes::Discs, Storage::Gray, "weighting = 'intensity'"),
    ("giant-weighted", Shapes::Giant, Storage::Gray, "weighting = 'intensity'"),
    ("whole-weighted", Shapes::Discs, Storage::Gray, "weighting = 'intensity'\nsplit = false\nmin = 0"),
    (OUTLINED, Shapes::Discs, Storage::Gray, ""),
    ("touching", Shapes::Touching, Storage::Gray, "separate = 'shape'"),
    ("color-yuyv", Shapes::Discs, Storage::ColorYuyv, RED),
    ("color-rgb", Shapes::Discs, Storage::ColorRgb, RED),
    ("background", Shapes::Discs, Storage::Gray, "kind = 'background'\nmin = 50"),
    // So slow a rate costs the same as any other, and lets objects that never move outlast the timing.
    ("adapting", Shapes::Discs, Storage::Gray, "kind = 'background'\nmin = 50\nlearn_rate = 1e-5"),
    ("local", Shapes::Discs, Storage::Gray, "kind = 'local'\nwindow = 101\nmin = 40"),
    ("otsu", Shapes::Discs, Storage::Gray, "min = 'otsu'"),
    ("open-close", Shapes::Discs, Storage::Gray, "open = 2\nclose = 2"),
    ("smooth-sigma", Shapes::Discs, Storage::Gray, "smooth = 2\nmin = '3.5 sigma'\nmin_area = 4"),
    ("smooth-local", Shapes::Discs, Storage::Gray, FAINT),
    ("protected", Shapes::Discs, Storage::Gray, PROTECTED),
];

/// The scene whose objects also get outlines and shapes.
const OUTLINED: &str = "discs-outlined";

const FAINT: &str =
    "kind = 'local'\nwindow = 101\nsmooth = 2\nmin = '3.5 sigma'\nmin_area = 4\nweighting = 'intensity'";
const PROTECTED: &str = "kind = 'background'\nmin = 50\nlearn_rate = 0.01\nprotect = true\nnormalize = true";
const RED: &str = "kind = 'color'\nhue = [340, 20]\nsaturation = [50, 100]\nvalue = [20, 100]";

/// Each scene at the configured `source.width` and `source.height`, or 1080p, with every object returned.
pub fn built_in(setup: &Setup) -> impl Iterator<Item = Result<Input>> {
    let size = (setup.config.source.width.unwrap_or(1920), setup.config.source.height.unwrap_or(1080));
    SCENES.iter().map(move |&(name, shapes, storage, class)| {
        let Setup { mut config, mut resources } = setup.clone();
        config.detect.max_objects = MAX_OBJECTS;
        if name == OUTLINED {
            config.output.fields = vec![Field::Outline, Field::Shape];
        }
        let class: ClassSettings = toml::from_str(class)?;
        if class.kind == ClassKind::Background {
            resources.references =
                [("object".to_owned(), Arc::new(paint(size, Shapes::Empty, storage)?.into()))].into();
        }
        config.class = [("object".to_owned(), class)].into();
        Ok(Input { name: name.to_owned(), image: paint(size, shapes, storage)?, setup: Setup { config, resources } })
    })
}

fn paint((width, height): (u32, u32), shapes: Shapes, storage: Storage) -> Result<Image> {
    let layout = match storage {
        Storage::Gray => Layout::packed(width, height, Format::Gray, Depth::EIGHT),
        Storage::Gray16 => Layout::packed(width, height, Format::Gray, Depth::SIXTEEN),
        Storage::Yuyv | Storage::ColorYuyv => Layout::packed(width, height, Format::Yuyv, Depth::EIGHT),
        Storage::Bayer10 => {
            Layout::packed(width, height.next_multiple_of(2), Format::Bayer(BayerOrder::Rggb), Depth::bits(10))
        }
        Storage::ColorRgb => Layout::packed(width, height, Format::Rgb, Depth::EIGHT),
    }?;
    let mut random = Rng::with_seed(1);
    let mut bytes = Vec::with_capacity(layout.byte_len());
    let mask = draw(width as usize, layout.height() as usize, shapes, &mut random);
    for (index, &is_object) in mask.iter().enumerate() {
        let value = if is_object { 185 } else { 15 } + random.u8(..=30);
        match storage {
            Storage::Gray => bytes.push(value),
            Storage::Gray16 => bytes.extend([value, value]),
            Storage::Yuyv => bytes.extend([value, 128]),
            Storage::Bayer10 => bytes.extend((u16::from(value) << 2 | random.u16(..4)).to_le_bytes()),
            // Both pixels of a pair take the colour of the first.
            Storage::ColorYuyv => {
                let color = COLORS[color_index(index & !1, mask[index & !1])].1;
                bytes.extend([color[0] + random.u8(..=10), color[1 + index % 2] + random.u8(..=4)]);
            }
            Storage::ColorRgb => {
                bytes.extend(COLORS[color_index(index, is_object)].0.map(|low| low + random.u8(..=20)))
            }
        }
    }
    Ok(Image::new(layout, bytes))
}

/// Red, yellow, green, cyan, blue and magenta, in RGB and in YUV.
const COLORS: [([u8; 3], [u8; 3]); 6] = [
    ([200, 30, 30], [85, 101, 201]),
    ([160, 160, 30], [141, 69, 135]),
    ([30, 160, 30], [107, 88, 78]),
    ([30, 160, 160], [120, 145, 69]),
    ([30, 30, 160], [55, 183, 117]),
    ([160, 30, 160], [88, 164, 174]),
];

fn color_index(pixel: usize, is_object: bool) -> usize {
    if is_object { 0 } else { 1 + pixel / 48 % 5 }
}

fn draw(width: usize, height: usize, shapes: Shapes, random: &mut Rng) -> Vec<bool> {
    let mut mask = vec![matches!(shapes, Shapes::Giant); width * height];
    let mut disc = |x: usize, y: usize, radius: usize| {
        for row in y.saturating_sub(radius)..height.min(y + radius + 1) {
            let reach = (radius.pow(2) - row.abs_diff(y).pow(2)).isqrt();
            mask[row * width..][x.saturating_sub(reach).min(width)..width.min(x + reach + 1)].fill(true);
        }
    };
    match shapes {
        Shapes::Giant | Shapes::Empty => {}
        Shapes::Discs => {
            for _ in 0..(50 * width * height).div_ceil(1920 * 1080) {
                disc(random.usize(..width), random.usize(..height), random.usize(5..35));
            }
        }
        Shapes::Touching => {
            for (x, y) in (40..height).step_by(108).flat_map(|y| (40..width).step_by(384).map(move |x| (x, y))) {
                (0..4).for_each(|place| disc(x + 32 * place, y + random.usize(..10), random.usize(18..23)));
            }
        }
        Shapes::Noise(grain) => {
            for band in mask.chunks_mut(grain * width) {
                band[..width].chunks_mut(grain).for_each(|cell| cell.fill(random.bool()));
                (width..band.len()).step_by(width).for_each(|row| band.copy_within(..width, row));
            }
        }
        Shapes::Ragged => {
            let mut field: Vec<_> = mask.iter().map(|_| random.f32() - 0.5).collect();
            // Smearing noise twice to the right and twice downward leaves lumps a few pixels across.
            for step in [1, 1, width, width] {
                (step..field.len()).for_each(|pixel| field[pixel] += 0.65 * field[pixel - step]);
            }
            mask = field.iter().map(|&height| height > 0.85).collect();
        }
    }
    mask
}
