//! Adds the weights of runs to their components. Neighbouring runs of one object form a span, which is weighed in
//! one go.

use super::clipping::Clipping;
use super::component::{Component, Line, Sum};
use super::mask::BitPlane;
use super::runs::Run;
use super::simd::Simd;
use super::weights::Weights;
use std::ops::Range;

/// The band that the runs lie in.
#[derive(Clone, Copy)]
pub struct Spans<'a> {
    pub pixels: &'a [u8],
    pub mask: &'a BitPlane,
    pub weights: &'a Weights<'a>,
    pub clipping: Option<&'a Clipping>,
    /// The x of column 0.
    pub left: u16,
}

impl Spans<'_> {
    /// `runs` come with their labels, and lie in `lines` that are a `stride` apart. They form spans only if they
    /// are `all` that the mask has.
    #[inline(always)]
    pub fn add<'a, S: Sum>(
        self,
        simd: impl Simd,
        runs: impl Iterator<Item = (&'a Run, &'a u16)>,
        all: bool,
        (lines, stride): (&[Line<S>], u16),
        components: &mut [Component<S>],
    ) {
        let (mut runs, column_bits, same_line) = (runs.peekable(), stride - 1, if all { stride } else { 0 });
        while let Some((&[start, mut end], &label)) = runs.next() {
            let mut length = end - start;
            while let Some((run, _)) = runs.next_if(|&(run, &next)| next == label && run[0] ^ start < same_line) {
                (end, length) = (run[1], length + (run[1] - run[0]));
            }
            let (line, component) =
                (&lines[usize::from(start >> stride.trailing_zeros())], &mut components[usize::from(label)]);
            let columns = usize::from(start & column_bits)..usize::from(end & column_bits);
            component.cover(&[start, end], line, Line::<S>::keep(stride));
            self.weigh(simd, component, line.rows(), self.mask.row(line.rows().start), columns, length.into());
        }
    }

    /// Adds the pixels of `mask` in `columns`, of which there are `count`, in each of `rows`.
    #[inline(always)]
    pub fn weigh<S: Sum>(
        self,
        simd: impl Simd,
        component: &mut Component<S>,
        rows: Range<u32>,
        mask: &[u64],
        columns: Range<usize>,
        count: u32,
    ) {
        component.weighted_area += count * rows.len() as u32;
        for y in rows {
            let (along, saturated) = self.weights.sum(simd, y, mask, columns.clone(), self.left);
            component.add_row(along, y);
            component.saturated |= saturated;
            if let Some(clipping) = self.clipping.filter(|_| !component.saturated) {
                component.saturated = self.has_clipping(simd, clipping, y, mask, columns.clone());
            }
        }
    }

    /// A function of its own, so that it is compiled once for each instruction set.
    fn has_clipping(self, simd: impl Simd, clipping: &Clipping, y: u32, mask: &[u64], columns: Range<usize>) -> bool {
        simd.run(
            #[inline(always)]
            || clipping.is_in(self.pixels, y, mask, columns),
        )
    }
}
