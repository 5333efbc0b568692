//! Raw frames with their settings and live measurements, as MCAP.
//!
//! Records are written in order and without chunks, so a file that is cut anywhere is whole up to there.

mod read;
mod write;

pub use read::{Reader, Recorded, RecordedFrame};
pub use write::Writer;

/// A recording's first bytes.
pub const MAGIC: &[u8] = mcap::MAGIC;

/// Raised only for a change that an older reader would misread.
const FORMAT_VERSION: u32 = 1;
/// The name of the metadata record, and the key of the format version in it.
const METADATA: &str = "centroidd";
const VERSION_KEY: &str = "format_version";

/// The `config` event, after an attachment for each of its files that is new.
const CONFIG_TOPIC: &str = "/config";
/// The `frame` line, with the layout of its image.
const FRAME_TOPIC: &str = "/frame";
/// The raw bytes of the frame before.
const IMAGE_TOPIC: &str = "/image";
