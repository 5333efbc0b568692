//! A recording's settings, as the lowest layer.

use super::edit::Edit;
use super::mistake::{ConfigError, Mistake};
use super::values::Config;
use super::{paths, typed};
use crate::recording::Recorded;
use toml::Table;

/// The tables that tell of the machine, and not of what is looked for.
pub const NOT_REPLAYED: [&str; 3] = ["source", "compute", "socket"];

/// It names the recording's own copies of files, and never the machine's.
pub fn table(recorded: &Recorded) -> Result<Table, ConfigError> {
    let replayed = recorded.config.iter().filter(|(name, _)| !NOT_REPLAYED.contains(&name.as_str()));
    let mut values: serde_json::Value = replayed.map(|(name, value)| (name.clone(), value.clone())).collect();
    remove_nulls(&mut values);
    let damaged = |error| ConfigError(format!("the recording's settings are damaged: {error}"));
    let mut table = Table::try_from(values).map_err(damaged)?;
    remove_unknown(&mut table);
    for (key, path) in paths::find(&mut table) {
        let copy = recorded.unpack(&key.to_string());
        *path = copy.map_err(|error| ConfigError(format!("cannot use the recording's {key}: {error:#}")))?;
    }
    Ok(table)
}

/// A later release records settings that this one lacks, even those that were left at their defaults.
fn remove_unknown(table: &mut Table) {
    const MOST: usize = 100;
    for _ in 0..MOST {
        let Some(mistake) = typed::read::<Config>(table.clone()).err().filter(Mistake::is_unknown_key) else { return };
        log::warn!("ignoring the recording's {}, which this release does not have", mistake.key);
        Edit { key: mistake.key, value: None }.apply(table);
    }
}

fn remove_nulls(value: &mut serde_json::Value) {
    if let Some(members) = value.as_object_mut() {
        members.retain(|_, member| !member.is_null());
        members.values_mut().for_each(remove_nulls);
    }
}
