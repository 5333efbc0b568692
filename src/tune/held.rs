//! Keeps the frame that each tab shows, so that it can be zoomed, clicked and measured again.

use super::seen::Seen;
use anyhow::Result;
use centroidd_client::{Object, Snapshot};
use std::collections::VecDeque;
use std::sync::Arc;

/// A tab that crashes never says that it has gone. Past either limit, the one that has been quiet longest is forgotten.
const MAX_TABS: usize = 16;
const MAX_BYTES: usize = 256 << 20;

pub struct Held {
    /// Unlike a frame's `seq`, it does not start again with the daemon.
    pub id: u64,
    pub seen: Arc<Seen>,
    /// What was found in it. Its `pixels` have moved to `seen`.
    pub found: Snapshot,
    /// The run of the daemon whose settings found that.
    pub run: String,
    /// A class found nothing only because it had no background yet.
    pub lacks_background: bool,
}

impl Held {
    pub fn new(id: u64, mut found: Snapshot, run: String) -> Result<Self> {
        let seen = Seen::new((&found.image).try_into()?, std::mem::take(&mut found.pixels))?;
        Ok(Self { id, seen: Arc::new(seen), found, run, lacks_background: false })
    }

    fn bytes(&self) -> usize {
        let objects = self.found.frame.objects.len() * size_of::<Object>();
        let labels = size_of_val(&self.found.labels[..]);
        self.seen.bytes.len() + size_of_val(&self.seen.values[..]) + self.found.masks.len() + labels + objects
    }
}

/// The tab that asked last comes first.
#[derive(Default)]
pub struct Tabs(VecDeque<Tab>);

struct Tab {
    name: String,
    frames: Vec<Arc<Held>>,
}

impl Tabs {
    pub fn find(&mut self, name: &str, id: u64) -> Option<Arc<Held>> {
        let tab = self.remove(name)?;
        self.0.push_front(tab);
        self.0[0].frames.iter().find(|held| held.id == id).cloned()
    }

    /// The tab also keeps the frame that it has `shown`, as it may be paused before this one arrives.
    pub fn hold(&mut self, name: &str, held: Arc<Held>, shown: Option<u64>) {
        let mut frames = self.remove(name).map_or(Vec::new(), |tab| tab.frames);
        frames.retain(|earlier| Some(earlier.id) == shown);
        frames.push(held);
        self.0.push_front(Tab { name: name.to_owned(), frames });
        self.0.truncate(MAX_TABS);
        // The largest frames must not keep a second tab from working.
        while self.0.len() > 2 && self.bytes() > MAX_BYTES {
            self.0.pop_back();
        }
    }

    /// Puts `held` in the place of the frame with its id.
    pub fn replace(&mut self, held: &Arc<Held>) {
        let frames = self.0.iter_mut().flat_map(|tab| &mut tab.frames);
        frames.filter(|earlier| earlier.id == held.id).for_each(|earlier| *earlier = Arc::clone(held));
    }

    pub fn close(&mut self, name: &str) {
        self.remove(name);
    }

    fn remove(&mut self, name: &str) -> Option<Tab> {
        self.0.remove(self.0.iter().position(|tab| tab.name == name)?)
    }

    fn bytes(&self) -> usize {
        self.0.iter().flat_map(|tab| &tab.frames).map(|held| held.bytes()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(id: u64, bytes: usize) -> Arc<Held> {
        let (seen, mut found) = (Arc::new(Seen::painted([1, 1], |_, _| [0; 3])), Snapshot::default());
        found.masks = vec![0; bytes];
        Arc::new(Held { id, seen, found, run: String::new(), lacks_background: false })
    }

    #[test]
    fn a_tab_keeps_what_it_shows_and_the_newest_whatever_others_do() {
        let mut tabs = Tabs::default();
        tabs.hold("paused", frame(0, 1), None);
        tabs.hold("paused", frame(1, 1), Some(0));
        (2..100).for_each(|id| tabs.hold("live", frame(id, 1), Some(2)));
        let mut kept = |name| (0..100).filter(|&id| tabs.find(name, id).is_some()).collect::<Vec<_>>();
        assert_eq!((kept("paused"), kept("live")), (vec![0, 1], vec![2, 99]));
    }

    #[test]
    fn the_quietest_tab_goes_at_either_limit() {
        for (room, bytes) in [(MAX_TABS as u64, 1), (3, MAX_BYTES / 4)] {
            let mut tabs = Tabs::default();
            (0..room).for_each(|id| tabs.hold(&id.to_string(), frame(id, bytes), None));
            assert!(tabs.find("0", 0).is_some());
            tabs.hold("new", frame(room, bytes), None);
            assert!(tabs.find("1", 1).is_none() && tabs.find("0", 0).is_some() && tabs.find("2", 2).is_some());
        }
    }
}
