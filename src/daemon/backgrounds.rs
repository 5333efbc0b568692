//! Keeps the frames that were captured to be a class's reference.

use crate::config::Live;
use crate::frame::Layout;
use crate::output::png;
use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

pub struct Backgrounds {
    folder: PathBuf,
    /// The files that this process made.
    made: Vec<PathBuf>,
}

impl Backgrounds {
    /// They go in systemd's state directory, else beside the configuration file, else beside the socket.
    pub fn new(settings: &Live, socket: &Path) -> Self {
        let state = std::env::var_os("STATE_DIRECTORY").and_then(|folders| std::env::split_paths(&folders).next());
        let beside = || Some(path::absolute(settings.file().unwrap_or(socket)).ok()?.parent()?.to_owned());
        Self { folder: state.or_else(beside).unwrap_or_else(std::env::temp_dir), made: Vec::new() }
    }

    /// Writes the frame's values under a new name, so that what is running or saved keeps its own.
    pub fn save(&mut self, layout: Layout, pixels: &[u8], settings: &Live) -> Result<PathBuf> {
        self.remove_unused(settings);
        let write = || {
            let mut file = tempfile::Builder::new().prefix("background-").suffix(".png").tempfile_in(&self.folder)?;
            png::write_values(&mut file, layout, pixels)?;
            file.as_file().set_permissions(Permissions::from_mode(0o640))?;
            file.as_file().sync_all()?;
            anyhow::Ok(file.keep()?.1)
        };
        let path = write().with_context(|| format!("cannot save a background in {}", self.folder.display()))?;
        self.made.push(path.clone());
        Ok(path)
    }

    fn remove_unused(&mut self, running: &Live) {
        let Ok(saved) = running.reloaded() else { return };
        let used = [running.resources(), saved.resources()].concat();
        let is_used = |made: &Path| used.iter().any(|(_, path)| path.file_name() == made.file_name());
        self.made.retain(|made| is_used(made) || fs::remove_file(made).is_err());
    }
}
