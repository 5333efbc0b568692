//! Loads the mask, the references and the lens that the settings name, each once.

use super::edit::Edit;
use super::key::Key;
use super::layers::Layers;
use super::mistake::{ConfigError, Mistake};
use super::reference::ReferenceImage;
use super::values::Config;
use crate::backend::{Mask, Reference};
use crate::calibration::Lens;
use crate::frame::Pixels;
use crate::source::{Image, Reading, is_pipe};
use crate::text;
use anyhow::{Context, anyhow};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A larger file, such as a video whose first frame is a reference, is left out of recordings.
const MAX_KEPT_BYTES: u64 = 64 << 20;
/// The keys of a class that say how its background is learned.
const LEARNING_KEYS: [&str; 3] = ["median_frames", "median_step", "learn_rate"];

/// All that measuring a frame takes, besides the frame.
#[derive(Clone, Default)]
pub struct Setup {
    pub config: Config,
    pub resources: Resources,
}

#[derive(Clone, Default)]
pub struct Resources {
    pub mask: Option<Arc<Mask>>,
    /// By class name.
    pub references: BTreeMap<String, Arc<ReferenceImage>>,
    /// By class name: the backgrounds that a recording's daemon had learned or was still learning, and those that
    /// `analyze` has learned from a whole file.
    pub recorded: BTreeMap<String, Option<Arc<Reference>>>,
    pub lens: Option<Lens>,
    files: BTreeMap<Key, File>,
}

#[derive(Clone)]
struct File {
    path: PathBuf,
    reading: Reading,
    /// As they were read, so that a recording gets those in use even if they have changed on disk since.
    bytes: Option<Arc<Vec<u8>>>,
}

impl Setup {
    /// For a command that is starting, and so may wait for a file that is a pipe.
    pub fn new(layers: &Layers) -> Result<Self, ConfigError> {
        Self::load(&Resources::default(), layers, true)
    }

    /// Reads only the files that `earlier` does not have under the same key.
    pub fn after(earlier: &Resources, layers: &Layers) -> Result<Self, ConfigError> {
        Self::load(earlier, layers, false)
    }

    fn load(earlier: &Resources, layers: &Layers, may_wait: bool) -> Result<Self, ConfigError> {
        let config = layers.config().clone();
        // A recording's frames were read by its own settings, and so must its images be.
        let recorded_reading = layers.followed().and_then(|it| Reading::deserialize(it.config.get("source")?).ok());
        let reading = recorded_reading.unwrap_or(config.source.reading());
        let loaded = Loader { earlier, may_wait, reading, files: BTreeMap::new() }.resources(&config);
        let resources = loaded.map_err(|mistake| layers.blame(mistake))?;
        Ok(Self { config, resources: Resources { recorded: recorded(layers), ..resources } })
    }
}

impl Resources {
    /// So that the files under the keys of `edits` are read again, even if their paths stay the same.
    pub fn without_files_of(&self, edits: &[Edit]) -> Self {
        let mut resources = self.clone();
        resources.files.retain(|key, _| edits.iter().all(|edit| edit.key != *key));
        resources
    }

    pub fn without_files(&self) -> Self {
        Self { files: BTreeMap::new(), ..self.clone() }
    }

    /// The key, path and contents of each file that a recording can hold.
    pub fn contents(&self) -> impl Iterator<Item = (String, &Path, &Arc<Vec<u8>>)> {
        self.files.iter().filter_map(|(key, file)| Some((key.to_string(), &*file.path, file.bytes.as_ref()?)))
    }
}

struct Loader<'a> {
    earlier: &'a Resources,
    may_wait: bool,
    reading: Reading,
    files: BTreeMap<Key, File>,
}

impl Loader<'_> {
    fn resources(mut self, config: &Config) -> Result<Resources, Mistake> {
        let (earlier, reading, mut loaded, mut sizes) = (self.earlier, self.reading, Resources::default(), Vec::new());
        if let Some(path) = &config.calibration.file {
            let lens =
                self.load(&["calibration", "file"], path, Reading::default(), earlier.lens.as_ref(), read_lens)?;
            let mismatch = lens.check_choice(&config.calibration).err();
            mismatch.map_or(Ok(()), |it| Err(Mistake::new(&["calibration", it.key], it.complaint)))?;
            loaded.lens = Some(lens);
        }
        if let Some(path) = &config.detect.mask {
            let (key, reading) = (vec!["detect", "mask"], Reading { channel: reading.channel, ..Reading::default() });
            let mask = self.load(&key, path, reading, earlier.mask.as_ref(), |path| {
                Ok(Arc::new(mask(&Image::load_mask(path, reading)?)))
            })?;
            sizes.push((key, loaded.mask.insert(mask).size()));
        }
        for (name, path) in config.class.iter().filter_map(|(name, class)| Some((name, class.reference.as_ref()?))) {
            let key = vec!["class", name, "reference"];
            let read = |path: &Path| Ok(Arc::new(Image::load_reference(path, reading)?.into()));
            let reference = self.load(&key, path, reading, earlier.references.get(name), read)?;
            sizes.push((key, reference.size()));
            loaded.references.insert(name.clone(), reference);
        }
        // Each must be of the frames' size, so two that differ are wrong whatever the frames.
        if let Some([(other, [x, y]), (key, [width, height])]) = sizes.array_windows().find(|[a, b]| a.1 != b.1) {
            return Err(Mistake::new(key, format!("is {width}x{height}, and {} is {x}x{y}", other.join("."))));
        }
        Ok(Resources { files: self.files, ..loaded })
    }

    /// What is read again and has not changed stays the same value, so that what it has adapted to is kept.
    fn load<T: Clone + PartialEq>(
        &mut self,
        key: &[&str],
        path: &Path,
        reading: Reading,
        earlier: Option<&T>,
        read: impl FnOnce(&Path) -> anyhow::Result<T>,
    ) -> Result<T, Mistake> {
        let known = self.earlier.files.get(&Key::new(key)).filter(|file| file.path == path && file.reading == reading);
        if let Some((file, value)) = known.zip(earlier) {
            self.files.insert(Key::new(key), file.clone());
            return Ok(value.clone());
        }
        if !self.may_wait && is_pipe(path) {
            return Err(Mistake::new(key, format!("must be a file, and {} is a pipe", path.display())));
        }
        let value = read(path).map_err(|cause| Mistake::new(key, format!("cannot be used: {cause:#}")))?;
        let is_kept = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_KEPT_BYTES);
        let bytes = is_kept.then(|| fs::read(path).ok()).flatten().map(Arc::new);
        self.files.insert(Key::new(key), File { path: path.to_owned(), reading, bytes });
        Ok(earlier.filter(|earlier| **earlier == value).cloned().unwrap_or(value))
    }
}

/// Those of a recording's backgrounds whose classes would learn them in the same way, wherever their settings are from.
fn recorded(layers: &Layers) -> BTreeMap<String, Option<Arc<Reference>>> {
    let Some(recording) = layers.recording() else { return BTreeMap::new() };
    let (mut backgrounds, ours) = (recording.backgrounds.clone(), serde_json::json!(layers.config().class));
    backgrounds.retain(|class, _| {
        let Some(theirs) = recording.config.get("class").map(|classes| &classes[class]) else { return false };
        // A recording's copy of a file has a longer name.
        let has_same_start = match [&ours[class], theirs].map(|class| class["reference"].as_str()) {
            [Some(ours), Some(theirs)] => theirs.rsplit('/').next().is_some_and(|name| ours.ends_with(name)),
            [ours, theirs] => ours == theirs,
        };
        has_same_start && LEARNING_KEYS.iter().all(|&key| ours[class][key] == theirs[key])
    });
    backgrounds
}

fn mask(image: &Image) -> Mask {
    let pixels = Pixels::new(&image.layout, &image.bytes);
    Mask::from_fn(image.layout.size(), |x, y| pixels.rgb(x, y) != [0; 3])
}

pub fn read_lens(path: &Path) -> anyhow::Result<Lens> {
    let text = text::file::read_calibration(path).with_context(|| path.display().to_string())?;
    let place = |line: Option<usize>| line.map(|line| format!(":{line}")).unwrap_or_default();
    Lens::parse(&text).map_err(|error| anyhow!("{}{}: {error}", path.display(), place(error.line)))
}
