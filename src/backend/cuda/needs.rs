//! What each kind of class asks of the GPU.

use crate::backend::{ClassPlan, Plan, Segmenter};
use crate::frame::Format;

#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Earlier kernels find its pixels, rather than `measure_tiles` as it reads them.
    pub plane_of_matches: bool,
    /// Its weights are differences, which those kernels leave in a plane.
    pub plane_of_weights: bool,
    pub histogram: bool,
    /// It reads colours, and not only values.
    pub colors: bool,
    /// It reads a window of this radius around each pixel.
    pub window: Option<u32>,
}

impl Needs {
    pub fn of(class: &ClassPlan, format: Format) -> Self {
        let (none, is_weighted) = (Self::default(), class.baseline.is_some());
        let thresholded = Self { plane_of_matches: class.open + class.close > 0, ..none };
        let subtracted = Self { plane_of_matches: true, plane_of_weights: is_weighted, ..none };
        let needs = match class.segmenter {
            Segmenter::Nothing => none,
            Segmenter::Brightness(_) => thresholded,
            Segmenter::Otsu { .. } => Self { histogram: true, ..thresholded },
            Segmenter::Color(_) => Self { plane_of_matches: true, colors: true, ..none },
            Segmenter::Background { .. } => subtracted,
            Segmenter::Local { radius, .. } => Self { window: Some(radius), ..subtracted },
        };
        // A weighted object is saturated if any channel is.
        Self { colors: needs.colors || (is_weighted && format != Format::Gray), ..needs }
    }

    pub fn of_each(plan: &Plan) -> impl Iterator<Item = Self> {
        plan.classes.iter().map(|class| Self::of(class, plan.layout.format()))
    }
}
