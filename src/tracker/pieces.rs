//! Tells the pieces of one object from objects of their own, so that they are one again when they meet.

use super::sighting::{Sighting, minus, plus};
use super::track::{self, Track, Whole};
use crate::frame::Stamp;

/// A piece begins within this share of its whole's extent, and stays within twice that.
const CLEARANCE: f64 = 0.2;
/// It stays a piece for as long as the whole had been seen, or for this many frames if that is more.
const LEAST_FRAMES: u64 = 15;

/// The whole that a new object is a piece of, if it has come off `neighbor`. That was at `before`.
pub fn whole_of(piece: &Sighting, neighbor: &Track, before: &Sighting, now: Stamp) -> Option<Whole> {
    let clearance = CLEARANCE * before.extent().max(piece.extent()) + 1.0;
    let is_close = before.clearance(piece).min(neighbor.host.clearance(piece)) <= clearance;
    // Of two that appear together, neither is known to have been whole.
    let frames = if neighbor.first_seq == now.seq { LEAST_FRAMES / 3 } else { neighbor.times_alone.max(LEAST_FRAMES) };
    let serial = neighbor.whole.map_or(neighbor.serial, |whole| whole.serial);
    is_close.then_some(Whole {
        serial,
        extent: before.extent(),
        clearance: 2.0 * clearance,
        last_seq: now.seq + frames,
    })
}

/// Makes objects of the pieces that have gone their own way.
pub fn release_strays(tracks: &mut [Track], now: Stamp) {
    for index in 0..tracks.len() {
        let piece = &tracks[index];
        let Some(whole) = piece.whole.filter(|_| piece.misses == 0 && !piece.is_dormant) else { continue };
        let is_beside = |at: usize| {
            let reach = whole.clearance + (whole.extent - tracks[at].host.extent() - piece.host.extent()).max(0.0);
            tracks[at].host.clearance(&piece.host) <= reach
        };
        if now.seq > whole.last_seq || !track::find(tracks, whole.serial).is_some_and(is_beside) {
            tracks[index].whole = None;
        }
    }
}

/// Finds those of one object's tracks that are only pieces of another of them. `members` are in order.
///
/// A piece lies dormant, so that it has the same id if it comes off again. Where the class has a count, the pieces
/// are the tracks that it leaves out, and they end.
pub fn absorb(tracks: &mut [Track], members: &[(usize, usize)], is_counted: bool) {
    let keeper = members.iter().find(|&&(_, index)| tracks[index].id.is_some()).unwrap_or(&members[0]).1;
    for &(_, index) in members {
        let is_here = |whole: Whole| {
            members.binary_search_by_key(&whole.serial, |&(_, other)| tracks[other].serial).is_ok()
                || tracks[keeper].whole.is_some_and(|other| other.serial == whole.serial)
        };
        let is_piece = index != keeper && !is_counted && tracks[index].whole.is_some_and(is_here);
        let track = &mut tracks[index];
        let is_stray = if is_counted { track.id.is_none() } else { track.times_alone == 1 || track.is_dormant };
        (track.is_dormant, track.has_ended) = (is_piece, index != keeper && !is_piece && is_stray);
    }
}

/// Carries a dormant piece along in the object that the track `leader` has just moved to.
pub fn carry(tracks: &mut [Track], piece: usize, leader: usize, now: Stamp) {
    let (object, serial, piece) = (tracks[leader].host, tracks[leader].serial, &mut tracks[piece]);
    let step = minus(if piece.is_merged { object.position } else { piece.expected }, piece.host.position);
    let position = plus(piece.motion.position, step);
    let position = [0, 1].map(|axis| position[axis].clamp(object.low[axis], object.high[axis]));
    piece.motion.move_to(position, step, now);
    (piece.host, piece.leader, piece.is_merged, piece.misses) = (object, serial, true, 0);
    piece.has_ended = piece.whole.is_none_or(|whole| now.seq >= whole.last_seq);
}
