//! The lens models, as lists of numbers: fx, fy, cx, cy, and then the coefficients in OpenCV's order.

use super::adjust::Pose;
use crate::board::Point;
use centroidd::calibration::{Distortion, Intrinsics, fit_homography};
use nalgebra::{Matrix3, Point3, Rotation3, Vector3};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Model {
    /// An ordinary lens, up to about 120 degrees across
    Pinhole,
    /// A wider one
    Fisheye,
}

impl Model {
    /// A lens without distortion, in the middle of the frame.
    pub fn plain(self, focal: f64, size: [u32; 2]) -> Vec<f64> {
        let [x, y] = size.map(|side| (f64::from(side) - 1.0) / 2.0);
        [vec![focal, focal, x, y], vec![0.0; if self == Self::Pinhole { 5 } else { 4 }]].concat()
    }

    pub fn intrinsics(self, numbers: &[f64]) -> Intrinsics {
        let coefficient = |index: usize| numbers.get(4 + index).copied().unwrap_or(0.0);
        Intrinsics::new(
            [numbers[0], numbers[1]],
            [numbers[2], numbers[3]],
            match self {
                Self::Pinhole => Distortion::Pinhole(std::array::from_fn(coefficient)),
                Self::Fisheye => Distortion::Fisheye(std::array::from_fn(coefficient)),
            },
        )
    }
}

/// The x and y of how far each of the board's points is put from where it was `seen`.
pub fn errors(lens: &Intrinsics, pose: &Pose, board: &[Point], seen: &[Point]) -> Vec<f64> {
    let mut errors = Vec::with_capacity(2 * board.len());
    for (point, seen) in board.iter().zip(seen) {
        let [x, y] = lens.pixel((pose * Point3::new(point.x, point.y, 0.0)).into());
        errors.extend([x - seen.x, y - seen.y]);
    }
    errors
}

/// Roughly, from the homography between the board and the rays of its points.
pub fn board_pose(lens: &Intrinsics, board: &[Point], seen: &[Point]) -> Option<Pose> {
    let pair = |(point, seen): (&Point, &Point)| Some(((*point).into(), lens.ray((*seen).into())?));
    let homography =
        Matrix3::from_row_slice(&fit_homography(&Vec::from_iter(board.iter().zip(seen).filter_map(pair)))?);
    let [across, down, origin] = [0, 1, 2].map(|index| -> Vector3<f64> { homography.column(index).into() });
    let scale = (2.0 / (across.norm() + down.norm())).copysign(origin.z);
    let (across, normal) = ((across * scale).try_normalize(0.0)?, across.cross(&down).try_normalize(0.0)?);
    let rotation = Rotation3::from_basis_unchecked(&[across, normal.cross(&across), normal]);
    Some(Pose::from_parts((origin * scale).into(), rotation.into()))
}
