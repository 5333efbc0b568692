//! The one place that knows every kind of class. Each kind's work is in a module of its own.

use super::background::Background;
use super::brightness::Brightness;
use super::local::Local;
use super::marks::intersect;
use super::rows::Rows;
use super::source::PixelSource;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::simd::Simd;
use crate::backend::{ClassPlan, Plan, Segmenter};
use std::ops::Range;

/// What a kind asks of the stages around it.
#[derive(Default)]
pub struct Needs {
    pub values: bool,
    pub histogram: bool,
    /// Room for the differences that stand in for values in its weights.
    pub differences: bool,
    /// How far above and below a row it reads.
    pub rows_around: u32,
}

impl Needs {
    pub fn of(class: &ClassPlan) -> Self {
        let values = Self { values: true, ..Self::default() };
        match class.segmenter {
            Segmenter::Color(_) => Self::default(),
            _ if class.has_levels() => Self { differences: true, ..Self::default() },
            Segmenter::Brightness(_) | Segmenter::Nothing => values,
            Segmenter::Otsu { .. } => Self { histogram: true, ..values },
            Segmenter::Background { .. } => Self { differences: true, ..values },
            Segmenter::Local { radius, .. } => Self { differences: true, rows_around: radius, ..values },
        }
    }
}

pub enum Kind {
    Brightness(Brightness),
    /// The class's index, by which [`Colors`](super::color::Colors) knows it.
    Color(usize),
    Background(Background),
    Local(Box<Local>),
    /// The class's [`Levels`](super::levels::Levels) mark its pixels.
    Leveled,
}

impl Kind {
    /// It marks `rows` in each frame. `states` are what the class has learned so far.
    pub fn new(plan: &Plan, index: usize, rows: &Range<u32>, states: &[u32]) -> Self {
        let class = &plan.classes[index];
        match &class.segmenter {
            Segmenter::Color(_) => Self::Color(index),
            _ if class.has_levels() => Self::Leveled,
            Segmenter::Brightness(values) => Self::Brightness(Brightness::within(values)),
            Segmenter::Nothing => Self::Brightness(Brightness::NOTHING),
            Segmenter::Otsu { max } => Self::Brightness(Brightness::otsu(*max)),
            Segmenter::Background { reference, rate, difference } => {
                Self::Background(Background::new(reference, *rate, *difference, plan.roi, rows, states))
            }
            Segmenter::Local { radius, difference } => {
                Self::Local(Box::new(Local::new(plan, class, *radius, *difference, rows.start)))
            }
        }
    }

    pub fn set_threshold(&mut self, least: u16) {
        match self {
            Self::Brightness(brightness) => brightness.set_threshold(least),
            Self::Color(_) | Self::Background(_) | Self::Local(_) | Self::Leveled => {}
        }
    }

    pub fn save_to(&self, states: &mut [u32]) {
        match self {
            Self::Background(background) => background.save_to(states),
            Self::Brightness(_) | Self::Color(_) | Self::Local(_) | Self::Leveled => {}
        }
    }

    /// Fills `rows` of `mask`, and of `differences` if it has them.
    pub fn mark(
        &mut self,
        simd: impl Simd,
        source: &PixelSource,
        rows: Range<u32>,
        mask: &mut BitPlane,
        differences: &mut Rows,
    ) {
        let PixelSource { pixels, values, colors, allowed } = *source;
        let target = Target { rows, mask, allowed };
        match self {
            Self::Brightness(brightness) => {
                brightness.mark(simd, source, target.rows.clone(), target.mask);
                if allowed.is_some() || target.mask.ends_within_a_word() {
                    target.fill(simd, |_, _| {});
                }
            }
            Self::Color(class) => {
                target.fill(simd, |y, words| colors.iter().for_each(|colors| colors.mark(*class, y, words)));
            }
            Self::Background(background) => {
                target.fill(simd, |y, words| background.mark(simd, y, values.row(y), differences.row_mut(y), words));
            }
            Self::Local(local) => {
                target.fill(simd, |y, words| local.mark(simd, pixels, y, values.row(y), differences.row_mut(y), words));
            }
            Self::Leveled => target.fill(simd, |_, _| {}),
        }
    }
}

struct Target<'a> {
    rows: Range<u32>,
    mask: &'a mut BitPlane,
    allowed: Option<&'a BitPlane>,
}

impl Target<'_> {
    #[inline(always)]
    fn fill(self, simd: impl Simd, mut mark: impl FnMut(u32, &mut [u64])) {
        simd.run(
            #[inline(always)]
            move || {
                for y in self.rows {
                    self.mask.write(
                        y,
                        #[inline(always)]
                        |words| {
                            mark(y, words);
                            intersect(words, self.allowed.map(|plane| plane.row(y)));
                        },
                    );
                }
            },
        );
    }
}
