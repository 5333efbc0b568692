//! Settles links that are far from what a track expected. Either its object has leapt, or that was missed just as
//! another like it turned up. One frame cannot tell which, but the next few do.

use super::matching::{Matching, Rules};
use super::nearby::Neighbor;
use super::sighting::{Sighting, minus, squared};
use super::track::{self, Track, unlikeness};
use crate::frame::Stamp;

/// A link is a leap beyond this many variances, and a return is expected within this many.
const SURPRISE: f64 = 30.0;
const RETURN: f64 = 10.0;
/// A long leap is doubted only of a track that has been seen this often, and only for this many frames.
const SETTLED: u64 = 6;
const PATIENCE: u64 = 2;

#[derive(Default)]
pub struct Leaps {
    /// Tracks as they were before a leap that was believed.
    believed: Vec<Track>,
    /// The serial of a track whose leap was doubted, and that of the track that began in its place.
    doubted: Vec<[u64; 2]>,
    /// Those of the present frame, with the sighting that will begin it.
    just_doubted: Vec<(u64, usize)>,
    /// The last long leap was real, so the next is believed at once.
    are_usual: bool,
}

impl Leaps {
    pub fn clear(&mut self) {
        self.believed.clear();
        self.doubted.clear();
        self.are_usual = false;
    }

    /// Whether to move `track` to the sighting at `index`, which it was linked with. If not, that must start a track.
    #[inline]
    pub fn believe(&mut self, track: &Track, sighting: &Sighting, rules: &Rules, index: usize) -> bool {
        let is_leap = squared(minus(sighting.position, track.expected)) > SURPRISE * track.variance;
        if !is_leap || track.times_alone <= 2 || track.is_merged || track.id.is_none() {
            return true;
        }
        let clearance = track.expected_shape().clearance(sighting);
        let stride = squared(minus(track.expected, track.motion.position)).sqrt();
        let is_long = clearance > 0.5 * track.alone.extent() + 2.0 * stride + 4.0;
        let may_wait =
            track.times_alone >= SETTLED && track.misses == 0 && rules.max_gap >= PATIENCE && !rules.is_counted;
        if is_long && may_wait && !self.are_usual {
            self.just_doubted.push((track.serial, index));
            return false;
        }
        if clearance > 0.0 {
            self.believed.push(track.clone());
        }
        true
    }

    /// Undoes a believed leap if an object that no track wants turns up where the track was expected.
    pub fn undo(
        &mut self,
        tracks: &mut Vec<Track>,
        last_serial: &mut u64,
        frame: &mut Matching,
        rules: &Rules,
        now: Stamp,
    ) {
        self.believed.retain_mut(|before| {
            let stray = track::find(tracks, before.serial).filter(|&at| tracks[at].id == before.id);
            let Some(stray) = stray.filter(|_| before.gap(now) <= rules.max_gap.min(4 * PATIENCE)) else {
                return false;
            };
            before.predict(now);
            let reach = (RETURN * before.variance).sqrt().min(rules.gate);
            frame.nearby.find(before.expected, reach, 1, &mut frame.found);
            let Some(&Neighbor { index, .. }) = frame.found.first() else { return true };
            let leader = &mut frame.leaders[index as usize];
            if leader.is_some() || unlikeness(before.usual_area, frame.sightings[index as usize].area) > 0.2 {
                return true;
            }
            tracks[stray].resign(now);
            (*leader, self.are_usual) = (Some(tracks.len()), false);
            *last_serial += 1;
            tracks.push(Track { serial: *last_serial, ..before.clone() });
            false
        });
    }

    /// Passes the id on after a doubted leap, once the track's object has failed to come back.
    pub fn concede(&mut self, tracks: &mut [Track], frame: &Matching, now: Stamp) {
        let begun = |(from, sighting): (u64, usize)| Some([from, tracks[frame.leaders[sighting]?].serial]);
        self.doubted.extend(self.just_doubted.drain(..).filter_map(begun));
        self.doubted.retain(|&[from, to]| {
            let Some((from, to)) = track::find(tracks, from).zip(track::find(tracks, to)) else { return false };
            if tracks[from].misses == 0 || tracks[to].misses > 0 {
                return false;
            }
            if tracks[from].gap(now) < PATIENCE {
                return true;
            }
            (tracks[to].id, tracks[to].first_seq) = tracks[from].resign(now);
            (tracks[from].has_ended, self.are_usual) = (true, true);
            false
        });
    }
}
