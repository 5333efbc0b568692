//! Every array that has had a topic. One that a frame does not fill is sent empty, so none goes stale.

use crate::names;
use std::collections::BTreeMap;

pub struct Arrays {
    prefix: String,
    /// Each with its topic. They keep their places.
    all: Vec<(String, Vec<f64>)>,
    /// By class or body: each last level of a topic, and its place in `all`.
    places: BTreeMap<String, Vec<(&'static str, usize)>>,
}

impl Arrays {
    pub fn new(prefix: &str) -> Self {
        Self { prefix: prefix.to_owned(), all: Vec::new(), places: BTreeMap::new() }
    }

    /// Makes it if need be.
    pub fn get(&mut self, owner: &str, leaf: &'static str) -> &mut Vec<f64> {
        let known = self.places.get(owner).and_then(|places| places.iter().find(|(own, _)| *own == leaf));
        let place = known.map(|&(_, place)| place).unwrap_or_else(|| {
            self.places.entry(owner.to_owned()).or_default().push((leaf, self.all.len()));
            self.all.push((format!("/{}/{}/{leaf}", self.prefix, names::level(owner)), Vec::new()));
            self.all.len() - 1
        });
        &mut self.all[place].1
    }

    /// Gives each class an array for each of `leaves`, with a number for each of its rows. NaN makes no topic.
    pub fn fill<const N: usize>(&mut self, leaves: [&'static str; N], mut rows: Vec<(&str, [f64; N])>) {
        rows.sort_by_key(|(class, _)| *class);
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            for (index, leaf) in leaves.into_iter().enumerate() {
                let column = rows.iter().map(|(_, row)| row[index]);
                if !column.clone().all(f64::is_nan) {
                    self.get(rows[0].0, leaf).extend(column);
                }
            }
        }
    }

    pub fn clear(&mut self) {
        self.all.iter_mut().for_each(|(_, values)| values.clear());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.all.iter().map(|(topic, values)| (&**topic, &**values))
    }
}
