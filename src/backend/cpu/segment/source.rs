//! What all classes share of one band.

use super::color::Colors;
use crate::backend::cpu::mask::BitPlane;
use crate::backend::cpu::values::ValueRows;

pub struct PixelSource<'a> {
    pub pixels: &'a [u8],
    /// Empty unless a class needs them.
    pub values: ValueRows<'a>,
    pub colors: Option<&'a Colors>,
    /// `detect.mask`.
    pub allowed: Option<&'a BitPlane>,
}
