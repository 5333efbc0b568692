//! What is known of an object from its own pixels, beyond its moments.

use std::ops::Range;

/// The pixels of row `y` from `start` up to but without `end`. Lists of these are in raster order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub y: u16,
    pub start: u16,
    pub end: u16,
}

impl Run {
    pub fn columns(self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

/// One frame's. It is empty unless a setting or a reader calls for it.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// By an object's index among the detections.
    pub each: Vec<Detail>,
    pub runs: Vec<Run>,
    pub outlines: Vec<[u16; 2]>,
}

impl Details {
    pub fn clear(&mut self) {
        self.each.clear();
        self.runs.clear();
        self.outlines.clear();
    }
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// In [`Details::runs`]. Empty if the object is as the back end found it.
    pub runs: Range<usize>,
    /// How many objects were grouped into it, if its class groups.
    pub parts: Option<u32>,
    /// It was cut out of a larger one along with other tracks.
    pub is_shared: bool,
    /// It was too large to separate, or its outline too long to list.
    pub is_oversized: bool,
    /// In place of the centroid.
    pub position: Option<[f64; 2]>,
    /// In [`Details::outlines`].
    pub outline: Range<usize>,
    pub shape: Shape,
    pub corners: Option<[[f64; 2]; 4]>,
    pub intensity: Intensity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    pub perimeter: f64,
    pub circularity: Option<f64>,
    pub solidity: f64,
    pub holes: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Intensity {
    pub mean: f64,
    pub min: u16,
    pub max: u16,
}
