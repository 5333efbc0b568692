//! An object as the tracker needs it, and the region in which objects can be seen. Pairs are x, then y.

use crate::backend::Blob;
use crate::frame::Rect;

pub fn squared([x, y]: [f64; 2]) -> f64 {
    x * x + y * y
}

pub fn minus(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] - b[0], a[1] - b[1]]
}

pub fn plus(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub position: [f64; 2],
    /// The corners of its box.
    pub low: [f64; 2],
    pub high: [f64; 2],
    pub area: f64,
}

impl Sighting {
    /// The longer side of its box.
    pub fn extent(&self) -> f64 {
        (self.high[0] - self.low[0]).max(self.high[1] - self.low[1]) + 1.0
    }

    pub fn moved_to(&self, position: [f64; 2]) -> Self {
        let step = minus(position, self.position);
        Self { position, low: plus(self.low, step), high: plus(self.high, step), area: self.area }
    }

    /// How far `point` is outside its box; less than 0 inside.
    pub fn distance_outside(&self, point: [f64; 2]) -> f64 {
        let along = |axis: usize| (self.low[axis] - point[axis]).max(point[axis] - self.high[axis]);
        along(0).max(along(1))
    }

    /// How far apart the two boxes are; at most 0 if they overlap.
    pub fn clearance(&self, other: &Self) -> f64 {
        let along = |axis: usize| (self.low[axis] - other.high[axis]).max(other.low[axis] - self.high[axis]);
        along(0).max(along(1))
    }
}

impl From<&Blob> for Sighting {
    fn from(blob: &Blob) -> Self {
        let (low, high) = ([blob.left, blob.top].map(f64::from), [blob.right, blob.bottom].map(f64::from));
        Self { position: blob.centroid().into(), low, high, area: blob.area.into() }
    }
}

/// Where one class's objects can be seen.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The outermost pixels.
    pub low: [f64; 2],
    pub high: [f64; 2],
    /// Objects are dropped as soon as they touch the border.
    hides_clipped: bool,
}

impl View {
    /// Without a region, there is no border.
    pub fn new(region: Option<Rect>, hides_clipped: bool) -> Self {
        let (low, high) = region.map_or(([-1e9; 2], [1e9; 2]), |region| {
            ([region.x, region.y].map(f64::from), [region.right(), region.bottom()].map(|end| f64::from(end) - 1.0))
        });
        Self { low, high, hides_clipped }
    }

    pub fn area(&self) -> f64 {
        (self.high[0] - self.low[0] + 1.0) * (self.high[1] - self.low[1] + 1.0)
    }

    pub fn nearest_to(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| point[axis].max(self.low[axis]).min(self.high[axis]))
    }

    pub fn holds(&self, point: [f64; 2]) -> bool {
        self.nearest_to(point) == point
    }

    /// Whether the border may hide part of it.
    pub fn clips(&self, object: &Sighting) -> bool {
        self.room(object.low, object.high) <= 0.0
    }

    /// How far it would have to move to be out of sight.
    pub fn depth(&self, object: &Sighting) -> f64 {
        if self.hides_clipped { self.room(object.low, object.high) } else { self.room(object.high, object.low) + 1.0 }
    }

    /// Where it would be if the border had thrown it back.
    pub fn rebound(&self, object: &Sighting) -> [f64; 2] {
        [0, 1].map(|axis| {
            let past = (object.high[axis] - self.high[axis]).max(0.0) - (self.low[axis] - object.low[axis]).max(0.0);
            object.position[axis] - 2.0 * past
        })
    }

    /// The least distance from the low sides to one point, and from the high sides to another.
    fn room(&self, from_low: [f64; 2], from_high: [f64; 2]) -> f64 {
        let along = |axis: usize| (from_low[axis] - self.low[axis]).min(self.high[axis] - from_high[axis]);
        along(0).min(along(1))
    }
}
