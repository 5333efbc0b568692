//! How a frame gets from its ring slot to the kernels.

use super::gpu::Properties;
use super::needs::Needs;
use super::pixels::holds_plain_values;
use crate::backend::{Plan, Transfer};
use crate::frame::{Depth, Format};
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

/// Whether one kernel reads the frame, and asks for each of its lines once.
pub fn reads_once(plan: &Plan) -> bool {
    // With wider pixels a load takes only part of each line that it touches, and Bayer rows are read for two rows.
    let has_plain_bytes = holds_plain_values(&plan.layout) && plan.layout.depth() == Depth::EIGHT;
    let has_one_reader = match &plan.classes[..] {
        [class] if class.baseline.is_none() => true,
        _ => !Needs::of_each(plan).any(|needs| needs.plane_of_matches),
    };
    let reads_again = plan.demand.has(Field::Channels)
        || Needs::of_each(plan).any(|needs| needs.histogram || needs.levels || needs.colors || needs.window.is_some());
    has_plain_bytes && has_one_reader && !reads_again
}

/// The bytes of a frame that the kernels read for this plan.
pub fn needed_bytes(plan: &Plan) -> Range<usize> {
    if plan.demand.has(Field::Channels) || Needs::of_each(plan).any(|needs| needs.colors || needs.window.is_some()) {
        return 0..plan.layout.byte_len();
    }
    let (mut first, mut last) = (plan.roi.y as usize, plan.roi.bottom() as usize - 1);
    if let Format::Bayer(_) = plan.layout.format() {
        (first, last) = (first & !1, last | 1);
    }
    plan.layout.row(0, first).start..plan.layout.row(0, last).end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::DetectSettings;
    use crate::frame::{BayerOrder, Layout};

    #[test]
    fn only_aligned_bytes_of_luma_are_read_once() {
        let is_read_once = |width, format, bits| {
            let layout = Layout::packed(width, 4, format, Depth::bits(bits)).unwrap();
            reads_once(&Plan::new(layout, &DetectSettings::default(), &[].into()).unwrap())
        };
        assert!(is_read_once(64, Format::Gray, 8) && is_read_once(64, Format::Nv12, 8));
        assert!(!is_read_once(66, Format::Gray, 8) && !is_read_once(64, Format::Gray, 10));
        for format in [Format::Yuyv, Format::Rgb, Format::Bayer(BayerOrder::Rggb)] {
            assert!(!is_read_once(64, format, 8), "{format:?}");
        }
    }
}
