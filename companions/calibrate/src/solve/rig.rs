//! Finds where a rig's cameras are, and refuses views that do not tie them all together.

pub use super::joint::Lens;

use super::adjust::{Estimate, Pose, Problem};
use super::joint::{Joint, Placing, Seen};
use super::links::{self, Doubt, Link};
use super::{max_rms, model};
use crate::board::{Board, Point};
use anyhow::{Result, bail, ensure};
use centroidd::calibration::Intrinsics;
use std::collections::BTreeMap;

const SAME_MOMENTS: &str =
    "check that the folders hold the same moments in the same order, and that the board was still";

pub struct Camera {
    pub name: String,
    pub size: [u32; 2],
    pub lens: Lens,
    /// The board's points at each moment.
    pub views: Vec<Option<Vec<Point>>>,
}

/// The world is the first camera's frame, and lengths are in the board's spacing.
pub struct Solution {
    pub cameras: Vec<Placed>,
    /// How many moments tie each pair of cameras together.
    pub links: BTreeMap<[usize; 2], usize>,
    /// The board at each moment, as the most cameras saw it.
    pub boards: BTreeMap<usize, Pose>,
}

pub struct Placed {
    pub lens: Intrinsics,
    /// From the world to its frame.
    pub pose: Pose,
    pub rms: f64,
    /// Of the views that it shares with another camera.
    pub shared_rms: f64,
    pub views: usize,
    /// The moments at which its view fits badly, or does not agree with those of the cameras that it is linked to.
    pub misfits: Vec<usize>,
}

impl Solution {
    /// The cameras that links of at least so many moments hold together.
    pub fn groups(&self, moments: usize) -> Vec<Vec<usize>> {
        let strong = self.links.iter().filter(|(_, count)| **count >= moments);
        links::groups(0..self.cameras.len(), strong.map(|(pair, _)| *pair))
    }
}

pub fn solve(cameras: &[Camera], board: &Board) -> Result<Solution> {
    let (points, turns) = (board.points(), links::turns(board));
    let poses = Vec::from_iter(cameras.iter().map(|camera| {
        let lens = camera.lens.intrinsics();
        Vec::from_iter(camera.views.iter().map(|seen| board_pose(&lens, &points, seen.as_ref()?)))
    }));
    let (mut links, mut doubts) = (Vec::new(), BTreeMap::new());
    for pair in (0..cameras.len()).flat_map(|b| (0..b).map(move |a| [a, b])) {
        match links::relate(pair, &poses, &turns) {
            Some(Ok(link)) => links.push(link),
            Some(Err(doubt)) => drop(doubts.insert(pair, doubt)),
            None => {}
        }
    }
    check_linked(cameras, links.iter().map(|link| link.cameras), &doubts)?;

    let starts = links::chain(cameras.len(), &links);
    let placings = placings(cameras, &poses, &links, &starts, &turns);
    let mut joint = Joint::new(&points, cameras.iter().map(|camera| camera.lens.clone()).zip(starts), placings);
    joint.improve();
    doubts.extend(links.iter().map(|link| (link.cameras, Doubt::Disagreement { shared: link.moments.len() })));
    while joint.part_with_misfits() {
        // One moment that is left of several does not vouch for the way round that they chose.
        let sure = ties(&joint).into_iter().filter(|&(_, moments)| moments > 1 || turns.len() == 1);
        check_linked(cameras, sure.map(|(pair, _)| pair), &doubts)?;
        joint.improve();
    }

    let mut by_company = Vec::from_iter(joint.placings.iter().enumerate());
    by_company.sort_by_key(|(_, placing)| placing.views.len());
    let boards = by_company.iter().map(|&(at, placing)| (placing.moment, joint.board_pose(at))).collect();
    let placed = (0..cameras.len()).map(|index| placed(cameras, index, &joint, &links)).collect::<Result<_>>()?;
    Ok(Solution { cameras: placed, links: ties(&joint), boards })
}

fn board_pose(lens: &Intrinsics, board: &[Point], seen: &[Point]) -> Option<Pose> {
    let errors = |_: &[f64], _, pose: &_| model::errors(lens, pose, board, seen);
    let (problem, poses) = (Problem::new(&errors, &[]), vec![model::board_pose(lens, board, seen)?]);
    let estimate = problem.improve(Estimate { shared: Vec::new(), poses }, 20);
    problem.cost(&estimate).is_finite().then_some(estimate.poses[0])
}

/// One for each moment, or several where the cameras do not agree on it.
fn placings<'a>(
    cameras: &'a [Camera],
    poses: &[Vec<Option<Pose>>],
    links: &[Link],
    starts: &[Pose],
    turns: &[Pose],
) -> Vec<(Placing<'a>, Pose)> {
    let at = |moment: usize| {
        let sights = BTreeMap::from_iter(cameras.iter().enumerate().filter_map(|(index, camera)| {
            Some((index, (starts[index].inverse() * poses[index][moment]?, camera.views[moment].as_deref()?)))
        }));
        let agreed = links.iter().filter(|link| link.moments.contains(&moment)).map(|link| link.cameras);
        links::groups(sights.keys().copied(), agreed).into_iter().map(move |group| {
            let pose = sights[&group[0]].0;
            let seen = |camera: usize| {
                let (own, points) = sights[&camera];
                Seen { camera, turn: links::best_turn(turns, &pose, &own).0, points }
            };
            (Placing { moment, views: group.into_iter().map(seen).collect() }, pose)
        })
    };
    (0..cameras[0].views.len()).flat_map(at).collect()
}

fn ties(joint: &Joint) -> BTreeMap<[usize; 2], usize> {
    let mut ties = BTreeMap::new();
    for Placing { views, .. } in &joint.placings {
        let pairs = views.iter().flat_map(|a| views.iter().map(|b| [a.camera, b.camera]));
        pairs.filter(|[a, b]| a < b).for_each(|pair| *ties.entry(pair).or_default() += 1);
    }
    ties
}

fn placed(cameras: &[Camera], index: usize, joint: &Joint, links: &[Link]) -> Result<Placed> {
    let (Camera { name, size, lens, views }, fits) = (&cameras[index], joint.fits(index, 0));
    let [rms, shared_rms] = [&fits, &joint.fits(index, 1)].map(|it| (it.iter().sum::<f64>() / it.len() as f64).sqrt());
    let worse = rms.max(shared_rms);
    let given = if matches!(lens, Lens::Given(_)) { "; is its --lens the right one?" } else { "" };
    ensure!(
        worse <= max_rms(*size),
        "camera {name:?} fits badly, with an error of {worse:.1} px; {SAME_MOMENTS}{given}"
    );
    let is_misfit = |&moment: &usize| {
        let sees = |placing: &&Placing| placing.moment == moment && placing.views.iter().any(|it| it.camera == index);
        let mut own_links = links.iter().filter(|link| link.cameras.contains(&index));
        let had_company = own_links.any(|link| link.cameras.iter().all(|&it| cameras[it].views[moment].is_some()));
        views[moment].is_some() && joint.placings.iter().find(sees).is_none_or(|it| had_company && it.views.len() == 1)
    };
    let ((lens, pose), misfits) = (joint.camera(index), (0..views.len()).filter(is_misfit).collect());
    Ok(Placed { lens, pose, rms, shared_rms, views: fits.len(), misfits })
}

fn check_linked(
    cameras: &[Camera],
    pairs: impl Iterator<Item = [usize; 2]>,
    doubts: &BTreeMap<[usize; 2], Doubt>,
) -> Result<()> {
    let groups = links::groups(0..cameras.len(), pairs);
    if groups.len() == 1 {
        return Ok(());
    }
    let names = |group: &[usize]| Vec::from_iter(group.iter().map(|&it| format!("{:?}", cameras[it].name))).join(", ");
    let (lone, linked): (Vec<_>, Vec<_>) = groups.iter().map(Vec::as_slice).partition(|group| group.len() == 1);
    let mut faults = Vec::from_iter(lone.iter().map(|it| format!("camera {} is linked to no other", names(it))));
    if linked.len() > 1 {
        let listed = Vec::from_iter(linked.iter().map(|group| format!("[{}]", names(group))));
        faults.push(format!("the groups {} are not linked to each other", listed.join(" and ")));
    }
    let between = doubts.iter().filter(|([a, b], _)| !groups.iter().any(|it| it.contains(a) && it.contains(b)));
    let has_disagreement = between.clone().any(|(_, doubt)| matches!(doubt, Doubt::Disagreement { .. }));
    let mut advice = Vec::from_iter(between.map(|(&[a, b], doubt)| {
        let pair = format!("{} and {}", names(&[a]), names(&[b]));
        match doubt {
            Doubt::Symmetry => format!("{pair} share too few places of the board to tell which way round it was"),
            Doubt::Disagreement { shared } => format!("{pair} disagree on the moments that they share ({shared})"),
        }
    }));
    let remedy =
        if has_disagreement { SAME_MOMENTS } else { "add moments at which two neighbours see the whole board" };
    advice.push(remedy.to_owned());
    bail!("{}: {}", faults.join(", and "), advice.join("; "))
}
