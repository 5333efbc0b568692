//! The live edits that still matter, which stay few however many are made.

use super::edit::Edit;
use super::key::Key;
use toml::Table;

#[derive(Clone, Default)]
pub struct History {
    /// From the settings that were loaded to those that are running. A saved edit must still win over `--set`.
    pub all: Vec<Edit>,
    /// From the settings that were loaded to those that are saved.
    saved: Vec<Edit>,
    /// From the settings that are saved to those that are running.
    pub unsaved: Vec<Edit>,
}

impl History {
    /// Adds an edit that is made on top of the `loaded` settings and the earlier edits.
    pub fn record(&mut self, edit: &Edit, is_saved: bool, loaded: &Table) {
        let is_loaded = holds(loaded, &edit.key);
        append(&mut self.all, edit, is_loaded);
        if is_saved {
            append(&mut self.saved, edit, is_loaded);
        }
        if is_saved && !self.rests_on_unsaved(edit, loaded) {
            self.unsaved.retain(|earlier| earlier.key != edit.key && !edit.unsets(&earlier.key));
        } else {
            append(&mut self.unsaved, edit, is_set_after(&self.saved, &edit.key, is_loaded));
        }
    }

    /// Whether `edit` is within a table that was removed, or a class that was made, without saving.
    /// It must then be repeated when that is saved.
    fn rests_on_unsaved(&self, edit: &Edit, loaded: &Table) -> bool {
        let is_above = |earlier: &Edit| earlier.unsets(&edit.key) && (earlier.key != edit.key || edit.is_table());
        let is_unsaved = |class: Key| !is_set_after(&self.saved, &class, holds(loaded, &class));
        self.unsaved.iter().any(is_above) || edit.key.class().is_some_and(is_unsaved)
    }

    /// Without the unsaved edits, other than those that `is_kept` chooses.
    pub fn reverted(&self, is_kept: impl Fn(&Edit) -> bool) -> Self {
        let unsaved: Vec<_> = self.unsaved.iter().filter(|edit| is_kept(edit)).cloned().collect();
        Self { all: [&self.saved[..], &unsaved].concat(), saved: self.saved.clone(), unsaved }
    }
}

/// Drops what `edit` makes pointless, and `edit` itself if that leaves it nothing to unset.
fn append(edits: &mut Vec<Edit>, edit: &Edit, is_set_before: bool) {
    edits.retain(|earlier| !edit.supersedes(earlier));
    if edit.value.is_some() || is_set_after(edits, &edit.key, is_set_before) {
        edits.push(edit.clone());
    }
}

fn is_set_after(edits: &[Edit], key: &Key, is_set_before: bool) -> bool {
    let decides = |edit: &&Edit| edit.unsets(key) || edit.value.is_some() && edit.key.0.starts_with(&key.0);
    edits.iter().rfind(decides).map_or(is_set_before, |edit| edit.value.is_some())
}

fn holds(table: &Table, Key(parts): &Key) -> bool {
    let Some((last, above)) = parts.split_last() else { return true };
    above.iter().try_fold(table, |table, name| table.get(name)?.as_table()).is_some_and(|it| it.contains_key(last))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Config, typed};
    use serde_json::{Map, Value, json};

    fn edit(key: &str, value: Value) -> Edit {
        Edit::list(&Map::from_iter([(key.to_owned(), value)])).unwrap().remove(0)
    }

    fn after<'a>(loaded: &Table, edits: impl IntoIterator<Item = &'a Edit>) -> Config {
        let mut table = loaded.clone();
        edits.into_iter().for_each(|edit| edit.apply(&mut table));
        typed::read(table).map_err(|mistake| mistake.to_string()).unwrap()
    }

    #[test]
    fn what_is_kept_has_the_effect_of_every_edit() {
        let loaded: Table = "class.a.min = 1\ntrack.max_gap = 1".parse().unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (mut history, mut made) = (History::default(), Vec::new());
            for value in 2..12 {
                let class = format!("class.{}", rng.char('a'..='b'));
                let leaf = [format!("{class}.min"), format!("{class}.max"), "track.max_gap".into()];
                let (leaf, is_saved) = (rng.choice(&leaf).unwrap(), rng.bool());
                let edit = match rng.u8(..6) {
                    0 => edit(rng.choice([&class, &class, "class", "track"]).unwrap(), Value::Null),
                    1 => edit(&class, json!({})),
                    2 => edit(leaf, Value::Null),
                    _ => edit(leaf, json!(value)),
                };
                history.record(&edit, is_saved, &loaded);
                made.push((edit, is_saved));
                let running = after(&loaded, made.iter().map(|(edit, _)| edit));
                let saved = || made.iter().filter(|(_, is_saved)| *is_saved).map(|(edit, _)| edit);
                assert_eq!(after(&loaded, &history.all), running, "{made:?}");
                assert_eq!(after(&loaded, &history.reverted(|_| false).all), after(&loaded, saved()), "{made:?}");
                assert_eq!(after(&loaded, saved().chain(&history.unsaved)), running, "{made:?}");
            }
            let running = after(&loaded, &history.all);
            history.unsaved.clone().iter().for_each(|edit| history.record(edit, true, &loaded));
            assert_eq!([&history.all, &history.saved].map(|edits| after(&loaded, edits)), [running.clone(), running]);
            assert_eq!(history.unsaved, [], "{made:?}");
        }
    }

    #[test]
    fn classes_that_come_and_go_leave_nothing_behind() {
        let mut history = History::default();
        for number in 0..100 {
            let (class, is_saved) = (format!("class.c{number}"), number % 2 == 0);
            history.record(&edit(&format!("{class}.min"), json!(1)), is_saved, &Table::new());
            history.record(&edit(&format!("{class}.min"), Value::Null), false, &Table::new());
            history.record(&edit(&class, Value::Null), is_saved, &Table::new());
        }
        assert_eq!([history.all.len(), history.saved.len(), history.unsaved.len()], [0; 3]);
    }
}
