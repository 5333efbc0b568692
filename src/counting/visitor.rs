//! One track, and the side that it is on of each border.

use super::border::{Border, BorderSet, ClearanceMap, members};
use super::shape::{Point, Shape, passes_between, turn};

/// For this many frames, a hidden track's crossing waits for a sign of it. After that, it was never there.
const PATIENCE: u8 = 8;

/// What counting needs to know of a track.
#[derive(Clone, Copy, Debug)]
pub struct Followed {
    pub class: u16,
    pub id: u64,
    /// Its centroid and its foot. Within a merged object, they are its own.
    pub anchors: [Point; 2],
    /// How far off those may be. It adds to every margin.
    pub slack: f64,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Seen,
    /// It is taken to be within a merged object, which shows no sign of it.
    Hidden,
    /// It was not seen in this frame, and may yet come back.
    Missing,
}

#[derive(Clone, Copy)]
pub struct Visitor {
    pub class: u16,
    pub id: u64,
    anchors: [Point; 2],
    /// The borders of which it has a side, and those of them that it is beyond.
    placed: BorderSet,
    pub beyond: BorderSet,
    /// The lines that it went through, and not around, when it last got over them.
    through: BorderSet,
    /// For how many frames in a row it has been hidden on the far side of a line.
    waited: u8,
}

impl Visitor {
    pub fn new(&Followed { class, id, anchors, .. }: &Followed) -> Self {
        Self { class, id, anchors, placed: 0, beyond: 0, through: 0, waited: 0 }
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
        watched: &[BorderSet; 2],
        map: &mut ClearanceMap,
    ) -> BorderSet {
        let (mut passed, mut waits) = (0, false);
        for anchor in (0..2).filter(|&anchor| watched[anchor] != 0) {
            let step = [self.anchors[anchor], track.anchors[anchor]];
            let clearance = map.at(step[1], borders);
            let stays = self.placed & (self.beyond & clearance.beyond | !self.beyond & clearance.short);
            for index in members(watched[anchor] & !stays) {
                let (border, bit) = (&borders[index], 1 << index);
                let Some((is_beyond, counts)) = self.new_side(border, bit, step, track.slack) else { continue };
                let is_in_doubt = counts && track.presence == Presence::Hidden && !border.is_zone();
                if is_in_doubt && self.waited < PATIENCE {
                    waits = true;
                    continue;
                }
                self.placed |= bit;
                assign(&mut self.beyond, bit, is_beyond);
                assign(&mut passed, bit, counts && !is_in_doubt);
            }
        }
        (self.anchors, self.waited) = (track.anchors, if waits { self.waited + 1 } else { 0 });
        passed
    }

    /// If it is clear of a border after this step: whether it is beyond that, and whether that makes a passage.
    fn new_side(&mut self, border: &Border, bit: BorderSet, step: [Point; 2], slack: f64) -> Option<(bool, bool)> {
        let Border { shape, margin, .. } = border;
        let (depth, was_placed, was_beyond) = (shape.depth(step[1]), self.placed & bit != 0, self.beyond & bit != 0);
        let is_beyond = depth >= 0.0;
        let counts = match shape {
            Shape::Line(ends) => {
                if is_beyond != (turn(*ends, step[0]) >= 0.0) {
                    assign(&mut self.through, bit, passes_between(*ends, step));
                }
                was_placed && self.through & bit != 0
            }
            _ => true,
        };
        // A track that starts in a zone is in it, however near the border. One that starts on a line has no side yet.
        let is_clear = depth.abs() > margin + slack || !was_placed && border.is_zone();
        is_clear.then_some((is_beyond, counts && is_beyond != was_beyond))
    }
}

fn assign(set: &mut BorderSet, bit: BorderSet, is_member: bool) {
    *set = if is_member { *set | bit } else { *set & !bit };
}
