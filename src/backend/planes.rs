//! What a back end knows of each pixel of a class, and returns only on demand.

/// The parts of [`Planes`] that are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exports {
    pub bits: bool,
    pub values: bool,
    pub differences: bool,
    pub noise: bool,
}

/// Each plane has the frame's size, in raster order. A part that was not asked for may hold anything, and so may
/// all but the bits of a class that is still learning its background.
#[derive(Clone, Debug, Default)]
pub struct Planes {
    /// Set for the class's pixels, after `open`, `close` and the mask. Rows are as in [`Mask`](super::Mask), and 0
    /// outside the ROI.
    pub bits: Vec<u64>,
    /// Within the ROI: the value, or the distance that stands in for it, that a pixel's weight is taken from.
    pub values: Vec<u16>,
    /// Within the ROI of a background class: the unsmoothed value less its base, saturated.
    pub differences: Vec<i16>,
    /// The frame's robust standard deviation, in the units of `values`.
    pub noise: f64,
}

impl Planes {
    /// Gives the wanted planes their length, which allocates only the first time.
    pub(super) fn fit(&mut self, exports: Exports, [width, height]: [u32; 2]) {
        let length = |is_wanted: bool, across: u32| if is_wanted { across as usize * height as usize } else { 0 };
        self.bits.resize(length(exports.bits, width.div_ceil(64)), 0);
        self.values.resize(length(exports.values, width), 0);
        self.differences.resize(length(exports.differences, width), 0);
        self.noise = 0.0;
    }
}
