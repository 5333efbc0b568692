//! One track, and the side that it is on of each border.

use super::border::{Border, BorderSet, ClearanceMap, members};
use super::shape::{Point, Shape, passes_between};

/// What counting needs to know of a track.
#[derive(Clone, Copy, Debug)]
pub struct Followed {
    pub class: u16,
    pub id: u64,
    /// Its centroid and its foot. Within a merged object, they are its own.
    pub anchors: [Point; 2],
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Seen,
    /// It was not seen in this frame, and may yet come back.
    Missing,
}

pub struct Visitor {
    pub class: u16,
    pub id: u64,
    anchors: [Point; 2],
    /// The borders of which it has a side, and those of them that it is beyond.
    placed: BorderSet,
    pub beyond: BorderSet,
    /// The lines that it went through, and not around, when it last got over them.
    through: BorderSet,
}

impl Visitor {
    pub fn new(&Followed { class, id, anchors, .. }: &Followed) -> Self {
        Self { class, id, anchors, placed: 0, beyond: 0, through: 0 }
    }

    /// For other lists of classes and borders.
    pub fn renumber(&mut self, class: u16, renumbered: impl Fn(BorderSet) -> BorderSet) {
        self.class = class;
        [self.placed, self.beyond, self.through] = [self.placed, self.beyond, self.through].map(renumbered);
    }

    /// Returns the borders that it has passed. `watched` has those that count it, by anchor.
    #[inline]
    pub fn move_to(
        &mut self,
        track: &Followed,
        borders: &[Border],
        watched: [BorderSet; 2],
        map: &mut ClearanceMap,
    ) -> BorderSet {
        let mut passed = 0;
        for anchor in (0..2).filter(|&anchor| watched[anchor] != 0) {
            let step = [self.anchors[anchor], track.anchors[anchor]];
            let clearance = map.at(step[1], borders);
            let stays = self.placed & (self.beyond & clearance.beyond | !self.beyond & clearance.short);
            for index in members(watched[anchor] & !stays) {
                passed |= BorderSet::from(self.passes(&borders[index], 1 << index, step)) << index;
            }
        }
        self.anchors = track.anchors;
        passed
    }

    fn passes(&mut self, Border { shape, margin, .. }: &Border, bit: BorderSet, step: [Point; 2]) -> bool {
        let (depth, was_placed, was_beyond) = (shape.depth(step[1]), self.placed & bit != 0, self.beyond & bit != 0);
        let is_beyond = depth >= 0.0;
        let counts = match shape {
            Shape::Line(ends) => {
                if is_beyond != (shape.depth(step[0]) >= 0.0) {
                    assign(&mut self.through, bit, passes_between(*ends, step));
                }
                was_placed && self.through & bit != 0
            }
            _ => true,
        };
        // A track that starts in a zone is in it, however near the border. One that starts on a line has no side yet.
        if depth.abs() <= *margin && (was_placed || matches!(shape, Shape::Line(_))) {
            return false;
        }
        self.placed |= bit;
        assign(&mut self.beyond, bit, is_beyond);
        counts && is_beyond != was_beyond
    }
}

fn assign(set: &mut BorderSet, bit: BorderSet, is_member: bool) {
    *set = if is_member { *set | bit } else { *set & !bit };
}
