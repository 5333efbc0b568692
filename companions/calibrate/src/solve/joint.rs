//! Adjusts a rig's lenses, its cameras' poses and the board's poses all together.

use super::adjust::{self, Estimate, POSE, Pose, Problem};
use super::{FAIR_RMS, Model, mean_square, median, model};
use crate::board::Point;
use centroidd::calibration::Intrinsics;
use std::ops::Range;

/// In pixels. A view with a larger error pulls no harder for it, so that a bad one stands out and bends little.
const SOFTNESS: f64 = 1.0;

#[derive(Clone)]
pub enum Lens {
    /// It stays as it is.
    Given(Intrinsics),
    Fitted(Model, Vec<f64>),
}

/// One place of the board, and the views of it.
pub struct Placing<'a> {
    pub moment: usize,
    pub views: Vec<Seen<'a>>,
}

pub struct Seen<'a> {
    pub camera: usize,
    /// From the board as this camera numbers it to the board as the placing does.
    pub turn: Pose,
    pub points: &'a [Point],
}

/// Where a camera's numbers are among the shared ones. Those of its pose are a step from `start`.
struct Unknowns {
    lens: Lens,
    start: Pose,
    lens_at: Range<usize>,
    pose_at: Range<usize>,
}

/// The world is the first camera's frame, and lengths are in the board's spacing.
pub struct Joint<'a> {
    board: &'a [Point],
    cameras: Vec<Unknowns>,
    pub placings: Vec<Placing<'a>>,
    /// Its poses are those of the placings.
    estimate: Estimate,
}

impl Lens {
    pub fn intrinsics(&self) -> Intrinsics {
        match self {
            Self::Given(intrinsics) => *intrinsics,
            Self::Fitted(model, numbers) => model.intrinsics(numbers),
        }
    }
}

impl Unknowns {
    fn read(&self, shared: &[f64]) -> (Intrinsics, Pose) {
        let lens = match self.lens {
            Lens::Given(intrinsics) => intrinsics,
            Lens::Fitted(model, _) => model.intrinsics(&shared[self.lens_at.clone()]),
        };
        (lens, adjust::moved(&self.start, &shared[self.pose_at.clone()]))
    }
}

impl<'a> Joint<'a> {
    pub fn new(
        board: &'a [Point],
        cameras: impl Iterator<Item = (Lens, Pose)>,
        placings: Vec<(Placing<'a>, Pose)>,
    ) -> Self {
        let mut shared = Vec::new();
        let unknowns = |(lens, start)| {
            let first = shared.len();
            if let Lens::Fitted(_, numbers) = &lens {
                shared.extend(numbers);
            }
            let lens_at = first..shared.len();
            shared.extend([0.0; POSE]);
            Unknowns { lens, start, pose_at: lens_at.end..shared.len(), lens_at }
        };
        let (cameras, (placings, poses)) = (cameras.map(unknowns).collect(), placings.into_iter().unzip());
        Self { board, cameras, placings, estimate: Estimate { shared, poses } }
    }

    /// Its lens, and the pose that takes the world into its frame.
    pub fn camera(&self, index: usize) -> (Intrinsics, Pose) {
        self.cameras[index].read(&self.estimate.shared)
    }

    pub fn board_pose(&self, placing: usize) -> Pose {
        self.estimate.poses[placing]
    }

    pub fn improve(&mut self) {
        let errors = |shared: &[f64], placing: usize, pose: &Pose| {
            let softened = |view| {
                let errors = self.errors(shared, pose, view);
                let weight = (2.0 / (1.0 + (1.0 + mean_square(&errors) / (SOFTNESS * SOFTNESS)).sqrt())).sqrt();
                errors.into_iter().map(move |error| error * weight)
            };
            self.placings[placing].views.iter().flat_map(softened).collect()
        };
        let depends = |placing: usize, index: usize| {
            let mut cameras = self.placings[placing].views.iter().map(|view| &self.cameras[view.camera]);
            cameras.any(|camera| camera.lens_at.contains(&index) || camera.pose_at.contains(&index))
        };
        let all = 0..self.estimate.shared.len();
        let free = Vec::from_iter(all.filter(|index| !self.cameras[0].pose_at.contains(index)));
        self.estimate = Problem { errors: &errors, free: &free, depends: &depends }.improve(self.estimate.clone(), 60);
    }

    /// The mean square error of each of a camera's views whose placing has at least `company` other views.
    pub fn fits(&self, camera: usize, company: usize) -> Vec<f64> {
        let placings = self.placings.iter().enumerate().filter(|(_, placing)| placing.views.len() > company);
        let views = placings.flat_map(|(at, placing)| placing.views.iter().map(move |view| (at, view)));
        views.filter(|(_, view)| view.camera == camera).map(|(placing, view)| self.fit(placing, view)).collect()
    }

    /// Takes the views that fit far worse than is usual for their cameras out of their placings. One that had company
    /// gets a placing of its own, since it still tells of its lens. Returns whether there were any.
    pub fn part_with_misfits(&mut self) -> bool {
        // Shared views all fit less well than lone ones if the board was held in a hand.
        let usual = |camera| median(&self.fits(camera, 0)).max(median(&self.fits(camera, 1)));
        let limits = Vec::from_iter((0..self.cameras.len()).map(|it| (9.0 * usual(it)).max(FAIR_RMS * FAIR_RMS)));
        let worst_of = |(at, placing): (usize, &Placing)| {
            let excesses = placing.views.iter().map(|view| self.fit(at, view) / limits[view.camera]);
            excesses.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        let worst = Vec::from_iter(self.placings.iter().enumerate().map(worst_of));
        // The lesser misfits may only be the doing of the greater.
        let bar = worst.iter().map(|(_, excess)| excess / 4.0).fold(1.0, f64::max);
        let misfits = Vec::from_iter(worst.into_iter().enumerate().filter(|(_, (_, excess))| *excess > bar));
        for &(at, (view, _)) in misfits.iter().rev() {
            let placing = &mut self.placings[at];
            if placing.views.len() == 1 {
                self.placings.remove(at);
                self.estimate.poses.remove(at);
            } else {
                let alone = Placing { moment: placing.moment, views: vec![placing.views.remove(view)] };
                self.placings.push(alone);
                self.estimate.poses.push(self.estimate.poses[at]);
            }
        }
        !misfits.is_empty()
    }

    fn fit(&self, placing: usize, view: &Seen) -> f64 {
        mean_square(&self.errors(&self.estimate.shared, &self.estimate.poses[placing], view))
    }

    fn errors(&self, shared: &[f64], board_pose: &Pose, view: &Seen) -> Vec<f64> {
        let (lens, pose) = self.cameras[view.camera].read(shared);
        model::errors(&lens, &(pose * board_pose * view.turn), self.board, view.points)
    }
}
