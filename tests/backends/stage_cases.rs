//! Seeded frames and settings for the stages beyond a fixed brightness range.

use super::cases::{Case, Pattern, pick, random_class, random_detect, random_layout};
use centroidd::backend::{
    ClassKind, ClassSettings, DetectSettings, Exports, Images, Level, MAX_CLASSES, Mask, Plan, Polarity, Reference,
    Threshold,
};
use centroidd::frame::{Format, Layout, YuvEncoding, YuvMatrix};
use centroidd_client::Field;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Color,
    Background,
    Adapting,
    Local,
    Otsu,
    Morphology,
    Mask,
    Filters,
    Sums,
    /// Smoothing, noise, light and protection, in a class of any kind.
    Levels,
    /// The planes of a class of any kind.
    Exports,
    /// Any of the others, in each class and together.
    Mixed,
    /// Brightness at 8 bits, smoothed once or twice, for which the CPU has a way of its own.
    SmoothedBytes,
}

/// Settings from which plans and frames are drawn.
pub struct Setup {
    pub layout: Layout,
    pub detect: DetectSettings,
    pub classes: BTreeMap<String, ClassSettings>,
    pub images: Images,
    pub sums_channels: bool,
    /// By class name: what it exports, and whether it is measured.
    exports: BTreeMap<String, (Exports, bool)>,
}

impl Setup {
    pub fn random(stage: Stage, rng: &mut Rng) -> Self {
        let layout = std::iter::repeat_with(|| random_layout(rng))
            .filter(|layout| stage != Stage::Color || layout.format() != Format::Gray)
            .find(|layout| stage != Stage::SmoothedBytes || layout.depth().bits == 8)
            .unwrap();
        Self::for_layout(layout, stage, rng)
    }

    pub fn for_layout(layout: Layout, stage: Stage, rng: &mut Rng) -> Self {
        let matrix = pick(rng, &[YuvMatrix::Bt601, YuvMatrix::Bt709, YuvMatrix::Bt2020]);
        let layout = layout.with_encoding(YuvEncoding { matrix, is_full_range: rng.bool() });
        let is_masked = stage == Stage::Mask || (stage != Stage::Filters && stage != Stage::Sums && rng.u8(..4) == 0);
        let mut setup = Self {
            layout,
            detect: random_detect(rng, &layout),
            classes: BTreeMap::new(),
            images: Images { mask: is_masked.then(|| random_mask(rng, &layout)), ..Images::default() },
            sums_channels: stage == Stage::Sums || (stage == Stage::Mixed && rng.u8(..3) == 0),
            exports: BTreeMap::new(),
        };
        let counts: &[_] = if stage == Stage::Mixed { &[1, 2, 3, 4, MAX_CLASSES] } else { &[1, 1, 1, 2, 3] };
        (0..pick(rng, counts)).for_each(|index| setup.draw_class(index, stage, rng));
        setup
    }

    /// Adds or replaces a class. A reference that it had stays.
    pub fn draw_class(&mut self, index: usize, stage: Stage, rng: &mut Rng) {
        let (name, layout) = (format!("class{index}"), self.layout);
        let full_scale = layout.depth().full_scale();
        let kinds = [Stage::Color, Stage::Background, Stage::Adapting, Stage::Local, Stage::Otsu, Stage::Mixed];
        let mut class = random_class(rng, full_scale);
        let is_of_any_kind = matches!(stage, Stage::Mixed | Stage::Levels | Stage::Exports);
        match if is_of_any_kind { pick(rng, &kinds) } else { stage } {
            Stage::Color if layout.format() != Format::Gray => color(&mut class, rng),
            kind @ (Stage::Background | Stage::Adapting) => {
                difference(&mut class, ClassKind::Background, full_scale, rng);
                class.learn_rate = (kind == Stage::Adapting).then(|| pick(rng, &[1e-9, 0.01, 0.3, 0.5, 0.77, 1.0]));
                if rng.u8(..12) > 0 {
                    self.images.references.entry(name.clone()).or_insert_with(|| random_reference(rng, &layout));
                }
            }
            Stage::Local => {
                difference(&mut class, ClassKind::Local, full_scale, rng);
                let widest = pick(rng, &[3, 8, 40, 40, 300, ClassSettings::MAX_WINDOW]);
                class.window = Some(rng.u32(3..=widest) | 1);
            }
            Stage::Otsu => (class.min, class.max) = (Some(Threshold::Otsu), class.max.filter(|_| rng.u8(..3) == 0)),
            _ => {}
        }
        let has_extras = is_of_any_kind || stage == Stage::SmoothedBytes;
        let mut has = |own: Stage| stage == own || (has_extras && rng.u8(..3) == 0);
        let [has_morphology, has_filters, has_levels, has_exports] =
            [Stage::Morphology, Stage::Filters, Stage::Levels, Stage::Exports].map(&mut has);
        if has_levels && class.kind != ClassKind::Color {
            levels(&mut class, rng);
        }
        if stage == Stage::SmoothedBytes {
            class.smooth = Some(rng.u32(1..=2));
        }
        let [bits, values, differences, noise, is_rebuilt] = [(); 5].map(|()| has_exports && rng.bool());
        let differences = differences && class.kind == ClassKind::Background;
        self.exports.insert(name.clone(), (Exports { bits, values, differences, noise }, !is_rebuilt));
        if has_morphology {
            [class.open, class.close] = [(); 2].map(|()| {
                let any = rng.u32(..=ClassSettings::MAX_RADIUS);
                pick(rng, &[0, 0, 0, 1, 1, 1, 2, 3, 4, any, ClassSettings::MAX_RADIUS])
            });
        }
        if has_filters {
            class.allow_edge = rng.bool();
            let mut bound = |choices: &[f64]| (rng.u8(..3) == 0).then(|| pick(rng, choices));
            (class.min_aspect, class.max_aspect) = (bound(&[0.333, 0.5, 1.0]), bound(&[1.0, 1.5, 2.0, 16_384.0]));
            (class.min_fill, class.max_fill) = (bound(&[0.3, 0.5, 0.75]), bound(&[0.75, 0.999, 1.0]));
        }
        self.classes.insert(name, class);
    }

    pub fn plan(&self) -> Arc<Plan> {
        let mut plan = Plan::with_images(self.layout, &self.detect, &self.classes, &self.images).unwrap();
        for class in &mut plan.classes {
            (class.exports, class.is_measured) = self.exports[&class.name];
        }
        Arc::new(Plan { demand: self.sums_channels.then_some(&Field::Channels).into_iter().collect(), ..plan })
    }
}

/// A frame of light and dark, or of two colours.
pub fn paint(plan: &Arc<Plan>, rng: &mut Rng) -> Case {
    let mut case = Case::painted(Arc::clone(plan), Pattern::random(rng), rng);
    if rng.bool() {
        return case;
    }
    let (width, height, depth) = (plan.layout.width() as usize, plan.layout.height() as usize, plan.layout.depth());
    let full_scale = depth.full_scale();
    let spread = pick(rng, &[0, 3, 3, full_scale / 8]);
    for channel in plan.layout.channels() {
        let levels = [(); 2].map(|()| {
            let any = rng.u16(..=full_scale - spread);
            pick(rng, &[0, full_scale / 2, full_scale - spread, any, any, any])
        });
        for y in (0..height).step_by(1 << channel.y_shift) {
            for x in (0..width).step_by(1 << channel.x_shift) {
                let sample = levels[usize::from(case.pattern.is_bright(x, y, width, height))] + rng.u16(..=spread);
                let word = sample << depth.shift | rng.u16(..) & !(full_scale << depth.shift);
                case.pixels[channel.at_pixel(x, y)..][..depth.bytes()]
                    .copy_from_slice(&word.to_le_bytes()[..depth.bytes()]);
            }
        }
    }
    case
}

/// Round bounds are common, since pixels land exactly on them.
fn color(class: &mut ClassSettings, rng: &mut Rng) {
    let mut bounds = |whole: u32, parts: u32| {
        let pair = [(); 2].map(|()| match rng.bool() {
            true => f64::from(rng.u32(..=parts) * whole / parts),
            false => f64::from(rng.u32(..=100 * whole)) / 100.0,
        });
        (rng.u8(..4) > 0).then_some(pair)
    };
    let ordered = |[one, other]: [f64; 2]| match one.max(other) {
        high if high > 70.0 => [one.min(other), 100.0],
        high => [one.min(other) / 2.0, high],
    };
    (class.kind, class.min, class.max) = (ClassKind::Color, None, None);
    (class.hue, class.saturation, class.value) =
        (bounds(360, 12), bounds(100, 4).map(ordered), bounds(100, 5).map(ordered));
}

fn difference(class: &mut ClassSettings, kind: ClassKind, full_scale: u16, rng: &mut Rng) {
    let any = rng.u16(..=full_scale);
    let min = pick(rng, &[0, 1, 1, 2, full_scale / 16, full_scale / 4, full_scale / 4, any, full_scale]);
    let above = pick(rng, &[0, 1, full_scale / 3]);
    (class.kind, class.baseline) = (kind, None);
    class.polarity = Some(pick(rng, &[Polarity::Lighter, Polarity::Darker, Polarity::Both]));
    class.min = Some(Level::Sample(min).into());
    class.max = (rng.u8(..4) == 0).then(|| Level::Sample(min.saturating_add(above)));
}

fn levels(class: &mut ClassSettings, rng: &mut Rng) {
    class.smooth = Some(rng.u32(..=ClassSettings::MAX_SMOOTH));
    if rng.bool() {
        class.min = Some(Threshold::Sigmas(pick(rng, &[0.0, 0.3, 0.7, 1.0, 1.0, 3.5, 1000.0])));
    }
    if class.kind == ClassKind::Background {
        (class.normalize, class.protect) = (Some(rng.bool()), class.learn_rate.map(|_| rng.bool()));
    }
}

pub fn random_mask(rng: &mut Rng, layout: &Layout) -> Arc<Mask> {
    let (is_bright, is_inverted) = (random_shape(rng, layout), rng.bool());
    Arc::new(Mask::from_fn([layout.width(), layout.height()], |x, y| is_bright(x, y) != is_inverted))
}

pub fn random_reference(rng: &mut Rng, layout: &Layout) -> Arc<Reference> {
    let (is_bright, depth) = (random_shape(rng, layout), layout.depth());
    let spread = pick(rng, &[0, 3, depth.full_scale() / 2]);
    let value = |x, y| rng.u16(..=spread) ^ if is_bright(x, y) { depth.full_scale() } else { 0 };
    Arc::new(Reference::from_fn([layout.width(), layout.height()], depth.bits, value))
}

fn random_shape(rng: &mut Rng, layout: &Layout) -> impl Fn(u32, u32) -> bool + use<> {
    let (pattern, width, height) = (Pattern::random(rng), layout.width() as usize, layout.height() as usize);
    move |x, y| pattern.is_bright(x as usize, y as usize, width, height)
}
