//! One origin of settings: the file, or a `--set`.

use super::key::Key;
use super::mistake::ConfigError;
use super::{paths, schema};
use crate::text::file as text;
use crate::text::spelling::{DECIMAL_COMMA, is_comma_in_number};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

pub struct Layer {
    table: Table,
    origin: LayerOrigin,
}

enum LayerOrigin {
    File { path: PathBuf, text: String },
    CommandLine,
}

impl Layer {
    pub fn from_file(path: &Path) -> Result<Self, ConfigError> {
        let text = text::read(path).map_err(|error| ConfigError(format!("cannot read {}: {error}", path.display())))?;
        Self::from_text(path, text)
    }

    pub fn from_text(path: &Path, text: String) -> Result<Self, ConfigError> {
        let mut table = text.parse().map_err(|error| syntax_error(path, &text, &error))?;
        for (key, named) in paths::find(&mut table) {
            paths::anchor(&key, named, path.parent().unwrap_or(path))?;
        }
        Ok(Self { table, origin: LayerOrigin::File { path: path.to_owned(), text } })
    }

    pub fn from_assignment(assignment: &str) -> Result<Self, ConfigError> {
        let (key, typed) = split_assignment(assignment)?;
        Ok(Self { table: key.nest(parse_value(&key, typed)), origin: LayerOrigin::CommandLine })
    }

    pub fn path(&self) -> Option<&Path> {
        if let LayerOrigin::File { path, .. } = &self.origin { Some(path) } else { None }
    }

    pub(super) fn value_of(&self, key: &Key) -> Option<&Value> {
        key.find(&self.table)
    }

    /// Whether it has anything under the top-level `name`.
    pub fn sets(&self, name: &str) -> bool {
        self.table.contains_key(name)
    }

    /// Lays this over `below`.
    pub fn apply(&self, below: &mut Table) {
        merge(below, &self.table);
    }

    /// Where this layer sets `key`, for the start of a message.
    pub(super) fn place_of(&self, Key(parts): &Key) -> Option<String> {
        let (last, tables) = parts.split_last()?;
        let LayerOrigin::File { path, text } = &self.origin else {
            return Some("--set".to_owned());
        };
        let document = toml_edit::Document::parse(text).ok()?;
        let table = tables.iter().try_fold(document.as_item(), |item, name| item.get(name))?.as_table_like()?;
        Some(place(path, text, table.key(last)?.span()?.start))
    }
}

/// The key of `KEY=VALUE`, and the value as it was typed.
pub fn split_assignment(assignment: &str) -> Result<(Key, &str), ConfigError> {
    let mut splits = assignment.match_indices('=').map(|(at, _)| (&assignment[..at], assignment[at + 1..].trim()));
    let first = splits.clone().next();
    // A part of the key that is in quotes may hold the sign too.
    let quoted = splits.find(|(key, _)| toml_edit::Key::parse(key).is_ok());
    let parsed = quoted.or(first).and_then(|(key, typed)| Some((Key::parse(key)?, typed)));
    parsed.ok_or_else(|| ConfigError(format!("a setting needs KEY=VALUE, such as class.a.min=200, not {assignment:?}")))
}

/// TOML, or else a bare string. A folder may be named like a number or a date, so text stays as it was typed.
pub fn parse_value(key: &Key, typed: &str) -> Value {
    match typed.parse() {
        Ok(text @ Value::String(_)) => text,
        Ok(value) if !schema::is_text(key) && !value.is_datetime() => value,
        _ => typed.into(),
    }
}

pub fn merge(below: &mut Table, above: &Table) {
    for (name, value) in above {
        match (below.get_mut(name), value) {
            (Some(Value::Table(below)), Value::Table(above)) => merge(below, above),
            _ => drop(below.insert(name.clone(), value.clone())),
        }
    }
}

fn syntax_error(path: &Path, text: &str, error: &toml::de::Error) -> ConfigError {
    let span = error.span().unwrap_or_default();
    let line = text.lines().nth(line_index(text, span.start)).unwrap_or_default();
    let excerpt: String = line.trim().chars().take(80).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let comma = (span.start..=span.end).any(|at| is_comma_in_number(text, at));
    let cause = match comma {
        true => DECIMAL_COMMA,
        false if line.trim_end().ends_with('%') => "put a share in quotes, such as \"80%\"",
        false if line.contains('\u{a0}') => "it holds a no-break space; type an ordinary one",
        false => error.message(),
    };
    ConfigError(format!("{}: cannot read `{excerpt}`: {cause}", place(path, text, span.start)))
}

fn place(path: &Path, text: &str, offset: usize) -> String {
    format!("{}:{}", path.display(), line_index(text, offset) + 1)
}

fn line_index(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
