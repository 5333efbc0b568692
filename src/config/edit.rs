//! One live change to one setting.

use super::key::Key;
use super::{Config, ConfigError, paths, typed};
use crate::source::is_pipe;
use serde_json::{Map, Value as Json};
use std::fmt;
use std::path::Path;
use toml::{Table, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub(super) key: Key,
    /// `None` unsets the key. A table is always empty, and only makes sure that there is one.
    pub(super) value: Option<Value>,
}

impl Edit {
    /// Reads dotted keys and their values. An object stands for each of its members.
    /// Relative paths are taken from the working directory, as with `--set`.
    pub fn list(values: &Map<String, Json>) -> Result<Vec<Self>, ConfigError> {
        let mut edits = Vec::new();
        for (name, value) in values {
            let key = Key::parse(name).ok_or_else(|| ConfigError(format!("{name:?} is not the name of a setting")))?;
            flatten(key, value, &mut edits)?;
        }
        refuse_overlaps(&edits)?;
        // So that unsetting a class and setting one of its keys replaces it, whichever came first.
        edits.sort_by_key(|edit| edit.value.is_some());
        Ok(edits)
    }

    /// Reads `KEY=VALUE` into the form that [`Self::list`] takes. `null`, or no value, unsets the key.
    pub fn parse(assignment: &str) -> Result<(String, Json), ConfigError> {
        let (key, typed) = super::layer::split_assignment(assignment)?;
        if matches!(typed, "" | "null") {
            return Ok((key.to_string(), Json::Null));
        }
        let mut value = super::layer::parse_value(&key, typed);
        if let Value::String(text) = &mut value {
            anchor_here(&key, text)?;
        }
        // JSON would turn these into null, which unsets.
        if value.as_float().is_some_and(|number| !number.is_finite()) {
            return Err(ConfigError(format!("{key} cannot be {value}")));
        }
        Ok((key.to_string(), serde_json::to_value(value).map_err(|error| ConfigError(format!("{key}: {error}")))?))
    }

    pub(super) fn apply(&self, table: &mut Table) {
        match (&self.value, self.key.0.split_last()) {
            (Some(value), _) => super::layer::merge(table, &self.key.nest(value.clone())),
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

    /// Whether it removes `key`, or a table above it.
    pub(super) fn unsets(&self, key: &Key) -> bool {
        self.value.is_none() && key.0.starts_with(&self.key.0)
    }

    /// Whether `earlier` has no effect once this has been applied.
    pub(super) fn supersedes(&self, earlier: &Self) -> bool {
        let is_repeat = self.key == earlier.key && self.value.is_some() == earlier.value.is_some();
        // Setting a key may have made its class, which outlasts the key.
        is_repeat || self.unsets(&earlier.key) && self.key.class().is_none()
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value.as_ref().map_or("null".to_owned(), Value::to_string))
    }
}

fn flatten(key: Key, value: &Json, edits: &mut Vec<Edit>) -> Result<(), ConfigError> {
    let value = match value {
        Json::Object(members) if !members.is_empty() => {
            return members.iter().try_for_each(|(name, member)| flatten(key.child(name), member, edits));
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
                anchor_here(&key, text)?;
                // Waiting for its writer would hold up every later change.
                if paths::is_resource(&key) && is_pipe(Path::new(text.as_str())) {
                    return Err(ConfigError(format!("{key} must be a file, and {text} is a pipe")));
                }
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

fn anchor_here(key: &Key, text: &mut String) -> Result<(), ConfigError> {
    paths::anchor(key, text, &std::env::current_dir().unwrap_or_default())
}
