//! Follows the tracks that share one object, so that they get their ids back when they part.

use super::track::{Sighting, Track};
use crate::frame::Stamp;
use std::cmp::Reverse;

/// Whether `track`, which got no object of its own, has gone into `object`. `holder` is the track
/// that did get it, and `is_in_gate` says whether `track` could have.
pub fn has_joined(track: &Track, object: &Sighting, holder: Option<&Track>, is_in_gate: bool) -> bool {
    let outside = object.distance_outside(track.expected);
    outside <= 0.5
        || holder.is_some_and(|holder| {
            let has_grown_by_it = object.area >= holder.host.area + track.alone.area - track.alone.area / 4;
            holder.host_id == track.host_id || (is_in_gate && outside <= track.alone.extent() && has_grown_by_it)
        })
}

/// A track may hide in an object that is no larger for it, but only for as long as it has been
/// seen alone. So a speck that vanishes beside an animal does not leave the animal merged for good.
pub fn may_hide(track: &Track, max_gap: u64) -> bool {
    track.times_alone > 1 && track.unproven < track.times_alone.max(max_gap)
}

/// Moves the tracks at `members` into `object`, and returns the one that it is named after: the
/// largest, or the oldest of those.
pub fn follow(
    tracks: &mut [Track],
    members: impl Iterator<Item = usize> + Clone,
    object: &Sighting,
    now: Stamp,
) -> Option<usize> {
    let leader = members.clone().max_by_key(|&index| (tracks[index].alone.area, Reverse(tracks[index].id)))?;
    let (id, largest) = (tracks[leader].id, tracks[leader].alone.area);
    for axis in 0..2 {
        place(tracks, members.clone(), object, axis);
    }
    // Where one makes up most of the object, the centroid is a better guide than a box that changes as it turns.
    if 4 * u64::from(largest) >= 3 * members.clone().map(|index| u64::from(tracks[index].alone.area)).sum::<u64>() {
        tracks[leader].expected = object.position;
    }
    for index in members {
        let track = &mut tracks[index];
        let is_proven = object.area >= largest + (track.alone.area / 4).max(largest / 10).max(1);
        track.unproven = if is_proven || index == leader { 0 } else { track.unproven + 1 };
        (track.host, track.host_id, track.is_merged) = (*object, id, true);
        track.move_to(track.expected, now);
    }
    Some(leader)
}

/// Corrects the members' expected positions along one axis. Every member's box lies within the
/// object's, and each end of that is touched by the member expected nearest to it. This tells
/// objects that pass through each other from objects that meet and turn back.
fn place(tracks: &mut [Track], members: impl Iterator<Item = usize> + Clone, object: &Sighting, axis: usize) {
    // How far a member would have to move to touch the low end, and the high end.
    let moves = |track: &Track| {
        let moved = track.expected[axis] - track.alone.position[axis];
        (object.low[axis] - track.alone.low[axis] - moved, object.high[axis] - track.alone.high[axis] - moved)
    };
    let lowest = members.clone().max_by(|&a, &b| moves(&tracks[a]).0.total_cmp(&moves(&tracks[b]).0));
    let highest = members.clone().min_by(|&a, &b| moves(&tracks[a]).1.total_cmp(&moves(&tracks[b]).1));
    for index in members {
        let (to_low, to_high) = moves(&tracks[index]);
        tracks[index].expected[axis] += match (lowest == Some(index), highest == Some(index)) {
            (true, false) => to_low,
            (false, true) => to_high,
            (false, false) if to_low <= to_high => 0f64.clamp(to_low, to_high),
            _ => (to_low + to_high) / 2.0,
        };
    }
}
