//! One origin of settings: the file, or a `--set`.

use super::key::Key;
use super::{ConfigError, text};
use crate::source::RESERVED_INPUTS;
use crate::spelling::{DECIMAL_COMMA, is_comma_in_number};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The settings that name files, as a table and a key, with the values that are not file names.
const PATH_SETTINGS: &[(&str, &str, &[&str])] = &[("source", "input", RESERVED_INPUTS), ("calibration", "file", &[])];

pub struct Layer {
    table: Table,
    origin: Origin,
}

enum Origin {
    File { path: PathBuf, text: String },
    CommandLine,
}

impl Layer {
    pub fn from_file(path: &Path) -> Result<Self, ConfigError> {
        let text = text::read(path).map_err(|error| ConfigError(format!("cannot read {}: {error}", path.display())))?;
        let mut table = text.parse().map_err(|error| syntax_error(path, &text, &error))?;
        anchor_paths(&mut table, path.parent().unwrap_or(path))?;
        Ok(Self { table, origin: Origin::File { path: path.to_owned(), text } })
    }

    /// `KEY=VALUE`, where the value is TOML or else a bare string.
    pub fn from_assignment(assignment: &str) -> Result<Self, ConfigError> {
        let wrong = || ConfigError(format!("--set needs KEY=VALUE, such as class.a.min=200, not {assignment:?}"));
        let (key, value) = assignment.split_once('=').ok_or_else(wrong)?;
        let Key(mut parts) = Key::parse(key).ok_or_else(wrong)?;
        let value = match value.trim().parse() {
            // No setting is a date, but a folder may be named after one.
            Ok(Value::Datetime(_)) | Err(_) => Value::from(value.trim()),
            Ok(value) => value,
        };
        let innermost = Table::from_iter(parts.pop().map(|name| (name, value)));
        let table = parts.into_iter().rfold(innermost, |inner, name| Table::from_iter([(name, inner.into())]));
        Ok(Self { table, origin: Origin::CommandLine })
    }

    /// Lays this over `below`.
    pub fn apply(&self, below: &mut Table) {
        merge(below, &self.table);
    }

    /// Where this layer sets `key`, if it does, for the start of a message.
    pub fn place_of(&self, Key(parts): &Key) -> Option<String> {
        let (last, tables) = parts.split_last()?;
        tables.iter().try_fold(&self.table, |table, name| table.get(name)?.as_table())?.get(last)?;
        let Origin::File { path, text } = &self.origin else {
            return Some("--set".to_owned());
        };
        let document = toml_edit::Document::parse(text).ok()?;
        let table = tables.iter().try_fold(document.as_item(), |item, name| item.get(name))?.as_table_like()?;
        Some(place(path, text, table.key(last)?.span()?.start))
    }
}

fn merge(below: &mut Table, above: &Table) {
    for (name, value) in above {
        match (below.get_mut(name), value) {
            (Some(Value::Table(below)), Value::Table(above)) => merge(below, above),
            _ => drop(below.insert(name.clone(), value.clone())),
        }
    }
}

/// Makes the paths in a file's table relative to its `folder`.
fn anchor_paths(table: &mut Table, folder: &Path) -> Result<(), ConfigError> {
    for &(section, name, reserved) in PATH_SETTINGS {
        if let Some(Value::String(path)) = table.get_mut(section).and_then(|section| section.get_mut(name))
            && !path.is_empty()
            && !reserved.contains(&path.as_str())
        {
            *path = folder.join(&path).into_os_string().into_string().map_err(|joined| {
                ConfigError(format!("{section}.{name} leads to {}, which is not valid UTF-8", joined.display()))
            })?;
        }
    }
    Ok(())
}

fn syntax_error(path: &Path, text: &str, error: &toml::de::Error) -> ConfigError {
    let span = error.span().unwrap_or_default();
    let line = text.lines().nth(line_index(text, span.start)).unwrap_or_default();
    let excerpt: String = line.trim().chars().take(80).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let comma = (span.start..=span.end).any(|at| is_comma_in_number(text, at));
    let cause = if comma { DECIMAL_COMMA } else { error.message() };
    ConfigError(format!("{}: cannot read `{excerpt}`: {cause}", place(path, text, span.start)))
}

fn place(path: &Path, text: &str, offset: usize) -> String {
    format!("{}:{}", path.display(), line_index(text, offset) + 1)
}

fn line_index(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
