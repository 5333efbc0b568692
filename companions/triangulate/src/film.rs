//! One camera's last seconds, as a trail for each object.

use crate::camera::Camera;
use crate::grid::Grid;
use crate::trail::{Glimpse, Trail, is_bridged};
use crate::view::{Blip, View};
use glam::DVec2;
use std::collections::{BTreeMap, HashMap, VecDeque};

/// How far an object with no id may be from where it is expected, in radians.
const LINK_REACH: f64 = 0.1;
/// However slow the camera, a curve needs these.
const KEPT_FRAMES: usize = 4;

#[derive(Default)]
pub struct Film {
    /// By keys that are never used again, as a daemon's ids are when it restarts.
    pub trails: BTreeMap<u64, Trail>,
    /// The usual time between frames.
    pub period: i64,
    times: VecDeque<i64>,
    keys: HashMap<(usize, u64), u64>,
    last_key: u64,
    last_seq: u64,
}

impl Film {
    pub fn newest(&self) -> Option<i64> {
        self.times.back().copied()
    }

    pub fn has_begun(&self, time: i64) -> bool {
        self.times.front().is_some_and(|&first| first <= time)
    }

    /// Whether it has frames around `time`, or one that is at most a period older.
    pub fn covers(&self, time: i64) -> bool {
        let after = self.times.partition_point(|&own| own <= time);
        let Some(&before) = self.times.get(after.wrapping_sub(1)) else { return false };
        match self.times.get(after) {
            Some(&later) => before == time || is_bridged(before, later, self.period),
            None => time - before <= self.period,
        }
    }

    pub fn at(&self, time: i64) -> impl Iterator<Item = (u64, &Trail, Glimpse)> {
        self.trails.iter().filter_map(move |(&key, trail)| {
            // A trail that lacks the newest frame has ended.
            let last = trail.samples.back()?.time;
            let horizon = if Some(last) == self.newest() { last + self.period } else { last };
            Some((key, trail, trail.at(time, self.period, horizon)?))
        })
    }

    /// Each blip's `class` is the rig's index by now.
    pub fn add(&mut self, camera: &Camera, time: i64, view: &View) {
        if std::mem::replace(&mut self.last_seq, view.seq) > view.seq {
            self.keys.clear();
        }
        if self.newest().is_some_and(|newest| time <= newest) {
            self.rewind(time);
        }
        let links = self.link(camera, time, &view.blips);
        self.times.push_back(time);
        self.measure_period();
        for (blip, link) in view.blips.iter().zip(links) {
            let Some(ray) = camera.ray(blip.pixel) else { continue };
            let key = link.unwrap_or_else(|| {
                self.last_key += 1;
                self.keys.extend(blip.id.map(|id| ((blip.class, id), self.last_key)));
                self.last_key
            });
            let trail = self.trails.entry(key).or_insert_with(|| Trail::new(blip.class));
            // Only a damaged frame has an id twice.
            if trail.samples.back().is_none_or(|last| last.time < time) {
                trail.add(time, blip.pixel, ray, blip.is_doubtful, self.period);
            }
        }
    }

    pub fn forget_before(&mut self, time: i64) {
        let old = self.times.partition_point(|&own| own < time).saturating_sub(KEPT_FRAMES);
        // Several frames at once, as it visits every trail.
        if old < KEPT_FRAMES * 4 {
            return;
        }
        self.times.drain(..old);
        let oldest = self.times[0];
        self.trim(|trail| while trail.samples.pop_front_if(|sample| sample.time < oldest).is_some() {});
    }

    /// The camera's clock has been set back, so what it gave from `time` on was wrong or is about to be.
    fn rewind(&mut self, time: i64) {
        while self.times.pop_back_if(|own| *own >= time).is_some() {}
        self.trim(|trail| while trail.samples.pop_back_if(|sample| sample.time >= time).is_some() {});
    }

    fn trim(&mut self, trim: impl Fn(&mut Trail)) {
        let count = self.trails.len();
        self.trails.retain(|_, trail| {
            trim(trail);
            !trail.samples.is_empty()
        });
        if self.trails.len() < count {
            self.keys.retain(|_, key| self.trails.contains_key(key));
        }
    }

    /// The median of the last few gaps, of which stalls and dropped frames are the exception.
    fn measure_period(&mut self) {
        let recent = self.times.iter().rev().take(10);
        let mut gaps: Vec<_> = recent.clone().zip(recent.skip(1)).map(|(late, early)| late - early).collect();
        gaps.sort_unstable();
        self.period = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(self.period);
    }

    /// The trail that each blip continues: by its id, or else the one with which it is mutually nearest.
    fn link(&self, camera: &Camera, time: i64, blips: &[Blip]) -> Vec<Option<u64>> {
        if blips.iter().all(|blip| blip.id.is_some()) {
            return blips.iter().map(|blip| self.keys.get(&(blip.class, blip.id?)).copied()).collect();
        }
        let open = self.trails.iter().filter_map(|(&key, trail)| {
            let last = trail.samples.back().filter(|last| Some(last.time) == self.newest())?;
            let expected = trail.at(time, self.period, time).map_or(last.pixel.as_dvec2(), |glimpse| glimpse.pixel);
            Some((key, trail.class, expected))
        });
        let open: Vec<(u64, usize, DVec2)> = open.collect();
        let (size, reach) = (camera.mount.size, LINK_REACH * camera.focal);
        let (old, new) =
            (Grid::new(size, open.iter().map(|it| it.2)), Grid::new(size, blips.iter().map(|it| it.pixel)));
        let link = |(index, blip): (usize, &Blip)| {
            let (key, class, expected) =
                open[old.nearest(blip.pixel, reach, |at| (open[at].1 == blip.class).then_some(open[at].2))?];
            let back = new.nearest(expected, reach, |at| (blips[at].class == class).then_some(blips[at].pixel));
            (back == Some(index)).then_some(key)
        };
        blips.iter().enumerate().map(link).collect()
    }
}
