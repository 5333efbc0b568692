//! The names in a recording.

use anyhow::{Context, Result};
use centroidd_client::ConfigEvent;

/// A recording's first bytes.
pub const MAGIC: &[u8] = mcap::MAGIC;

/// Raised only for a change that an older reader would misread.
pub const FORMAT_VERSION: u32 = 1;
/// The name of the metadata record, and the key of the format version in it.
pub const METADATA: &str = "centroidd";
pub const VERSION_KEY: &str = "format_version";

/// The `config` event, after an attachment for each of its files that is new.
pub const CONFIG_TOPIC: &str = "/config";
/// The `frame` line, with the layout of its image.
pub const FRAME_TOPIC: &str = "/frame";
/// The raw bytes of the frame before.
pub const IMAGE_TOPIC: &str = "/image";

/// The name of the attachment that holds a class's learned background.
pub fn background_name(class: &str) -> String {
    format!("background.{class}")
}

/// Cuts what came attached to `event` into its files and backgrounds, each with its attachment's name.
pub fn attachments<'a>(event: &ConfigEvent, mut attached: &'a [u8]) -> Result<Vec<(String, &'a [u8])>> {
    let files = event.files.iter().map(|file| (file.key.clone(), file.bytes));
    let backgrounds = event.backgrounds.iter().map(|learned| (background_name(&learned.class), learned.bytes));
    let parts = files.chain(backgrounds).map(|(name, bytes)| Some((name, attached.split_off(..bytes)?)));
    parts.collect::<Option<_>>().context("the daemon sent less than it announced")
}
