//! What each kind of class asks of the GPU.

use crate::backend::{ClassPlan, Plan, Segmenter};
use crate::frame::Format;

#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Earlier kernels find its pixels, rather than the one that measures them as it reads the frame.
    pub plane_of_matches: bool,
    /// Its weights are differences, which wait in a plane until they are added up.
    pub plane_of_weights: bool,
    pub histogram: bool,
    /// It reads colours, and not only values.
    pub colors: bool,
    /// It reads a window of this radius around each pixel.
    pub window: Option<u32>,
    pub levels: bool,
}

impl Needs {
    pub fn of(class: &ClassPlan, format: Format) -> Self {
        let (is_weighted, levels) = (Self::is_weighed(class), class.has_levels());
        let plane_of_matches = class.open + class.close > 0 || levels || class.exports.bits || !class.is_measured;
        let compared = Self { plane_of_matches, levels, ..Self::default() };
        let subtracted = Self { plane_of_weights: is_weighted, ..compared };
        let needs = match class.segmenter {
            Segmenter::Nothing => Self::default(),
            Segmenter::Brightness(_) | Segmenter::Otsu { .. } if levels => subtracted,
            Segmenter::Brightness(_) => compared,
            Segmenter::Otsu { .. } => Self { histogram: true, ..compared },
            Segmenter::Color(_) => Self { plane_of_matches: true, colors: true, ..compared },
            Segmenter::Background { rate: 0, .. } => subtracted,
            Segmenter::Background { .. } => Self { plane_of_matches: true, ..subtracted },
            Segmenter::Local { radius, .. } => Self { plane_of_matches: true, window: Some(radius), ..subtracted },
        };
        // A weighted object is saturated if any channel is.
        Self { colors: needs.colors || (is_weighted && format != Format::Gray), ..needs }
    }

    /// Whether the kernels add up its weights.
    pub fn is_weighed(class: &ClassPlan) -> bool {
        class.baseline.is_some() && class.is_measured
    }

    pub fn of_each(plan: &Plan) -> impl Iterator<Item = Self> {
        plan.classes.iter().map(|class| Self::of(class, plan.layout.format()))
    }
}
