//! Finds markers among the sightings that no known marker accounts for.
//!
//! Any two rays in one plane meet, so what only a few cameras agree on must also have agreed a while ago, and must not
//! have a rival that is about as good.

use super::fit::{Fit, Tolerance};
use super::moment::{Moment, Sighting};
use glam::DVec3;
use std::collections::HashMap;
use std::f64::consts::TAU;

/// So many cameras never agree by chance, and their sightings can be taken before other pairs are tried.
const BEYOND_DOUBT: usize = 4;
/// Besides the neighbouring frames, a pairing is tried at these times before and after.
const RECALLED_US: [i64; 3] = [100_000, 200_000, 300_000];
/// A pairing that has held while its objects moved by so many gates is no accident.
const PROVING_GATES: f64 = 5.0;

pub struct Find {
    pub fit: Fit,
    /// It need not be found afresh in the next frame.
    pub is_proven: bool,
    /// The RMS error at all the times that were tried.
    score: f64,
}

pub fn find(moment: &mut Moment, tolerance: Tolerance) -> Vec<Find> {
    let (mut found, mut doubted) = (Vec::new(), Vec::new());
    let usable = moment.usable;
    for step in 1..usable.len() {
        for (&first, &second) in usable.iter().zip(&usable[step..]) {
            let proposed = coplanar(moment, first, second, tolerance.gate);
            let finds = proposed.into_iter().filter_map(|pair| examine(moment, pair, tolerance));
            let (plain, rest): (Vec<_>, Vec<_>) = finds.partition(|find| find.fit.sightings.len() >= BEYOND_DOUBT);
            choose(moment, plain, tolerance, &mut found);
            doubted.extend(rest);
        }
    }
    choose(moment, doubted, tolerance, &mut found);
    found
}

/// The pairs of free sightings that lie in about one plane with both cameras. Sorting by the plane's angle spares
/// trying them all.
fn coplanar(moment: &Moment, first: usize, second: usize, gate: f64) -> Vec<[Sighting; 2]> {
    /// Next to the baseline a ray is in every plane, and is left to other pairs of cameras.
    const LEAST_SINE: f64 = 0.05;
    let baseline = (moment.cameras[second].centre - moment.cameras[first].centre).try_normalize();
    let Some(baseline) = baseline.filter(|_| moment.free(first).next().is_some()) else { return Vec::new() };
    let (up, aside) = baseline.any_orthonormal_pair();
    // The plane's angle, and how far an error of one gate can turn it.
    let plane = |camera: usize, ray: DVec3| {
        let (y, x) = (ray.dot(up), ray.dot(aside));
        (y.atan2(x), gate / (moment.cameras[camera].focal * (x * x + y * y).sqrt().max(LEAST_SINE)))
    };
    let mut others: Vec<_> = moment.free(second).map(|other| (plane(second, other.glimpse.ray), other)).collect();
    others.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let most_play = others.iter().map(|other| other.0.1).fold(0.0, f64::max);
    let mut pairs = Vec::new();
    for own in moment.free(first) {
        let (angle, play) = plane(first, own.glimpse.ray);
        for angle in [angle - TAU, angle, angle + TAU] {
            let [start, end] =
                [-1.0, 1.0].map(|side| others.partition_point(|it| it.0.0 < angle + side * (play + most_play)));
            let near = others[start..end].iter().filter(|(plane, _)| (plane.0 - angle).abs() <= play + plane.1);
            pairs.extend(near.filter(|(_, other)| other.class == own.class).map(|(_, other)| [*own, **other]));
        }
    }
    pairs
}

fn examine(moment: &Moment, pair: [Sighting; 2], tolerance: Tolerance) -> Option<Find> {
    let mut fit = Fit::new(moment.cameras, pair.into()).filter(|fit| fit.worst <= tolerance.gate)?;
    // Each round's place is surer, and may bring in cameras that the last one missed.
    for radius in [2.0 * tolerance.gate, tolerance.gate] {
        let more: Vec<_> = moment.more(&fit.sightings, fit.place, radius).collect();
        if more.is_empty() {
            break;
        }
        fit = Fit::robust(moment.cameras, [&fit.sightings[..], &more].concat(), tolerance)?;
    }
    let count = fit.sightings.len();
    if count >= 3
        && 2 * count >= moment.onlookers(fit.place)
        && (count >= BEYOND_DOUBT || fit.worst <= tolerance.tight())
    {
        return Some(Find { score: fit.error, fit, is_proven: true });
    }
    recall(moment, fit, tolerance)
}

/// Tries the same trails at other times. Only files have later ones.
fn recall(moment: &Moment, fit: Fit, tolerance: Tolerance) -> Option<Find> {
    let period = fit.sightings.iter().map(|sighting| moment.films[sighting.camera].period).max()?;
    let (mut times, mut squares, mut moved) = (1, fit.error * fit.error, 0.0_f64);
    for shift in RECALLED_US.into_iter().rev().chain([2 * period, period]).flat_map(|shift| [-shift, shift]) {
        let then = |now: &Sighting| {
            let film = &moment.films[now.camera];
            let glimpse = film.trails[&now.key].within(now.glimpse.stretch, moment.time + shift, film.period)?;
            Some((Sighting { glimpse, ..*now }, glimpse.pixel.distance(now.glimpse.pixel)))
        };
        let (sightings, ways): (Vec<_>, Vec<_>) = fit.sightings.iter().filter_map(then).unzip();
        if sightings.len() >= 2 {
            let error = Fit::new(moment.cameras, sightings).filter(|fit| fit.worst <= tolerance.gate)?.error;
            (times, squares) = (times + 1, squares + error * error);
            moved = ways.into_iter().fold(moved, f64::max);
        }
    }
    let score = (squares / f64::from(times)).sqrt();
    let is_proven = times > 4 && moved >= PROVING_GATES * tolerance.gate;
    (times > 2 && (is_proven || score <= allowance(moment, &fit, tolerance))).then_some(Find { fit, is_proven, score })
}

/// The error that a pairing may have before it has moved. Among a room's lamps and reflections, some two always fit
/// fairly well, so a rig that could have confirmed a pair asks more of it.
fn allowance(moment: &Moment, fit: &Fit, tolerance: Tolerance) -> f64 {
    if fit.sightings.len() > 2 || moment.usable.len() == 2 {
        tolerance.tight()
    } else if moment.onlookers(fit.place) < 4 {
        (3.0 * tolerance.typical).clamp(tolerance.gate / 20.0, tolerance.gate)
    } else {
        f64::NEG_INFINITY
    }
}

/// Takes the best supported first.
fn choose(moment: &mut Moment, mut finds: Vec<Find>, tolerance: Tolerance, chosen: &mut Vec<Find>) {
    let count = |find: &Find| find.fit.sightings.len();
    finds.sort_by(|a, b| count(b).cmp(&count(a)).then(a.score.total_cmp(&b.score)));
    let name = |sighting: &Sighting| (sighting.camera, sighting.index);
    let mut suitors: HashMap<_, Vec<_>> = HashMap::new();
    for find in finds.iter().filter(|find| count(find) == 2) {
        let [first, second] = [find.fit.sightings[0], find.fit.sightings[1]];
        suitors.entry(name(&first)).or_default().push((second, find.score));
        suitors.entry(name(&second)).or_default().push((first, find.score));
    }
    for find in finds {
        let sightings = &find.fit.sightings;
        let is_rival = |(other, score): &(Sighting, f64)| {
            *score < 2.0 * (find.score + tolerance.typical)
                && moment.is_free(other)
                && sightings.iter().all(|own| name(own) != name(other))
        };
        let is_contested = || sightings.iter().any(|own| suitors[&name(own)].iter().any(is_rival));
        if sightings.iter().all(|own| moment.is_free(own)) && (sightings.len() > 2 || !is_contested()) {
            moment.take(sightings);
            chosen.push(find);
        }
    }
}
