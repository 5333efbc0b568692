//! One row's runs, gathered into spans so that each component takes them in few steps.

use super::component::power_sums;
use super::runs::Runs;
use crate::frame::Rect;
use std::array::from_fn;

/// Neighbouring runs that share a label, from the first one's start to the last one's end.
#[derive(Clone, Copy, Default)]
pub struct Span {
    /// Σ xᵖ over the row's runs, up to and including this span's.
    pub totals: [u64; 4],
    pub start: u16,
    pub end: u16,
    pub label: u16,
}

/// The [`power_sums`] of one column, aligned so that it is one load.
#[repr(align(32))]
pub struct ColumnSums([u64; 4]);

impl ColumnSums {
    /// For each column of the ROI, and one past it.
    pub fn across(roi: Rect) -> Vec<Self> {
        (roi.x..=roi.right()).map(power_sums).map(Self).collect()
    }
}

pub struct Row {
    pub runs: Runs,
    spans: Vec<Span>,
    span_count: usize,
}

impl Row {
    pub fn new(width: usize) -> Self {
        Self { runs: Runs::new(width), spans: vec![Span::default(); Runs::most(width)], span_count: 0 }
    }

    pub fn clear(&mut self) {
        self.runs.clear();
        self.span_count = 0;
    }

    #[inline(always)]
    pub fn spans(&self) -> &[Span] {
        &self.spans[..self.span_count]
    }

    /// Makes the spans, given the label of each run.
    #[inline(always)]
    pub fn gather(&mut self, labels: &[u16], columns: &[ColumnSums]) {
        let (runs, spans) = (self.runs.all(), &mut self.spans[..]);
        let (mut totals, mut index, mut span_start, mut span_label) = ([0; 4], usize::MAX, 0, u16::MAX);
        // Each run rewrites its span, which costs less than a branch that noise would defeat.
        for (&[start, end], &label) in runs.iter().zip(labels) {
            let (before, after) = (&columns[usize::from(start)].0, &columns[usize::from(end)].0);
            totals = from_fn(|p| totals[p] + (after[p] - before[p]));
            let is_first = label != span_label;
            index = index.wrapping_add(usize::from(is_first));
            (span_start, span_label) = (std::hint::select_unpredictable(is_first, start, span_start), label);
            spans[index] = Span { totals, start: span_start, end, label };
        }
        self.span_count = index.wrapping_add(1);
    }
}
