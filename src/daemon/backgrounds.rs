//! Keeps the frames that were captured to be a class's reference.

use crate::config::Layers;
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

/// A file that this process made, and the client that asked for it.
pub type Captured = (PathBuf, Token);

/// Where they go: in systemd's state directory, else beside `neighbour`.
pub fn folder(neighbour: &Path) -> PathBuf {
    let state = std::env::var_os("STATE_DIRECTORY").and_then(|folders| std::env::split_paths(&folders).next());
    let beside = || Some(path::absolute(neighbour).ok()?.parent()?.to_owned());
    state.or_else(beside).unwrap_or_else(std::env::temp_dir)
}

/// Writes the frame's values under a new name, so that what is running or saved keeps its own.
pub fn save(folder: &Path, layout: Layout, pixels: &[u8]) -> Result<PathBuf> {
    let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
    let path = folder.join(format!("background-{name}.png"));
    let output = Output::holding(&path, &PictureFormat::PNG.encode_values(layout, pixels)?)?;
    let _ = output.file().set_permissions(Permissions::from_mode(0o640));
    output.finish().map(|()| path)
}

/// `made` has the oldest first. A client that is still connected may yet name the last that it was given.
pub fn remove_unused(made: &mut Vec<Captured>, running: &Layers, is_connected: impl Fn(Token) -> bool) {
    let Ok(saved) = running.reread() else { return };
    let (used, all) = ([running.inputs(), saved.inputs()].concat(), std::mem::take(made));
    for (index, (path, client)) in all.iter().enumerate() {
        let later = &all[index + 1..];
        let is_promised = later.iter().all(|(_, other)| other != client) && is_connected(*client);
        let is_used = used.iter().any(|used| used.file_name() == path.file_name());
        if later.len() < SPARED || is_promised || is_used || fs::remove_file(path).is_err() {
            made.push((path.clone(), *client));
        }
    }
}
