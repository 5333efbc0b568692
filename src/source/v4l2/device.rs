//! The seam between the camera source and the kernel. Each method is about one ioctl, and decides nothing.

use super::l4t::L4t;
use super::pixel::{Fourcc, ImageFormat};
use crate::ring::Slot;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// The most buffers that a readable format spreads one frame over.
pub const MAX_PLANES: usize = 3;
/// Where udev links to cameras by their model and serial number, and by their port.
pub const BY_ID: &str = "/dev/v4l/by-id";
pub const BY_PATH: &str = "/dev/v4l/by-path";

/// What each control is, or is to be.
pub type ValuesById = BTreeMap<u32, i64>;

/// The machine: its video nodes and its clocks.
pub trait System: Send + Sync {
    /// In the order of their numbers.
    fn nodes(&self) -> Vec<Node>;
    fn open(&self, path: &Path) -> io::Result<Arc<dyn Device>>;
    /// Microseconds on `CLOCK_MONOTONIC`.
    fn now_us(&self) -> u64;
    fn sleep(&self, duration: Duration);
    /// How far `CLOCK_MONOTONIC_RAW` is ahead of `CLOCK_MONOTONIC`.
    fn raw_lead_us(&self) -> i64;
    /// How far the hardware counter is ahead of `CLOCK_MONOTONIC_RAW`, where the kernel says.
    fn counter_lead_us(&self) -> Option<i64>;
    fn l4t(&self) -> Option<L4t>;
}

/// An open video node.
pub trait Device: Send + Sync {
    fn capabilities(&self) -> &Capabilities;
    /// Every size of every format, in the driver's order.
    fn modes(&self) -> Vec<Mode>;
    fn format(&self) -> io::Result<ImageFormat>;
    /// The driver takes whatever it thinks nearest. A `stride` of 0 leaves that to it.
    fn set_format(&self, fourcc: Fourcc, width: u32, height: u32, stride: u32) -> io::Result<()>;
    fn fps(&self) -> Option<f64>;
    fn set_fps(&self, fps: f64) -> io::Result<()>;
    fn controls(&self) -> Vec<Control>;
    fn read_control(&self, control: &Control) -> io::Result<i64>;
    fn write_control(&self, control: &Control, value: i64) -> io::Result<()>;
    /// The rows of a control that holds a table of 32-bit numbers.
    fn read_table(&self, id: u32) -> io::Result<Vec<Vec<u32>>>;
    /// Asks for about `count` buffers of the present format.
    fn request_buffers(&self, memory: Memory, count: usize) -> io::Result<Box<dyn Queue>>;
}

/// A device's buffers. Dropping it stops the stream, and only then lets go of their memory.
pub trait Queue: Send {
    fn count(&self) -> usize;
    /// Hands a buffer to the driver: its own, or under [`Memory::User`] the given ranges of a slot.
    fn enqueue(&mut self, index: usize, slot: Option<(Slot, &[Range<usize>])>) -> io::Result<()>;
    fn start(&mut self) -> io::Result<()>;
    /// The oldest filled buffer, if one comes in time.
    fn dequeue(&mut self, timeout: Duration) -> io::Result<Option<Filled>>;
    /// One plane of a dequeued [`Memory::Mapped`] buffer.
    fn mapped(&self, index: usize, plane: usize) -> &[u8];
    fn mapped_mut(&mut self, index: usize, plane: usize) -> &mut [u8];
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub path: PathBuf,
    /// Links to the node that outlast a change of its number.
    pub stable_paths: Vec<PathBuf>,
    /// Tells the nodes of one camera apart.
    pub index: u32,
    /// A USB camera's maker, model and serial number, from which udev names its link in [`BY_ID`].
    pub usb_label: Option<String>,
}

/// The N of `/dev/videoN`.
pub fn node_number(path: &Path) -> Option<u32> {
    path.to_str()?.strip_prefix("/dev/video")?.parse().ok()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Capabilities {
    pub name: String,
    pub driver: String,
    pub bus: String,
    /// False for metadata, output and codec nodes.
    #[serde(skip)]
    pub is_camera: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mode {
    pub fourcc: Fourcc,
    /// Most modes have a single size. A driver that lists none is given every size.
    pub widths: RangeInclusive<u32>,
    pub heights: RangeInclusive<u32>,
    /// The frame rates at the largest size, or the two ends of their range.
    pub rates: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Control {
    pub id: u32,
    /// As `v4l2-ctl` spells it.
    pub name: String,
    pub kind: ControlKind,
    pub min: i64,
    pub max: i64,
    pub step: u64,
    pub default: i64,
    /// The names of a menu's entries, by value.
    pub menu: BTreeMap<i64, String>,
    pub read_only: bool,
    /// An automatic mode rules it at present.
    pub inactive: bool,
}

/// A name as `v4l2-ctl` spells it: "Exposure, Auto" is `exposure_auto`.
pub fn identifier(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlKind {
    Int,
    Int64,
    Bool,
    Menu,
    Bitmask,
    Button,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// `V4L2_MEMORY_MMAP`: the driver's buffers.
    Mapped,
    /// `V4L2_MEMORY_USERPTR`: ring slots.
    User,
}

/// A buffer that the driver has given back.
pub struct Filled {
    pub index: usize,
    /// The slot that it was queued with.
    pub slot: Option<Slot>,
    pub sequence: u32,
    pub timestamp_us: i64,
    pub is_flagged: bool,
    /// Where each plane's data lies in that plane: from `data_offset` to `bytesused`.
    pub payloads: [Range<usize>; MAX_PLANES],
}
