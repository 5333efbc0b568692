//! Finds an object's pixels again in the class masks, so that only published objects are outlined.

use crate::backend::{Blob, Connectivity, Plan};

const NEIGHBORS: [(i64, i64); 8] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];

pub struct Outliner<'a> {
    plan: &'a Plan,
    masks: &'a [u8],
    /// The masks, less the pixels that have been visited.
    unvisited: Vec<u8>,
    pending: Vec<(u16, u16)>,
}

impl<'a> Outliner<'a> {
    pub fn new(plan: &'a Plan, masks: &'a [u8]) -> Self {
        Self { plan, masks, unvisited: masks.to_vec(), pending: Vec::new() }
    }

    /// Calls `mark` for each pixel just outside the object, which leaves even a dot visible.
    pub fn trace(&mut self, blob: &Blob, mut mark: impl FnMut(i64, i64)) {
        let (bit, is_split) = (1 << blob.class, self.plan.classes[usize::from(blob.class)].split);
        let joined = if self.plan.connectivity == Connectivity::Eight { 8 } else { 4 };
        let (right, bottom) = if is_split { (blob.first_x, blob.top) } else { (blob.right, blob.bottom) };
        let left = if is_split { blob.first_x } else { blob.left };
        for (x, y) in (blob.top..=bottom).flat_map(|y| (left..=right).map(move |x| (x, y))) {
            self.visit(x.into(), y.into(), bit);
            while let Some((x, y)) = self.pending.pop() {
                for (side, (dx, dy)) in NEIGHBORS[..joined].iter().enumerate() {
                    let (x, y) = (i64::from(x) + dx, i64::from(y) + dy);
                    if side < 4 && self.index(x, y).is_some_and(|index| self.masks[index] & bit == 0) {
                        mark(x, y);
                    }
                    self.visit(x, y, bit);
                }
            }
        }
    }

    fn visit(&mut self, x: i64, y: i64, bit: u8) {
        if let Some(index) = self.index(x, y).filter(|&index| self.unvisited[index] & bit != 0) {
            self.unvisited[index] &= !bit;
            self.pending.push((x as u16, y as u16));
        }
    }

    fn index(&self, x: i64, y: i64) -> Option<usize> {
        let (width, height) = (i64::from(self.plan.layout.width()), i64::from(self.plan.layout.height()));
        ((0..width).contains(&x) && (0..height).contains(&y)).then_some((y * width + x) as usize)
    }
}
