//! Keeps the frames that were captured to be a class's reference.

use crate::config::{Layer, Layers};
use crate::frame::Layout;
use crate::output::Output;
use crate::output::picture::PictureFormat;
use anyhow::Result;
use mio::Token;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

/// So many of the newest stay, for a client that names its own on another connection.
const SPARED: usize = 4;

pub struct CapturedBackgrounds {
    folder: PathBuf,
    /// The files that this process made, oldest first, each with the client that asked for it.
    made: Vec<(PathBuf, Token)>,
}

impl CapturedBackgrounds {
    /// They go in systemd's state directory, else beside `neighbour`.
    pub fn new(neighbour: &Path) -> Self {
        let state = std::env::var_os("STATE_DIRECTORY").and_then(|folders| std::env::split_paths(&folders).next());
        let beside = || Some(path::absolute(neighbour).ok()?.parent()?.to_owned());
        Self { folder: state.or_else(beside).unwrap_or_else(std::env::temp_dir), made: Vec::new() }
    }

    /// Writes the frame's values under a new name, so that what is running or saved keeps its own.
    pub fn save(&mut self, client: Token, layout: Layout, pixels: &[u8]) -> Result<PathBuf> {
        let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
        let path = self.folder.join(format!("background-{name}.png"));
        let output = Output::holding(&path, &PictureFormat::PNG.encode_values(layout, pixels)?)?;
        let _ = output.file().set_permissions(Permissions::from_mode(0o640));
        output.finish()?;
        self.made.push((path.clone(), client));
        Ok(path)
    }

    /// A client that is still connected may yet name the last that it was given.
    pub fn remove_unused(&mut self, running: &Layers, is_connected: impl Fn(Token) -> bool) {
        let Ok(saved) = running.file().map(Layer::from_file).transpose().and_then(|file| running.restarted(file))
        else {
            return;
        };
        let (used, made) = ([running.inputs(), saved.inputs()].concat(), std::mem::take(&mut self.made));
        for (index, (path, client)) in made.iter().enumerate() {
            let later = &made[index + 1..];
            let is_promised = later.iter().all(|(_, other)| other != client) && is_connected(*client);
            let is_used = used.iter().any(|used| used.file_name() == path.file_name());
            if later.len() < SPARED || is_promised || is_used || fs::remove_file(path).is_err() {
                self.made.push((path.clone(), *client));
            }
        }
    }
}
