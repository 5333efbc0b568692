//! Keeps an output from taking the place of something that is being read.

use crate::source::{STDIN, is_image_name};
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Files and folders, whatever names they go by.
pub struct Inputs(HashSet<(u64, u64)>);

/// A wrong call.
#[derive(Debug, thiserror::Error)]
#[error("{0}; choose another name")]
pub struct WouldOverwrite(String);

impl Inputs {
    /// A folder stands for its images too.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut identities = HashSet::new();
        for path in paths {
            let path = if path.as_ref() == STDIN { Path::new("/dev/stdin") } else { path.as_ref() };
            let within = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            identities.extend(
                within.filter(|file| is_image_name(file)).filter_map(|file| identity(&file)).chain(identity(path)),
            );
        }
        Self(identities)
    }

    /// Whether `path` is one of them.
    pub fn holds(&self, path: &Path) -> bool {
        identity(path).is_some_and(|identity| self.0.contains(&identity))
    }

    /// Refuses an input, and a file that its user may not write.
    pub fn spare(&self, output: &Path) -> Result<(), WouldOverwrite> {
        if !output.is_file() {
            return Ok(());
        }
        if self.holds(output) {
            return Err(WouldOverwrite(format!("writing {} would overwrite an input", output.display())));
        }
        // Replacing a file takes no right to write it.
        rustix::fs::access(output, rustix::fs::Access::WRITE_OK)
            .map_err(|_| WouldOverwrite(format!("{} is write-protected", output.display())))
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}
