//! How a frame gets from its ring slot to the kernels.

use super::gpu::Properties;
use super::job::is_segmented_first;
use crate::backend::{ClassPlan, Plan, Segmenter, Transfer};
use crate::frame::Format;
use centroidd_client::Field;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Route {
    Mapped,
    /// A Jetson's GPU does not cache pinned memory, so only one pass in whole lines reads it well.
    MappedIfReadOnce,
    Copied,
    /// For benchmarks: the address of an earlier copy.
    Resident(Option<u64>),
}

impl Route {
    pub fn new(transfer: Transfer, gpu: &Properties) -> Self {
        match transfer {
            Transfer::Mapped => Self::Mapped,
            Transfer::Auto if gpu.is_integrated => Self::MappedIfReadOnce,
            Transfer::Auto | Transfer::Copied => Self::Copied,
        }
    }
}

/// Whether one kernel reads the frame, in whole lines.
pub fn reads_once(plan: &Plan) -> bool {
    let is_read_in_lines = |class: &ClassPlan| !matches!(class.segmenter, Segmenter::Otsu { .. } | Segmenter::Color(_));
    let has_one_reader = match &plan.classes[..] {
        [class] if class.baseline.is_none() => true,
        classes => !classes.iter().any(is_segmented_first),
    };
    has_one_reader && !plan.demand.has(Field::Channels) && plan.classes.iter().all(is_read_in_lines)
}

/// The bytes of a frame that the kernels read for this plan.
pub fn needed_bytes(plan: &Plan) -> Range<usize> {
    let reads_more = |class: &ClassPlan| matches!(class.segmenter, Segmenter::Color(_) | Segmenter::Local { .. });
    if plan.demand.has(Field::Channels) || plan.classes.iter().any(reads_more) {
        return 0..plan.layout.byte_len();
    }
    let (mut first, mut last) = (plan.roi.y as usize, plan.roi.bottom() as usize - 1);
    if let Format::Bayer(_) = plan.layout.format() {
        (first, last) = (first & !1, last | 1);
    }
    plan.layout.row(0, first).start..plan.layout.row(0, last).end
}
