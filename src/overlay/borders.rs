//! Draws zones and lines, each with its name and totals.

use super::pen::Pen;
use crate::counting::{Counts, Point, Shape, Total, sides};
use std::f64::consts::TAU;

/// No track has it.
const COLOR: [u8; 3] = [255, 255, 130];
const CIRCLE_SIDES: u32 = 180;
/// In widths of the pen.
const ARROW: f64 = 16.0;

pub fn draw(pen: &mut Pen, counts: &Counts) {
    let mut pen = Pen { picture: pen.picture, color: COLOR, width: pen.width };
    for (border, Total { onward, back }) in counts.totals() {
        let ([x, y], totals) = match &border.shape {
            &Shape::Circle { centre: [x, y], radius } => {
                let angles =
                    (0..CIRCLE_SIDES).map(|side| libm::sincos(TAU * f64::from(side) / f64::from(CIRCLE_SIDES)));
                let corners: Vec<_> = angles.map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect();
                (outline(&mut pen, &corners), format!("{} of {onward}", onward - back))
            }
            Shape::Polygon(corners) => (outline(&mut pen, corners), format!("{} of {onward}", onward - back)),
            Shape::Line(ends) => {
                arrow(&mut pen, *ends);
                (outline(&mut pen, ends), format!("+{onward} -{back}"))
            }
        };
        let unit = pen.width + 1;
        pen.label(&format!("{}: {totals}", border.name), x as i64 + unit, y as i64 - unit, unit);
    }
}

/// Returns the highest corner.
fn outline(pen: &mut Pen, corners: &[Point]) -> Point {
    // On a dark casing, it shows in a bright scene too.
    let mut casing = Pen { picture: pen.picture, color: [0; 3], width: pen.width + 2 };
    sides(corners).for_each(|[from, to]| casing.line(from, to));
    sides(corners).for_each(|[from, to]| pen.line(from, to));
    corners.iter().copied().min_by(|a, b| a[1].total_cmp(&b[1]).then(a[0].total_cmp(&b[0]))).unwrap_or_default()
}

/// A head on the middle of a line, which points forward.
fn arrow(pen: &mut Pen, [a, b]: [Point; 2]) {
    let scale = ARROW * pen.width as f64 / libm::hypot(b[0] - a[0], b[1] - a[1]);
    let ([x, y], [dx, dy]) =
        ([0, 1].map(|axis| (a[axis] + b[axis]) / 2.0), [0, 1].map(|axis| (b[axis] - a[axis]) * scale));
    outline(pen, &[[x - dx / 2.0, y - dy / 2.0], [x + dy, y - dx], [x + dx / 2.0, y + dy / 2.0]]);
}
