//! Runs the tracker on a clip, and counts its errors against what the clip really holds.

use crate::camera::{Shape, shoot};
use centroidd::frame::{Rect, Stamp};
use centroidd::objects::Objects;
use centroidd::tracker::{TrackSettings, TrackedClass, Tracker};
use std::collections::{HashMap, HashSet};

pub struct Clip {
    pub size: [u16; 2],
    pub fps: f64,
    pub settings: TrackSettings,
    pub count: Option<u32>,
    pub frames: Vec<Vec<Shape>>,
}

/// A thing is sighted where it has an object to itself. If it is in pieces, that is its largest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub sightings: u32,
    /// Sightings with another id than the thing's last, or with none.
    pub switches: u32,
    /// Objects with an id that was last on another thing, or that went from a thing to a speck.
    pub thefts: u32,
    /// Objects that are `merged` and hold one thing or none.
    pub false_merges: u32,
    /// Objects that hold several things, and are not `merged`.
    pub missed_merges: u32,
    /// Sightings with a speed well above any that the thing has had.
    pub wild_speeds: u32,
}

/// Where a thing last was, and the most pixels that it has gone in a frame.
struct Course {
    seq: u64,
    place: [f64; 2],
    top_speed: f64,
}

impl Course {
    fn reach(&mut self, seq: u64, place: [f64; 2]) {
        let speed = libm::hypot(place[0] - self.place[0], place[1] - self.place[1]) / (seq - self.seq).max(1) as f64;
        *self = Self { seq, place, top_speed: self.top_speed.max(speed) };
    }
}

impl Score {
    pub const ERRORS: [&str; 5] = ["switches", "thefts", "false merges", "missed merges", "wild speeds"];

    pub fn errors(&self) -> [u32; 5] {
        [self.switches, self.thefts, self.false_merges, self.missed_merges, self.wild_speeds]
    }

    pub fn add(&mut self, clip: &Clip) {
        let (mut tracker, mut objects) = (Tracker::default(), Objects::default());
        let region = Rect { x: 0, y: 0, width: clip.size[0].into(), height: clip.size[1].into() };
        tracker.configure(region, [TrackedClass { count: clip.count, ..Default::default() }]);
        let (mut ids, mut owners, mut courses) = (HashMap::new(), HashMap::new(), HashMap::new());
        for (seq, shapes) in (0..).zip(&clip.frames) {
            let found = shoot(shapes, clip.size);
            objects.refill(u32::MAX, |detections| detections.blobs.extend(found.iter().map(|found| found.blob)));
            tracker.update(&clip.settings, Stamp { seq, t_us: (seq as f64 * 1e6 / clip.fps) as u64 }, &mut objects);
            let identities: HashMap<_, _> =
                objects.iter().map(|blob| blob.order_key()).zip(&objects.identities).collect();
            for (who, place) in shapes.iter().filter_map(|shape| Some((shape.who?, shape.centre))) {
                courses.entry(who).or_insert(Course { seq, place, top_speed: 0.0 }).reach(seq, place);
            }
            let mut sighted = HashSet::new();
            for found in &found {
                let identity = identities.get(&found.blob.order_key());
                let is_merged = identity.is_some_and(|identity| identity.is_merged);
                self.false_merges += u32::from(is_merged && found.things.len() < 2);
                let is_glare = found.blob.area > 3 * found.things.values().sum::<u32>();
                self.missed_merges +=
                    u32::from(!is_merged && found.things.len() > 1 && !is_glare && clip.settings.merge);
                let who = found.things.keys().next().copied().filter(|_| !is_glare);
                let is_largest = found.things.keys().filter(|&&who| sighted.insert(who)).count() > 0;
                if found.things.len() > 1 && !is_glare || who.is_some() && !is_largest {
                    continue;
                }
                let id = identity.map(|identity| identity.id);
                let owner = id.and_then(|id| owners.insert(id, who)).flatten();
                self.thefts += u32::from(owner.is_some() && owner != who);
                let Some(who) = who else { continue };
                self.sightings += 1;
                self.switches += u32::from(id.is_none() || ids.insert(who, id).is_some_and(|last| last != id));
                let [vx, vy] = identity.and_then(|identity| identity.velocity).unwrap_or_default();
                self.wild_speeds += u32::from(libm::hypot(vx, vy) / clip.fps > 1.0 + 1.5 * courses[&who].top_speed);
            }
        }
    }
}
