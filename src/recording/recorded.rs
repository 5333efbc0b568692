//! The settings with which some frames were recorded.

use super::{background, format};
use crate::backend::Reference;
use anyhow::{Context, Result};
use centroidd_client::{ConfigEvent, Packet};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use tempfile::TempPath;

pub struct Recorded {
    pub config: Map<String, Value>,
    /// By class: what it had learned by the first of the frames. `None` if it was still learning.
    pub backgrounds: BTreeMap<String, Option<Arc<Reference>>>,
    /// By key: the file's name and contents.
    files: HashMap<String, (String, Arc<[u8]>)>,
    unpacked: Mutex<HashMap<String, TempPath>>,
}

/// Settings are the same only if they came from the same record.
impl PartialEq for Recorded {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Recorded {
    pub(super) fn new(event: ConfigEvent, attachments: &HashMap<String, Arc<[u8]>>) -> Result<Self> {
        let files = event.files.into_iter().filter_map(|file| {
            let bytes = Arc::clone(attachments.get(&file.key)?);
            Some((file.key, (file.name, bytes)))
        });
        // The recorder of release 0.1.0 leaves them out.
        let backgrounds = event.backgrounds.into_iter().filter_map(|learned| {
            let reference = background::decode(&learned, attachments.get(&format::background_name(&learned.class))?);
            Some(reference.map(|reference| (learned.class, reference.map(Arc::new))))
        });
        Ok(Self {
            config: serde_json::from_value(event.config)?,
            backgrounds: backgrounds.collect::<Result<_>>()?,
            files: files.collect(),
            unpacked: Mutex::default(),
        })
    }

    /// The settings of a `config` event, straight from the daemon.
    pub fn announced(packet: &Packet) -> Result<Self> {
        let event = packet.parse()?;
        let attachments = format::attachments(&event, &packet.attached)?;
        Self::new(event, &attachments.into_iter().map(|(name, bytes)| (name, bytes.into())).collect())
    }

    /// The path of a temporary copy of the file that `key` named. It lasts as long as `self`.
    pub fn unpack(&self, key: &str) -> Result<String> {
        let mut unpacked = self.unpacked.lock().unwrap_or_else(PoisonError::into_inner);
        if !unpacked.contains_key(key) {
            let (name, bytes) = self.files.get(key).context("the file was not recorded")?;
            let suffix = format!("-{}", Path::new(name).file_name().unwrap_or_default().display());
            let mut file = tempfile::Builder::new().prefix("centroidd-").suffix(&suffix).tempfile()?;
            file.write_all(bytes)?;
            unpacked.insert(key.to_owned(), file.into_temp_path());
        }
        Ok(unpacked[key].to_str().context("the temporary folder's name is not valid UTF-8")?.to_owned())
    }
}
