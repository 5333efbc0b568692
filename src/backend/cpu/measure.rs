//! Turns one class's mask rows into components, and hands each on as soon as it is finished.

use super::clipping::Clipping;
use super::component::{Component, Sum, power_sums};
use super::label::Labels;
use super::mask::{Mask, MaskRow};
use super::row::{ColumnSums, Row, Span};
use super::runs::reach;
use super::seams::Borders;
use super::simd::Simd;
use super::survivors::Survivors;
use super::weights::Weights;
use crate::backend::Plan;
use std::array::from_fn;
use std::ops::Range;

pub struct Measurer<S> {
    left: u16,
    rows: Range<u32>,
    reach: u16,
    split: bool,
    weighted: bool,
    clipping: Option<Clipping>,
    columns: Vec<ColumnSums>,
    /// The latest row. It stands for all from `current_top` on, and is counted once another differs.
    current: Box<Row>,
    current_top: u32,
    /// The row before `current_top`, and whether a component may end in it.
    upper: Box<Row>,
    upper_may_end: bool,
    labels: Labels,
    /// By label. Those not in use are empty.
    components: Vec<Component<S>>,
    survivors: Survivors,
    borders: Borders,
}

impl<S: Sum> Measurer<S> {
    pub fn new(plan: &Plan, class: usize, rows: &Range<u32>) -> Self {
        let (width, reach) = (plan.roi.width as usize, reach(plan.connectivity));
        let labels = Labels::new(width, reach);
        Self {
            left: plan.roi.x as u16,
            rows: rows.clone(),
            reach,
            split: plan.classes[class].split,
            weighted: plan.classes[class].baseline.is_some(),
            clipping: Clipping::new(plan),
            columns: ColumnSums::across(plan.roi),
            current: Box::new(Row::new(width)),
            current_top: 0,
            upper: Box::new(Row::new(width)),
            upper_may_end: false,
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
        self.current.clear();
        self.current_top = self.rows.start;
        self.survivors.clear();
        self.borders.clear();
    }

    /// Takes the strip's next row.
    #[inline(always)]
    pub fn push(&mut self, simd: impl Simd, pixels: &[u8], y: u32, row: MaskRow) {
        // A row that repeats the one before, as empty and solid rows do, keeps its runs and their labels.
        if !row.mask.equals(self.current.runs.mask()) {
            self.advance(simd, y, row.mask);
        }
        if let Some(weights) = &row.weights {
            simd.run(
                #[inline(always)]
                || self.add_weights(simd, y, weights),
            );
            if self.clipping.is_some() {
                simd.run(
                    #[inline(always)]
                    || self.note_clipping(pixels, y),
                );
            }
        }
    }

    /// Ends the frame.
    pub fn finish(&mut self) {
        self.close_current(self.rows.end);
        if !self.split {
            let whole = std::mem::replace(&mut self.components[0], Component::empty());
            if whole.area() > 0 {
                self.borders.hold(&whole);
            }
            return;
        }
        self.borders.set_bottom(self.upper.runs.all(), self.labels.of_runs(), &self.components);
        self.retire();
        self.borders.finish();
    }

    #[inline(always)]
    fn advance(&mut self, simd: impl Simd, y: u32, mask: &mut Mask) {
        simd.run(
            #[inline(always)]
            || self.close_current(y),
        );
        self.current.runs.find(simd, mask);
        // Without splitting, every run keeps the label 0 that it starts with.
        if self.split && !self.current.runs.continues(&self.upper.runs, self.reach) {
            simd.run(
                #[inline(always)]
                || self.relabel(y),
            );
        }
        self.current.gather(self.labels.of_runs(), &self.columns);
    }

    /// Counts the current row, which lasted until row `end`, and makes it the upper one.
    #[inline(always)]
    fn close_current(&mut self, end: u32) {
        let top = self.current_top;
        if end - top == 1 {
            self.count(top..end, powers(top));
        } else {
            let (before, after) = (power_sums(top), power_sums(end));
            self.count(top..end, from_fn(|q| after[q] - before[q]));
        }
        if std::mem::take(&mut self.upper_may_end) {
            self.retire();
        }
        std::mem::swap(&mut self.current, &mut self.upper);
        self.current_top = end;
    }

    #[inline(always)]
    fn relabel(&mut self, y: u32) {
        if y == self.rows.start {
            self.borders.set_top(self.current.runs.all());
        }
        let (components, borders) = (&mut self.components[..], &mut self.borders);
        self.labels.advance(
            &self.upper,
            &self.current.runs,
            #[inline(always)]
            |kept, gone| {
                let gone = std::mem::replace(&mut components[usize::from(gone)], Component::empty());
                let kept = &mut components[usize::from(kept)];
                borders.note_merge(kept, &gone);
                kept.absorb(&gone);
            },
        );
        self.upper_may_end = true;
    }

    /// Adds the current spans to their components, once for each of `rows`, whose Σ yᵠ are `down`.
    #[inline(always)]
    fn count(&mut self, rows: Range<u32>, down: [u64; 4]) {
        let (components, left, weighted) = (&mut self.components[..], self.left, self.weighted);
        let top_and_bottom = [rows.start as u16, (rows.end as u16).wrapping_sub(1)];
        let mut before = [0; 4];
        for &Span { totals, start, end, label } in self.current.spans() {
            let along: [u64; 4] = from_fn(|p| totals[p] - before[p]);
            let component = &mut components[usize::from(label)];
            component.cover((along[0] * down[0]) as u32, [left + start, left + end - 1], top_and_bottom);
            if !weighted {
                component.add(along.map(S::from), down);
            }
            before = totals;
        }
    }

    #[inline(always)]
    fn add_weights(&mut self, simd: impl Simd, y: u32, weights: &Weights) {
        let (mask, down) = (self.current.runs.mask(), powers(y));
        for span in self.current.spans() {
            let (along, saturated) = weights.sum(simd, mask, span.start.into()..span.end.into(), self.left);
            let component = &mut self.components[usize::from(span.label)];
            component.add(along, down);
            component.saturated |= saturated;
        }
    }

    #[inline(always)]
    fn note_clipping(&mut self, pixels: &[u8], y: u32) {
        let Some(clipping) = &self.clipping else { return };
        for span in self.current.spans() {
            let saturated = &mut self.components[usize::from(span.label)].saturated;
            *saturated =
                *saturated || clipping.is_in(pixels, y, self.current.runs.mask(), span.start.into()..span.end.into());
        }
    }

    /// Hands on the upper row's components that do not reach the current one.
    #[inline(always)]
    fn retire(&mut self) {
        let (components, y) = (&mut self.components[..], self.current_top);
        for span in self.upper.spans() {
            let component = &mut components[usize::from(span.label)];
            // One that was merged into another, or retired at an earlier span, is empty and fails this too.
            if u32::from(component.bottom) + 1 == y {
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

/// yᵠ for q = 0 to 3.
#[inline(always)]
fn powers(y: u32) -> [u64; 4] {
    let y = u64::from(y);
    [1, y, y * y, y * y * y]
}
