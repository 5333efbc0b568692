//! What a frame carries of zones and lines.

use super::border::Border;
use centroidd_client::{Direction, EventKind};
use std::sync::Arc;

/// A track has passed a border.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// Counts the run's passages from 1.
    pub n: u64,
    pub kind: EventKind,
    pub name: Arc<str>,
    pub direction: Option<Direction>,
    pub id: u64,
    pub class: Arc<str>,
}

/// How often tracks have gone beyond a border, and come back: entered and left, or forward and backward.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Total {
    pub onward: u64,
    pub back: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub(super) borders: Arc<[Border]>,
    pub(super) totals: Vec<Total>,
    /// Those of this frame.
    pub passages: Vec<Passage>,
}

impl Counts {
    /// The zones and then the lines, each in order of name.
    pub fn totals(&self) -> impl Iterator<Item = (&Border, Total)> + Clone {
        self.borders.iter().zip(self.totals.iter().copied())
    }
}
