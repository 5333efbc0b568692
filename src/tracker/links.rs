//! What it costs to link a track with an object.

use super::assignment::{Edge, Graph, UNPAIRED};
use super::nearby::{Nearby, Neighbor};
use super::track::{Sighting, Track};

/// A track is weighed against this many of the objects within its gate, the nearest ones.
const CANDIDATES: usize = 16;
/// Added to areas before they are compared, since a speck's area can double by noise alone.
const AREA_NOISE: f64 = 8.0;

/// Tracks as rows and objects as columns.
///
/// A link costs the square of its distance as a share of the gate, plus its [`unlikeness`]. Each
/// is at most 1, and a track left without an object costs 2.
pub struct Links<'a> {
    pub tracks: &'a [Track],
    pub sightings: &'a [Sighting],
    pub nearby: &'a Nearby,
    pub gate: f64,
    pub found: &'a mut Vec<Neighbor>,
}

impl Links<'_> {
    fn nearest(&mut self, row: usize, count: usize) -> impl Iterator<Item = Edge> {
        let (track, sightings, gate) = (&self.tracks[row], self.sightings, self.gate);
        // A merged track may be anywhere in its host, so whatever comes out of that is a candidate.
        let reach = if track.is_merged { gate + 2.0 * track.host.extent() } else { gate };
        self.nearby.find(track.expected, reach, count, self.found);
        self.found.iter().filter_map(move |&Neighbor { index, distance_squared }| {
            let (sighting, share) = (&sightings[index as usize], distance_squared / (gate * gate));
            let apart = if track.is_merged { share / (1.0 + share) } else { share };
            let cost = apart + unlikeness(track.alone.area, sighting.area);
            let is_candidate = share <= 1.0 || track.host.distance_outside(sighting.position) <= track.alone.extent();
            is_candidate.then_some(Edge { column: index, cost: (cost * (UNPAIRED / 2) as f64) as i64 })
        })
    }
}

impl Graph for Links<'_> {
    fn cheapest(&mut self, row: usize) -> Option<Edge> {
        let track = &self.tracks[row];
        if !track.is_merged {
            let nearest = self.nearest(row, 1).next()?;
            if unlikeness(track.alone.area, self.sightings[nearest.column as usize].area) == 0.0 {
                return Some(nearest);
            }
        }
        self.nearest(row, CANDIDATES).min_by_key(|edge| edge.cost)
    }

    fn edges(&mut self, row: usize, edges: &mut Vec<Edge>) {
        edges.extend(self.nearest(row, CANDIDATES));
    }
}

/// 0 for areas within a factor of two, rising towards 1. It keeps a speck from taking an animal's id.
fn unlikeness(a: u32, b: u32) -> f64 {
    let ratio = (f64::from(a.min(b)) + AREA_NOISE) / (f64::from(a.max(b)) + AREA_NOISE);
    let shortfall = (1.0 - 2.0 * ratio).max(0.0);
    shortfall * shortfall
}
