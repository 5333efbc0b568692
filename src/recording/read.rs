//! Reads a recording from start to end, without its index.

use super::format::{CONFIG_TOPIC, FORMAT_VERSION, FRAME_TOPIC, IMAGE_TOPIC, METADATA, VERSION_KEY};
use super::recorded::Recorded;
use crate::frame::Layout;
use crate::ring::{Slot, Slots};
use anyhow::{Context, Result, bail, ensure};
use centroidd_client::ImageLayout;
use mcap::McapError;
use mcap::records::{Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;

/// Memory grows only as bytes really come, whatever length a damaged record claims.
const MAX_READ_BYTES: usize = 1 << 20;
/// Room for the largest frame.
const MAX_RECORD_BYTES: usize = 1 << 30;

pub struct RecordedFrame {
    pub slot: Slot,
    pub layout: Layout,
    /// The capture time that live clients were given.
    pub t_us: u64,
}

/// A frame where it lies in the reader.
pub struct StoredFrame<'a> {
    pub pixels: &'a [u8],
    pub layout: Layout,
    /// The live `frame` line.
    pub line: &'a [u8],
    pub t_us: u64,
    pub unix_ns: u64,
    pub settings: Option<&'a Recorded>,
}

pub struct Reader<R> {
    input: R,
    records: LinearReader,
    contents: Contents,
}

/// What the records so far have said.
#[derive(Default)]
struct Contents {
    is_ours: bool,
    topics: HashMap<u16, String>,
    attachments: HashMap<String, Arc<[u8]>>,
    settings: Option<Arc<Recorded>>,
    announced: Option<Announced>,
    line: Vec<u8>,
    frames: u64,
}

/// The part of a `frame` line that its image needs.
#[derive(Deserialize)]
struct Announced {
    t_us: u64,
    image: ImageLayout,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        let options = LinearReaderOptions::default().with_record_length_limit(MAX_RECORD_BYTES);
        Self { input, records: LinearReader::new_with_options(options), contents: Contents::default() }
    }

    /// Those of the frame that was read last.
    pub fn settings(&self) -> Option<Arc<Recorded>> {
        self.contents.settings.clone()
    }

    /// `None` after the last frame of a whole recording. A cut one ends in an error.
    pub fn read(&mut self, slots: &mut Slots) -> Result<Option<RecordedFrame>> {
        let copy = |StoredFrame { pixels, layout, t_us, .. }: StoredFrame| {
            let mut slot = slots.take_for(pixels.len())?;
            slot[..pixels.len()].copy_from_slice(pixels);
            Ok(RecordedFrame { slot, layout, t_us })
        };
        self.read_with(copy)?.transpose()
    }

    /// Like `read`, but lends the frame to `borrower` and gives what that returns.
    pub fn read_with<T>(&mut self, borrower: impl FnOnce(StoredFrame) -> T) -> Result<Option<T>> {
        while let Some(event) = self.records.next_event() {
            match event {
                Ok(LinearReadEvent::ReadRequest(wanted)) => {
                    let read = self.input.read(self.records.insert(wanted.min(MAX_READ_BYTES)))?;
                    self.records.notify_read(read);
                }
                Ok(LinearReadEvent::Record { opcode, data }) => {
                    if let Some((unix_ns, pixels)) = self.contents.take(opcode, data)? {
                        return Ok(Some(borrower(self.contents.frame(&pixels, unix_ns)?)));
                    }
                }
                Err(McapError::UnexpectedEof) => bail!("it is cut short after {} whole frames", self.contents.frames),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }
}

impl Contents {
    /// Gives back an image, with its time.
    fn take<'a>(&mut self, opcode: u8, data: &'a [u8]) -> Result<Option<(u64, Cow<'a, [u8]>)>> {
        if ![op::METADATA, op::CHANNEL, op::ATTACHMENT, op::MESSAGE].contains(&opcode) {
            return Ok(None);
        }
        match mcap::parse_record(opcode, data).context("a record is damaged")? {
            Record::Metadata(record) if record.name == METADATA => {
                let version = record.metadata.get(VERSION_KEY).map_or("unknown", String::as_str);
                let known = version == FORMAT_VERSION.to_string();
                ensure!(known, "its format version is {version}, and this centroidd reads {FORMAT_VERSION}");
                self.is_ours = true;
            }
            Record::Channel(channel) => drop(self.topics.insert(channel.id, channel.topic)),
            Record::Attachment { header, data, .. } => drop(self.attachments.insert(header.name, data.into())),
            Record::Message { header, data } => {
                ensure!(self.is_ours, "it is an MCAP file, but not one made by `centroidd record`");
                match self.topics.get(&header.channel_id).map(String::as_str) {
                    Some(CONFIG_TOPIC) => {
                        let read = || Recorded::new(serde_json::from_slice(&data)?, &self.attachments);
                        self.settings = Some(Arc::new(read().context("its settings are damaged")?));
                    }
                    Some(FRAME_TOPIC) => {
                        self.announced = Some(serde_json::from_slice(&data).context("a frame is damaged")?);
                        data[..].clone_into(&mut self.line);
                    }
                    Some(IMAGE_TOPIC) => return Ok(Some((header.log_time, data))),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn frame<'a>(&'a mut self, pixels: &'a [u8], unix_ns: u64) -> Result<StoredFrame<'a>> {
        let Announced { t_us, image } = self.announced.take().context("an image has no frame before it")?;
        let layout = Layout::try_from(&image)?;
        ensure!(pixels.len() == image.bytes, "an image has {} bytes, not {}", pixels.len(), image.bytes);
        self.frames += 1;
        Ok(StoredFrame { pixels, layout, line: &self.line, t_us, unix_ns, settings: self.settings.as_deref() })
    }
}
