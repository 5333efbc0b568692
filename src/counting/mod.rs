//! Counts the tracks that enter and leave zones, and cross lines.
//!
//! A track is on one side of each border, and changes sides only once it is past the margin on the other.

mod border;
mod counts;
mod settings;
mod shape;
#[cfg(test)]
mod tests;
mod visitor;

pub use border::{Border, MAX_BORDERS, OutOfFrame};
pub use counts::{Counts, Passage, Total};
pub use settings::{Anchor, Flaw, LineSettings, ZoneSettings};
pub use shape::{Point, Shape, sides};
pub use visitor::{Followed, Presence};

use border::{BorderSet, ClearanceMap, members};
use centroidd_client::{Direction, EventKind};
use std::sync::Arc;
use visitor::Visitor;

#[derive(Default)]
pub struct Counter {
    ledger: Ledger,
    size: [u32; 2],
    map: ClearanceMap,
    /// For each class and anchor, the borders that count it by that anchor.
    watched: Vec<[BorderSet; 2]>,
    /// In order of class and id. The second is kept only for its memory.
    visitors: Vec<Visitor>,
    spare: Vec<Visitor>,
}

/// The totals, and the passages that no frame has carried yet.
#[derive(Default)]
struct Ledger {
    counts: Counts,
    zones: BorderSet,
    classes: Vec<Arc<str>>,
    last_n: u64,
}

impl Counter {
    /// Totals carry on by name. Tracks leave a zone that no longer counts them, and a line that moves starts them anew.
    /// `classes` are in order of name.
    pub fn configure<'a>(
        &mut self,
        borders: Vec<Border>,
        classes: impl Iterator<Item = &'a str>,
        size: [u32; 2],
    ) -> Result<Vec<String>, OutOfFrame> {
        let warnings = borders.iter().filter_map(|border| border.check(size).transpose()).collect::<Result<_, _>>()?;
        let classes: Vec<Arc<str>> = classes.map(Arc::from).collect();
        let earlier = Arc::clone(&self.ledger.counts.borders);
        if (&*earlier, &self.ledger.classes, self.size) == (&borders[..], &classes, size) {
            return Ok(warnings);
        }
        let is_same = |a: &Border, b: &Border| a.name == b.name && a.is_zone() == b.is_zone();
        let heirs: Vec<_> = earlier.iter().map(|old| borders.iter().position(|new| is_same(old, new))).collect();
        self.visitors.retain_mut(|visitor| {
            let name = Arc::clone(&self.ledger.classes[usize::from(visitor.class)]);
            let class = classes.iter().position(|class| *class == name);
            let heir = |index: usize| {
                let (old, new) = (&earlier[index], &borders[heirs[index]?]);
                let is_unmoved = (&old.shape, old.anchor) == (&new.shape, new.anchor);
                heirs[index].filter(|_| class.is_some() && new.counts(&name) && (new.is_zone() || is_unmoved))
            };
            let given_up = members(visitor.beyond).filter(|&index| heir(index).is_none());
            self.ledger.leave(visitor, set_of(given_up));
            visitor.renumber(class.unwrap_or_default() as u16, |set| set_of(members(set).filter_map(heir)));
            class.is_some() && !borders.is_empty()
        });

        let those = |wanted: &dyn Fn(&Border) -> bool| set_of((0..borders.len()).filter(|&at| wanted(&borders[at])));
        let by_anchor = |class: &Arc<str>| {
            [Anchor::Centroid, Anchor::Foot].map(|anchor| those(&|it| it.anchor == anchor && it.counts(class)))
        };
        self.watched = classes.iter().map(by_anchor).collect();
        self.map = if borders.is_empty() { ClearanceMap::default() } else { ClearanceMap::new(size) };
        (self.ledger.zones, self.ledger.classes, self.size) = (those(&Border::is_zone), classes, size);
        let counts = &mut self.ledger.counts;
        let total = |new| heirs.iter().position(|&heir| heir == Some(new)).map(|old| counts.totals[old]);
        counts.totals = (0..borders.len()).map(|new| total(new).unwrap_or_default()).collect();
        counts.borders = borders.into();
        Ok(warnings)
    }

    /// Takes every track that has not ended, and fills in the frame's `counts`.
    pub fn update(&mut self, tracks: &mut [Followed], counts: &mut Counts) {
        let Self { ledger, map, watched, visitors, spare, .. } = self;
        // They are in order already, unless ids have passed between the tracks of a class with a `count`.
        tracks.sort_unstable_by_key(|track| (track.class, track.id));
        std::mem::swap(visitors, spare);
        let mut known = spare.drain(..).peekable();
        for track in tracks.iter() {
            let key = (track.class, track.id);
            while let Some(ended) = known.next_if(|visitor| (visitor.class, visitor.id) < key) {
                ledger.leave(&ended, ended.beyond);
            }
            let visitor = known.next_if(|visitor| (visitor.class, visitor.id) == key);
            let mut visitor = visitor.unwrap_or_else(|| Visitor::new(track));
            if track.presence != Presence::Missing {
                let passed = visitor.move_to(track, &ledger.counts.borders, watched[usize::from(track.class)], map);
                if passed != 0 {
                    ledger.pass(&visitor, passed);
                }
            }
            visitors.push(visitor);
        }
        known.for_each(|ended| ledger.leave(&ended, ended.beyond));

        if !Arc::ptr_eq(&counts.borders, &ledger.counts.borders) {
            counts.borders = Arc::clone(&ledger.counts.borders);
        }
        counts.totals.clone_from(&ledger.counts.totals);
        counts.passages.clear();
        // Reserved even while nothing passes, so that a later passage allocates nothing.
        counts.passages.reserve(tracks.len());
        counts.passages.append(&mut ledger.counts.passages);
    }
}

impl Ledger {
    /// A track leaves one zone before it enters the next.
    fn pass(&mut self, visitor: &Visitor, passed: BorderSet) {
        self.leave(visitor, passed & !visitor.beyond);
        for index in members(passed & !self.zones).chain(members(passed & self.zones & visitor.beyond)) {
            self.record(visitor, index, visitor.beyond >> index & 1 == 1);
        }
    }

    /// Takes a track out of the zones among `borders`.
    fn leave(&mut self, visitor: &Visitor, borders: BorderSet) {
        members(borders & self.zones).for_each(|index| self.record(visitor, index, false));
    }

    fn record(&mut self, visitor: &Visitor, index: usize, is_onward: bool) {
        let (border, total) = (&self.counts.borders[index], &mut self.counts.totals[index]);
        *if is_onward { &mut total.onward } else { &mut total.back } += 1;
        let (kind, direction) = match (border.is_zone(), is_onward) {
            (true, true) => (EventKind::Enter, None),
            (true, false) => (EventKind::Leave, None),
            (false, true) => (EventKind::Cross, Some(Direction::Forward)),
            (false, false) => (EventKind::Cross, Some(Direction::Backward)),
        };
        self.last_n += 1;
        let (name, class) = (Arc::clone(&border.name), Arc::clone(&self.classes[usize::from(visitor.class)]));
        self.counts.passages.push(Passage { n: self.last_n, kind, name, direction, id: visitor.id, class });
    }
}

fn set_of(indices: impl Iterator<Item = usize>) -> BorderSet {
    indices.fold(0, |set, index| set | 1 << index)
}
