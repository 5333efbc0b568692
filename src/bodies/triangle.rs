//! The poses, up to four, that put three points of a body on three rays.
//!
//! Each side's length is a quadratic equation in the three depths. Two homogeneous combinations of them are conics,
//! whose meeting points are the solutions. Some blend of the two is a pair of lines, and each line meets a conic twice.

use super::pose::Pose;
use glam::{DMat3, DQuat, DVec3};

/// Where noise has just parted a line from the conic, their nearest point serves if the sides' squares are this close.
const SLACK: f64 = 0.05;

pub struct Triangle {
    /// Indices into the body's points.
    pub corners: [usize; 3],
    /// The squares of the sides 01 and 02, over that of the side 12.
    ratios: [f64; 2],
    /// The square of the side 12.
    scale: f64,
    first: DVec3,
    /// Undoes [`spanned`].
    inverse: DMat3,
}

/// A pose that has not yet been made exactly rigid, which is quicker to try.
pub struct Placing {
    turn: DMat3,
    position: DVec3,
}

impl Placing {
    #[inline]
    pub fn of(&self, point: DVec3) -> DVec3 {
        self.turn * point + self.position
    }

    pub fn pose(&self) -> Pose {
        Pose { rotation: DQuat::from_mat3(&self.turn).normalize(), position: self.position }
    }
}

impl Triangle {
    pub fn new(points: &[DVec3], corners: [usize; 3]) -> Self {
        let [a, b, c] = corners.map(|index| points[index]);
        let scale = b.distance_squared(c);
        let ratios = [a.distance_squared(b) / scale, a.distance_squared(c) / scale];
        Self { corners, ratios, scale, first: a, inverse: spanned(a, b, c).inverse() }
    }

    /// `rays` are of unit length.
    pub fn place(&self, rays: [DVec3; 3], mut found: impl FnMut(Placing)) {
        let [c01, c02, c12] = [rays[0].dot(rays[1]), rays[0].dot(rays[2]), rays[1].dot(rays[2])];
        let [p, q] = self.ratios;
        let first = DMat3::from_cols_array(&[1.0, -c01, 0.0, -c01, 1.0 - p, p * c12, 0.0, p * c12, -p]);
        let second = DMat3::from_cols_array(&[1.0, 0.0, -c02, 0.0, -q, q * c12, -c02, q * c12, 1.0 - q]);
        let Some((lines, conic)) = line_pair(first, second) else { return };
        for depths in lines.into_iter().flat_map(|line| meetings(line, &conic)).flatten() {
            if depths.x * depths.y <= 0.0 || depths.x * depths.z <= 0.0 {
                continue;
            }
            let [a, b, c] = [rays[0] * depths.x, rays[1] * depths.y, rays[2] * depths.z];
            let side = b.distance_squared(c);
            let fits = |other: DVec3, ratio: f64| (a.distance_squared(other) - ratio * side).abs() < SLACK * side;
            if fits(b, p) && fits(c, q) {
                let stretch = (self.scale / side).sqrt().copysign(depths.x);
                let turn = spanned(a * stretch, b * stretch, c * stretch) * self.inverse;
                found(Placing { turn, position: a * stretch - turn * self.first });
            }
        }
    }
}

fn spanned(a: DVec3, b: DVec3, c: DVec3) -> DMat3 {
    DMat3::from_cols(b - a, c - a, (b - a).cross(c - a))
}

/// Of a symmetric matrix.
fn adjugate(m: &DMat3) -> DMat3 {
    DMat3::from_cols(m.y_axis.cross(m.z_axis), m.z_axis.cross(m.x_axis), m.x_axis.cross(m.y_axis))
}

/// Two lines that hold all the points where two conics meet, and the conic that differs more from them.
fn line_pair(first: DMat3, second: DMat3) -> Option<([DVec3; 2], DMat3)> {
    let (a, b) = if first.determinant().abs() < second.determinant().abs() { (first, second) } else { (second, first) };
    let inner = |m: DMat3, n: &DMat3| m.x_axis.dot(n.x_axis) + m.y_axis.dot(n.y_axis) + m.z_axis.dot(n.z_axis);
    // The determinant of a + blend · b is a cubic.
    let cubic = [inner(adjugate(&b), &a), inner(adjugate(&a), &b), a.determinant()];
    let leading = b.determinant();
    let blend = if leading == 0.0 { 0.0 } else { real_root(cubic.map(|coefficient| coefficient / leading)) };
    let pair = a + b * blend;
    // Its adjugate is minus the outer square of the point where the lines cross.
    let square = adjugate(&pair);
    let axis = largest(-DVec3::new(square.x_axis.x, square.y_axis.y, square.z_axis.z));
    let [x, y, z] = (square.col(axis) / (-square.col(axis)[axis]).sqrt()).to_array();
    // This is the outer product of the two lines, so any column is one and any row the other.
    let product = pair + DMat3::from_cols_array(&[0.0, z, -y, -z, 0.0, x, y, -x, 0.0]);
    let longest = |m: DMat3| {
        m.col(largest(DVec3::new(m.x_axis.length_squared(), m.y_axis.length_squared(), m.z_axis.length_squared())))
    };
    x.is_finite().then(|| ([longest(product), longest(product.transpose())], if blend.abs() < 1.0 { b } else { a }))
}

fn largest(values: DVec3) -> usize {
    if values.x >= values.y.max(values.z) { 0 } else { 1 + usize::from(values.z > values.y) }
}

/// Of x³ + bx² + cx + d. Of three, it is the one furthest from the others.
fn real_root([b, c, d]: [f64; 3]) -> f64 {
    let shift = b / 3.0;
    let (q, r) = (shift * shift - c / 3.0, shift * (shift * shift - c / 2.0) + d / 2.0);
    let size = if r * r < q * q * q {
        2.0 * q.sqrt() * libm::cos(libm::acos(r.abs() / (q * q.sqrt())) / 3.0)
    } else {
        let part = libm::cbrt(r.abs() + (r * r - q * q * q).sqrt());
        if part == 0.0 { 0.0 } else { part + q / part }
    };
    -size.copysign(r) - shift
}

/// Where a line meets a conic, or else where it comes nearest.
fn meetings(line: DVec3, conic: &DMat3) -> [Option<DVec3>; 2] {
    let (u, v) = match largest(line.abs()) {
        0 => (DVec3::new(-line.y, line.x, 0.0), DVec3::new(-line.z, 0.0, line.x)),
        1 => (DVec3::new(line.y, -line.x, 0.0), DVec3::new(0.0, -line.z, line.y)),
        _ => (DVec3::new(line.z, 0.0, -line.x), DVec3::new(0.0, line.z, -line.y)),
    };
    let (uu, uv, vv) = (u.dot(*conic * u), u.dot(*conic * v), v.dot(*conic * v));
    let discriminant = uv * uv - uu * vv;
    let part = -uv - discriminant.max(0.0).sqrt().copysign(uv);
    [Some(u * part + v * uu), (discriminant > 0.0).then(|| u * vv + v * part)]
}
