//! How a class decides which pixels match, in the integers that back ends compare.

use super::fit::{PlanError, reachable, same_size};
use super::images::Reference;
use super::settings::{ClassKind, ClassSettings, Level, Polarity, Threshold};
use crate::frame::{Format, Layout};
use std::ops::RangeInclusive;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segmenter {
    /// The values that match: not empty, and within full scale.
    Brightness(RangeInclusive<u16>),
    /// The values that [`otsu_values`](super::otsu_values) gives for the frame's ROI and mask.
    Otsu {
        max: u16,
    },
    Color(ColorRange),
    /// The base is the reference's value if `rate` is 0.
    ///
    /// Otherwise each pixel has a state `s`, at first [`Reference::state`], and its base is
    /// `s >> 16`. After each comparison, masked or not, `s += (value − base) × rate`, where `rate` is at
    /// most 65536. The states last as long as the class of this name adapts with this reference.
    Background {
        reference: Arc<Reference>,
        rate: u32,
        difference: Difference,
    },
    /// The base is the exact mean of the pixels within `radius`, as far as they are in the frame.
    Local {
        radius: u32,
        difference: Difference,
    },
    /// A background that is still being learned.
    Nothing,
}

/// A pixel matches if its distance from a base, signed by `polarity` and rounded down, is within
/// `min..=max`. That distance, or 0 if it is negative, stands in for the value in its weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub polarity: Polarity,
    pub min: u16,
    pub max: u16,
}

/// Inclusive bounds, which are compared with a pixel's exact hue and saturation by cross-multiplying.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColorRange {
    /// In hundredths of a degree. It wraps through 0 if the first is the larger. Grey has hue 0.
    pub hue: [u32; 2],
    /// In hundredths of a percent. Black has saturation 0.
    pub saturation: [u32; 2],
    /// For the largest of R, G and B. It may be empty.
    pub value: RangeInclusive<u16>,
}

impl ColorRange {
    /// A sixth of the hue circle.
    pub const HUE_SECTOR: u32 = 6000;
    pub const FULL_SATURATION: u32 = 10_000;

    fn new(class: &ClassSettings, full_scale: u16) -> Self {
        let hundredths = |bounds: [f64; 2]| bounds.map(|bound| (bound * 100.0).round() as u32);
        let [darkest, lightest] = class.value.unwrap_or([0.0, 100.0]);
        // Rounding the distance from the top up rounds the bound itself down.
        let lightest = full_scale - Level::Percent(100.0 - lightest).at(full_scale);
        const TURN: u32 = 6 * ColorRange::HUE_SECTOR;
        Self {
            // 360° is 0°, except as the end of the whole circle.
            hue: match class.hue.map(hundredths) {
                None | Some([0, TURN]) => [0, TURN],
                Some(bounds) => bounds.map(|bound| bound % TURN),
            },
            saturation: class.saturation.map_or([0, Self::FULL_SATURATION], hundredths),
            value: Level::Percent(darkest).at(full_scale)..=lightest,
        }
    }
}

impl Segmenter {
    /// An error reads on from the class's key.
    pub(super) fn new(
        class: &ClassSettings,
        layout: &Layout,
        reference: Option<&Arc<Reference>>,
    ) -> Result<Self, PlanError> {
        let depth = layout.depth();
        let max = class.max.map_or(u16::MAX, |max| max.at(depth.full_scale())).min(depth.full_scale());
        let min = |unset: Level| {
            // A threshold that is found in each frame may lie anywhere.
            let level = class.min.map_or(unset, |min| min.level().unwrap_or(Level::Sample(0)));
            let min = reachable("min", level, depth)?;
            if min > max {
                return Err(PlanError(format!("min ({min}) is above its max ({max}) for {}-bit frames", depth.bits)));
            }
            Ok(min)
        };
        let difference = |unset: Polarity| {
            min(ClassSettings::DEFAULT_DIFFERENCE).map(|min| Difference {
                polarity: class.polarity.unwrap_or(unset),
                min,
                max,
            })
        };
        Ok(match class.kind {
            ClassKind::Brightness if class.min == Some(Threshold::Otsu) => Self::Otsu { max },
            ClassKind::Brightness if class.max.is_some() => Self::Brightness(min(Level::Sample(0))?..=max),
            ClassKind::Brightness => Self::Brightness(min(ClassSettings::DEFAULT_BRIGHTNESS)?..=max),
            ClassKind::Color if layout.format() == Format::Gray => {
                return Err(PlanError(format!("kind = \"color\" needs colour frames, and these are {layout}")));
            }
            ClassKind::Color => Self::Color(ColorRange::new(class, depth.full_scale())),
            ClassKind::Background => {
                let difference = difference(Polarity::Both)?;
                let Some(reference) = reference.cloned() else { return Ok(Self::Nothing) };
                same_size("reference", class.reference.as_deref(), reference.size(), layout)?;
                if reference.bits() != depth.bits {
                    return Err(PlanError(format!(
                        "reference has {} bits, and the frames are {layout}",
                        reference.bits()
                    )));
                }
                let rate = class.learn_rate.filter(|&rate| rate > 0.0).map(|rate| (rate * 65_536.0).round().max(1.0));
                Self::Background { reference, rate: rate.unwrap_or(0.0) as u32, difference }
            }
            ClassKind::Local => Self::Local {
                radius: class.window.unwrap_or(ClassSettings::DEFAULT_WINDOW) / 2,
                difference: difference(Polarity::Lighter)?,
            },
        })
    }

    /// How its levels are compared. A value is its own difference from 0.
    pub(super) fn difference(&self, full_scale: u16) -> Difference {
        let [min, max] = self.matched(full_scale);
        match self {
            Self::Background { difference, .. } | Self::Local { difference, .. } => *difference,
            Self::Brightness(_) | Self::Otsu { .. } | Self::Color(_) | Self::Nothing => {
                Difference { polarity: Polarity::Lighter, min, max }
            }
        }
    }

    /// Bounds on the value, or the difference, of a pixel that matches.
    pub(super) fn matched(&self, full_scale: u16) -> [u16; 2] {
        match self {
            Self::Brightness(values) => [*values.start(), *values.end()],
            Self::Otsu { max } => [0, *max],
            Self::Background { difference, .. } | Self::Local { difference, .. } => [difference.min, difference.max],
            Self::Color(_) | Self::Nothing => [0, full_scale],
        }
    }
}
