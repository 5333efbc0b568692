//! Puts each class's objects in the order that it asks for, in the places that they hold among the others.

use super::Objects;
use crate::backend::{ClassSettings, Order};

/// Keep one from frame to frame: it reuses its memory.
#[derive(Default)]
pub struct Orderer {
    /// The classes that are not largest first: the index, order and crosshair of each.
    classes: Vec<(usize, Order, [f64; 2])>,
    /// A class's places, and then for each the key and the rank of the object that is there.
    places: Vec<usize>,
    ranks: Vec<(f64, usize)>,
}

impl Orderer {
    /// `classes` are in the plan's order, and `size` is the frames'.
    pub fn configure<'a>(&mut self, classes: impl Iterator<Item = Option<&'a ClassSettings>>, size: [u32; 2]) {
        let middle = size.map(|side| (f64::from(side) - 1.0) / 2.0);
        let ordered = classes.enumerate().filter_map(|(index, class)| Some((index, class?)));
        let ordered = ordered.filter(|(_, class)| class.order != Order::Largest);
        self.classes = ordered.map(|(index, class)| (index, class.order, class.crosshair.unwrap_or(middle))).collect();
    }

    /// For before the objects are located. Those that tie stay largest first.
    pub fn arrange(&mut self, objects: &mut Objects) {
        for &(class, order, crosshair) in &self.classes {
            self.places.clear();
            self.ranks.clear();
            for (place, blob) in objects.iter().enumerate().filter(|(_, blob)| usize::from(blob.class) == class) {
                let age = objects.identities.get(place).map_or(0, |identity| identity.age);
                self.ranks
                    .push((key(order, crosshair, objects.position(place, &blob), blob.area, age), self.places.len()));
                self.places.push(place);
            }
            self.ranks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            // Each cycle of the permutation is walked once, and left pointing at itself.
            for start in 0..self.ranks.len() {
                let mut at = start;
                loop {
                    let from = std::mem::replace(&mut self.ranks[at].1, at);
                    if from == start {
                        break;
                    }
                    objects.swap(self.places[at], self.places[from]);
                    at = from;
                }
            }
        }
    }
}

/// The least comes first.
fn key(order: Order, crosshair: [f64; 2], [x, y]: [f64; 2], area: u32, age: u64) -> f64 {
    match order {
        Order::Largest => -f64::from(area),
        Order::Smallest => area.into(),
        Order::Nearest => (x - crosshair[0]) * (x - crosshair[0]) + (y - crosshair[1]) * (y - crosshair[1]),
        Order::Highest => y,
        Order::Lowest => -y,
        Order::Leftmost => x,
        Order::Rightmost => -x,
        Order::Oldest => -(age as f64),
    }
}
