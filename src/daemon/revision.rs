//! Describes a configuration to clients.

use crate::config::Live;
use crate::publish::{Reply, Revision};
use centroidd_client::{ConfigEvent, ConfigFile};
use std::fs;
use std::path::Path;
use std::sync::Arc;

/// A larger file, such as a video whose first frame is a reference, is left out of recordings.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The files are read now, so that a recording gets those in use even if they have changed on disk since.
pub fn describe(number: u64, settings: &Live) -> Arc<Revision> {
    let config = settings.config();
    let (files, contents): (Vec<_>, Vec<_>) =
        settings.resources().into_iter().filter_map(|(key, path)| read(key, &path)).unzip();
    let mut event = ConfigEvent::default();
    (event.rev, event.config, event.files) = (number, serde_json::to_value(config).unwrap_or_default(), files);
    Arc::new(Revision {
        number,
        fields: config.output.fields.iter().copied().collect(),
        classes: if config.class.is_empty() {
            vec![crate::backend::DEFAULT_CLASS.to_owned()]
        } else {
            config.class.keys().cloned().collect()
        },
        announcement: contents.into_iter().map(Arc::new).fold(Reply::of(&event), Reply::attach),
    })
}

fn read(key: String, path: &Path) -> Option<(ConfigFile, Vec<u8>)> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
    let contents = fs::read(path).ok()?;
    let mut file = ConfigFile::default();
    (file.key, file.name, file.bytes) = (key, path.file_name()?.display().to_string(), contents.len());
    Some((file, contents))
}
