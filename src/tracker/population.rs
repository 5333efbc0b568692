//! The tracks of one class, and the steps that take them through a frame.

use super::flow::{self, Vote};
use super::leaps::Leaps;
use super::links::{Conditions, Links};
use super::matching::{Matching, Rules};
use super::sighting::{Sighting, minus, squared};
use super::track::Track;
use super::{merge, pieces};
use crate::frame::Stamp;
use crate::moments::Ellipse;
use std::cmp::Reverse;

/// How many tracks a class keeps beyond its objects. Those missing longest are forgotten first.
pub const MAX_SPARE_TRACKS: usize = 16_384;
/// A track that is left over is looked for in this many objects, and a new one learns from this many: the nearest.
const NEIGHBORS: usize = 6;
/// The share of each frame in the rate of new objects.
const BIRTH_RATE_SHARE: f64 = 0.05;

#[derive(Default)]
pub struct Population {
    /// In order of serial.
    pub tracks: Vec<Track>,
    leaps: Leaps,
    last_serial: u64,
    birth_rate: f64,
    /// A little more than the usual step of its tracks.
    doorway: f64,
}

impl Population {
    pub fn clear(&mut self) {
        self.tracks.clear();
        self.leaps.clear();
        (self.birth_rate, self.doorway) = (0.0, 0.0);
    }

    /// Gives each of `frame`'s sightings a leader. `ellipse` measures one, which is seldom needed.
    pub fn update(
        &mut self,
        frame: &mut Matching,
        rules: &Rules,
        now: Stamp,
        ellipse: impl Fn(usize) -> Option<Ellipse>,
    ) {
        let has_pieces = self.predict(&mut frame.unknown, rules, now);
        self.link(frame, rules, now);
        self.leaps.undo(&mut self.tracks, &mut self.last_serial, frame, rules, now);
        self.join(frame, rules, ellipse);
        self.advance(frame, rules, now);
        self.begin(frame, rules, now);
        self.leaps.concede(&mut self.tracks, frame, now);
        if has_pieces {
            pieces::release_strays(&mut self.tracks, now);
        }
    }

    pub fn forget_stalest(&mut self, keep: usize, is_counted: bool) {
        let tracks = &mut self.tracks;
        if tracks.len() > keep {
            tracks.select_nth_unstable_by_key(keep, |track| {
                let is_spare = !(is_counted && track.id.is_some());
                (is_spare, Reverse(track.motion.seen.seq), track.leader != track.serial, track.serial)
            });
            tracks.truncate(keep);
            tracks.sort_unstable_by_key(|track| track.serial);
        }
    }

    /// Moves the tracks on, and ends those that are gone. Lists those whose motion is `unknown`, and returns whether any
    /// is a piece, since in a crowd each further pass over the tracks costs time.
    fn predict(&mut self, unknown: &mut Vec<usize>, rules: &Rules, now: Stamp) -> bool {
        let (mut strides, mut moving, mut kept, mut has_pieces) = (0.0, 0.0, 0, false);
        unknown.clear();
        self.tracks.retain_mut(|track| {
            track.predict(now);
            if track.misses == 0 && track.motion.has_moved() {
                strides += squared(minus(track.expected, track.motion.position));
                moving += 1.0;
            }
            let is_gone = track.gap(now) > rules.max_gap || track.has_left(&rules.view);
            if is_gone && rules.is_counted && track.id.is_some() {
                track.expected = track.motion.position;
            } else if is_gone || track.has_ended {
                return false;
            }
            if track.misses == 0 && track.motion.is_unknown() {
                unknown.push(kept);
            }
            (kept, has_pieces) = (kept + 1, has_pieces || track.whole.is_some());
            true
        });
        if moving > 0.0 {
            self.doorway = 1.25 * (strides / moving).sqrt() + 1.0;
        }
        has_pieces
    }

    /// Pairs tracks with sightings.
    fn link(&mut self, frame: &mut Matching, &Rules { view, gate, first_seq, .. }: &Rules, now: Stamp) {
        let Matching { sightings, leaders, nearby, found, assignment, unknown, .. } = frame;
        nearby.rebuild(sightings.iter().map(|sighting| sighting.position));
        Vote { sightings, nearby, view, gate, found }.guide(&mut self.tracks, unknown, now);
        let conditions = Conditions { view, gate, first_seq, birth_rate: self.birth_rate, doorway: self.doorway };
        let tracks = &self.tracks;
        assignment.solve(tracks.len(), sightings.len(), &mut Links { tracks, sightings, nearby, conditions, found });
        leaders.clear();
        leaders.extend((0..sightings.len()).map(|sighting| assignment.row_of(sighting)));
    }

    /// Finds the objects that the tracks left over have gone into.
    fn join(&mut self, frame: &mut Matching, rules: &Rules, ellipse: impl Fn(usize) -> Option<Ellipse>) {
        let Matching { sightings, leaders, members, claimed, nearby, found, assignment, .. } = frame;
        let tracks = &self.tracks;
        members.clear();
        claimed.clear();
        claimed.extend(leaders.iter().map(|leader| leader.map_or(0.0, |at| tracks[at].alone.area)));
        let mut widest = None;
        for index in assignment.unpaired_rows() {
            let track = &tracks[index];
            if !merge::may_hide(track, rules.max_gap) || rules.view.depth(&track.expected_shape()) <= 0.0 {
                continue;
            }
            // Beyond the gate too: two large objects that touch have a centroid far from either.
            let widest = *widest.get_or_insert_with(|| sightings.iter().map(Sighting::extent).fold(0.0, f64::max));
            nearby.find(track.expected, 1.5 * (widest + track.host.extent()), NEIGHBORS, found);
            let hosts = found.iter().filter_map(|near| {
                let at = near.index as usize;
                let holder = leaders[at].map(|holder| &tracks[holder]);
                let suitability = merge::suitability(track, &sightings[at], (holder, claimed[at]), || ellipse(at))?;
                Some((suitability, -near.distance_squared, at))
            });
            if let Some((.., host)) = hosts.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))) {
                claimed[host] += if track.is_dormant { 0.0 } else { track.alone.area };
                members.push((host, index));
            }
        }
        members.retain(|&(at, _)| leaders[at].is_some() || sightings[at].area <= merge::MAX_SWELLING * claimed[at]);
        for index in 0..members.len() {
            let host = members[index].0;
            members.extend(leaders[host].take().map(|holder| (host, holder)));
        }
        members.sort_unstable();
    }

    /// Moves the tracks to their sightings.
    fn advance(&mut self, frame: &mut Matching, rules: &Rules, now: Stamp) {
        let Matching { sightings, leaders, members, foreseen, assignment, .. } = frame;
        let tracks = &mut self.tracks;
        foreseen.clone_from(sightings);
        for index in assignment.unpaired_rows() {
            tracks[index].misses = tracks[index].misses.saturating_add(1);
        }
        for (index, sighting) in sightings.iter().enumerate() {
            let Some(track) = leaders[index].map(|at| &mut tracks[at]) else { continue };
            if self.leaps.believe(track, sighting, rules, index) {
                foreseen[index] = track.expected_shape();
                track.see_alone(sighting, now);
            } else {
                (track.misses, leaders[index]) = (1, None);
            }
        }
        for group in members.chunk_by(|a, b| a.0 == b.0) {
            pieces::absorb(tracks, group, rules.is_counted);
        }
        members.retain(|&(_, at)| !tracks[at].has_ended);
        // The dormant go last, so that those who share each object are one slice.
        members.sort_unstable_by_key(|&(index, at)| (index, tracks[at].is_dormant, at));
        for group in members.chunk_by(|a, b| a.0 == b.0) {
            let (awake, dormant) = group.split_at(group.partition_point(|&(_, at)| !tracks[at].is_dormant));
            let (index, awake) = (group[0].0, awake.iter().map(|&(_, at)| at));
            let Some(leader) = awake.clone().max_by_key(|&at| (tracks[at].alone.area as u64, Reverse(at))) else {
                continue;
            };
            if awake.len() > 1 && rules.may_merge {
                merge::follow(tracks, awake, leader, &sightings[index], now);
            } else {
                awake.for_each(|at| tracks[at].misses = tracks[at].misses.max(1));
                tracks[leader].see_alone(&sightings[index], now);
            }
            dormant.iter().for_each(|&(_, piece)| pieces::carry(tracks, piece, leader, now));
            leaders[index] = Some(leader);
        }
        members.retain(|&(_, at)| tracks[at].is_merged && !tracks[at].is_dormant && tracks[at].misses == 0);
    }

    /// Starts a track for each sighting that has none.
    fn begin(&mut self, frame: &mut Matching, rules: &Rules, now: Stamp) {
        let Matching { sightings, leaders, foreseen, nearby, found, .. } = frame;
        let (tracks, mut births) = (&mut self.tracks, 0.0);
        let earlier = tracks.len();
        for (index, sighting) in sightings.iter().enumerate() {
            if leaders[index].is_some() {
                continue;
            }
            self.last_serial += 1;
            let mut track = Track::new(self.last_serial, sighting, now);
            nearby.find(sighting.position, f64::INFINITY, NEIGHBORS + 1, found);
            let neighbors = found.iter().filter_map(|near| Some((near, &tracks[leaders[near.index as usize]?])));
            if let Some(guess) = flow::of_neighbors(neighbors.clone().map(|(near, it)| (it, near.distance_squared))) {
                track.motion.borrow(guess);
            }
            if rules.view.depth(sighting) > self.doorway {
                births += 1.0;
                let wholes = neighbors.filter_map(|(near, neighbor)| {
                    let before = &foreseen[near.index as usize];
                    Some((before.clearance(sighting), pieces::whole_of(sighting, neighbor, before, now)?))
                });
                track.whole = wholes.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, whole)| whole);
            }
            leaders[index] = Some(tracks.len());
            tracks.push(track);
        }
        if earlier > 0 {
            self.birth_rate = (self.birth_rate + BIRTH_RATE_SHARE * (births - self.birth_rate)).max(1e-9);
        }
    }
}
