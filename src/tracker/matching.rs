//! What the steps that take one class through one frame have in common.

use super::assignment::Assignment;
use super::nearby::{Nearby, Neighbor};
use super::sighting::{Sighting, View};

/// What a class's tracks go by.
#[derive(Clone, Copy)]
pub struct Rules {
    pub view: View,
    pub gate: f64,
    pub max_gap: u64,
    pub may_merge: bool,
    pub is_counted: bool,
    /// The scene's first frame. What was in that has not been seen to arrive.
    pub first_seq: u64,
}

/// One class's objects in the present frame. It is kept from one to the next only for its memory.
#[derive(Default)]
pub struct Matching {
    pub sightings: Vec<Sighting>,
    /// The track that each sighting is named after.
    pub leaders: Vec<Option<usize>>,
    /// Pairs of a sighting and a track that is part of it, in order, for the sightings that have several.
    pub members: Vec<(usize, usize)>,
    /// For each sighting, the area of the tracks in it, and the shape that its leader was expected to have.
    pub claimed: Vec<f64>,
    pub foreseen: Vec<Sighting>,
    pub nearby: Nearby,
    pub found: Vec<Neighbor>,
    pub assignment: Assignment,
    /// The tracks in sight of whose motion nothing is known.
    pub unknown: Vec<usize>,
}
