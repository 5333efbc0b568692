//! What a link between a track and an object is worth.
//!
//! Its worth is the logarithm of a ratio: how likely the track is to show up as that object, over how
//! likely it is that the track is missed and the object is new. A link worth nothing is never made.

use super::assignment::{Edge, Graph, UNPAIRED};
use super::nearby::{Nearby, Neighbor};
use super::sighting::{Sighting, View, minus, squared};
use super::track::{Track, unlikeness};

/// A track is weighed against this many of the objects within its gate, the nearest ones.
const CANDIDATES: usize = 16;
/// Enough for a small object whose motion is known.
const FEW_CANDIDATES: usize = 6;
/// No link's ratio counts for more than this power of two.
const MAX_DOUBLINGS: i64 = 64;
/// How many new objects to expect within one gate in a frame: the bounds of what is learned away from the
/// border, and the figure for an object that may just have come in over it.
const NEWCOMERS: (f64, f64) = (0.02, 0.3);
const NEWCOMERS_AT_BORDER: f64 = 2.0;

/// What all links of one class and frame depend on.
#[derive(Clone, Copy)]
pub struct Conditions {
    pub view: View,
    pub gate: f64,
    pub first_seq: u64,
    /// New objects in a frame, over the whole view.
    pub birth_rate: f64,
    /// An object no deeper in the view than this may have been outside it a frame ago.
    pub doorway: f64,
}

/// Tracks as rows and objects as columns.
pub struct Links<'a> {
    pub tracks: &'a [Track],
    pub sightings: &'a [Sighting],
    pub nearby: &'a Nearby,
    pub conditions: Conditions,
    pub found: &'a mut Vec<Neighbor>,
}

/// What one track expects of the present frame.
struct Outlook<'a> {
    track: &'a Track,
    conditions: &'a Conditions,
    shape: Sighting,
    /// The nearest place to the expected one that is in view, and how far from there to look.
    centre: [f64; 2],
    reach: f64,
    /// A second place where it may well be: back from the border, or where it began.
    fallback: [f64; 2],
    /// That it has an object of its own, to 1 that it has none.
    odds: f64,
    /// The chances that it keeps its course, swerves by about its own size and step, or leaps anywhere in the gate.
    chances: [f64; 3],
    /// Along one axis, for the same three.
    variances: [f64; 3],
    is_clipped: bool,
}

impl<'a> Outlook<'a> {
    #[inline(always)]
    fn new(track: &'a Track, conditions: &'a Conditions) -> Self {
        let (Conditions { view, gate, .. }, shape) = (conditions, track.expected_shape());
        let (is_new, is_clipped) = (!track.motion.has_moved(), view.clips(&track.host));
        let mut odds: f64 = match (track.misses, is_new, track.is_merged) {
            (0, false, false) => 20.0,
            (0, true, _) => 5.0,
            (0, false, true) | (1.., false, _) => 2.0,
            (1.., true, _) => 0.3,
        };
        let mut fallback = if is_new { track.motion.position } else { track.expected };
        if view.clips(&shape) {
            let (depth, earlier) = (view.depth(&shape), view.depth(&track.alone));
            if depth < earlier {
                odds = odds.min(if depth <= 1.0 {
                    0.3
                } else if is_clipped {
                    2.0
                } else {
                    odds
                });
            }
            if !is_new && !is_clipped && track.misses == 0 {
                fallback = view.rebound(&shape);
            }
        }
        // A miss and a surprise seldom come together, but the longer it is hidden the more may happen.
        let surprise = if track.misses == 0 { 1.0 } else { square(f64::from(track.misses) / 12.0).min(1.0) };
        let chances = match (track.motion.is_unknown(), is_new) {
            (true, _) => [0.0, 0.1, 0.9],
            (false, true) => [0.5, 0.1, 0.4],
            (false, false) => [0.87, 0.1 * surprise, 0.03 * surprise],
        };
        let (stride, extent) = (squared(minus(track.expected, track.motion.position)), track.host.extent());
        // A merged track may be anywhere in its host, so whatever comes out of that is a candidate.
        let (reach, hidden) =
            if track.is_merged { (gate + 2.0 * extent, 0.01 * extent * extent) } else { (*gate, 0.0) };
        let variance = (track.variance + hidden).min(reach * reach);
        Self {
            track,
            conditions,
            shape,
            centre: view.nearest_to(track.expected),
            reach: if is_new { reach + stride.sqrt() } else { reach },
            fallback,
            odds,
            chances,
            variances: [variance, variance + 0.25 * extent * extent + stride, 0.25 * gate * gate],
            is_clipped,
        }
    }

    #[inline(always)]
    fn edge(&self, near: Neighbor, sighting: &Sighting) -> Option<Edge> {
        let (track, gate) = (self.track, self.conditions.gate);
        let nearest = near.distance_squared.min(squared(minus(sighting.position, self.fallback)));
        let comes_out = track.is_merged && track.host.distance_outside(sighting.position) <= track.alone.extent();
        if nearest > gate * gate && !comes_out {
            return None;
        }
        let apart = if track.motion.has_moved() { nearest } else { near.distance_squared };
        let ratio =
            self.odds * self.by_place(sighting, apart, nearest) * self.by_area(sighting) / self.newcomers(sighting);
        // A double's bits are its logarithm to within a tenth of a doubling, and are the same on every platform.
        let worth = (ratio.to_bits() as i64 - 1f64.to_bits() as i64) / (MAX_DOUBLINGS * (1 << 52) / UNPAIRED);
        (ratio > 1.0).then_some(Edge { column: near.index, cost: (UNPAIRED - worth).max(0) })
    }

    /// How likely the track is to be there, where 1 is as likely as anywhere within its reach.
    #[inline]
    fn by_place(&self, sighting: &Sighting, apart: f64, nearest: f64) -> f64 {
        // A box that grows or shrinks on one side moves the centroid by half as much.
        let resized = squared(minus(minus(sighting.high, sighting.low), minus(self.shape.high, self.shape.low))) / 8.0;
        let ([steady, swerves, leaps], [usual, wider, widest]) = (self.chances, self.variances);
        let span = self.conditions.gate.max(self.track.host.extent());
        span * span
            * (steady * bell(apart, usual + resized)
                + swerves * bell(nearest, wider + resized)
                + leaps * bell(nearest, widest))
    }

    /// How much likelier the track is to have that area than a new object is.
    #[inline]
    fn by_area(&self, sighting: &Sighting) -> f64 {
        let (change, variance) = (self.area_change(sighting), self.area_variance());
        let is_cut =
            if sighting.area > self.shape.area { self.is_clipped } else { self.conditions.view.clips(sighting) };
        if is_cut {
            return square(falling(change / 24.0));
        }
        // What is cut, covered or joined by another changes its area at once, but it stays in its place.
        let sudden = if self.shape.clearance(sighting) <= 1.0 || !self.track.motion.has_moved() { 0.15 } else { 0.02 };
        0.4 / variance.sqrt() * falling(change / (7.0 * variance)) + sudden * square(falling(change / 4.0))
    }

    fn area_change(&self, sighting: &Sighting) -> f64 {
        unlikeness(self.shape.area, sighting.area).min(unlikeness(self.track.usual_area, sighting.area))
    }

    fn area_variance(&self) -> f64 {
        let unseen = if self.track.is_merged || self.track.misses > 0 { 2.0 } else { 1.0 };
        unseen * (self.track.area_variance + 0.004)
    }

    #[inline]
    fn newcomers(&self, sighting: &Sighting) -> f64 {
        let Conditions { view, gate, birth_rate, doorway, .. } = self.conditions;
        let depth = view.depth(sighting);
        let is_on_its_way_in = || !self.track.motion.has_moved() && depth > view.depth(&self.track.alone);
        if depth <= *doorway && !is_on_its_way_in() {
            return NEWCOMERS_AT_BORDER;
        }
        // With no step to go by, what follows an arrival in from the border is likelier to be another.
        if self.has_just_arrived() && depth < *gate && depth < view.depth(&self.track.alone) - 1.0 {
            return NEWCOMERS.1;
        }
        (birth_rate * std::f64::consts::PI * gate * gate / view.area()).clamp(NEWCOMERS.0, NEWCOMERS.1)
    }

    fn has_just_arrived(&self) -> bool {
        self.track.motion.is_unknown() && self.track.first_seq > self.conditions.first_seq
    }

    fn candidates(&self) -> usize {
        let is_plain = self.track.motion.has_moved() && !self.track.is_merged && self.shape.extent() <= 16.0;
        if is_plain { FEW_CANDIDATES } else { CANDIDATES }
    }
}

/// `powi` may round differently from one platform to the next.
fn square(x: f64) -> f64 {
    x * x
}

/// (1 + x)⁻⁴: like exp(−4x) near 0, with a far longer tail.
#[inline]
fn falling(x: f64) -> f64 {
    1.0 / square(square(1.0 + x))
}

/// π times the density of Student's t in the plane, with six degrees of freedom.
#[inline]
fn bell(distance_squared: f64, variance: f64) -> f64 {
    let scale = 6.0 * variance;
    3.0 * scale * scale * scale / square(square(scale + distance_squared))
}

impl Graph for Links<'_> {
    fn cheapest(&mut self, row: usize) -> Option<Edge> {
        let outlook = Outlook::new(&self.tracks[row], &self.conditions);
        self.nearby.find(outlook.centre, outlook.reach, 1, self.found);
        let nearest = *self.found.first()?;
        let sighting = &self.sightings[nearest.index as usize];
        // No other can be much better than the nearest, if that has the right size.
        if !outlook.track.is_merged
            && !outlook.has_just_arrived()
            && outlook.area_change(sighting) <= 2.0 * outlook.area_variance()
            && self.conditions.view.depth(sighting) > self.conditions.doorway
            && squared(minus(outlook.fallback, outlook.centre)) <= outlook.variances[0]
        {
            return outlook.edge(nearest, sighting);
        }
        self.nearby.find(outlook.centre, outlook.reach, outlook.candidates(), self.found);
        let edges = self.found.iter().filter_map(|&near| outlook.edge(near, &self.sightings[near.index as usize]));
        edges.min_by_key(|edge| edge.cost)
    }

    fn edges(&mut self, row: usize, edges: &mut Vec<Edge>) {
        let outlook = Outlook::new(&self.tracks[row], &self.conditions);
        self.nearby.find(outlook.centre, outlook.reach, outlook.candidates(), self.found);
        edges.extend(self.found.iter().filter_map(|&near| outlook.edge(near, &self.sightings[near.index as usize])));
    }
}
