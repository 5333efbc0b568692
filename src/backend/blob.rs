//! What a back end reports of one object.

use crate::frame::Rect;
use crate::moments::Moments;

/// One object, in integers and full-frame coordinates. The kernels write this layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Blob {
    pub moments: Moments,
    /// In pixels, whatever their weights.
    pub area: u32,
    /// The outermost columns and rows that hold a pixel.
    pub left: u16,
    pub top: u16,
    pub right: u16,
    pub bottom: u16,
    /// The leftmost pixel of the top row, which is the first in raster order.
    pub first_x: u16,
    /// An index into the plan's classes.
    pub class: u16,
    /// 1 if the class is weighted and a channel of one of its pixels is clipped, else 0.
    pub saturated: u32,
}

impl Blob {
    /// Smaller keys come first: largest area, then class, then first pixel. No two are equal.
    #[inline(always)]
    pub fn order_key(&self) -> u64 {
        u64::from(!self.area) << 32 | u64::from(self.class) << 28 | u64::from(self.top) << 14 | u64::from(self.first_x)
    }

    #[inline(always)]
    pub fn bbox(&self) -> Rect {
        let (x, y) = (u32::from(self.left), u32::from(self.top));
        Rect { x, y, width: u32::from(self.right) - x + 1, height: u32::from(self.bottom) - y + 1 }
    }

    /// An object of weight 0 sits at its box's centre.
    #[inline(always)]
    pub fn centroid(&self) -> (f64, f64) {
        let middle = |low: u16, high: u16| f64::from(low + high) / 2.0;
        self.moments.centroid().unwrap_or_else(|| (middle(self.left, self.right), middle(self.top, self.bottom)))
    }

    /// Whether it has a pixel on the border of `roi`.
    #[inline(always)]
    pub fn touches(&self, roi: &Rect) -> bool {
        let bbox = self.bbox();
        bbox.x == roi.x || bbox.y == roi.y || bbox.right() == roi.right() || bbox.bottom() == roi.bottom()
    }
}
