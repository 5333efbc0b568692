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
    /// In order of class and id.
    visitors: Vec<Visitor>,
    // The rest is kept only for its memory.
    /// The new tracks that belong among the visitors, and not after them.
    newcomers: Vec<Followed>,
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
        let Self { ledger, map, watched, visitors, newcomers, spare, .. } = self;
        put_in_order(tracks, newcomers, |track| (track.class, track.id));
        for anchor in (0..2).filter(|&anchor| watched.iter().any(|sets| sets[anchor] != 0)) {
            map.prefetch(tracks.iter().map(|track| track.anchors[anchor]));
        }
        let mut follow = |visitor: &mut Visitor, track: &Followed, ledger: &mut Ledger| {
            if track.presence != Presence::Missing {
                let passed = visitor.move_to(track, &ledger.counts.borders, &watched[usize::from(track.class)], map);
                if passed != 0 {
                    ledger.pass(visitor, passed);
                }
            }
        };
        let mut rest = &*tracks;
        visitors.retain_mut(|visitor| {
            while let Some(track) = rest.first().filter(|track| (track.class, track.id) <= (visitor.class, visitor.id))
            {
                rest = &rest[1..];
                if (track.class, track.id) == (visitor.class, visitor.id) {
                    follow(visitor, track, ledger);
                    return true;
                }
                newcomers.push(*track);
            }
            ledger.leave(visitor, visitor.beyond);
            false
        });
        let is_in_order = newcomers.is_empty();
        for track in newcomers.drain(..).chain(rest.iter().copied()) {
            let mut visitor = Visitor::new(&track);
            follow(&mut visitor, &track, ledger);
            visitors.push(visitor);
        }
        if !is_in_order {
            put_in_order(visitors, spare, |visitor| (visitor.class, visitor.id));
        }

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

/// Few tracks are out of order: those that have taken over an id. Sorting all would cost more than counting them.
fn put_in_order<T: Copy>(items: &mut [T], strays: &mut Vec<T>, key: impl Fn(&T) -> (u16, u64)) {
    let Some(last_in_order) = items.windows(2).position(|pair| key(&pair[0]) > key(&pair[1])) else { return };
    let mut kept = last_in_order + 1;
    for at in last_in_order + 1..items.len() {
        if kept > 0 && key(&items[at]) < key(&items[kept - 1]) {
            // Either may be the one that is out of place.
            kept -= 1;
            strays.extend([items[kept], items[at]]);
        } else {
            (items[kept], kept) = (items[at], kept + 1);
        }
    }
    strays.sort_unstable_by_key(&key);
    while let Some(stray) = strays.pop() {
        let place = items[..kept].partition_point(|item| key(item) < key(&stray));
        items.copy_within(place..kept, place + strays.len() + 1);
        (items[place + strays.len()], kept) = (stray, place);
    }
}

fn set_of(indices: impl Iterator<Item = usize>) -> BorderSet {
    indices.fold(0, |set, index| set | 1 << index)
}
