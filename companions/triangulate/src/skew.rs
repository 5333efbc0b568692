//! Notices clocks that disagree, from the markers themselves.
//!
//! A moving marker sweeps through the planes that hold two cameras' centres, and both must see it in the same plane at
//! the same time. The shift in time at which they do is the skew of their clocks.

use crate::camera::Camera;
use crate::film::Film;
use crate::trail::Trail;
use glam::DVec3;
use std::collections::{BTreeMap, VecDeque};

/// A probe compares this many moments, this far apart.
const MOMENTS: usize = 5;
const STEP_US: i64 = 75_000;
/// The largest skew that is looked for.
const REACH_US: i64 = 700_000;
/// A probe ends this long ago, so that it finds a small skew of either sign. The other camera's finds a large one.
const LEAD_US: i64 = 50_000;
pub const MEMORY_US: i64 = LEAD_US + REACH_US + MOMENTS as i64 * STEP_US;
/// Between a camera's probes. It grows in a crowd, so that they take a steady share of the time.
const PAUSE_US: i64 = 30_000;
const PAUSE_FOR_EACH_TRAIL_US: i64 = 300;
const KEPT_READINGS: usize = 8;

#[derive(Clone, Copy)]
struct Reading {
    /// How far the later camera's clock is ahead of the earlier's.
    skew: i64,
    /// A slight error in the rig's poses cannot account for it.
    is_sure: bool,
}

#[derive(Default)]
struct Pair {
    readings: VecDeque<Reading>,
    /// The skew, and when it ended.
    verdict: Option<(i64, Option<i64>)>,
}

/// Whose turn it is among a camera's partners and trails.
#[derive(Clone, Default)]
struct Turn {
    time: i64,
    partner: usize,
    key: u64,
}

pub struct Skews {
    max_skew: i64,
    max_error: f64,
    turns: Vec<Turn>,
    pairs: BTreeMap<[usize; 2], Pair>,
}

impl Skews {
    pub fn new(cameras: usize, max_skew: i64, max_error: f64) -> Self {
        Self { max_skew, max_error, turns: vec![Turn::default(); cameras], pairs: BTreeMap::new() }
    }

    /// Now and then, looks for one of this camera's moving objects in another's film.
    pub fn probe(&mut self, own: usize, cameras: &[Camera], films: &[Film]) -> Option<()> {
        let (turn, now) = (&mut self.turns[own], films[own].newest()?);
        if (now - turn.time).abs() < PAUSE_US.max(PAUSE_FOR_EACH_TRAIL_US * films[own].trails.len() as i64) {
            return None;
        }
        (turn.time, turn.partner) = (now, turn.partner % (cameras.len() - 1) + 1);
        let other = (own + turn.partner) % cameras.len();
        let end = now.min(films[other].newest()?) - LEAD_US;
        let (film, baseline) = (&films[own], cameras[other].centre - cameras[own].centre);
        let focal = cameras[other].focal;
        let mut trails = film.trails.range(turn.key + 1..).chain(film.trails.range(..=turn.key));
        let sweep;
        (turn.key, sweep) = trails.find_map(|(&key, trail)| {
            let sweep = Sweep::new(trail, film.period, end, baseline, focal)?;
            (sweep.normals[0].distance(sweep.normals[MOMENTS - 1]) >= 3.0 * self.max_error).then_some((key, sweep))
        })?;
        let mut reading = sweep.find_in(&films[other], self.max_error)?;
        reading.skew *= if own < other { 1 } else { -1 };
        self.pairs.entry([own.min(other), own.max(other)]).or_default().judge(reading, self.max_skew, now);
        Some(())
    }

    /// The fewest of `cameras` to leave out at `time` so that the rest agree. With each come one of those that it
    /// disagrees with, and how far its clock is ahead of that one's.
    pub fn culprits(&self, time: i64, is_usable: impl Fn(usize) -> bool) -> Vec<(usize, usize, i64)> {
        let mut quarrels = Vec::new();
        for (&[early, late], pair) in &self.pairs {
            let verdict = pair.verdict.filter(|(_, end)| end.is_none_or(|end| time <= end));
            if let Some((skew, _)) = verdict.filter(|_| is_usable(early) && is_usable(late)) {
                quarrels.extend([(late, early, skew), (early, late, -skew)]);
            }
        }
        let mut culprits = Vec::new();
        loop {
            let count = |camera| quarrels.iter().filter(|quarrel| quarrel.0 == camera).count();
            let Some(&culprit) = quarrels.iter().max_by_key(|it| (count(it.0), it.0, std::cmp::Reverse(it.1))) else {
                return culprits;
            };
            quarrels.retain(|quarrel| quarrel.0 != culprit.0 && quarrel.1 != culprit.0);
            culprits.push(culprit);
        }
    }
}

impl Pair {
    fn judge(&mut self, reading: Reading, max_skew: i64, now: i64) {
        self.readings.truncate(KEPT_READINGS - 1);
        self.readings.push_front(reading);
        let near = |skew: i64| self.readings.iter().filter(move |it| 4 * (it.skew - skew).abs() <= skew.abs());
        let is_borne_out = near(reading.skew).filter(|it| it.is_sure).count() >= 3
            && 2 * near(reading.skew).count() > self.readings.len();
        if reading.is_sure && reading.skew.abs() > max_skew && is_borne_out {
            self.verdict = Some((reading.skew, None));
        } else if let Some((skew, None)) = self.verdict {
            let is_mended = |it: &&Reading| it.skew.abs() <= (max_skew * 3 / 4).max(skew.abs() / 4);
            if self.readings.iter().filter(is_mended).count() >= KEPT_READINGS - 2 {
                self.verdict = Some((skew, Some(now)));
            }
        }
    }
}

/// The planes in which one camera saw a marker, the newest first.
struct Sweep {
    class: usize,
    end: i64,
    /// Times a ray of the other camera, each gives its distance from the plane in pixels.
    normals: [DVec3; MOMENTS],
}

impl Sweep {
    fn new(trail: &Trail, period: i64, end: i64, baseline: DVec3, focal: f64) -> Option<Self> {
        let stretch = trail.at(end, period, end)?.stretch;
        let mut normals = [DVec3::ZERO; MOMENTS];
        for (normal, time) in normals.iter_mut().zip(moments(end)) {
            *normal = baseline.cross(trail.within(stretch, time, period)?.ray).try_normalize()? * focal;
        }
        Some(Self { class: trail.class, end, normals })
    }

    /// None unless just one trail, at just one shift, passes through all the planes.
    fn find_in(&self, film: &Film, max_error: f64) -> Option<Reading> {
        let mut matches = Vec::new();
        for trail in film.trails.values().filter(|trail| trail.class == self.class) {
            let misses = |end| self.misses(trail, film.period, end, max_error);
            matches.extend(self.crossings(trail, film.period).filter_map(|end| Some((rms(misses(end)?), end, trail))));
        }
        matches.sort_by(|a, b| a.0.total_cmp(&b.0));
        let &(error, end, trail) = matches.first()?;
        let floor = max_error / 20.0;
        if error > max_error / 2.0 || matches.get(1).is_some_and(|rival| rival.0 < 2.0 * error + floor) {
            return None;
        }
        // A wrong pose leaves a small miss that hardly changes. That of a wrong clock follows the marker's speed.
        let is_sure = self.misses(trail, film.period, self.end, f64::INFINITY).is_none_or(|misses| {
            let mean = misses.iter().sum::<f64>() / MOMENTS as f64;
            mean.abs() > 2.0 * max_error || rms(misses.map(|miss| miss - mean)) > 4.0 * error + floor
        });
        Some(Reading { skew: end - self.end, is_sure })
    }

    /// The times at which a trail passes through the newest plane.
    fn crossings(&self, trail: &Trail, period: i64) -> impl Iterator<Item = i64> {
        let normal = self.normals[0].as_vec3();
        let start = trail.count_until(self.end - REACH_US, period);
        let mut last = None;
        trail.samples.range(start..).filter_map(move |sample| {
            let side = normal.dot(sample.ray);
            let (time, earlier) = last.replace((sample.time, side))?;
            ((side < 0.0) != (earlier < 0.0))
                .then(|| time + ((sample.time - time) as f32 * earlier / (earlier - side)) as i64)
        })
    }

    fn misses(&self, trail: &Trail, period: i64, end: i64, limit: f64) -> Option<[f64; MOMENTS]> {
        let mut misses = [0.0; MOMENTS];
        for ((miss, normal), time) in misses.iter_mut().zip(self.normals).zip(moments(end)).rev() {
            *miss = Some(normal.dot(trail.at(time, period, i64::MIN)?.ray)).filter(|miss| miss.abs() <= limit)?;
        }
        Some(misses)
    }
}

fn moments(end: i64) -> [i64; MOMENTS] {
    std::array::from_fn(|step| end - step as i64 * STEP_US)
}

fn rms(misses: [f64; MOMENTS]) -> f64 {
    (misses.iter().map(|miss| miss * miss).sum::<f64>() / MOMENTS as f64).sqrt()
}
