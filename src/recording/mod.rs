//! Raw frames with their settings and live measurements, as MCAP.
//!
//! Records are written in order and without chunks, so a file that is cut anywhere is whole up to there.

pub mod background;
mod format;
mod read;
mod recorded;
mod write;

pub use format::MAGIC;
pub use read::{Reader, RecordedFrame, StoredFrame};
pub use recorded::Recorded;
pub use write::Writer;
