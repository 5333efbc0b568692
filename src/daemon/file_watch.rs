//! Notices that a played file, or a folder of them, has been written anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct FileWatch {
    path: PathBuf,
    /// How it was when it was last opened, and when it was last looked at.
    opened: u64,
    seen: u64,
}

impl FileWatch {
    pub fn new(path: &Path) -> Self {
        let now = fingerprint(path);
        Self { path: path.to_owned(), opened: now, seen: now }
    }

    /// True once for each change, when two looks in a row find it the same.
    pub fn has_settled_anew(&mut self) -> bool {
        let now = fingerprint(&self.path);
        std::mem::replace(&mut self.seen, now) == now && std::mem::replace(&mut self.opened, now) != now
    }
}

fn fingerprint(path: &Path) -> u64 {
    let within = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut hasher = DefaultHasher::new();
    for file in within.chain([path.to_owned()]).filter_map(|path| path.metadata().ok()) {
        (file.ino(), file.len(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
    }
    hasher.finish()
}
