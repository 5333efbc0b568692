//! Turns one class's bands into components, and hands them on soon after they are finished.

use super::band::Band;
use super::clipping::Clipping;
use super::component::{Component, DOUBLE_LIMIT, Line, Powers, Sum};
use super::flood::{FLOOD_LINES, Flood};
use super::label::{CHUNK, Labels};
use super::mask::{BitPlane, outermost};
use super::runs::{GUARDS, Run, Runs, reach};
use super::seams::Borders;
use super::simd::Simd;
use super::spans::Spans;
use super::store::Store;
use super::survivors::SharedSurvivors;
use super::weights::sum_bits;
use crate::backend::Plan;
use std::ops::Range;

/// From this many runs on, keeping a line's factors in registers repays a loop whose end cannot be predicted.
const CROWDED_LINE: usize = 16;

/// One class of one strip.
pub trait Measure: Send {
    /// Starts a new frame.
    fn begin(&mut self);

    /// Takes the strip's next rows.
    fn push(&mut self, pixels: &[u8], clipping: Option<&Clipping>, band: &Band);

    /// Ends the frame.
    fn finish(&mut self);

    /// The parts of objects that may go on in another strip. The other objects have gone to the survivors.
    fn borders(&self) -> &Borders;
}

pub fn measurer<V: Simd>(
    simd: V,
    plan: &Plan,
    class: usize,
    rows: &Range<u32>,
    survivors: SharedSurvivors,
) -> Box<dyn Measure> {
    // No moment exceeds the sum of the longer side's cubes in each row, or column, of the other.
    let cubes = |end: u32, times: u32| Powers::<u128>::below(end).0[3] * u128::from(times);
    let largest = cubes(plan.roi.right(), plan.roi.height).max(cubes(plan.roi.bottom(), plan.roi.width));
    if plan.classes[class].baseline.is_none() && largest < DOUBLE_LIMIT.into() {
        Box::new(Measurer::<V, f64>::new(simd, plan, class, rows, survivors))
    } else if plan.needs_wide_sums(&plan.classes[class]) {
        Box::new(Measurer::<V, u128>::new(simd, plan, class, rows, survivors))
    } else {
        Box::new(Measurer::<V, u64>::new(simd, plan, class, rows, survivors))
    }
}

struct Measurer<V, S> {
    simd: V,
    left: u16,
    rows: Range<u32>,
    split: bool,
    /// [`Powers::below`] each column and row.
    powers: Vec<Powers<S>>,
    /// Those of `runs`.
    lines: Vec<Line<S>>,
    runs: Box<Runs>,
    labels: Labels,
    flood: Flood,
    store: Store<S>,
}

impl<V: Simd, S: Sum> Measure for Measurer<V, S> {
    fn begin(&mut self) {
        self.runs.clear();
        self.store.borders.clear();
    }

    fn push(&mut self, pixels: &[u8], clipping: Option<&Clipping>, band: &Band) {
        let left = self.left;
        let spans = band.weights.as_ref().map(|weights| Spans { pixels, mask: band.mask, weights, clipping, left });
        self.simd.run(
            #[inline(always)]
            || {
                let mut waiting = band.rows.clone();
                while !waiting.is_empty() {
                    // Rows that repeat, as empty and solid ones do, are labelled once and summed together.
                    let ((rows, words), index) = (band.mask.line(waiting.clone()), self.runs.lines());
                    waiting.start = rows.end;
                    let down = self.powers[rows.end as usize].less(&self.powers[rows.start as usize]);
                    self.lines[index] = Line::new(rows, down);
                    let mut is_due = index + 1 == self.lines.len();
                    if self.flood.is_on() {
                        self.add_flooded_line(index, words, spans);
                        is_due |= index == FLOOD_LINES;
                    } else {
                        self.runs.add_line(self.simd, words);
                    }
                    // Weights cannot wait, as their values go with the band.
                    if is_due || (waiting.is_empty() && spans.is_some()) {
                        let last_line = self.flush(spans);
                        if self.split && self.lines[0].rows().end < self.rows.end {
                            self.feed_flood(last_line, words);
                        }
                    }
                }
            },
        );
    }

    fn finish(&mut self) {
        let last_line = self.flush(None);
        if self.split {
            if self.store.borders.has_neighbours() {
                self.settle(GUARDS..GUARDS + last_line.len(), self.rows.end - 1);
                let (Store { components, borders, .. }, stride) = (&mut self.store, self.runs.stride());
                let labels = self.labels.of(GUARDS..GUARDS + last_line.len());
                let runs = self.runs.all()[last_line].iter().map(|run| run.map(|place| place % stride));
                borders.set_bottom(runs, labels.iter().map(|&label| &components[usize::from(label)]));
            }
            self.settle(0..0, self.rows.end);
        } else if self.store.components[0].area() > 0 {
            self.store.borders.hold(&std::mem::take(&mut self.store.components[0]));
        }
        self.store.borders.finish();
    }

    fn borders(&self) -> &Borders {
        &self.store.borders
    }
}

impl<V: Simd, S: Sum> Measurer<V, S> {
    fn new(simd: V, plan: &Plan, class: usize, rows: &Range<u32>, survivors: SharedSurvivors) -> Self {
        let (roi, width, reach) = (plan.roi, plan.roi.width as usize, reach(plan.connectivity));
        let (runs, components) = (Runs::new(width), vec![Component::default(); Labels::most(width)]);
        Self {
            simd,
            left: roi.x as u16,
            rows: rows.clone(),
            split: plan.classes[class].split,
            powers: (0..=(roi.x + u32::from(runs.stride())).max(rows.end)).map(Powers::below).collect(),
            lines: vec![Line::new(0..0, Powers::below(0)); runs.most_lines()],
            labels: Labels::new(width, reach),
            flood: Flood::new(1 + BitPlane::pitch_for(width), runs.stride(), reach),
            runs,
            store: Store { class, components, borders: Borders::new(roi, rows), survivors },
        }
    }

    /// Labels and sums the lines that have gathered, and starts the next batch. Returns the runs of the last line,
    /// whose labels are now those of line 0.
    fn flush(&mut self, spans: Option<Spans>) -> Range<usize> {
        let (simd, lines, stride) = (self.simd, self.runs.lines(), self.runs.stride());
        simd.run(
            #[inline(always)]
            || self.runs.find(),
        );
        let mut chunk_runs = CHUNK;
        if self.split && lines > 1 && self.lines[1].rows().start == self.rows.start {
            // The seam knows these runs by their components, so each must be summed before any two are united.
            chunk_runs = 1;
            let runs = &self.runs.all()[self.runs.of_lines(1..2)];
            self.store.borders.set_top(runs.iter().map(|run| run.map(|place| place - stride)));
        }
        self.join_flood(self.runs.of_lines(0..1));
        let Range { mut start, end } = self.runs.of_lines(1..lines);
        while start < end {
            let line = usize::from(
                self.runs.all()[end.min(start + std::mem::replace(&mut chunk_runs, CHUNK)) - 1][0] / stride,
            );
            let last_line = self.runs.of_lines(line..line + 1);
            let chunk = std::mem::replace(&mut start, last_line.end)..last_line.end;
            if self.split {
                simd.run(
                    #[inline(always)]
                    || self.labels.advance(&self.runs, chunk.clone()),
                );
                self.join_flood(chunk.clone());
            }
            match spans {
                Some(spans) if S::WEIGHS => self.add_weights(chunk, spans),
                _ => self.add_runs(chunk),
            }
            if self.labels.is_full() {
                self.settle(last_line, self.lines[line].rows().end - 1);
            }
        }
        let last_line = self.runs.of_lines(lines - 1..lines);
        self.labels.carry_over(last_line.clone());
        self.runs.carry_over();
        self.flood.carry_over(lines);
        self.lines[0] = self.lines[lines - 1];
        last_line
    }

    /// `chunk` is all the runs of some lines.
    fn add_runs(&mut self, chunk: Range<usize>) {
        let (runs, labels, stride) = (&*self.runs, &self.labels, self.runs.stride());
        let (columns, lines) = (&self.powers[self.left.into()..], &self.lines[..]);
        let components = &mut self.store.components[..];
        self.simd.run(
            #[inline(always)]
            move || {
                let (column_bits, shift) = (usize::from(stride - 1), stride.trailing_zeros());
                let (columns, keep) = (&columns[..=column_bits], std::hint::black_box(Line::<S>::keep(stride)));
                let line_of = |run: &Run| usize::from(run[0]) >> shift;
                let labelled = |indices: Range<usize>| runs.all()[indices.clone()].iter().zip(labels.of(indices));
                let spanned = line_of(&runs.all()[chunk.start])..line_of(&runs.all()[chunk.end - 1]) + 1;
                if chunk.len() < CROWDED_LINE * spanned.len() {
                    for (run, &label) in labelled(chunk) {
                        components[usize::from(label)].add_run::<V>(run, columns, &lines[line_of(run)], keep);
                    }
                    return;
                }
                for index in spanned {
                    let line = lines[index];
                    for (run, &label) in labelled(runs.of_lines(index..index + 1)) {
                        components[usize::from(label)].add_run::<V>(run, columns, &line, keep);
                    }
                }
            },
        );
    }

    fn add_weights(&mut self, chunk: Range<usize>, spans: Spans) {
        self.simd.run(
            #[inline(always)]
            || {
                self.labels.simplify(chunk.clone());
                let runs = self.runs.all()[chunk.clone()].iter().zip(self.labels.of(chunk));
                let lines = (&self.lines[..], self.runs.stride());
                spans.add(self.simd, runs, self.flood.joins().is_none(), lines, &mut self.store.components);
            },
        );
    }

    fn settle(&mut self, last_line: Range<usize>, last_row: u32) {
        self.simd.run(
            #[inline(always)]
            || self.labels.settle(&mut self.store, last_line, last_row),
        );
    }

    /// Starts a flood if one object has enough of the `last_line`, which has these `words`, and gives it those runs.
    fn feed_flood(&mut self, last_line: Range<usize>, words: &[u64]) {
        let carried = GUARDS..GUARDS + last_line.len();
        if !self.flood.is_on() && !self.flood.pays_for(carried.len()) {
            return;
        }
        self.labels.simplify(carried.clone());
        if !self.flood.is_on() {
            let labels = self.labels.of(carried.clone());
            let candidate = majority(labels);
            if !self.flood.pays_for(labels.iter().filter(|&&label| label == candidate).count()) {
                return;
            }
            self.labels.watched = candidate;
            self.flood.start(words);
        }
        let (runs, column_bits) =
            (self.runs.all()[last_line].iter().zip(self.labels.of(carried)), self.runs.stride() - 1);
        self.flood.widen(runs.map(|(run, &label)| (run[0] & column_bits, label == self.labels.watched)));
    }

    fn add_flooded_line(&mut self, index: usize, words: &[u64], spans: Option<Spans>) {
        self.simd.run(
            #[inline(always)]
            || {
                let line = &self.lines[index];
                // The strip's last line needs all its runs, for the seam.
                if line.rows().end == self.rows.end || (index == 1 && self.flood.has_dwindled()) {
                    self.flood.stop(index, words);
                    return self.runs.add_line(self.simd, words);
                }
                let (own, rest) = self.flood.advance(index, words);
                self.runs.add_line(self.simd, rest);
                let Some(span) = outermost(own) else { return self.flood.stop(index, &[0]) };
                let (component, columns) =
                    (&mut self.store.components[usize::from(self.labels.watched)], span[0].into()..span[1].into());
                component.cover(&span, line, Line::<S>::keep(self.runs.stride()));
                match spans {
                    Some(spans) if S::WEIGHS => {
                        let count = own.iter().map(|word| word.count_ones()).sum();
                        spans.weigh(self.simd, component, line.rows(), own, columns, count);
                    }
                    _ => component.add::<V>(sum_bits(self.simd, own, columns, self.left), line),
                }
            },
        );
    }

    fn join_flood(&mut self, runs: Range<usize>) {
        if let Some(joins) = self.flood.joins() {
            self.simd.run(
                #[inline(always)]
                || self.labels.join(runs.clone(), self.runs.all()[runs].iter().map(joins)),
            );
        }
    }
}

/// The label that more than half have, if there is one, by Boyer and Moore's vote.
fn majority(labels: &[u16]) -> u16 {
    let vote = |(leader, lead): (u16, u32), &label: &u16| {
        let leader = if lead == 0 { label } else { leader };
        (leader, if label == leader { lead + 1 } else { lead - 1 })
    };
    labels.iter().fold((0, 0), vote).0
}
