//! Least squares over some shared numbers and the board's pose in each view, by Levenberg and Marquardt's method.
//!
//! No view's errors depend on another's pose, so the poses are eliminated one by one, and the cost is linear in views.

use nalgebra::{DMatrix, DVector, Isometry3, UnitQuaternion, Vector3};

/// From the board's frame to the camera's.
pub type Pose = Isometry3<f64>;

const NUDGE: f64 = 1e-7;
pub const POSE: usize = 6;

#[derive(Clone)]
pub struct Estimate {
    pub shared: Vec<f64>,
    pub poses: Vec<Pose>,
}

/// Those of one view, given the shared numbers, its index and its pose.
type Errors<'a> = dyn Fn(&[f64], usize, &Pose) -> Vec<f64> + 'a;

pub struct Problem<'a> {
    pub errors: &'a Errors<'a>,
    /// The indices of the shared numbers that may change.
    pub free: &'a [usize],
    /// Whether a view's errors may depend on the shared number at an index.
    pub depends: &'a dyn Fn(usize, usize) -> bool,
}

/// One view's JᵀJ and −Jᵀe. The pose's six numbers come first.
struct Normal(DMatrix<f64>, DVector<f64>);

impl<'a> Problem<'a> {
    /// One in which each view depends on all the shared numbers.
    pub fn new(errors: &'a Errors<'a>, free: &'a [usize]) -> Self {
        Self { errors, free, depends: &|_, _| true }
    }

    /// The sum of the squared errors.
    pub fn cost(&self, Estimate { shared, poses }: &Estimate) -> f64 {
        poses.iter().enumerate().flat_map(|(view, pose)| (self.errors)(shared, view, pose)).map(|it| it * it).sum()
    }

    pub fn improve(&self, mut estimate: Estimate, max_steps: usize) -> Estimate {
        let (mut cost, mut damping) = (self.cost(&estimate), 1e-4);
        for _ in 0..max_steps {
            let normals = self.normals(&estimate);
            let earlier = cost;
            while cost == earlier && damping < 1e6 {
                let next = self.step(&estimate, &normals, damping).map(|next| (self.cost(&next), next));
                match next.filter(|(lower, _)| *lower < cost) {
                    Some(next) => ((cost, estimate), damping) = (next, damping / 10.0),
                    None => damping = (10.0 * damping).max(1e-9),
                }
            }
            if earlier - cost <= 1e-9 * cost || !cost.is_finite() {
                break;
            }
        }
        estimate
    }

    /// The standard deviation of each free number, if that of the errors is 1. `None` if the views leave one open.
    pub fn deviations(&self, estimate: &Estimate) -> Option<Vec<f64>> {
        let (Normal(matrix, _), _) = self.reduced(&self.normals(estimate), 0.0)?;
        Some(matrix.cholesky()?.inverse().diagonal().iter().map(|variance| variance.sqrt()).collect())
    }

    /// The places among the free numbers of those that a view depends on.
    fn places(&self, view: usize) -> Vec<usize> {
        (0..self.free.len()).filter(|&place| (self.depends)(view, self.free[place])).collect()
    }

    fn normals(&self, Estimate { shared, poses }: &Estimate) -> Vec<Normal> {
        let normal = |(view, pose): (usize, &Pose)| {
            let errors = |shared: &[f64], pose: &Pose| DVector::from_vec((self.errors)(shared, view, pose));
            let here = errors(shared, pose);
            let by_pose = (0..POSE).map(|axis| {
                let step: [f64; POSE] = std::array::from_fn(|other| if other == axis { NUDGE } else { 0.0 });
                (errors(shared, &moved(pose, &step)) - &here) / NUDGE
            });
            let by_shared = self.places(view).into_iter().map(|place| {
                let index = self.free[place];
                let (mut nudged, nudge) = (shared.clone(), NUDGE * shared[index].abs().max(1.0));
                nudged[index] += nudge;
                (errors(&nudged, pose) - &here) / nudge
            });
            let slopes = DMatrix::from_columns(&Vec::from_iter(by_pose.chain(by_shared)));
            Normal(slopes.tr_mul(&slopes), -slopes.tr_mul(&here))
        };
        poses.iter().enumerate().map(normal).collect()
    }

    /// The equations of the shared step alone, and for each view how its own step follows from that.
    fn reduced(&self, normals: &[Normal], damping: f64) -> Option<(Normal, Vec<Normal>)> {
        let free = self.free.len();
        let (mut sum, mut own_steps) = (Normal(DMatrix::zeros(free, free), DVector::zeros(free)), Vec::new());
        for (view, Normal(matrix, pull)) in normals.iter().enumerate() {
            let places = self.places(view);
            let count = places.len();
            let matrix = matrix + DMatrix::from_diagonal(&(matrix.diagonal() * damping));
            let block = |start, shape| matrix.view(start, shape).into_owned();
            let (own, mixed) = (block((0, 0), (POSE, POSE)).cholesky()?, block((0, POSE), (POSE, count)));
            let step = Normal(own.solve(&mixed), own.solve(&pull.rows(0, POSE).into_owned()));
            let matrix = block((POSE, POSE), (count, count)) - mixed.tr_mul(&step.0);
            let pull = pull.rows(POSE, count) - mixed.tr_mul(&step.1);
            for (row, &place) in places.iter().enumerate() {
                sum.1[place] += pull[row];
                places.iter().enumerate().for_each(|(column, &other)| sum.0[(place, other)] += matrix[(row, column)]);
            }
            own_steps.push(step);
        }
        Some((sum, own_steps))
    }

    fn step(&self, estimate: &Estimate, normals: &[Normal], damping: f64) -> Option<Estimate> {
        let (Normal(matrix, pull), own_steps) = self.reduced(normals, damping)?;
        let (step, mut next) = (matrix.cholesky()?.solve(&pull), estimate.clone());
        self.free.iter().zip(&step).for_each(|(&index, change)| next.shared[index] += change);
        for (view, (pose, Normal(coupling, alone))) in next.poses.iter_mut().zip(own_steps).enumerate() {
            *pose = moved(pose, (alone - coupling * step.select_rows(&self.places(view))).as_slice());
        }
        Some(next)
    }
}

/// Turned about its own origin by the first three numbers, and shifted by the others.
pub fn moved(pose: &Pose, step: &[f64]) -> Pose {
    let [turn, shift] = [&step[..3], &step[3..]].map(Vector3::from_column_slice);
    Pose::from_parts((pose.translation.vector + shift).into(), UnitQuaternion::new(turn) * pose.rotation)
}
