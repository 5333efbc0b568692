//! Settings, and where each came from.
//!
//! From the bottom up, the layers are a recording's settings, the file, each `--set`, and live changes. No log of
//! those is kept: what is unsaved is the difference between two tables, and the keys that were set to what they were.

use super::edit::Edit;
use super::key::Key;
use super::layer::Layer;
use super::mistake::{ConfigError, Mistake};
use super::replay::{self, NOT_REPLAYED};
use super::values::{Config, FIXED_AT_START};
use super::{paths, schema, typed, validate};
use crate::recording::Recorded;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Table;

/// Its settings are valid, as far as can be told without files or frames.
#[derive(Clone, Default)]
pub struct Layers {
    recording: Option<Arc<Recorded>>,
    file: Option<Arc<Layer>>,
    overrides: Arc<[Layer]>,
    /// The above, merged, and the live changes that were saved, which win over `--set` until the next start.
    saved: Table,
    /// With the other live changes too.
    running: Table,
    /// The keys that were set live and not saved. The file may differ even where `saved` does not.
    touched: BTreeSet<Key>,
    config: Config,
}

impl Layers {
    /// Reads `file`, then applies each `KEY=VALUE` of `overrides` in turn.
    pub fn load(file: Option<&Path>, overrides: &[String]) -> Result<Self, ConfigError> {
        let file = file.map(Layer::from_file).transpose()?;
        let overrides = overrides.iter().map(|assignment| Layer::from_assignment(assignment));
        Self { overrides: overrides.collect::<Result<_, _>>()?, ..Self::default() }.restarted(file)
    }

    /// As a start with the same command line would find them, if the file held this.
    pub fn restarted(&self, file: Option<Layer>) -> Result<Self, ConfigError> {
        Self { file: file.map(Arc::new), ..self.clone() }.merged(&[])
    }

    /// The same, with the file as it is now.
    pub fn reread(&self) -> Result<Self, ConfigError> {
        self.restarted(self.file().map(Layer::from_file).transpose()?)
    }

    /// With the values that `running` has for what only a restart can change.
    pub fn without_restart(mut self, running: &Self) -> Result<Self, ConfigError> {
        for key in FIXED_AT_START.map(Key::new) {
            for table in [&mut self.saved, &mut self.running] {
                Edit { key: key.clone(), value: None }.apply(table);
                Edit { key: key.clone(), value: key.find(&running.running).cloned() }.apply(table);
            }
        }
        self.read()
    }

    pub fn edited(&self, edits: &[Edit], is_saved: bool) -> Result<Self, ConfigError> {
        let mut next = self.clone();
        for edit in edits {
            edit.apply(&mut next.running);
            if is_saved {
                edit.apply(&mut next.saved);
                next.touched.remove(&edit.key);
            } else if !edit.is_table() {
                next.touched.insert(edit.key.clone());
            }
            next.touched.retain(|key| key.find(&next.running).is_some());
        }
        next.read()
    }

    /// Whether frames that were recorded with these settings, or not at all, call for [`Self::replaying`].
    pub fn would_follow(&self, recording: Option<&Arc<Recorded>>) -> bool {
        let has_backgrounds = recording.into_iter().chain(&self.recording).any(|it| !it.backgrounds.is_empty());
        recording != self.recording.as_ref() && (self.follows_recordings() || has_backgrounds)
    }

    /// With the backgrounds that the frames were recorded with, and on top of their settings unless it has its own classes.
    pub fn replaying(&self, recording: Option<&Arc<Recorded>>) -> Result<Self, ConfigError> {
        self.replaying_with(recording, &self.unsaved())
    }

    /// The same, without the unsaved changes, other than those that chose the source.
    pub fn reverted(&self, recording: Option<&Arc<Recorded>>) -> Result<Self, ConfigError> {
        let mut kept = self.unsaved();
        kept.retain(|edit| NOT_REPLAYED.contains(&edit.key.0[0].as_str()));
        self.replaying_with(recording, &kept)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_ref()?.path()
    }

    pub fn recording(&self) -> Option<&Arc<Recorded>> {
        self.recording.as_ref()
    }

    /// The recording, if its settings are the lowest layer.
    pub fn followed(&self) -> Option<&Arc<Recorded>> {
        self.recording().filter(|_| self.follows_recordings())
    }

    /// What leads from the saved settings to the running ones, in order of key.
    pub fn unsaved(&self) -> Vec<Edit> {
        let mut edits = Edit::between(&self.saved, &self.running);
        edits.extend(self.touched.iter().map(|key| Edit { key: key.clone(), value: key.find(&self.running).cloned() }));
        edits.sort_by(|a, b| a.key.cmp(&b.key));
        edits.dedup_by(|a, b| a.key == b.key);
        edits
    }

    /// Whether `--set` will undo `edit` at the next start.
    pub fn is_overridden(&self, edit: &Edit) -> bool {
        let given = self.overrides.iter().rev().find_map(|layer| layer.value_of(&edit.key));
        !edit.is_table() && given.is_some() && given != edit.key.find(&self.running)
    }

    /// The file, and each file that the running or the saved settings name.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut tables = [self.running.clone(), self.saved.clone()];
        let named = tables.iter_mut().flat_map(paths::find).map(|(_, path)| PathBuf::from(&*path));
        let mut inputs: Vec<_> = self.file().map(Path::to_owned).into_iter().chain(named).collect();
        inputs.sort();
        inputs.dedup();
        inputs
    }

    /// Says where the setting came from, unless that is a live change.
    pub(super) fn blame(&self, mistake: Mistake) -> ConfigError {
        let mut layers = self.overrides.iter().rev().chain(self.file.as_deref());
        let (key, running) = (&mistake.key, mistake.key.find(&self.running));
        let place = match layers.find(|layer| layer.value_of(key).is_some()) {
            // As text, since NaN equals nothing.
            Some(layer) if format!("{:?}", layer.value_of(key)) == format!("{running:?}") => layer.place_of(key),
            None if self.followed().is_some() && key.find(&self.saved) == running => {
                Some("the recording's settings".to_owned())
            }
            _ => None,
        };
        ConfigError(place.map_or_else(|| mistake.to_string(), |place| format!("{place}: {mistake}")))
    }

    fn replaying_with(&self, recording: Option<&Arc<Recorded>>, unsaved: &[Edit]) -> Result<Self, ConfigError> {
        let next = Self { recording: recording.cloned(), ..self.clone() };
        // One that follows recordings has no file, so no change has been saved.
        if self.would_follow(recording) && self.follows_recordings() {
            next.merged(unsaved)
        } else {
            next.saved_with(unsaved)
        }
    }

    fn follows_recordings(&self) -> bool {
        self.file.is_none() && !self.overrides.iter().any(|layer| layer.sets("class"))
    }

    fn merged(mut self, unsaved: &[Edit]) -> Result<Self, ConfigError> {
        self.saved = self.followed().map(|recording| replay::table(recording)).transpose()?.unwrap_or_default();
        self.file.as_deref().into_iter().chain(&*self.overrides).for_each(|layer| layer.apply(&mut self.saved));
        self.saved_with(unsaved)
    }

    fn saved_with(self, unsaved: &[Edit]) -> Result<Self, ConfigError> {
        Self { running: self.saved.clone(), touched: BTreeSet::new(), ..self }.edited(unsaved, false)
    }

    fn read(mut self) -> Result<Self, ConfigError> {
        let read = || {
            let mut config: Config = typed::read(self.running.clone())?;
            config.track.enabled |= config.has_borders();
            schema::check(&self.running)?;
            validate::check(&config).map(|()| config)
        };
        self.config = read().map_err(|mistake| self.blame(mistake))?;
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn edited(live: &Layers, values: Value) -> Result<Layers, ConfigError> {
        live.edited(&Edit::list(values.as_object().unwrap(), Path::new(""))?, false)
    }

    fn started() -> Layers {
        Layers::load(None, &["class.a.min=10".into(), "class.a.min_area=3".into()]).unwrap()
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

    fn unsaved(layers: &Layers) -> Vec<String> {
        layers.unsaved().iter().map(Edit::to_string).collect()
    }

    #[test]
    fn what_is_unsaved_is_what_was_set_or_differs() {
        let moved = edited(&started(), json!({"class.a.min": 20, "class.b": {}, "detect.roi": [0, 0, 1, 1]})).unwrap();
        assert_eq!(unsaved(&moved), ["class.a.min=20", "class.b={}", "detect.roi=[0, 0, 1, 1]"]);
        assert_eq!(
            unsaved(&edited(&moved, json!({"class.a": null, "detect": null})).unwrap()),
            ["class.a=null", "class.b={}"]
        );
        let back = edited(&moved, json!({"class.a.min": 10, "class.b": null, "detect.roi": null})).unwrap();
        assert_eq!(unsaved(&back), ["class.a.min=10"]);
    }

    #[test]
    fn saving_what_is_unsaved_leaves_nothing_unsaved_after_any_edits() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut layers = started();
            for value in 2..12 {
                let class = format!("class.{}", rng.char('a'..='b'));
                let leaf =
                    rng.choice([format!("{class}.min"), format!("{class}.open"), "track.max_gap".into()]).unwrap();
                let values = match rng.u8(..6) {
                    0 => json!({rng.choice([&class, &class, "class", "track"]).unwrap(): null}),
                    1 => json!({class: {}}),
                    2 => json!({leaf: null}),
                    _ => json!({leaf: value}),
                };
                let edits = Edit::list(values.as_object().unwrap(), Path::new("")).unwrap();
                layers = layers.edited(&edits, rng.bool()).unwrap();
                let saved = layers.edited(&layers.unsaved(), true).unwrap();
                assert_eq!((saved.unsaved(), saved.reverted(None).unwrap().config()), (vec![], layers.config()));
            }
        }
    }

    #[test]
    fn only_a_value_that_differs_from_the_command_lines_is_overridden() {
        for (values, is_overridden) in [
            (json!({"class.a.min": 11}), true),
            (json!({"class.a.min": null}), true),
            (json!({"class.a": null}), true),
            (json!({"class.a.min": 10}), false),
            (json!({"class.a.max": 99}), false),
        ] {
            let edit = Edit::list(values.as_object().unwrap(), Path::new("")).unwrap().remove(0);
            assert_eq!(edited(&started(), values).unwrap().is_overridden(&edit), is_overridden, "{edit}");
        }
    }

    #[test]
    fn mistakes_are_named_without_blaming_another_layer() {
        let message = |values| edited(&started(), values).err().unwrap().to_string();
        assert!(message(json!({"class.a.min_aera": null})).contains("did you mean \"min_area\""));
        assert!(message(json!({"class.a.min": "high"})).starts_with("class.a.min must be"));
        assert!(message(json!({"detect.roi": [1, null]})).starts_with("detect.roi cannot be"));
    }
}
