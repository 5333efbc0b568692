//! Lists the tracks for zones and lines, and says how far to trust those that are within a merged object.

use super::track::Track;
use crate::counting::{Followed, Presence};
use std::cmp::Reverse;

/// A member's place may be off by this share of the square root of its object's area.
const SLACK: f64 = 0.1;
/// It shows if the object has this share of its area to spare, once each larger member has had its own area and this
/// many times as much as that wavers by.
const LEAST_SHARE: f64 = 0.25;
const WAVERINGS: f64 = 1.5;
/// One that was seen alone fewer times than this, and is under half the size of the largest, is likely a scrap of that.
const ESTABLISHED: u64 = 10;

/// Kept only for its memory.
#[derive(Default)]
pub struct Listing {
    /// Where each merged track is among the tracks, and in the list.
    merged: Vec<(usize, usize)>,
}

impl Listing {
    pub fn add(&mut self, class: u16, tracks: &[Track], followed: &mut Vec<Followed>) {
        self.merged.clear();
        for (at, track) in tracks.iter().enumerate() {
            let Some(id) = track.id.filter(|_| !track.has_ended && !track.is_dormant) else { continue };
            let own = track.alone.moved_to(track.motion.position);
            let foot = [(own.low[0] + own.high[0]) / 2.0, own.high[1] + 0.5];
            let presence = if track.misses > 0 { Presence::Missing } else { Presence::Seen };
            if track.is_merged && track.misses == 0 {
                self.merged.push((at, followed.len()));
            }
            followed.push(Followed { class, id, anchors: [own.position, foot], slack: 0.0, presence });
        }
        self.merged.sort_unstable_by_key(|&(at, _)| (tracks[at].leader, Reverse(tracks[at].full_area as u64), at));
        for members in self.merged.chunk_by(|a, b| tracks[a.0].leader == tracks[b.0].leader) {
            let largest = &tracks[members[0].0];
            let mut spare = largest.host.area;
            for (rank, &(at, place)) in members.iter().enumerate() {
                let (track, listed) = (&tracks[at], &mut followed[place]);
                let is_scrap = track.times_alone < ESTABLISHED && 2.0 * track.full_area < largest.full_area;
                if rank > 0 && (is_scrap || spare < LEAST_SHARE * track.full_area) {
                    listed.presence = Presence::Hidden;
                }
                listed.slack = SLACK * largest.host.area.sqrt();
                spare -= track.full_area * (1.0 + WAVERINGS * track.area_variance.sqrt());
            }
        }
    }
}
