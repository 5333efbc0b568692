//! A recording as Foxglove and Lichtblick want it: in chunks, with an index, and in schemas that they know.

mod annotations;
mod image;
mod schema;

pub use image::ImageKind;

use crate::recording::StoredFrame;
use annotations::{Annotations, Found};
use anyhow::{Context, Result};
use centroidd_client::Frame;
use mcap::WriteOptions;
use mcap::records::MessageHeader;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Duration;

/// A viewer loads one to seek. The index, which is held until the end, has about 200 bytes for each.
const CHUNK_BYTES: u64 = 8 << 20;

/// One frame's message for each topic.
pub struct Messages {
    seq: u64,
    unix_ns: u64,
    image: Vec<u8>,
    annotations: Vec<u8>,
    frame: Vec<u8>,
}

impl Messages {
    pub fn new(frame: StoredFrame, kind: ImageKind) -> Result<Self> {
        let found: Found = serde_json::from_slice(frame.line).context("a frame is damaged")?;
        let (unix, unknown) = (Duration::from_nanos(frame.unix_ns), Map::new());
        let annotations = Annotations::new(&found, frame.settings.map_or(&unknown, |settings| &settings.config), unix);
        Ok(Self {
            seq: found.seq,
            unix_ns: frame.unix_ns,
            image: kind.encode(&frame.layout, frame.pixels, unix)?,
            annotations: serde_json::to_vec(&annotations)?,
            frame: frame.line.to_vec(),
        })
    }
}

pub struct Writer<'a> {
    mcap: mcap::Writer<BufWriter<&'a File>>,
    /// Of the image, the annotations and the frame.
    channels: [u16; 3],
}

impl<'a> Writer<'a> {
    /// It looks at the `first` frame, but does not write it.
    pub fn new(file: &'a File, kind: ImageKind, first: &Messages) -> Result<Self> {
        let options = WriteOptions::new().chunk_size(Some(CHUNK_BYTES)).disable_seeking(true);
        let options =
            options.calculate_data_section_crc(false).library(concat!("centroidd ", env!("CARGO_PKG_VERSION")));
        let mut mcap = options.create(BufWriter::new(file))?;
        let mut channel = |topic, name, [language, encoding]: [&str; 2], definition: &[u8]| {
            let schema = mcap.add_schema(name, language, definition)?;
            mcap.add_channel(schema, topic, encoding, &BTreeMap::new())
        };
        let ((image, definition), json) = (kind.schema(), ["jsonschema", "json"]);
        let channels = [
            channel("/image", image, ["ros2msg", "cdr"], definition.as_bytes())?,
            channel("/annotations", "foxglove.ImageAnnotations", json, &schema::of::<Annotations>(&Value::Null))?,
            channel("/frame", "centroidd.Frame", json, &schema::of::<Frame>(&serde_json::from_slice(&first.frame)?))?,
        ];
        Ok(Self { mcap, channels })
    }

    pub fn write(&mut self, messages: &Messages) -> Result<()> {
        let Messages { seq, unix_ns: log_time, image, annotations, frame } = messages;
        for (channel_id, data) in self.channels.into_iter().zip([image, annotations, frame]) {
            let header =
                MessageHeader { channel_id, sequence: *seq as u32, log_time: *log_time, publish_time: *log_time };
            self.mcap.write_to_known_channel(&header, data)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.mcap.finish()?;
        Ok(self.mcap.into_inner().flush()?)
    }
}
