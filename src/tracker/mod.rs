//! Gives each object an id that it keeps from frame to frame.
//!
//! For each class, tracks are moved on and paired with the new objects in the likeliest way. A track
//! left over has gone into another's object, has left, or is missing. An object left over starts a track.

mod assignment;
mod count;
mod flow;
mod leaps;
mod links;
mod listing;
mod matching;
mod merge;
mod motion;
mod nearby;
mod pieces;
mod population;
mod sighting;
#[cfg(test)]
mod tests;
mod track;

use crate::backend::MAX_CLASSES;
use crate::counting::Followed;
use crate::frame::{Rect, Stamp};
use crate::objects::{Identity, Objects};
use count::Roster;
use listing::Listing;
use matching::{Matching, Rules};
use population::{MAX_SPARE_TRACKS, Population};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sighting::{Sighting, View};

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
    /// Whether one object may stand for several tracks that have run together.
    #[schemars(title = "Follow merged objects")]
    pub merge: bool,
}

impl Default for TrackSettings {
    fn default() -> Self {
        Self { enabled: false, max_distance: 50.0, max_gap: 5, merge: true }
    }
}

/// What the tracker needs to know of a class.
#[derive(Clone, Debug, Default)]
pub struct TrackedClass {
    pub name: String,
    /// How many objects the scene holds, if that is known.
    pub count: Option<u32>,
    /// Objects that touch the region's border are dropped.
    pub hides_clipped: bool,
}

/// Where the object with an id should be in the next frame.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub id: u64,
    pub class: usize,
    pub position: [f64; 2],
}

#[derive(Default)]
pub struct Tracker {
    populations: [Population; MAX_CLASSES],
    classes: [TrackedClass; MAX_CLASSES],
    region: Option<Rect>,
    first_seq: Option<u64>,
    last_id: u64,

    // The rest serves one class at a time, and is kept only for its memory.
    matching: Matching,
    /// Where each sighting is among the frame's objects.
    places: Vec<usize>,
    roster: Roster,
    listing: Listing,
}

impl Tracker {
    /// Objects come and go over the border of `region`. Each class keeps its tracks wherever its name is in the new list.
    pub fn configure(&mut self, region: Rect, classes: impl IntoIterator<Item = TrackedClass>) {
        let (mut earlier, names) = (std::mem::take(&mut self.populations), std::mem::take(&mut self.classes));
        for (index, class) in classes.into_iter().enumerate() {
            if let Some(same) = names.iter().position(|earlier| earlier.name == class.name) {
                self.populations[index] = std::mem::take(&mut earlier[same]);
            }
            self.classes[index] = class;
        }
        self.region = Some(region);
    }

    /// Gives every object of the frame taken at `now` its [`Identity`], and drops those that a count leaves out.
    pub fn update(&mut self, settings: &TrackSettings, now: Stamp, objects: &mut Objects) {
        self.first_seq.get_or_insert(now.seq);
        objects.identities.clear();
        let count = objects.iter().len();
        objects.identities.resize(count, Identity::default());
        objects.members.clear();
        // Reserved even while nothing merges, so that a later meeting allocates nothing.
        objects.members.reserve(2 * objects.identities.len());
        let present = objects.iter().fold(0u32, |classes, blob| classes | 1 << blob.class);
        for class in 0..MAX_CLASSES {
            if present >> class & 1 == 1 || !self.populations[class].tracks.is_empty() {
                self.update_class(class, settings, now, objects);
            }
        }
        if self.classes.iter().any(|class| class.count.is_some()) {
            objects.retain(|_, identity| identity.is_some_and(|identity| identity.id != 0));
        }
    }

    /// Adds a forecast for each track that is established and is not just a piece of another.
    pub fn foresee(&self, now: Stamp, forecasts: &mut Vec<Forecast>) {
        for (class, (population, TrackedClass { count, .. })) in self.populations.iter().zip(&self.classes).enumerate()
        {
            let is_established = |track: &&track::Track| {
                !track.has_ended
                    && track.misses <= 2
                    && (count.is_some() || track.times_alone > 1 && track.whole.is_none())
            };
            forecasts.extend(population.tracks.iter().filter(is_established).filter_map(|track| {
                let position = sighting::plus(track.motion.position, track.motion.step_until(now));
                Some(Forecast { id: track.id?, class, position })
            }));
        }
    }

    /// Lists every track that has an id, each in its own place even within a merged object.
    pub fn list(&mut self, followed: &mut Vec<Followed>) {
        for (class, population) in (0..).zip(&self.populations) {
            self.listing.add(class, &population.tracks, followed);
        }
    }

    /// Applies the classes' counts to objects that are not tracked.
    pub fn keep_largest(&self, objects: &mut Objects) {
        let mut left = self.classes.each_ref().map(|class| class.count);
        if left.iter().any(Option::is_some) {
            objects.retain(|blob, _| {
                let left = left[usize::from(blob.class)].as_mut();
                left.is_none_or(|left| std::mem::replace(left, left.saturating_sub(1)) > 0)
            });
        }
    }

    /// Ends every track, for when the scene changes. Ids are not reused.
    pub fn forget(&mut self) {
        self.populations.iter_mut().for_each(Population::clear);
        self.first_seq = None;
    }

    fn update_class(&mut self, class: usize, settings: &TrackSettings, now: Stamp, objects: &mut Objects) {
        let Self { matching, places, last_id, .. } = self;
        let (population, TrackedClass { count, hides_clipped, .. }) =
            (&mut self.populations[class], &self.classes[class]);
        matching.sightings.clear();
        places.clear();
        for (place, blob) in objects.iter().enumerate().filter(|(_, blob)| usize::from(blob.class) == class) {
            matching.sightings.push(Sighting { position: objects.position(place, &blob), ..(&blob).into() });
            places.push(place);
        }
        let rules = Rules {
            view: View::new(self.region, *hides_clipped),
            gate: settings.max_distance,
            max_gap: settings.max_gap.into(),
            may_merge: settings.merge,
            is_counted: count.is_some(),
            first_seq: self.first_seq.unwrap_or_default(),
        };
        population.update(matching, &rules, now, |sighting| objects.get(places[sighting]).moments.ellipse());

        let tracks = &mut population.tracks;
        if let Some(count) = *count {
            self.roster.fill(tracks, count as usize, rules.max_gap, now, last_id);
        } else {
            for track in tracks.iter_mut().filter(|track| track.id.is_none() && track.misses == 0) {
                *last_id += 1;
                track.id = Some(*last_id);
            }
        }
        let mut groups = matching.members.chunk_by(|a, b| a.0 == b.0).peekable();
        for (sighting, (&place, leader)) in places.iter().zip(&matching.leaders).enumerate() {
            let (start, group) =
                (objects.members.len(), groups.next_if(|group| group[0].0 == sighting).unwrap_or_default());
            let named = group.iter().map(|&(_, at)| &tracks[at]).filter(|track| track.id.is_some());
            let Some(track) = leader.map(|at| &tracks[at]).filter(|it| it.id.is_some()).or(named.clone().next()) else {
                continue;
            };
            if named.clone().count() > 1 {
                objects.members.extend(named.filter_map(|track| track.id));
                objects.members[start..].sort_unstable();
            }
            objects.identities[place] = Identity {
                id: track.id.unwrap_or_default(),
                age: now.seq.saturating_sub(track.first_seq),
                velocity: track.motion.velocity(),
                is_merged: objects.members.len() > start,
                members: [start, objects.members.len()].map(|index| index as u32),
            };
        }
        population.forget_stalest(places.len() + MAX_SPARE_TRACKS, rules.is_counted);
    }
}
