//! One live change to one setting.

use super::key::Key;
use super::mistake::ConfigError;
use super::values::Config;
use super::{layer, paths, typed};
use serde_json::{Map, Value as Json};
use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use toml::{Table, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub key: Key,
    /// `None` unsets the key. A table is always empty, and only makes sure that there is one.
    pub(super) value: Option<Value>,
}

impl Edit {
    /// Reads dotted keys and their values. An object stands for each of its members.
    /// Relative paths are taken from `folder`.
    pub fn list(values: &Map<String, Json>, folder: &Path) -> Result<Vec<Self>, ConfigError> {
        let mut edits = Vec::new();
        for (name, value) in values {
            let key = Key::parse(name).ok_or_else(|| ConfigError(format!("{name:?} is not the name of a setting")))?;
            flatten(key, value, folder, &mut edits)?;
        }
        refuse_overlaps(&edits)?;
        // So that unsetting a class and setting one of its keys replaces it, whichever came first.
        edits.sort_by_key(|edit| edit.value.is_some());
        Ok(edits)
    }

    /// Reads `KEY=VALUE` into the form that [`Self::list`] takes. `null`, or no value, unsets the key.
    pub fn parse(assignment: &str) -> Result<(String, Json), ConfigError> {
        let (key, typed) = layer::split_assignment(assignment)?;
        if matches!(typed, "" | "null") {
            return Ok((key.to_string(), Json::Null));
        }
        let mut value = layer::parse_value(&key, typed);
        if let Value::String(text) = &mut value {
            paths::anchor(&key, text, &std::env::current_dir().unwrap_or_default())?;
        }
        // JSON would turn these into null, which unsets.
        if value.as_float().is_some_and(|number| !number.is_finite()) {
            return Err(ConfigError(format!("{key} cannot be {value}")));
        }
        Ok((key.to_string(), serde_json::to_value(value).map_err(|error| ConfigError(format!("{key}: {error}")))?))
    }

    /// The edits that turn one table into another, in order of key.
    pub(super) fn between(from: &Table, to: &Table) -> Vec<Self> {
        let mut edits = Vec::new();
        compare(&Key::default(), from, to, &mut edits);
        edits
    }

    pub(super) fn apply(&self, table: &mut Table) {
        match (&self.value, self.key.0.split_last()) {
            (Some(value), _) => layer::merge(table, &self.key.nest(value.clone())),
            (None, Some((name, parents))) => {
                let parent = parents.iter().try_fold(table, |table, name| table.get_mut(name)?.as_table_mut());
                drop(parent.and_then(|parent| parent.remove(name)));
            }
            (None, None) => {}
        }
    }

    pub(super) fn is_table(&self) -> bool {
        self.value.as_ref().is_some_and(Value::is_table)
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value.as_ref().map_or("null".to_owned(), Value::to_string))
    }
}

fn flatten(key: Key, value: &Json, folder: &Path, edits: &mut Vec<Edit>) -> Result<(), ConfigError> {
    let value = match value {
        Json::Object(members) if !members.is_empty() => {
            return members.iter().try_for_each(|(name, member)| flatten(key.child(name), member, folder, edits));
        }
        Json::Null => {
            // Nothing is left to be read afterwards, so a misspelling would go unnoticed.
            match typed::read::<Config>(key.nest(Table::new().into())) {
                Err(mistake) if mistake.is_unknown_key() => return Err(ConfigError(mistake.to_string())),
                _ => None,
            }
        }
        other => {
            let mut value = Value::try_from(other).map_err(|_| ConfigError(format!("{key} cannot be {other}")))?;
            if let Value::String(text) = &mut value {
                paths::anchor(&key, text, folder)?;
            }
            Some(value)
        }
    };
    edits.push(Edit { key, value });
    Ok(())
}

/// A value that another replaced would never be checked, and might wipe out a table on its way.
fn refuse_overlaps(edits: &[Edit]) -> Result<(), ConfigError> {
    let mut given: Vec<_> =
        edits.iter().filter_map(|edit| Some((&edit.key, edit.value.as_ref()?.is_table()))).collect();
    given.sort_by_key(|&(key, is_table)| (&key.0, is_table));
    match given.array_windows().find(|[(outer, is_table), (inner, _)]| !is_table && inner.0.starts_with(&outer.0)) {
        Some([(outer, _), (inner, _)]) if outer == inner => Err(ConfigError(format!("{outer} is given twice"))),
        Some([(outer, _), (inner, _)]) => Err(ConfigError(format!("{outer} and {inner} cannot both be set"))),
        None => Ok(()),
    }
}

/// A table that the user has named means something even with no keys. Any other table is only its keys.
fn compare(above: &Key, from: &Table, to: &Table, edits: &mut Vec<Edit>) {
    let empty = Table::new();
    for name in from.keys().chain(to.keys()).collect::<BTreeSet<_>>() {
        let (key, old, new) = (above.child(name), from.get(name), to.get(name));
        let [old_keys, new_keys] = [old, new].map(|value| value.map_or(Some(&empty), Value::as_table));
        match old_keys.zip(new_keys) {
            Some((old_keys, new_keys))
                if !(key.is_named() && (new.is_none() || old.is_none() && new_keys.is_empty())) =>
            {
                compare(&key, old_keys, new_keys, edits);
            }
            _ if old != new => edits.push(Edit { key, value: new.cloned() }),
            _ => {}
        }
    }
}
