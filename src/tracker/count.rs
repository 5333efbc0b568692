//! Shares out the ids of a class that holds a known number of objects. Those ids are never given up: they
//! pass from a track that is lost to one that has none.

use super::nearby::{Nearby, Neighbor};
use super::track::Track;
use crate::frame::Stamp;
use std::cmp::Reverse;

/// An id looks for its heir among this many tracks, the nearest ones.
const HEIRS: usize = 8;
/// Areas within this factor may be those of one kind of object.
const ALIKE: f64 = 3.0;

/// Kept only for its memory.
#[derive(Default)]
pub struct Roster {
    named: Vec<usize>,
    /// The tracks that are in sight and have no id.
    waiting: Vec<usize>,
    nearby: Nearby,
    found: Vec<Neighbor>,
    /// The bits of a squared distance, a track that would give up its id, and its heir.
    offers: Vec<(u64, usize, usize)>,
}

impl Roster {
    pub fn fill(&mut self, tracks: &mut [Track], count: usize, max_gap: u64, now: Stamp, last_id: &mut u64) {
        let Self { named, waiting, nearby, found, offers } = self;
        let rank =
            |tracks: &[Track], at: usize| (Reverse(tracks[at].times_alone), Reverse(tracks[at].alone.area as u64), at);
        named.clear();
        named.extend((0..tracks.len()).filter(|&at| tracks[at].id.is_some()));
        if named.len() > count {
            named.sort_unstable_by_key(|&at| rank(tracks, at));
            named.drain(count..).for_each(|at| tracks[at].id = None);
        }
        waiting.clear();
        let is_waiting = |track: &Track| track.id.is_none() && track.misses == 0 && !track.has_ended;
        waiting.extend((0..tracks.len()).filter(|&at| is_waiting(&tracks[at])));
        waiting.sort_unstable_by_key(|&at| rank(tracks, at));

        nearby.rebuild(waiting.iter().map(|&at| tracks[at].alone.position));
        let largest = named.iter().map(|&at| tracks[at].usual_area).fold(0.0, f64::max);
        offers.clear();
        for &at in named.iter() {
            nearby.find(tracks[at].motion.position, f64::INFINITY, HEIRS, found);
            let near = found.iter().map(|near| (near.distance_squared, waiting[near.index as usize]));
            // In a haze of specks, the nearest may all be specks.
            let largest_waiting = waiting.iter().take(HEIRS).map(|&heir| (f64::MAX, heir));
            for (distance_squared, heir) in near.chain(largest_waiting) {
                if succeeds(&tracks[heir], &tracks[at], largest, max_gap, now) {
                    // Those that are lost come before those that are outdone.
                    offers.push((distance_squared.to_bits() | u64::from(!is_lost(&tracks[at])) << 63, at, heir));
                }
            }
        }
        offers.sort_unstable();
        let mut free = count - named.len();
        for &(_, at, heir) in offers.iter() {
            if tracks[at].id.is_some() && tracks[heir].id.is_none() && (free == 0 || tracks[at].misses > 0) {
                (tracks[heir].id, tracks[heir].first_seq) = tracks[at].resign(now);
            }
        }
        for &at in waiting.iter() {
            if free > 0 && tracks[at].id.is_none() {
                *last_id += 1;
                (tracks[at].id, free) = (Some(*last_id), free - 1);
            }
        }
    }
}

/// Whether it is missing, or hidden in an object that shows no sign of it.
fn is_lost(track: &Track) -> bool {
    track.misses > 0 || track.unproven > 0
}

/// Whether `heir` should take the id of `holder`. `largest` is the area of the largest track that has one.
fn succeeds(heir: &Track, holder: &Track, largest: f64, max_gap: u64, now: Stamp) -> bool {
    if heir.usual_area * ALIKE < holder.usual_area {
        return false;
    }
    let (is_alike, has_lasted) = (heir.usual_area <= ALIKE * holder.usual_area, heir.times_alone > max_gap.min(5));
    if holder.misses > 0 {
        // What was there beside the holder is another thing, and must wait to see that the holder stays away.
        let is_newer = heir.first_seq + 2 > holder.motion.seen.seq;
        return (is_alike || has_lasted) && (is_newer || holder.gap(now) >= max_gap);
    }
    if is_lost(holder) {
        return is_alike && heir.first_seq == now.seq;
    }
    // It has come back after its id went to a stranger, or the holder is a speck beside the others.
    let is_back = heir.has_resigned && heir.serial < holder.serial && heir.times_alone > holder.times_alone;
    is_back || !is_alike && heir.usual_area <= ALIKE * largest && heir.times_alone > 1
}
