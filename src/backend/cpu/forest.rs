//! Sets of labels that stand for one object.

use super::runs::{Table, table};

pub struct Forest {
    /// For each label, a lower one of the same object, or itself.
    pub parents: Box<Table<u16>>,
    /// The labels that are not their own parents, in the order that they ceased to be.
    pub merged: Vec<u16>,
}

impl Forest {
    pub fn new(labels: usize) -> Self {
        let mut parents = table();
        parents.iter_mut().zip(0..labels as u16).for_each(|(parent, label)| *parent = label);
        Self { parents, merged: Vec::with_capacity(labels) }
    }

    #[inline(always)]
    pub fn root(&mut self, label: u16) -> u16 {
        root(&mut *self.parents, label)
    }

    /// Returns the root of both.
    #[inline(always)]
    pub fn unite(&mut self, root: u16, label: u16) -> u16 {
        let other = self.root(label);
        if other != root {
            self.parents[usize::from(root.max(other))] = root.min(other);
            self.merged.push(root.max(other));
        }
        root.min(other)
    }
}

/// Finds a root in a union-find forest, and halves the path to it.
#[inline(always)]
pub fn root<T: Copy + PartialEq + Into<u64>>(parents: &mut [T], mut node: T) -> T {
    let index = |node: T| node.into() as usize;
    loop {
        let parent = parents[index(node)];
        let grandparent = parents[index(parent)];
        if parent == grandparent {
            return parent;
        }
        parents[index(node)] = grandparent;
        node = grandparent;
    }
}
