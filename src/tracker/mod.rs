//! Gives each object an id that it keeps from frame to frame.
//!
//! For each class, tracks are moved on by their velocities and paired with the new objects at the
//! least total cost. A track left over has either gone into another's object or is missing.

mod assignment;
mod links;
mod merge;
mod nearby;
#[cfg(test)]
mod tests;
mod track;

use crate::backend::MAX_CLASSES;
use crate::frame::Stamp;
use crate::objects::{Identity, Objects};
use assignment::Assignment;
use links::Links;
use nearby::{Nearby, Neighbor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use track::{Sighting, Track};

/// How many tracks a class keeps beyond its objects. Those missing longest are forgotten first.
const MAX_SPARE_TRACKS: usize = 16_384;
/// A track that is left over is looked for in this many objects, the nearest ones.
const HOSTS: usize = 4;

/// The `[track]` table of the configuration.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TrackSettings {
    /// Gives each object an id that it keeps from frame to frame, and a velocity.
    #[schemars(title = "Track objects")]
    pub enabled: bool,
    /// How far an object may be from its predicted position, in pixels.
    #[schemars(title = "Reach", range(min = 0.001, max = 1_000_000), extend("x-unit" = "px", "x-slider" = [1, 500]))]
    pub max_distance: f64,
    /// For how many frames an object may be missing and keep its id.
    #[schemars(title = "Longest gap", extend("x-unit" = "frames", "x-slider" = [0, 100]))]
    pub max_gap: u32,
}

impl Default for TrackSettings {
    fn default() -> Self {
        Self { enabled: false, max_distance: 50.0, max_gap: 5 }
    }
}

#[derive(Default)]
pub struct Tracker {
    /// By class, oldest first.
    tracks: [Vec<Track>; MAX_CLASSES],
    /// The names of the classes.
    classes: Vec<String>,
    last_id: u64,
    previous_seq: u64,

    // The rest serves one class at a time, and is kept only for its memory.
    sightings: Vec<Sighting>,
    /// Where each sighting is among the frame's objects.
    places: Vec<usize>,
    nearby: Nearby,
    found: Vec<Neighbor>,
    assignment: Assignment,
    /// Pairs of a sighting and a track that is part of it.
    members: Vec<(usize, usize)>,
}

impl Tracker {
    /// Gives every object of the frame taken at `now` its [`Identity`].
    pub fn update(&mut self, settings: &TrackSettings, now: Stamp, objects: &mut Objects) {
        objects.identities.clear();
        let count = objects.iter().len();
        objects.identities.resize(count, Identity::default());
        for class in 0..MAX_CLASSES {
            self.sightings.clear();
            self.places.clear();
            for (place, blob) in objects.iter().enumerate().filter(|(_, blob)| usize::from(blob.class) == class) {
                self.sightings.push((&blob).into());
                self.places.push(place);
            }
            let mut tracks = std::mem::take(&mut self.tracks[class]);
            tracks.retain(|track| track.gap(now) <= settings.max_gap.into());
            tracks.iter_mut().for_each(|track| track.predict(now));
            self.link(&tracks, settings);
            self.advance(&mut tracks, now, &mut objects.identities);
            forget_stalest(&mut tracks, self.sightings.len() + MAX_SPARE_TRACKS);
            self.tracks[class] = tracks;
        }
        self.previous_seq = now.seq;
    }

    /// Each class keeps its tracks wherever its name is in the new list.
    pub fn name_classes(&mut self, classes: Vec<String>) {
        let (mut earlier, names) = (std::mem::take(&mut self.tracks), std::mem::replace(&mut self.classes, classes));
        for (tracks, class) in self.tracks.iter_mut().zip(&self.classes) {
            if let Some(index) = names.iter().position(|name| name == class) {
                *tracks = std::mem::take(&mut earlier[index]);
            }
        }
    }

    /// Ends every track, for when the scene changes. Ids are not reused.
    pub fn forget(&mut self) {
        self.tracks.iter_mut().for_each(Vec::clear);
    }

    /// Finds which tracks each sighting stands for.
    fn link(&mut self, tracks: &[Track], settings: &TrackSettings) {
        let Self { sightings, nearby, found, assignment, members, .. } = self;
        let gate = settings.max_distance;
        nearby.rebuild(sightings.iter().map(|sighting| sighting.position));
        assignment.solve(tracks.len(), sightings.len(), &mut Links { tracks, sightings, nearby, gate, found });
        members.clear();
        for (index, track) in tracks.iter().enumerate() {
            if let Some(sighting) = assignment.column_of(index) {
                members.push((sighting, index));
            } else if track.seen.seq == self.previous_seq && merge::may_hide(track, settings.max_gap.into()) {
                // Beyond the gate too: two large objects that touch have a centroid far from either.
                nearby.find(track.expected, f64::INFINITY, HOSTS, found);
                found.sort_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
                let host =
                    found.iter().map(|near| (near.index as usize, near.distance_squared)).find(|&(at, apart)| {
                        let holder = assignment.row_of(at).map(|holder| &tracks[holder]);
                        merge::has_joined(track, &sightings[at], holder, apart <= gate * gate)
                    });
                members.extend(host.map(|(sighting, _)| (sighting, index)));
            }
        }
        members.sort_unstable();
    }

    /// Moves the tracks to their sightings, and starts one for each sighting that has none.
    fn advance(&mut self, tracks: &mut Vec<Track>, now: Stamp, identities: &mut [Identity]) {
        let mut groups = self.members.chunk_by(|a, b| a.0 == b.0).peekable();
        for (index, sighting) in self.sightings.iter().enumerate() {
            let known = match groups.next_if(|group| group[0].0 == index).unwrap_or_default() {
                &[(_, only)] if self.assignment.row_of(index).is_some() || tracks[only].is_merged => {
                    tracks[only].see_alone(sighting, now);
                    Some(only)
                }
                [] | [_] => None,
                several => merge::follow(tracks, several.iter().map(|&(_, track)| track), sighting, now),
            };
            let track = known.unwrap_or_else(|| {
                self.last_id += 1;
                tracks.push(Track::new(self.last_id, sighting, now));
                tracks.len() - 1
            });
            identities[self.places[index]] = tracks[track].identity();
        }
    }
}

fn forget_stalest(tracks: &mut Vec<Track>, keep: usize) {
    if tracks.len() > keep {
        tracks.select_nth_unstable_by_key(keep, |track| (Reverse(track.seen.seq), track.host_id != track.id, track.id));
        tracks.truncate(keep);
        tracks.sort_unstable_by_key(|track| track.id);
    }
}
