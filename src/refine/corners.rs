//! The four-sided figure that best fits a hull.
//!
//! Sides are taken off the hull until four are left, each time the one whose neighbours meet with the least area added.
//! That puts a rounded corner back where its sides point. Each side is then fitted to the outline along it.

use super::hull::Hull;

type Point = [f64; 2];

/// A side is fitted to the outline's pixels within this distance of it, less this share at each end.
const BAND: f64 = 2.0;
const END_SHARE: f64 = 0.1;
const FITS: usize = 2;
/// Sides that are nearly in line meet far away. A fit may move a corner only this far.
const MAX_SHIFT: f64 = 4.0;

/// Clockwise on screen from the top left. `polygon` is only memory to work in.
pub fn fit(hull: &Hull, outline: &[[u16; 2]], polygon: &mut Vec<Point>) -> [Point; 4] {
    polygon.clear();
    polygon.extend(hull.vertices.iter().map(|vertex| vertex.map(|edge| f64::from(edge) - 0.5)));
    while polygon.len() > 4
        && let Some((_, side, corner)) = cheapest_removal(polygon)
    {
        polygon[side] = corner;
        polygon.remove((side + 1) % polygon.len());
    }
    let mut corners = [0, 1, 2, 3].map(|index| polygon[index]);
    for _ in 0..FITS {
        let sides = [0, 1, 2, 3].map(|side| fitted([corners[side], corners[(side + 1) % 4]], outline));
        corners = [0, 1, 2, 3].map(|index| {
            let is_near =
                |met: &Point| dot(minus(*met, corners[index]), minus(*met, corners[index])) <= MAX_SHIFT * MAX_SHIFT;
            meeting(sides[(index + 3) % 4], sides[index]).filter(is_near).unwrap_or(corners[index])
        });
    }
    let sum = |&index: &usize| corners[index][0] + corners[index][1];
    let top_left = (0..4).min_by(|a, b| sum(a).total_cmp(&sum(b)).then(corners[*a][1].total_cmp(&corners[*b][1])));
    corners.rotate_left(top_left.unwrap_or(0));
    corners
}

/// Twice the area that it adds, the side, and where its neighbours meet.
fn cheapest_removal(polygon: &[Point]) -> Option<(f64, usize, Point)> {
    let removals = (0..polygon.len()).filter_map(|side| {
        let [before, from, to, after] = [polygon.len() - 1, 0, 1, 2].map(|step| polygon[(side + step) % polygon.len()]);
        let corner = meeting([before, from], [to, after])?;
        Some((cross(minus(corner, from), minus(to, from)), side, corner))
    });
    removals.min_by(|a, b| a.0.total_cmp(&b.0))
}

/// Where two lines cross, if the second turns clockwise from the first.
fn meeting([a, b]: [Point; 2], [c, d]: [Point; 2]) -> Option<Point> {
    let (first, second) = (minus(b, a), minus(d, c));
    let turn = cross(first, second);
    (turn > 1e-9).then(|| moved(a, first, cross(minus(c, a), second) / turn))
}

/// The side moved onto the edge that the outline follows there, by least squares.
fn fitted([from, to]: [Point; 2], outline: &[[u16; 2]]) -> [Point; 2] {
    let length = dot(minus(to, from), minus(to, from)).sqrt();
    let along = minus(to, from).map(|part| part / length);
    let outward = [along[1], -along[0]];
    // On average, the centres of an outline's pixels lie this far inside the edge.
    let inset = 0.5 * along[0].abs().max(along[1].abs());
    let end = (END_SHARE * length).max(1.5);
    let [mut n, mut u, mut v, mut uu, mut uv] = [0.0; 5];
    for pixel in outline {
        let offset = minus(pixel.map(f64::from), from);
        let (ahead, out) = (dot(offset, along), dot(offset, outward) + inset);
        if out.abs() <= BAND.min(0.1 * length + 0.5) && (end..=length - end).contains(&ahead) {
            [n, u, v, uu, uv] = [n + 1.0, u + ahead, v + out, uu + ahead * ahead, uv + ahead * out];
        }
    }
    // A side that bridges a gap has pixels only near its ends, or none, and is best left on the hull.
    if n < (0.5 * length).max(4.0) {
        return [from, to];
    }
    let slope = (n * uv - u * v) / (n * uu - u * u);
    let start = (v - slope * u) / n;
    [moved(from, outward, start), moved(to, outward, start + slope * length)]
}

fn moved(point: Point, direction: Point, times: f64) -> Point {
    [point[0] + times * direction[0], point[1] + times * direction[1]]
}

fn minus(a: Point, b: Point) -> Point {
    moved(a, b, -1.0)
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn cross(a: Point, b: Point) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}
