//! The plane that `calibration.points` describe.

use super::homography::{Ground, project};
use super::intrinsics::Intrinsics;
use super::lens::Mismatch;
use super::resize::Resize;
use super::survey::{MAX_POINTS, fit_homography};
use glam::{DMat3, DVec2};

/// A point that the others put further than this from its pixel gets a warning, as a share of the points' extent.
const MAX_MISS: f64 = 0.01;
/// In pixels.
const CLICK: f64 = 2.0;

/// Fails unless the points can give a plane, as far as that is known without a frame. `has_lens` spares the pixels,
/// as a lens bends lines.
pub fn check(points: &[[f64; 4]], has_lens: bool) -> Result<(), Mismatch> {
    if !(4..=MAX_POINTS).contains(&points.len()) {
        return Err(wrong(format!("must have from 4 to {MAX_POINTS} points, not {}", points.len())));
    }
    if !points.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(wrong("must hold finite numbers"));
    }
    let pair = |&[x, y, east, north]: &[f64; 4]| ([east, north], if has_lens { [east, north] } else { [x, y] });
    to_pixels(&Vec::from_iter(points.iter().map(pair))).map(drop)
}

/// `resize` is from the frames that the points were seen in to the present ones. It may come with a warning.
pub fn ground(
    points: &[[f64; 4]],
    lens: Option<&Intrinsics>,
    resize: Option<Resize>,
) -> Result<(Ground, Option<String>), Mismatch> {
    let pair = |&[x, y, east, north]: &[f64; 4]| {
        let pixel = resize.map_or([x, y], |resize| resize.point([x, y]));
        let ideal = lens.map_or(Some(pixel), |lens| lens.ray(pixel).map(|ray| lens.ideal_pixel(ray)));
        Ok((
            [east, north],
            ideal.ok_or_else(|| wrong(format!("has a pixel, ({x}, {y}), for which the lens has no ray")))?,
        ))
    };
    let pairs = points.iter().map(pair).collect::<Result<Vec<_>, _>>()?;
    let forward = to_pixels(&pairs)?;
    let ground = Ground::new(DMat3::from_cols_array(&forward).inverse().to_cols_array(), None, pairs[0].1);

    let distance = |a: [f64; 2], b: [f64; 2]| DVec2::from(a).distance(b.into());
    let extent = pairs.iter().map(|pair| distance(pair.1, pairs[0].1)).fold(0.0, f64::max);
    let misses = pairs.iter().map(|&(place, pixel)| project(&forward, place).map_or(0.0, |at| distance(at, pixel)));
    let worst = (1..).zip(misses).max_by(|a, b| a.1.total_cmp(&b.1));
    let warning = worst.filter(|&(_, miss)| miss > (MAX_MISS * extent).max(CLICK)).map(|(number, miss)| {
        let lens = if lens.is_some() { "" } else { ", or calibrate the lens" };
        format!("calibration.points disagree, and number {number} by most: {miss:.1} px. Check their places{lens}")
    });
    Ok((ground, warning))
}

/// It is the pixels that have errors, so the fit is made in that direction.
fn to_pixels(pairs: &[([f64; 2], [f64; 2])]) -> Result<[f64; 9], Mismatch> {
    let matrix = fit_homography(pairs).ok_or_else(|| {
        wrong("are collinear or repeated: some four must have no three on a line, both in the picture and on the plane")
    })?;
    match pairs.iter().all(|([east, north], _)| matrix[6] * east + matrix[7] * north + matrix[8] > 0.0) {
        true => Ok(matrix),
        false => Err(wrong("fit no view of a plane; check that no two have their places swapped")),
    }
}

fn wrong(complaint: impl Into<String>) -> Mismatch {
    Mismatch { key: "points", complaint: complaint.into() }
}
