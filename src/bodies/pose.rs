//! A pose, and the one nearest to it that best fits where its points were seen.

use crate::calibration::Intrinsics;
use glam::{DMat2, DMat3, DQuat, DVec2, DVec3};

const MAX_STEPS: usize = 30;
/// The cosine of half of 5°.
const SAME_TURN: f64 = 0.999_05;

/// From the body's frame, with its middle as the origin, to the camera's.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub rotation: DQuat,
    pub position: DVec3,
}

/// A pixel, freed of the lens.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// Where its ray meets the plane z = 1.
    pub ray: DVec2,
    /// From steps on that plane to pixels, so that errors are weighed as the sensor makes them.
    slope: DMat2,
}

/// A point of the body, and where it was seen.
pub type Pair = (DVec3, Sight);

impl Sight {
    pub fn new(lens: &Intrinsics, pixel: DVec2) -> Option<Self> {
        let ray = lens.ray(pixel.into())?;
        Some(Self { ray: ray.into(), slope: lens.slope(ray) })
    }

    pub fn direction(&self) -> DVec3 {
        self.ray.extend(1.0).normalize()
    }
}

impl Pose {
    pub fn of(&self, point: DVec3) -> DVec3 {
        self.rotation * point + self.position
    }

    /// Turned about its own middle by a small rotation vector, and shifted.
    pub fn moved(&self, turn: DVec3, shift: DVec3) -> Self {
        let turn = DQuat::from_xyzw(turn.x / 2.0, turn.y / 2.0, turn.z / 2.0, 1.0);
        Self { rotation: (turn * self.rotation).normalize(), position: self.position + shift }
    }

    /// The turn and shift that move `earlier` here.
    pub fn since(&self, earlier: &Self) -> (DVec3, DVec3) {
        let turn = self.rotation * earlier.rotation.conjugate();
        (turn.xyz() * 2.0_f64.copysign(turn.w), self.position - earlier.position)
    }

    pub fn is_turned_like(&self, other: &Self) -> bool {
        self.rotation.dot(other.rotation).abs() > SAME_TURN
    }

    /// The pose that looks the same from afar, if the points are flat: their plane tilted the other way.
    pub fn mirrored(&self, pairs: &[Pair]) -> Self {
        let middle = pairs.iter().fold(DVec3::ZERO, |sum, (point, _)| sum + *point) / pairs.len() as f64;
        let longest = |a: DVec3, b: DVec3| if a.length_squared() < b.length_squared() { b } else { a };
        let arms = || pairs.iter().map(|(point, _)| *point - middle);
        let arm = arms().fold(DVec3::ZERO, longest);
        let normal = self.rotation * arms().map(|other| arm.cross(other)).fold(DVec3::ZERO, longest).normalize();
        let view = self.of(middle).normalize();
        // Reflections in the body's plane and then along the line of sight make a rotation.
        let half_turn = |axis: DVec3| DQuat::from_xyzw(axis.x, axis.y, axis.z, 0.0);
        let rotation = half_turn(view) * half_turn(normal) * self.rotation;
        Self { rotation, position: self.of(middle) - rotation * middle }
    }

    /// Levenberg and Marquardt's descent. It gives the pose and its sum of squared pixels, or gives up as soon as that
    /// is seen to stay above `limit`.
    pub fn refined(mut self, pairs: &[Pair], limit: f64) -> Option<(Self, f64)> {
        let (mut here, mut damping) = (Slope::at(&self, pairs)?, 0.0);
        for _ in 0..MAX_STEPS {
            let (turn, shift) = here.step(damping);
            let gain = turn.dot(here.turn_pull) + shift.dot(here.shift_pull);
            if damping == 0.0 && here.cost - gain > 4.0 * limit + 0.01 * here.cost {
                return None;
            }
            if gain < 1e-5 * here.cost + 1e-14 {
                break;
            }
            let next = self.moved(turn, shift);
            match Slope::at(&next, pairs).filter(|there| there.cost < here.cost) {
                Some(there) => (self, here, damping) = (next, there, if damping > 1e-5 { damping / 10.0 } else { 0.0 }),
                None => damping = (10.0 * damping).max(1e-4),
            }
        }
        (here.cost <= limit).then_some((self, here.cost))
    }
}

/// The normal equations of a small turn and shift, in blocks.
struct Slope {
    cost: f64,
    turns: DMat3,
    mixed: DMat3,
    shifts: DMat3,
    turn_pull: DVec3,
    shift_pull: DVec3,
}

impl Slope {
    /// `None` if a point is not in front of the camera.
    fn at(pose: &Pose, pairs: &[Pair]) -> Option<Self> {
        let (zero, nowhere) = (DMat3::ZERO, DVec3::ZERO);
        let mut sum =
            Self { cost: 0.0, turns: zero, mixed: zero, shifts: zero, turn_pull: nowhere, shift_pull: nowhere };
        let outer = |a: DVec3, b: DVec3| DMat3::from_cols(a * b.x, a * b.y, a * b.z);
        for (point, sight) in pairs {
            let arm = pose.rotation * *point;
            let place = Some(arm + pose.position).filter(|place| place.z > 0.0)?;
            let ray = place.truncate() / place.z;
            for row in [sight.slope.row(0), sight.slope.row(1)] {
                let (miss, by_shift) = (row.dot(sight.ray - ray), row.extend(-row.dot(ray)) / place.z);
                let by_turn = arm.cross(by_shift);
                sum.cost += miss * miss;
                sum.turns += outer(by_turn, by_turn);
                sum.mixed += outer(by_turn, by_shift);
                sum.shifts += outer(by_shift, by_shift);
                sum.turn_pull += by_turn * miss;
                sum.shift_pull += by_shift * miss;
            }
        }
        Some(sum)
    }

    /// Only the turn is damped, as the shift is nearly linear.
    fn step(&self, damping: f64) -> (DVec3, DVec3) {
        let trace = self.turns.x_axis.x + self.turns.y_axis.y + self.turns.z_axis.z;
        let shifts = self.shifts.inverse();
        let coupling = self.mixed * shifts;
        let turns = self.turns + DMat3::IDENTITY * ((damping + 1e-12) * trace) - coupling * self.mixed.transpose();
        let turn = turns.inverse() * (self.turn_pull - coupling * self.shift_pull);
        (turn, shifts * (self.shift_pull - self.mixed.transpose() * turn))
    }
}
