//! The latest of a numbered series, for readers that come late or fall behind.

use std::collections::VecDeque;

pub const KEPT: usize = 1 << 16;

/// Items are numbered from 1.
pub struct History<T> {
    items: VecDeque<T>,
    newest: u64,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), newest: 0 }
    }
}

impl<T> History<T> {
    /// Takes all the memory that it will need.
    pub fn reserve(&mut self) {
        self.items.reserve_exact(KEPT - self.items.len());
    }

    pub fn push(&mut self, item: T) {
        if self.items.len() == KEPT {
            self.items.pop_front();
        }
        self.items.push_back(item);
        self.newest += 1;
    }

    pub fn newest(&self) -> u64 {
        self.newest
    }

    /// Of the items after the one numbered `since`: how many are gone, and the rest.
    pub fn after(&self, since: u64) -> (u64, impl Iterator<Item = &T>) {
        let wanted = self.newest.saturating_sub(since);
        let kept = wanted.min(self.items.len() as u64);
        (wanted - kept, self.items.range(self.items.len() - kept as usize..))
    }
}
