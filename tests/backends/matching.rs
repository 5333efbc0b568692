//! Decides which pixels match and what they weigh, one pixel at a time.

use super::levels::{self, Light, ONE};
use super::samples::{is_clipped, rgb, value};
use centroidd::backend::{ClassPlan, ColorRange, Difference, Plan, Polarity, Reference, Segmenter, otsu_values};
use std::collections::BTreeMap;
use std::sync::Arc;

/// By the name of each class that adapts: its reference, and the state of each pixel.
#[derive(Default)]
pub struct Backgrounds(BTreeMap<String, Option<Adapting>>);

type Adapting = (Arc<Reference>, Vec<i64>);
type Scale = fn(Light, &[(i64, i64)]) -> i64;

/// One class's pixels, for the full frame in raster order.
pub struct Matches {
    pub mask: Vec<bool>,
    pub weights: Vec<u16>,
    pub saturated: Vec<bool>,
    pub values: Vec<u16>,
    pub differences: Vec<i64>,
    pub noise: f64,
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
        let mut states = self.states(&class.segmenter, adapting.take());
        let differences = match &states {
            Some(states) => {
                let values = self.normalized(class, states, &[], Light::robust_scale);
                values.iter().zip(states).map(|(value, state)| value - (state >> 16)).collect()
            }
            None => self.values.clone(),
        };
        let levels = self.levels(class, &differences);
        let noise = match class.exports.noise || class.leveling.deviations.is_some() {
            true => levels::noise(&self.sampled(|at| Some(levels[at])), self.light().bits, class.leveling.passes),
            false => (0, 0),
        };
        let (mask, values) = self.segment(class, &levels, noise);
        let mut mask = allowed(mask);
        for (radius, spreading) in [(class.open, false), (class.open, true), (class.close, true), (class.close, false)]
        {
            if radius > 0 {
                mask = self.spread(&mask, spreading, radius as usize);
            }
        }
        let mask = allowed(mask);
        if let (Segmenter::Background { reference, rate: rate @ 1.., .. }, Some(mut states)) =
            (&class.segmenter, states.take())
        {
            self.learn(class, &mask, (*rate).into(), &mut states);
            *adapting = Some((Arc::clone(reference), states));
        }
        Matches {
            mask,
            weights: values
                .iter()
                .map(|&value| class.baseline.map_or(1, |baseline| baseline.abs_diff(value)))
                .collect(),
            saturated: self.each(|x, y| {
                class.baseline.is_some() && is_clipped(self.pixels, &self.plan.layout, self.plan.yuv, x, y)
            }),
            values,
            differences,
            noise: 1.4826 * noise.1 as f64 / ONE as f64,
        }
    }

    /// Those of a background.
    fn states(&self, segmenter: &Segmenter, earlier: Option<Adapting>) -> Option<Vec<i64>> {
        let Segmenter::Background { reference, rate, .. } = segmenter else { return None };
        Some(match earlier {
            Some((known, states)) if *rate > 0 && Arc::ptr_eq(&known, reference) => states,
            _ => self.each(|x, y| i64::from(reference.value(x as u32, y as u32)) << 16 | 0x8000),
        })
    }

    fn light(&self) -> Light {
        let (black, layout) = (self.plan.yuv.map_or(0, |yuv| yuv.y_black.into()), self.plan.layout);
        Light { black, white: layout.white().into(), bits: layout.depth().bits }
    }

    /// The values in the background's light, if the class asks for that. `ignored` may be empty.
    fn normalized(&self, class: &ClassPlan, states: &[i64], ignored: &[bool], scale: Scale) -> Vec<i64> {
        if !class.leveling.normalizes {
            return self.values.clone();
        }
        let samples = self.sampled(|at| (ignored.get(at) != Some(&true)).then(|| (self.values[at], states[at] >> 16)));
        let (light, scale) = (self.light(), scale(self.light(), &samples));
        self.values.iter().zip(states).map(|(&value, state)| light.normalized(scale, value, state >> 16)).collect()
    }

    fn learn(&self, class: &ClassPlan, mask: &[bool], rate: i64, states: &mut [i64]) {
        let protected = if class.leveling.protects { self.spread(mask, true, 7) } else { vec![false; mask.len()] };
        let values = self.normalized(class, states, &protected, Light::conserving_scale);
        self.each(|x, y| {
            let at = y * self.width + x;
            states[at] += (values[at] - (states[at] >> 16)) * rate * i64::from(self.is_in_roi(x, y) && !protected[at]);
        });
    }

    /// From the allowed pixels of the rows that stand for the frame.
    fn sampled<T>(&self, sample: impl Fn(usize) -> Option<T>) -> Vec<T> {
        let mut allowed: Vec<_> = self.each(|x, y| (x, y));
        allowed.retain(|&(x, y)| self.is_allowed(x, y));
        let step = (allowed.len().saturating_sub(1) / 131_072) | 1;
        let sampled = allowed.iter().filter(|(_, y)| (y - allowed[0].1).is_multiple_of(step));
        sampled.filter_map(|(x, y)| sample(y * self.width + x)).collect()
    }

    fn levels(&self, class: &ClassPlan, differences: &[i64]) -> Vec<i64> {
        let roi = self.plan.roi;
        let corners = [[roi.x, roi.y], [roi.right() - 1, roi.bottom() - 1]].map(|corner| corner.map(|at| at as usize));
        let window = match class.segmenter {
            Segmenter::Local { radius, .. } => Some(self.window_sums(&self.values, radius as usize)),
            _ => None,
        };
        self.each(|x, y| {
            let smoothed = match class.leveling.passes {
                passes @ 1.. if self.is_in_roi(x, y) => {
                    levels::smoothed(|[x, y]| differences[y * self.width + x], [x, y], corners, passes)
                }
                _ => differences[y * self.width + x] * ONE,
            };
            smoothed - window.as_ref().map(|window| window(x, y)).map_or(0, |(sum, count)| levels::mean(sum, count))
        })
    }

    /// Whether each pixel matches, and the value or the distance that it is weighed by.
    fn segment(&self, class: &ClassPlan, levels: &[i64], (median, deviation): (i64, i64)) -> (Vec<bool>, Vec<u16>) {
        let brightness = |(min, max)| Difference { polarity: Polarity::Lighter, min, max };
        let difference = match &class.segmenter {
            Segmenter::Brightness(range) => brightness(range.clone().into_inner()),
            Segmenter::Otsu { max } => {
                let mut histogram = vec![0; 1 << self.plan.layout.depth().bits];
                self.each(|x, y| {
                    histogram[(levels[y * self.width + x] / ONE) as usize] += u32::from(self.is_allowed(x, y))
                });
                brightness(otsu_values(&histogram, *max).into_inner())
            }
            Segmenter::Background { difference, .. } | Segmenter::Local { difference, .. } => *difference,
            Segmenter::Color(_) | Segmenter::Nothing => brightness((1, 0)),
        };
        let whole = |level: i64| signed(level, &difference).div_euclid(ONE);
        let mask = self.each(|x, y| match (&class.segmenter, class.leveling.deviations, levels[y * self.width + x]) {
            (Segmenter::Nothing, ..) => false,
            (Segmenter::Color(range), ..) => is_within(rgb(self.pixels, &self.plan.layout, self.plan.yuv, x, y), range),
            (_, Some(deviations), level) => {
                signed(level - median, &difference) << 16 >= deviation * i64::from(deviations)
                    && level.abs() / ONE <= difference.max.into()
            }
            (_, None, level) => (difference.min.into()..=difference.max.into()).contains(&whole(level)),
        });
        (mask, levels.iter().map(|&level| whole(level).max(0) as u16).collect())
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
