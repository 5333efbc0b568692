//! A configuration that can change while frames flow.
//!
//! From the bottom up, its layers are a recording's settings, the file, each `--set`, and live edits.

use super::edit::Edit;
use super::history::History;
use super::layer::Layer;
use super::mistake::Mistake;
use super::save::{self, Draft};
use super::{Config, ConfigError, paths, typed};
use crate::recording::Recorded;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Table;

/// The tables of a recording's settings that tell of the machine that made it.
const NOT_REPLAYED: [&str; 3] = ["source", "compute", "socket"];

#[derive(Clone, Default)]
pub struct Live {
    recording: Option<Arc<Recorded>>,
    path: Option<PathBuf>,
    file: Option<Layer>,
    overrides: Vec<Layer>,
    /// The above, merged.
    loaded: Table,
    edits: History,
    /// What was loaded, with the edits made.
    table: Table,
    config: Config,
}

impl Live {
    /// Reads `file`, then applies each `KEY=VALUE` of `overrides` in turn.
    pub fn load(file: Option<&Path>, overrides: &[String]) -> Result<Self, ConfigError> {
        Self {
            path: file.map(Path::to_owned),
            file: file.map(Layer::from_file).transpose()?,
            overrides: overrides
                .iter()
                .map(|assignment| Layer::from_assignment(assignment))
                .collect::<Result<_, _>>()?,
            ..Self::default()
        }
        .resolve()
    }

    /// With the file read again, and no live edits.
    pub fn reloaded(&self) -> Result<Self, ConfigError> {
        Self { file: self.file().map(Layer::from_file).transpose()?, edits: History::default(), ..self.clone() }
            .resolve()
    }

    pub fn edited(&self, edits: &[Edit], saved: bool) -> Result<Self, ConfigError> {
        let mut next = self.clone();
        edits.iter().for_each(|edit| next.edits.record(edit, saved, &self.loaded));
        next.resolve()
    }

    /// Whether a recording that is played brings its own settings.
    pub fn follows_recordings(&self) -> bool {
        self.path.is_none() && !self.overrides.iter().any(|layer| layer.sets("class"))
    }

    /// On top of the settings with which the frames were recorded, if they were and it follows those.
    pub fn replaying(&self, recording: Option<Arc<Recorded>>) -> Result<Self, ConfigError> {
        Self { recording: recording.filter(|_| self.follows_recordings()), ..self.clone() }.resolve()
    }

    pub fn recording(&self) -> Option<&Arc<Recorded>> {
        self.recording.as_ref()
    }

    /// Keeps the edits that are saved or chose the source. It takes effect through [`Self::replaying`].
    pub fn without_unsaved_detection(&self) -> Self {
        Self { edits: self.edits.reverted(|edit| NOT_REPLAYED.contains(&edit.key.0[0].as_str())), ..self.clone() }
    }

    /// The configuration file with `edits` made, once it is known that a restart could use it.
    pub fn draft(&self, edits: &[Edit]) -> Result<Draft, ConfigError> {
        let no_file = || ConfigError("there is no file to save to, as the daemon was started without --config".into());
        let draft = save::draft(self.file().ok_or_else(no_file)?, edits)?;
        let restarted = Self { file: Some(draft.layer()?), edits: History::default(), ..self.clone() };
        restarted.resolve().map_err(|error| ConfigError(format!("once saved, the file would not load: {error}")))?;
        Ok(draft)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn unsaved_edits(&self) -> Vec<Edit> {
        self.edits.unsaved.clone()
    }

    pub fn unsaved_keys(&self) -> Vec<String> {
        let keys = self.edits.unsaved.iter().map(|edit| edit.key.to_string());
        keys.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The key and path of each mask, reference and calibration file.
    pub fn resources(&self) -> Vec<(String, PathBuf)> {
        let mut table = self.table.clone();
        let named = paths::find(&mut table).into_iter().filter(|(key, _)| paths::is_resource(key));
        named.map(|(key, path)| (key.to_string(), PathBuf::from(&*path))).collect()
    }

    fn resolve(mut self) -> Result<Self, ConfigError> {
        let mut table = self.recording.as_deref().map(recorded_table).transpose()?.unwrap_or_default();
        let layers = || self.file.iter().chain(&self.overrides);
        layers().for_each(|layer| layer.apply(&mut table));
        self.loaded = table.clone();
        self.edits.all.iter().for_each(|edit| edit.apply(&mut table));
        self.config = Config::from_table(table.clone()).map_err(|mistake| {
            let is_edited = self.edits.all.iter().any(|edit| edit.key.0.starts_with(&mistake.key.0));
            let place = layers().rev().find_map(|layer| layer.place_of(&mistake.key));
            ConfigError(match place.or(self.recording.as_ref().map(|_| "the recording's settings".to_owned())) {
                Some(place) if !is_edited => format!("{place}: {mistake}"),
                _ => mistake.to_string(),
            })
        })?;
        self.table = table;
        Ok(self)
    }
}

/// A recording's settings, naming its own copies of files and never the machine's.
fn recorded_table(recorded: &Recorded) -> Result<Table, ConfigError> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn edited(live: &Live, values: Value) -> Result<Live, ConfigError> {
        live.edited(&Edit::list(values.as_object().unwrap())?, false)
    }

    fn started() -> Live {
        Live::load(None, &["class.a.min=10".into(), "class.a.min_area=3".into()]).unwrap()
    }

    #[test]
    fn null_unsets_a_key_or_a_class_whatever_set_it() {
        let live = edited(&started(), json!({"class.a.min": null, "class.b": {"min_area": 7}})).unwrap();
        let classes = &live.config().class;
        assert_eq!((classes["a"].min, classes["a"].min_area, classes["b"].min_area), (None, 3, 7));
        let live = edited(&live, json!({"class.b": null, "class.c": null})).unwrap();
        assert!(live.config().class.keys().eq(["a"]));
    }

    #[test]
    fn a_class_can_be_replaced_in_one_change() {
        let live = edited(&started(), json!({"class.a.min_area": 9, "class.a": null})).unwrap();
        assert_eq!((live.config().class["a"].min, live.config().class["a"].min_area), (None, 9));
    }

    #[test]
    fn one_value_cannot_hide_another() {
        let message = |values| edited(&started(), values).err().unwrap().to_string();
        assert_eq!(message(json!({"class": 0, "class.b.min": 1})), "class and class.b.min cannot both be set");
        assert_eq!(message(json!({"class": {"b": 0}, "class.b": {}})), "class.b is given twice");
        assert!(edited(&started(), json!({"class.b": {}, "class.b.min": 1, "class.b.min_area": 2})).is_ok());
    }

    #[test]
    fn a_slider_does_not_pile_up_edits() {
        let moved = |live: Live, step| edited(&live, json!({"class.a.min": (step % 3 > 0).then_some(step)})).unwrap();
        let live = (0..101).fold(started(), moved);
        assert_eq!((live.edits.all.len(), live.unsaved_keys()), (2, vec!["class.a.min".to_owned()]));
        assert_eq!(json!(live.config().class["a"].min), json!(100));
    }

    #[test]
    fn mistakes_are_named_without_blaming_another_layer() {
        let message = |values| edited(&started(), values).err().unwrap().to_string();
        assert!(message(json!({"class.a.min_aera": null})).contains("did you mean \"min_area\""));
        assert!(message(json!({"class.a.min": "high"})).starts_with("class.a.min must be"));
        assert!(message(json!({"detect.roi": [1, null]})).starts_with("detect.roi cannot be"));
    }
}
