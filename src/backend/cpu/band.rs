//! What the two halves of the back end hand over: a few rows of one class.

use super::mask::BitPlane;
use super::weights::Weights;
use std::ops::Range;

/// A class takes this many rows before the next has its turn. Their pixels stay in the cache for
/// all the classes, and each class's own tables stay there for all the rows.
pub const BAND_ROWS: u32 = 32;

pub struct Band<'a> {
    pub rows: Range<u32>,
    pub mask: &'a BitPlane,
    /// `None` if every pixel weighs 1.
    pub weights: Option<Weights<'a>>,
}

/// Cuts `rows` at each multiple of [`BAND_ROWS`].
#[inline(always)]
pub fn bands(Range { start, end }: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    (start / BAND_ROWS..end.div_ceil(BAND_ROWS))
        .map(move |band| start.max(band * BAND_ROWS)..end.min((band + 1) * BAND_ROWS))
}
