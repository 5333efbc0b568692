//! A figure's shape, and the filters that judge it.

use super::corners;
use super::hull::Hull;
use super::outline::Outlines;
use super::runs;
use crate::backend::{ClassSettings, Connectivity};
use crate::moments::Ellipse;
use crate::objects::{Run, Shape};

/// Kept only for its memory.
#[derive(Default)]
pub struct Shaper {
    pub outlines: Outlines,
    hull: Hull,
    polygon: Vec<[f64; 2]>,
}

impl Shaper {
    pub fn measure(&mut self, figure: &[Run], connectivity: Connectivity) -> Shape {
        self.outlines.trace(figure, connectivity);
        self.hull.wrap(figure);
        let (perimeter, solidity) = (self.outlines.perimeter(), f64::from(runs::area(figure)) / self.hull.area());
        Shape { perimeter, circularity: self.outlines.circularity(perimeter), solidity, holes: self.outlines.holes }
    }

    /// Of the figure that was measured last.
    pub fn corners(&mut self) -> [[f64; 2]; 4] {
        corners::fit(&self.hull, &self.outlines.pixels, &mut self.polygon)
    }
}

pub fn accepts_shape(class: &ClassSettings, shape: Shape) -> bool {
    is_within(shape.solidity, class.min_solidity, class.max_solidity)
        && is_within(shape.circularity.unwrap_or(0.0), class.min_circularity, class.max_circularity)
}

/// An object without axes is round.
pub fn accepts_axes(class: &ClassSettings, ellipse: Option<Ellipse>) -> bool {
    let elongation = ellipse.filter(|ellipse| ellipse.major > 0.0).map_or(1.0, |ellipse| ellipse.major / ellipse.minor);
    let suits_tilt = |[from, to]: [f64; 2]| {
        let span = to - from + if from > to { 180.0 } else { 0.0 };
        let angle = ellipse.and_then(|ellipse| ellipse.angle);
        span >= 180.0 || angle.is_some_and(|angle| (angle.to_degrees() - from).rem_euclid(180.0) <= span)
    };
    is_within(elongation, class.min_elongation, class.max_elongation) && class.tilt.is_none_or(suits_tilt)
}

fn is_within(value: f64, min: Option<f64>, max: Option<f64>) -> bool {
    min.is_none_or(|min| value >= min) && max.is_none_or(|max| value <= max)
}
