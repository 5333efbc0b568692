//! Turns one class's mask rows into components, and hands each on as soon as it is finished.

use super::component::{Component, Sum, power_sums};
use super::label::Labels;
use super::runs::Runs;
use super::seams::Borders;
use super::segment::MaskRow;
use super::simd::{BLOCK, Simd};
use super::survivors::Survivors;
use super::weights::Weights;
use crate::backend::Plan;
use std::array::from_fn;
use std::ops::Range;

/// Neighbouring runs of one row that share a label. They are added to their component together.
#[derive(Clone, Copy, Default)]
struct Span {
    /// Σ xᵖ over the row's runs, up to and including this span's.
    totals: [u64; 4],
    last_run: u16,
    label: u16,
}

/// A row's runs, and the spans they form.
struct Row {
    runs: Runs,
    spans: Vec<Span>,
    span_count: usize,
}

impl Row {
    fn new(width: usize) -> Self {
        Self { runs: Runs::new(width), spans: vec![Span::default(); Runs::most(width)], span_count: 0 }
    }

    #[inline(always)]
    fn spans(&self) -> &[Span] {
        &self.spans[..self.span_count]
    }

    /// `labels` has one for each run, then at least one more.
    #[inline(always)]
    fn group(&mut self, labels: &[u16], column_sums: &[[u64; 4]]) {
        let (runs, spans) = (self.runs.all(), &mut self.spans[..]);
        let (mut totals, mut index, mut previous) = ([0; 4], 0, labels[0]);
        for (run, (&[start, end], &label)) in runs.iter().zip(labels).enumerate() {
            let (before, after) = (&column_sums[usize::from(start)], &column_sums[usize::from(end)]);
            totals = from_fn(|p| totals[p] + (after[p] - before[p]));
            index += usize::from(label != previous);
            spans[index] = Span { totals, last_run: run as u16, label };
            previous = label;
        }
        self.span_count = if runs.is_empty() { 0 } else { index + 1 };
    }
}

pub struct Measurer<S> {
    left: u32,
    rows: Range<u32>,
    split: bool,
    weighted: bool,
    /// [`power_sums`] at each column of the ROI, and one past it.
    column_sums: Vec<[u64; 4]>,
    /// The latest mask, and the rows that repeat it and are not yet counted.
    mask: Vec<u64>,
    repeats: Range<u32>,
    current: Row,
    upper: Row,
    labels: Labels,
    /// By label. Those not in use are empty.
    components: Vec<Component<S>>,
    survivors: Survivors,
    borders: Borders,
}

impl<S: Sum> Measurer<S> {
    pub fn new(plan: &Plan, class: usize, rows: &Range<u32>) -> Self {
        let width = plan.roi.width as usize;
        let labels = Labels::new(width, plan.connectivity);
        Self {
            left: plan.roi.x,
            rows: rows.clone(),
            split: plan.classes[class].split,
            weighted: plan.classes[class].baseline.is_some(),
            column_sums: (plan.roi.x..=plan.roi.right()).map(power_sums).collect(),
            mask: vec![0; width.div_ceil(BLOCK)],
            repeats: 0..0,
            current: Row::new(width),
            upper: Row::new(width),
            components: vec![Component::empty(); labels.count()],
            labels,
            survivors: Survivors::new(plan, class),
            borders: Borders::new(plan.roi, rows),
        }
    }

    pub fn survivors(&mut self) -> &mut Survivors {
        &mut self.survivors
    }

    pub fn borders(&self) -> &Borders {
        &self.borders
    }

    /// Starts a new frame.
    pub fn begin(&mut self) {
        self.mask.fill(0);
        self.repeats = self.rows.start..self.rows.start;
        self.current.runs.clear();
        self.current.span_count = 0;
        self.survivors.clear();
        self.borders.clear();
    }

    /// Takes the strip's next row.
    #[inline]
    pub fn push(&mut self, simd: impl Simd, y: u32, row: &MaskRow) {
        if *row.mask == *self.mask {
            // Empty and solid rows above all: the same runs with the same labels.
            self.repeats.end = y + 1;
            if let Some(weights) = &row.weights {
                self.add_weights(simd, y, weights);
            }
            return;
        }
        simd.run(
            #[inline(always)]
            || {
                self.count_repeats();
                self.repeats = y + 1..y + 1;
                self.mask.copy_from_slice(row.mask);
                std::mem::swap(&mut self.current, &mut self.upper);
                self.current.runs.find(row.mask);
            },
        );
        simd.run(
            #[inline(always)]
            || self.label(),
        );
        simd.run(
            #[inline(always)]
            || {
                self.current.group(self.labels.current(), &self.column_sums);
                let wide_y = u64::from(y);
                self.count_rows(y, [1, wide_y, wide_y * wide_y, wide_y * wide_y * wide_y]);
            },
        );
        if let Some(weights) = &row.weights {
            self.add_weights(simd, y, weights);
        }
        if self.split {
            if y == self.rows.start {
                self.borders.set_top(self.current.runs.all());
            }
            simd.run(
                #[inline(always)]
                || self.retire(y),
            );
        }
    }

    /// Ends the frame.
    pub fn finish(&mut self) {
        self.count_repeats();
        if !self.split {
            return self.borders.hold(&std::mem::replace(&mut self.components[0], Component::empty()));
        }
        self.borders.set_bottom(self.current.runs.all(), self.labels.current(), &self.components);
        std::mem::swap(&mut self.current, &mut self.upper);
        self.retire(self.rows.end);
        self.borders.finish();
    }

    /// Without splitting, every run keeps the label 0 that it starts with.
    #[inline(always)]
    fn label(&mut self) {
        if !self.split {
            return;
        }
        let (components, borders) = (&mut self.components[..], &mut self.borders);
        self.labels.advance(
            &self.upper.runs,
            self.current.runs.all(),
            #[inline(always)]
            |kept, gone| {
                let gone = std::mem::replace(&mut components[usize::from(gone)], Component::empty());
                let kept = &mut components[usize::from(kept)];
                borders.note_merge(kept, &gone);
                kept.absorb(&gone);
            },
        );
    }

    #[inline(always)]
    fn count_repeats(&mut self) {
        if !self.repeats.is_empty() {
            let (before, after) = (power_sums(self.repeats.start), power_sums(self.repeats.end));
            self.count_rows(self.repeats.end - 1, from_fn(|q| after[q] - before[q]));
        }
    }

    /// Adds the current spans to their components, for the rows that end at `bottom` and whose Σ yᵠ are `down`.
    #[inline(always)]
    fn count_rows(&mut self, bottom: u32, down: [u64; 4]) {
        let (runs, components) = (self.current.runs.all(), &mut self.components[..]);
        let (left, weighted) = (self.left as u16, self.weighted);
        let (mut before, mut first_run) = (&[0; 4], 0);
        for Span { totals, last_run, label } in self.current.spans() {
            let along: [u64; 4] = from_fn(|p| totals[p] - before[p]);
            let (start, end) = (runs[first_run][0], runs[usize::from(*last_run)][1]);
            let component = &mut components[usize::from(*label)];
            component.cover((along[0] * down[0]) as u32, left + start, left + end - 1, bottom as u16);
            if !weighted {
                component.add(along.map(S::from), down);
            }
            (before, first_run) = (totals, usize::from(*last_run) + 1);
        }
    }

    fn add_weights(&mut self, simd: impl Simd, y: u32, weights: &Weights) {
        simd.run(
            #[inline(always)]
            || {
                let (runs, y, mut first_run) = (self.current.runs.all(), u64::from(y), 0);
                for span in self.current.spans() {
                    let columns = usize::from(runs[first_run][0])..usize::from(runs[usize::from(span.last_run)][1]);
                    let (along, saturated) = weights.sum(simd, &self.mask, columns, self.left);
                    let component = &mut self.components[usize::from(span.label)];
                    component.add(along, [1, y, y * y, y * y * y]);
                    component.saturated |= saturated;
                    first_run = usize::from(span.last_run) + 1;
                }
            },
        );
    }

    /// Hands on the upper row's components that do not reach row `y`.
    #[inline(always)]
    fn retire(&mut self, y: u32) {
        let components = &mut self.components[..];
        for span in self.upper.spans() {
            let component = &mut components[usize::from(span.label)];
            // An empty one was merged into another, or retired at an earlier span.
            if (u32::from(component.bottom) < y) & (component.area() > 0) {
                if self.borders.may_continue(component) {
                    self.borders.hold(component);
                } else {
                    self.survivors.offer(component);
                }
                *component = Component::empty();
                self.labels.release(span.label);
            }
        }
    }
}
