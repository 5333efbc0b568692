//! Follows the tracks that share one object, so that they get their ids back when they part.

use super::sighting::{Sighting, minus};
use super::track::Track;
use crate::frame::Stamp;
use crate::moments::Ellipse;

/// An object more than this many times as large as its tracks is something else, such as a frame of bad light.
pub const MAX_SWELLING: f64 = 2.5;
/// While a member's box is off by less than this share of its side, only this share of that is corrected.
const SLACK: f64 = 0.3;
const SLACK_GAIN: f64 = 0.2;
/// After this many sightings, a small track is more than a speck of noise.
const VOUCHED: u64 = 8;

/// A track may hide in an object that is no larger for it, but only for as long as it has been
/// seen alone. So a speck that vanishes beside an animal does not leave the animal merged for good.
pub fn may_hide(track: &Track, max_gap: u64) -> bool {
    (track.times_alone > 1 || track.whole.is_some())
        && track.misses <= 2
        && track.unproven < track.times_alone.max(max_gap)
}

/// How well `object` suits `track`, which got none of its own; `None` if it cannot be in there.
/// `claimed` is the area of the tracks that are, and `holder` the one that was linked with it.
pub fn suitability(
    track: &Track,
    object: &Sighting,
    (holder, claimed): (Option<&Track>, f64),
    ellipse: impl FnOnce() -> Option<Ellipse>,
) -> Option<f64> {
    let (outside, extent) = (object.distance_outside(track.expected), track.alone.extent());
    let stays = track.is_merged && holder.is_some_and(|holder| holder.leader == track.leader);
    if outside > extent && !stays || object.area < 0.25 * track.alone.area {
        return None;
    }
    // A speck is lost in how much a large object's area wavers, so only its own history can vouch for it.
    let wavering = 0.1 * claimed;
    if track.alone.area < wavering
        && !track.is_merged
        && (track.times_alone < VOUCHED || track.variance > wavering / 4.0)
    {
        return None;
    }
    // The share of the track's area that the object has to spare.
    let spare = ((object.area - claimed) / track.alone.area.max(wavering)).clamp(0.0, 1.0);
    let is_in = match holder {
        _ if track.misses > 0 => holder.is_some() && outside <= 0.5 && spare >= 0.6,
        None => outside <= 0.5 || track.is_merged && spare >= 0.5,
        Some(_) => {
            let is_covered = || object.area >= 0.8 * track.alone.area && covers(object, ellipse(), track.expected);
            stays || spare >= 0.75 || outside <= 0.5 && (spare >= 0.3 || is_covered())
        }
    };
    is_in.then(|| spare - outside.max(0.0) / extent + if stays { 0.25 } else { 0.0 })
}

/// Whether `point` lies in or just outside the object's ellipse. A slanted object fills little of its box.
fn covers(object: &Sighting, ellipse: Option<Ellipse>, point: [f64; 2]) -> bool {
    let Some(Ellipse { angle, major, minor }) = ellipse else { return true };
    let ((sin, cos), [x, y]) = (libm::sincos(angle.unwrap_or(0.0)), minus(point, object.position));
    let (along, across) = ((x * cos + y * sin) / (0.6 * major + 1.0), (y * cos - x * sin) / (0.6 * minor + 1.0));
    along * along + across * across <= 1.0
}

/// Moves the tracks at `members` into `object`, which is named after the largest of them, `leader`.
pub fn follow(
    tracks: &mut [Track],
    members: impl Iterator<Item = usize> + Clone,
    leader: usize,
    object: &Sighting,
    now: Stamp,
) {
    let (serial, largest) = (tracks[leader].serial, tracks[leader].alone.area);
    for axis in 0..2 {
        place(tracks, members.clone(), object, axis);
    }
    // Where one makes up most of the object, the centroid is a better guide than a box that changes as it turns.
    if largest >= 0.75 * members.clone().map(|index| tracks[index].alone.area).sum::<f64>() {
        tracks[leader].expected = object.position;
    }
    for index in members {
        let track = &mut tracks[index];
        let is_proven = object.area >= largest + (track.alone.area / 4.0).max(largest / 10.0).max(1.0);
        track.unproven = if is_proven || index == leader { 0 } else { track.unproven + 1 };
        (track.host, track.leader, track.is_merged, track.misses) = (*object, serial, true, 0);
        track.motion.move_to(track.expected, minus(track.expected, track.motion.position), now);
    }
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
        let correction = match (lowest == Some(index), highest == Some(index)) {
            (true, false) => to_low,
            (false, true) => to_high,
            (false, false) if to_low <= to_high => 0f64.clamp(to_low, to_high),
            _ => (to_low + to_high) / 2.0,
        };
        // Legs and tails move the box too. Following every such move would keep walkers from ever passing each other.
        let track = &mut tracks[index];
        let slack = SLACK * (track.alone.high[axis] - track.alone.low[axis]);
        track.expected[axis] += correction - (1.0 - SLACK_GAIN) * correction.clamp(-slack, slack);
    }
}
