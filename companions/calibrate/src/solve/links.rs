//! Relates two cameras by the board's poses at the moments that both saw, and chains such links together.

use super::adjust::Pose;
use crate::board::Board;
use nalgebra::Vector3;
use std::f64::consts::TAU;

/// How far two cameras may differ on where the board was: in degrees, and as a share of its distance. A pose from one
/// view is rough, so this only tells the right numbering from the wrong, and one moment from another.
const MAX_TURN: f64 = 10.0;
const MAX_SHIFT: f64 = 0.05;
/// No more moments are tried as the one to go by.
const MAX_GUESSES: usize = 48;

pub struct Link {
    pub cameras: [usize; 2],
    /// From the first camera's frame to the second's.
    pose: Pose,
    /// Those that agree with it.
    pub moments: Vec<usize>,
}

/// Why two cameras that share moments are not linked.
pub enum Doubt {
    /// The moments suit the board as well when it is turned.
    Symmetry,
    Disagreement {
        shared: usize,
    },
}

/// The turns that take the board's points onto each other.
pub fn turns(board: &Board) -> Vec<Pose> {
    let count = board.symmetry();
    (0..count).map(|turn| Pose::rotation(Vector3::z() * (TAU * turn as f64 / count as f64))).collect()
}

/// The turn that brings the board as `expected` nearest to the board as `seen`, and the angle that is left.
pub fn best_turn(turns: &[Pose], expected: &Pose, seen: &Pose) -> (Pose, f64) {
    let each = turns.iter().map(|turn| (*turn, (expected.rotation * turn.rotation).angle_to(&seen.rotation)));
    each.min_by(|a, b| a.1.total_cmp(&b.1)).expect("not turning is one of the turns")
}

/// `poses` has the board's for each camera and moment. The result is `None` if the two share no moment.
pub fn relate(cameras: [usize; 2], poses: &[Vec<Option<Pose>>], turns: &[Pose]) -> Option<Result<Link, Doubt>> {
    let both = poses[cameras[0]].iter().zip(&poses[cameras[1]]).enumerate();
    let shared = Vec::from_iter(both.filter_map(|(moment, (a, b))| Some((moment, (*a)?, (*b)?))));
    let judge = |pose: Pose| {
        let misses = shared.iter().map(|(moment, a, b)| {
            let (expected, distance) = (pose * a, a.translation.vector.norm().max(b.translation.vector.norm()));
            let shift = (expected.translation.vector - b.translation.vector).norm() / distance;
            (*moment, (shift / MAX_SHIFT).max(best_turn(turns, &expected, b).1.to_degrees() / MAX_TURN))
        });
        let (moments, misses): (Vec<_>, Vec<_>) = misses.filter(|&(_, miss)| miss < 1.0).unzip();
        (Link { cameras, pose, moments }, misses.iter().sum::<f64>())
    };
    let sample = shared.iter().step_by(shared.len().div_ceil(MAX_GUESSES).max(1));
    let mut guesses =
        Vec::from_iter(sample.flat_map(|(_, a, b)| turns.iter().map(move |turn| b * turn * a.inverse())).map(judge));
    guesses.sort_by(|a, b| b.0.moments.len().cmp(&a.0.moments.len()).then(a.1.total_cmp(&b.1)));
    let mut guesses = guesses.into_iter().map(|(link, _)| link);
    let best = guesses.next()?;
    let agreed = best.moments.len();
    let is_other = |rival: &Link| rival.pose.rotation.angle_to(&best.pose.rotation).to_degrees() > 4.0 * MAX_TURN;
    let is_apart = |rival: &Link| !rival.moments.iter().any(|moment| best.moments.contains(moment));
    let equals = Vec::from_iter(guesses.take_while(|rival| rival.moments.len() == agreed));
    Some(if 3 * agreed < shared.len() || equals.iter().any(is_apart) {
        Err(Doubt::Disagreement { shared: shared.len() })
    } else if equals.iter().any(is_other) {
        Err(Doubt::Symmetry)
    } else {
        Ok(best)
    })
}

/// From the first camera's frame to each one's, along the links with the most moments. All must be linked.
pub fn chain(cameras: usize, links: &[Link]) -> Vec<Pose> {
    let mut placed = vec![None; cameras];
    placed[0] = Some(Pose::identity());
    loop {
        let onward = links.iter().filter_map(|link| match link.cameras.map(|camera| placed[camera]) {
            [Some(known), None] => Some((link.moments.len(), link.cameras[1], link.pose * known)),
            [None, Some(known)] => Some((link.moments.len(), link.cameras[0], link.pose.inverse() * known)),
            _ => None,
        });
        match onward.max_by_key(|&(moments, ..)| moments) {
            Some((_, camera, pose)) => placed[camera] = Some(pose),
            None => return placed.into_iter().flatten().collect(),
        }
    }
}

/// Parts the `cameras` into the groups that `pairs` of them hold together.
pub fn groups(cameras: impl Iterator<Item = usize>, pairs: impl Iterator<Item = [usize; 2]>) -> Vec<Vec<usize>> {
    let mut groups = Vec::from_iter(cameras.map(|camera| vec![camera]));
    for pair in pairs {
        if let [Some(a), Some(b)] = pair.map(|camera| groups.iter().position(|group| group.contains(&camera)))
            && a != b
        {
            let joined = groups.remove(a.max(b));
            groups[a.min(b)].extend(joined);
            groups[a.min(b)].sort_unstable();
        }
    }
    groups
}
