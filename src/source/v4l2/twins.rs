//! USB cameras of one model with no serial number, or the same one. They share one link in `/dev/v4l/by-id`.

use super::device::{BY_ID, BY_PATH, Node, System};
use std::path::Path;

/// If `node` has a twin among `nodes`, says so and offers a path that tells them apart.
pub fn warning(node: &Node, nodes: &[Node]) -> Option<String> {
    let label = node.usb_label.as_ref()?;
    let is_twin = |other: &&Node| other.usb_label.as_ref() == Some(label) && other.index == node.index;
    let twin = nodes.iter().filter(|other| other.path != node.path).find(is_twin)?;
    let by_port = node.stable_paths.iter().find(|path| path.starts_with(BY_PATH));
    Some(format!(
        "it has the same model and serial number as {}, so a path in {BY_ID} may lead to either; use {}",
        twin.path.display(),
        by_port.map_or(format!("one in {BY_PATH}"), |path| path.display().to_string())
    ))
}

/// The warning, if `input` is such a shared link.
pub fn check_input(system: &dyn System, input: &Path) -> Option<String> {
    let nodes = input.starts_with(BY_ID).then(|| system.nodes())?;
    warning(nodes.iter().find(|node| node.stable_paths.iter().any(|path| path == input))?, &nodes)
}
