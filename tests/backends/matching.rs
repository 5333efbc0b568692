//! Decides which pixels match and what they weigh, one pixel at a time.

use super::samples::{is_clipped, rgb, value};
use centroidd::backend::{ClassPlan, ColorRange, Difference, Plan, Polarity, Reference, Segmenter, otsu_values};
use std::collections::BTreeMap;
use std::sync::Arc;

/// By the name of each class that adapts: its reference, and the state of each pixel.
#[derive(Default)]
pub struct Backgrounds(BTreeMap<String, Option<Adapting>>);

type Adapting = (Arc<Reference>, Vec<i64>);

/// One class's pixels, for the full frame in raster order.
pub struct Matches {
    pub mask: Vec<bool>,
    pub weights: Vec<u16>,
    pub saturated: Vec<bool>,
}

impl Matches {
    pub fn of_each_class(pixels: &[u8], plan: &Plan, backgrounds: &mut Backgrounds) -> Vec<Self> {
        let mut scene = Scene { pixels, plan, width: plan.layout.width() as usize, values: Vec::new() };
        scene.values = scene.each(|x, y| value(pixels, &plan.layout, x, y));
        backgrounds.0.retain(|name, _| plan.classes.iter().any(|class| class.name == *name));
        plan.classes
            .iter()
            .map(|class| scene.matches(class, backgrounds.0.entry(class.name.clone()).or_default()))
            .collect()
    }
}

struct Scene<'a> {
    pixels: &'a [u8],
    plan: &'a Plan,
    width: usize,
    values: Vec<i64>,
}

impl Scene<'_> {
    fn matches(&self, class: &ClassPlan, adapting: &mut Option<Adapting>) -> Matches {
        let allowed = |mask: Vec<bool>| self.each(|x, y| mask[y * self.width + x] && self.is_allowed(x, y));
        let (mask, intensities) = self.segment(&class.segmenter, adapting);
        let mut mask = allowed(mask);
        for (radius, spreading) in [(class.open, false), (class.open, true), (class.close, true), (class.close, false)]
        {
            if radius > 0 {
                mask = self.spread(&mask, spreading, radius as usize);
            }
        }
        let weight = |&intensity: &i64| class.baseline.map_or(1, |baseline| baseline.abs_diff(intensity.max(0) as u16));
        Matches {
            mask: allowed(mask),
            weights: intensities.iter().map(weight).collect(),
            saturated: self.each(|x, y| {
                class.baseline.is_some() && is_clipped(self.pixels, &self.plan.layout, self.plan.yuv, x, y)
            }),
        }
    }

    /// Whether each pixel matches, and the value or the difference that it is weighed by.
    fn segment(&self, segmenter: &Segmenter, adapting: &mut Option<Adapting>) -> (Vec<bool>, Vec<i64>) {
        let within = |numbers: Vec<i64>, (min, max): (u16, u16)| {
            (numbers.iter().map(|number| (min.into()..=max.into()).contains(number)).collect(), numbers)
        };
        let earlier = adapting.take();
        match segmenter {
            Segmenter::Brightness(range) => within(self.values.clone(), range.clone().into_inner()),
            Segmenter::Otsu { max } => {
                let mut histogram = vec![0; 1 << self.plan.layout.depth().bits];
                self.each(|x, y| histogram[self.value(x, y) as usize] += u32::from(self.is_allowed(x, y)));
                within(self.values.clone(), otsu_values(&histogram, *max).into_inner())
            }
            Segmenter::Color(range) => {
                let color = |x, y| rgb(self.pixels, &self.plan.layout, self.plan.yuv, x, y);
                (self.each(|x, y| is_within(color(x, y), range)), self.values.clone())
            }
            Segmenter::Background { reference, rate, difference } => {
                let mut states = match earlier {
                    Some((known, states)) if *rate > 0 && Arc::ptr_eq(&known, reference) => states,
                    _ => self.each(|x, y| i64::from(reference.value(x as u32, y as u32)) << 16 | 0x8000),
                };
                let differences = self.each(|x, y| {
                    let state = &mut states[y * self.width + x];
                    let above = self.value(x, y) - (*state >> 16);
                    *state += above * i64::from(*rate) * i64::from(self.is_in_roi(x, y));
                    signed(above, difference)
                });
                *adapting = (*rate > 0).then(|| (Arc::clone(reference), states));
                within(differences, (difference.min, difference.max))
            }
            Segmenter::Local { radius, difference } => {
                let window = self.window_sums(&self.values, *radius as usize);
                let differences = self.each(|x, y| {
                    let (sum, count) = window(x, y);
                    signed(self.value(x, y) * count - sum, difference).div_euclid(count)
                });
                within(differences, (difference.min, difference.max))
            }
            Segmenter::Nothing => (self.each(|_, _| false), self.values.clone()),
        }
    }

    /// A pixel becomes `spreading` if one within `radius` and in the ROI is: dilation for true, else erosion.
    fn spread(&self, mask: &[bool], spreading: bool, radius: usize) -> Vec<bool> {
        let sources = self.each(|x, y| i64::from(self.is_in_roi(x, y) && mask[y * self.width + x] == spreading));
        let window = self.window_sums(&sources, radius);
        self.each(|x, y| (window(x, y).0 > 0) == spreading)
    }

    /// Gives the sum and the count of the `numbers` within `radius` of a pixel.
    fn window_sums(&self, numbers: &[i64], radius: usize) -> impl Fn(usize, usize) -> (i64, i64) {
        let (width, height) = (self.width, self.plan.layout.height() as usize);
        let mut before = vec![vec![0; width + 1]; height + 1];
        self.each(|x, y| {
            before[y + 1][x + 1] = numbers[y * width + x] + before[y][x + 1] + before[y + 1][x] - before[y][x]
        });
        move |x, y| {
            let (left, right) = (x.saturating_sub(radius), width.min(x + radius + 1));
            let (top, bottom) = (y.saturating_sub(radius), height.min(y + radius + 1));
            let sum = before[bottom][right] - before[bottom][left] - before[top][right] + before[top][left];
            (sum, ((right - left) * (bottom - top)) as i64)
        }
    }

    fn each<T>(&self, mut at: impl FnMut(usize, usize) -> T) -> Vec<T> {
        let raster = (0..self.plan.layout.height() as usize).flat_map(|y| (0..self.width).map(move |x| (x, y)));
        raster.map(|(x, y)| at(x, y)).collect()
    }

    fn value(&self, x: usize, y: usize) -> i64 {
        self.values[y * self.width + x]
    }

    fn is_in_roi(&self, x: usize, y: usize) -> bool {
        let roi = self.plan.roi;
        (roi.x..roi.right()).contains(&(x as u32)) && (roi.y..roi.bottom()).contains(&(y as u32))
    }

    fn is_allowed(&self, x: usize, y: usize) -> bool {
        self.is_in_roi(x, y)
            && self.plan.mask.as_ref().is_none_or(|mask| mask.row(y as u32)[x / 64] >> (x % 64) & 1 == 1)
    }
}

fn signed(above: i64, difference: &Difference) -> i64 {
    match difference.polarity {
        Polarity::Lighter => above,
        Polarity::Darker => -above,
        Polarity::Both => above.abs(),
    }
}

fn is_within([red, green, blue]: [i64; 3], range: &ColorRange) -> bool {
    let max = red.max(green).max(blue);
    let chroma = max - red.min(green).min(blue);
    let sixths = if max == red {
        (green - blue).rem_euclid(6 * chroma.max(1))
    } else if max == green {
        2 * chroma + blue - red
    } else {
        4 * chroma + red - green
    };
    let [from, to] = range.hue.map(|bound| i64::from(bound) * chroma.max(1));
    let hue = 6000 * sixths;
    let [palest, purest] = range.saturation.map(|bound| i64::from(bound) * max.max(1));
    (if from <= to { from <= hue && hue <= to } else { from <= hue || hue <= to })
        && (palest..=purest).contains(&(10_000 * chroma))
        && range.value.contains(&(max as u16))
}
