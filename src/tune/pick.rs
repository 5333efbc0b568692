//! Suggests a class's bounds from a click on an object.

use super::color::Hsv;
use super::seen::Seen;
use super::snap::{median, snap};
use serde::Serialize;
use std::collections::HashSet;

/// How far from the click, in pixels, the object is sampled.
const REACH: u32 = 40;
/// How much a neighbour may differ from the clicked pixel and be the same object. Shading moves value most.
const LIKENESS: Hsv = Hsv { hue: 15.0, saturation: 25.0, value: 25.0 };
/// Added each side of what was sampled, for other light and other sides of the object.
const MARGIN: Hsv = Hsv { hue: 8.0, saturation: 15.0, value: 15.0 };
/// The share of the sample at each end that is taken for noise.
const OUTLIERS: f32 = 0.02;
/// The frame's median is found from about this many pixels.
const GROUND_SAMPLES: usize = 10_007;

#[derive(Debug, PartialEq, Serialize)]
pub struct Suggestion {
    /// The pixel that was taken.
    at: [u32; 2],
    /// Unset for a grey source.
    color: Option<ColorBounds>,
    brightness: BrightnessBounds,
}

#[derive(Debug, PartialEq, Serialize)]
struct ColorBounds {
    /// Unset for white, grey and black.
    hue: Option<[u16; 2]>,
    saturation: [u16; 2],
    value: [u16; 2],
}

/// One is set, halfway between the object and the rest of the frame.
#[derive(Debug, PartialEq, Serialize)]
struct BrightnessBounds {
    min: Option<u16>,
    max: Option<u16>,
}

/// The click may have missed by `slack` pixels. `None` outside the frame.
pub fn suggest(seen: &Seen, x: u32, y: u32, slack: u32) -> Option<Suggestion> {
    let at @ [x, y] = is_in_frame(seen, x, y).then(|| snap(seen, [x, y], slack))?;
    let ground = median(seen.values.iter().copied().step_by((seen.values.len() / GROUND_SAMPLES) | 1).collect());
    let (pixels, picture) = (object_at(seen, x, y, ground), seen.picture());
    let colors: Vec<_> = pixels.iter().map(|&(x, y)| Hsv::from(picture(x, y))).collect();
    let object = median(pixels.iter().map(|&(x, y)| seen.value(x, y)).collect());
    let halfway = object.midpoint(ground);
    Some(Suggestion {
        at,
        color: seen.has_color().then(|| color_bounds(&colors, f32::from(seen.white) / f32::from(seen.full_scale()))),
        brightness: match object > ground {
            true => BrightnessBounds { min: Some(halfway + 1), max: None },
            false => BrightnessBounds { min: None, max: Some(halfway) },
        },
    })
}

fn is_in_frame(seen: &Seen, x: u32, y: u32) -> bool {
    x < seen.layout.width() && y < seen.layout.height()
}

/// The clicked pixel, then those like it that are connected to it.
fn object_at(seen: &Seen, x: u32, y: u32, ground: u16) -> Vec<(u32, u32)> {
    let picture = seen.picture();
    let clicked = Hsv::from(picture(x, y));
    // By the samples, as a brightened picture burns out.
    let value = f32::from(seen.value(x, y));
    let percent = value.max(seen.white.into()) / 100.0;
    // Only its value keeps a faint grey object from running into the `ground`.
    let contrast = if clicked.is_colorful() { 4.0 * percent + value } else { (value - f32::from(ground)).abs() };
    let tolerance = (LIKENESS.value * percent).min(contrast / 2.0);
    let is_alike = |(x, y)| {
        let color = Hsv::from(picture(x, y));
        (!clicked.is_colorful() || color.hue_from(clicked).abs() <= LIKENESS.hue)
            && (color.saturation - clicked.saturation).abs() <= LIKENESS.saturation
            && (f32::from(seen.value(x, y)) - value).abs() <= tolerance
    };
    let is_near =
        |(column, row): (u32, u32)| column.abs_diff(x).max(row.abs_diff(y)) <= REACH && is_in_frame(seen, column, row);
    let (mut pixels, mut visited) = (vec![(x, y)], HashSet::from([(x, y)]));
    let mut next = 0;
    while let Some(&(x, y)) = pixels.get(next) {
        let around = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)].into_iter();
        pixels.extend(around.filter(|&at| is_near(at) && visited.insert(at) && is_alike(at)));
        next += 1;
    }
    pixels
}

/// The first of `colors` is the clicked one. `dimming` turns their values into shares of full scale.
fn color_bounds(colors: &[Hsv], dimming: f32) -> ColorBounds {
    let clicked = colors[0];
    let span = |of: &dyn Fn(Hsv) -> f32, margin: f32| {
        let mut sample: Vec<_> = colors.iter().copied().map(of).collect();
        sample.sort_by(f32::total_cmp);
        let outliers = (sample.len() as f32 * OUTLIERS) as usize;
        [sample[outliers] - margin, sample[sample.len() - 1 - outliers] + margin]
    };
    let percent = |[low, high]: [f32; 2]| [low.floor(), high.ceil()].map(|bound| bound.clamp(0.0, 100.0) as u16);
    let hue = span(&|color| color.hue_from(clicked), MARGIN.hue);
    ColorBounds {
        hue: clicked.is_colorful().then(|| hue.map(|turn| (clicked.hue + turn).round().rem_euclid(360.0) as u16)),
        saturation: percent(span(&|color| color.saturation, MARGIN.saturation)),
        value: percent(span(&|color| color.value, MARGIN.value).map(|value| value * dimming)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, Format, Layout};

    /// A square of the given colours, column by column, at (10, 10).
    fn scene(ground: [u8; 3], object: &[[u8; 3]]) -> Seen {
        let side = 10..10 + object.len() as u32;
        let color = |x, y| if side.contains(&x) && side.contains(&y) { object[x as usize - 10] } else { ground };
        Seen::painted([30, 30], color)
    }

    #[test]
    fn red_wraps_through_zero_and_takes_in_its_shaded_side() {
        let seen = scene([0, 0, 200], &[[200, 0, 20], [200, 0, 0], [150, 15, 0]]);
        let bounds = ColorBounds { hue: Some([346, 14]), saturation: [85, 100], value: [43, 94] };
        assert_eq!(suggest(&seen, 11, 11, 0).unwrap().color, Some(bounds));
    }

    #[test]
    fn one_bright_pixel_is_split_from_the_ground() {
        let suggestion = suggest(&scene([20; 3], &[[220; 3]]), 10, 10, 0).unwrap();
        assert_eq!(suggestion.brightness, BrightnessBounds { min: Some(121), max: None });
        assert_eq!(suggestion.color.unwrap().hue, None);
    }

    #[test]
    fn a_faint_speck_is_not_taken_for_the_ground() {
        let suggestion = suggest(&scene([140; 3], &[[120; 3]; 2]), 13, 13, 4).unwrap();
        assert_eq!((suggestion.at, suggestion.brightness), ([11, 11], BrightnessBounds { min: None, max: Some(130) }));
    }

    #[test]
    fn a_dark_object_gets_an_upper_bound() {
        let seen = scene([200; 3], &[[40; 3]; 5]);
        let gray = Layout::packed(30, 30, Format::Gray, Depth::EIGHT).unwrap();
        let seen = Seen::new(gray, seen.bytes.into_iter().step_by(3).collect()).unwrap();
        let brightness = BrightnessBounds { min: None, max: Some(120) };
        assert_eq!(suggest(&seen, 12, 12, 0), Some(Suggestion { at: [12, 12], color: None, brightness }));
    }

    #[test]
    fn a_brightened_picture_gives_values_at_the_source_depth() {
        let deep = Layout::packed(30, 30, Format::Rgb, Depth::bits(12)).unwrap();
        let samples = scene([0; 3], &[[0, 153, 0]; 3]).bytes.into_iter().map(|sample| 4 * u16::from(sample));
        let seen = Seen::new(deep, samples.flat_map(u16::to_le_bytes).collect()).unwrap();
        assert_eq!(suggest(&seen, 10, 10, 0).unwrap().color.unwrap().value, [11, 19]);
    }

    #[test]
    fn corners_can_be_clicked_and_nothing_beyond() {
        let seen = scene([9; 3], &[]);
        assert!(suggest(&seen, 0, 0, 0).is_some() && suggest(&seen, 29, 29, 0).is_some());
        assert!(suggest(&seen, 30, 0, 0).is_none() && suggest(&seen, 0, u32::MAX, 0).is_none());
    }
}
