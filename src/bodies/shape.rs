//! A body's points: whether they can give a pose, and which triangles of them a search starts from.

use super::settings::{MAX_MARKERS, MIN_POINTS};
use super::triangle::Triangle;
use glam::{DMat3, DVec3};

/// Places closer than this share of the body's size cannot be told apart in a picture.
const RESOLUTION: f64 = 0.01;
/// Well inside the range in which the solver's products of lengths stay finite.
const SIZES: std::ops::RangeInclusive<f64> = 1e-9..=1e9;
const MAX_TRIANGLES: usize = 128;

pub struct Shape {
    /// From their middle, about which a pose turns with the least effect on its position.
    pub points: Vec<DVec3>,
    /// In the body's own frame.
    pub middle: DVec3,
    /// The greatest distance between two points.
    pub size: f64,
    /// Neighbours in this list share few points, so that a hidden marker spoils few of them in a row.
    pub triangles: Vec<Triangle>,
}

impl Shape {
    /// The error reads on from the key. Only `are_alike` points, which a picture does not number, must be asymmetric.
    pub fn new(points: &[[f64; 3]], are_alike: bool) -> Result<Self, String> {
        if !(MIN_POINTS..=MAX_MARKERS).contains(&points.len()) {
            return Err(format!("must have from {MIN_POINTS} to {MAX_MARKERS} points, not {}", points.len()));
        }
        if !points.as_flattened().iter().all(|value| value.abs() <= *SIZES.end()) {
            return Err(format!("must hold numbers within ±{:e}", SIZES.end()));
        }
        let middle = points.iter().fold(DVec3::ZERO, |sum, &point| sum + DVec3::from(point)) / points.len() as f64;
        let points: Vec<_> = points.iter().map(|&point| DVec3::from(point) - middle).collect();
        let pairs = || (0..points.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let size = pairs().map(|(a, b)| points[a].distance(points[b])).fold(*SIZES.start(), f64::max);
        if let Some((a, b)) = pairs().find(|&(a, b)| points[a].distance(points[b]) <= RESOLUTION * size) {
            return Err(format!("has a repeated point: numbers {} and {} are in the same place", a + 1, b + 1));
        }
        let shape = Self { triangles: triangles(&points, size), points, middle, size };
        if shape.triangles.is_empty() {
            return Err("are collinear: a turn about their line cannot be seen, so move one off it".to_owned());
        }
        match shape.symmetry().filter(|_| are_alike) {
            Some((from, to)) => Err(format!(
                "are symmetric: the body looks the same when turned so that number {} takes the place of number {}. \
                 Move one marker, so that no turn does that",
                from + 1,
                to + 1
            )),
            None => Ok(shape),
        }
    }

    /// A point and the one whose place it takes, under a turn that puts every point on one.
    fn symmetry(&self) -> Option<(usize, usize)> {
        let (base, count) = (&self.triangles[0], self.points.len());
        let at = |place: DVec3| self.points.iter().position(|point| point.distance(place) <= RESOLUTION * self.size);
        let triples = (0..count.pow(3)).map(|index| [index / count / count, index / count % count, index % count]);
        triples.filter(|&triple| triple != base.corners).find_map(|triple| {
            let corners = triple.map(|index| self.points[index]);
            let turn = frame(corners)? * frame(base.corners.map(|index| self.points[index]))?.transpose();
            // Any such turn leaves the middle where it is.
            let images: Vec<_> = self.points.iter().map(|&point| at(turn * point)).collect::<Option<_>>()?;
            images.into_iter().enumerate().find(|(from, to)| from != to)
        })
    }
}

/// Unit axes along a triangle's first side, across it, and out of its plane.
fn frame([a, b, c]: [DVec3; 3]) -> Option<DMat3> {
    let (along, normal) = ((b - a).try_normalize()?, (b - a).cross(c - a).try_normalize()?);
    Some(DMat3::from_cols(along, normal.cross(along), normal))
}

fn triangles(points: &[DVec3], size: f64) -> Vec<Triangle> {
    let area = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]).length();
    let mut left: Vec<_> =
        (0..points.len()).flat_map(|c| (0..c).flat_map(move |b| (0..b).map(move |a| [a, b, c]))).collect();
    left.retain(|&corners| area(corners) > RESOLUTION * size * size);
    left.sort_by(|&a, &b| area(b).total_cmp(&area(a)));
    let (mut uses, mut chosen) = ([0; MAX_MARKERS], Vec::new());
    while chosen.len() < MAX_TRIANGLES
        && let Some(next) = (0..left.len()).min_by_key(|&index| left[index].iter().map(|&at| uses[at]).sum::<u32>())
    {
        let corners = left.remove(next);
        corners.iter().for_each(|&corner| uses[corner] += 1);
        chosen.push(Triangle::new(points, corners));
    }
    chosen
}
