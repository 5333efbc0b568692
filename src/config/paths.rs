//! The settings that name files.

use super::key::Key;
use super::mistake::ConfigError;
use crate::source::RESERVED_INPUTS;
use std::path::Path;
use toml::{Table, Value};

const INPUT: &[&str] = &["source", "input"];
/// Besides the input. `*` stands for any name.
const RESOURCES: &[&[&str]] = &[&["detect", "mask"], &["class", "*", "reference"], &["calibration", "file"]];

/// Whether `key` names a file that a frame's measurements depend on.
fn is_resource(Key(parts): &Key) -> bool {
    let matches = |pattern: &[&str]| pattern.iter().zip(parts).all(|(wanted, part)| *wanted == "*" || wanted == part);
    RESOURCES.iter().any(|pattern| pattern.len() == parts.len() && matches(pattern))
}

/// Each setting in `table` that names a file.
pub fn find(table: &mut Table) -> Vec<(Key, &mut String)> {
    let mut found = Vec::new();
    find_under(&Key::default(), table, &mut found);
    found
}

fn find_under<'a>(above: &Key, table: &'a mut Table, found: &mut Vec<(Key, &'a mut String)>) {
    for (name, value) in table.iter_mut() {
        let key = above.child(name);
        match value {
            Value::Table(inner) => find_under(&key, inner, found),
            Value::String(text) if names_a_file(&key, text) => found.push((key, text)),
            _ => {}
        }
    }
}

fn names_a_file(key: &Key, text: &str) -> bool {
    !text.is_empty() && (is_resource(key) || (key.0 == INPUT && !RESERVED_INPUTS.contains(&text)))
}

/// Makes `text` relative to `folder`, if under `key` it names a file.
pub fn anchor(key: &Key, text: &mut String, folder: &Path) -> Result<(), ConfigError> {
    if names_a_file(key, text) {
        *text = (folder.join(&text).into_os_string().into_string())
            .map_err(|joined| ConfigError(format!("{key} leads to {}, which is not valid UTF-8", joined.display())))?;
    }
    Ok(())
}
