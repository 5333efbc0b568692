//! Finds the lens that best explains a board's views, and refuses views that do not pin it down.

mod adjust;
mod joint;
mod links;
mod model;
pub mod rig;

pub use adjust::Pose;
pub use model::Model;

use crate::board::{Board, Point};
use adjust::{Estimate, Problem};
use anyhow::{Context, Result, bail, ensure};
use centroidd::calibration::Intrinsics;
use nalgebra::Vector3;

pub const MIN_VIEWS: usize = 5;
/// Between the two views that differ most, in degrees.
const MIN_TILT: f64 = 15.0;
/// The standard deviation of a focal length or of the centre, as a share of the focal length.
const MAX_DOUBT: f64 = 0.02;
/// As a share of the frame's diagonal.
const MAX_RMS: f64 = 0.0025;
/// In pixels. A view with a smaller error is never left out, and no point is trusted to be better.
const FAIR_RMS: f64 = 0.5;
const LEAST_NOISE: f64 = 0.1;
/// Focal lengths to start from, as shares of the frame's longer side.
const FOCALS: [f64; 10] = [0.18, 0.25, 0.35, 0.5, 0.7, 1.0, 1.5, 2.5, 4.0, 8.0];
/// As many views are enough to choose among them.
const SAMPLE: usize = 12;

const TILT_ADVICE: &str = "add views with the board tilted by 30 to 45 degrees to the left, to the right, up and down, \
    and near enough to fill a third of the frame";

pub struct Solution {
    pub model: Model,
    /// fx, fy, cx, cy and the coefficients.
    pub numbers: Vec<f64>,
    /// The standard deviations of the first four.
    pub deviations: [f64; 4],
    /// Of the distances between where points were seen and where the lens puts them, in pixels.
    pub rms: f64,
    /// To the board's middle in the nearest view and in the furthest, in units of its spacing.
    pub distances: [f64; 2],
    /// The indices of the views that it rests on.
    pub used: Vec<usize>,
}

impl Solution {
    pub fn intrinsics(&self) -> Intrinsics {
        self.model.intrinsics(&self.numbers)
    }
}

/// Each view has the board's points in a frame of `size`. Views that fit far worse than the others are left out.
pub fn lens(model: Model, board: &Board, size: [u32; 2], views: &[&[Point]]) -> Result<Solution> {
    let (points, mut used) = (board.points(), Vec::from_iter(0..views.len()));
    enough(used.len())?;
    let mut estimate = start(model, &points, size, views)?;
    let all = Vec::from_iter(0..estimate.shared.len());
    loop {
        let errors = |shared: &[f64], view: usize, pose: &_| {
            model::errors(&model.intrinsics(shared), pose, &points, views[used[view]])
        };
        // The centre and the higher coefficients would run wild while the focal length is far off.
        estimate = Problem::new(&errors, &[0, 1, 4]).improve(estimate, 8);
        let problem = Problem::new(&errors, &all);
        estimate = problem.improve(estimate, 100);

        let rms_of = |(view, pose)| mean_square(&errors(&estimate.shared, view, pose)).sqrt();
        let each: Vec<_> = estimate.poses.iter().enumerate().map(rms_of).collect();
        let limit = (3.0 * median(&each)).max(FAIR_RMS);
        if each.iter().any(|&rms| rms > limit) {
            let kept = used.iter().zip(&estimate.poses).zip(&each).filter(|(_, rms)| **rms <= limit);
            (used, estimate.poses) = kept.map(|((view, pose), _)| (*view, *pose)).unzip();
            enough(used.len())?;
            continue;
        }
        let rms = (problem.cost(&estimate) / (used.len() * points.len()) as f64).sqrt();
        check_fit(model, size, rms)?;
        let deviations = check_variety(&problem, &estimate, rms)?;
        let distances = || estimate.poses.iter().map(|pose| pose.translation.vector.norm());
        let distances = [distances().fold(f64::INFINITY, f64::min), distances().fold(0.0, f64::max)];
        return Ok(Solution { model, numbers: estimate.shared, deviations, rms, distances, used });
    }
}

fn enough(views: usize) -> Result<()> {
    let counted = if views == 1 { "is 1 usable view".to_owned() } else { format!("are {views} usable views") };
    ensure!(
        views >= MIN_VIEWS,
        "there {counted}, and it takes {MIN_VIEWS} that differ; aim for 12 to 20, with the board in each part of the \
         frame and tilted in each direction"
    );
    Ok(())
}

/// The plain lens that fits best, and the poses that go with it.
fn start(model: Model, points: &[Point], size: [u32; 2], views: &[&[Point]]) -> Result<Estimate> {
    let estimate = |focal: f64, views: &[&[Point]]| {
        let shared = model.plain(focal * f64::from(size[0].max(size[1])), size);
        let lens = model.intrinsics(&shared);
        let poses = views.iter().map(|seen| model::board_pose(&lens, points, seen)).collect::<Option<_>>()?;
        let errors = |_: &[f64], view: usize, pose: &_| model::errors(&lens, pose, points, views[view]);
        let problem = Problem::new(&errors, &[]);
        let estimate = problem.improve(Estimate { shared, poses }, 3);
        Some((problem.cost(&estimate), estimate)).filter(|(cost, _)| cost.is_finite())
    };
    let sample = Vec::from_iter(views.iter().step_by(views.len().div_ceil(SAMPLE)).copied());
    let mut costs = Vec::from_iter(FOCALS.into_iter().filter_map(|focal| Some((estimate(focal, &sample)?.0, focal))));
    costs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let best = costs.into_iter().find_map(|(_, focal)| estimate(focal, views));
    Ok(best.context("no lens fits these views; check that they are all of the same flat board")?.1)
}

/// The largest error that is accepted in frames of this size.
fn max_rms([width, height]: [u32; 2]) -> f64 {
    (MAX_RMS * f64::from(width).hypot(height.into())).max(1.0)
}

fn check_fit(model: Model, size: [u32; 2], rms: f64) -> Result<()> {
    let other = if model == Model::Pinhole { "fisheye" } else { "pinhole" };
    ensure!(
        rms <= max_rms(size),
        "the views fit badly, with an error of {rms:.1} px; keep the board flat and still, leave the zoom and the focus \
         alone, or try --model {other}"
    );
    Ok(())
}

/// Returns the standard deviations of the focal lengths and the centre.
fn check_variety(problem: &Problem, estimate: &Estimate, rms: f64) -> Result<[f64; 4]> {
    let normals = Vec::from_iter(estimate.poses.iter().map(|pose| pose.rotation * Vector3::z()));
    let cosine = normals.iter().flat_map(|a| normals.iter().map(|b| a.dot(b))).fold(1.0, f64::min);
    ensure!(
        cosine <= MIN_TILT.to_radians().cos(),
        "the views are too alike, as the board faces one way in all; {TILT_ADVICE}"
    );
    let focal = estimate.shared[0].min(estimate.shared[1]);
    match problem.deviations(estimate).and_then(|all| all.first_chunk::<4>().copied()) {
        Some(each) if each.iter().all(|it| it * rms.max(LEAST_NOISE) <= MAX_DOUBT * focal) => {
            // An error has two coordinates.
            Ok(each.map(|it| it * rms / 2.0_f64.sqrt()))
        }
        _ => bail!("the views are too alike to fix the focal length within {}%; {TILT_ADVICE}", 100.0 * MAX_DOUBT),
    }
}

/// Of distances, given their coordinates.
fn mean_square(errors: &[f64]) -> f64 {
    2.0 * errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64
}

fn median(values: &[f64]) -> f64 {
    *values.to_vec().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}
