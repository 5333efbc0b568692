//! Keeps an output from taking the place of something that is being read.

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
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self(paths.into_iter().filter_map(|path| identity(path.as_ref())).collect())
    }

    /// Whether `path` is one of them.
    pub fn holds(&self, path: &Path) -> bool {
        identity(path).is_some_and(|identity| self.0.contains(&identity))
    }

    /// Refuses an input, an image in a folder that is one, and a file that its user may not write.
    pub fn spare(&self, output: &Path) -> Result<(), WouldOverwrite> {
        let Some(real) = output.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
        let is_played =
            |path: &Path| self.holds(&path.with_file_name(".")) && image::ImageFormat::from_path(path).is_ok();
        if self.holds(&real) || is_played(&real) || is_played(output) {
            return Err(WouldOverwrite(format!("writing {} would overwrite an input", output.display())));
        }
        // Replacing a file takes no right to write it.
        rustix::fs::access(&real, rustix::fs::Access::WRITE_OK)
            .map_err(|_| WouldOverwrite(format!("{} is write-protected", output.display())))
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}
