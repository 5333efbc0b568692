//! Saves what an image subscriber receives.

use super::format::{self, CONFIG_TOPIC, FORMAT_VERSION, FRAME_TOPIC, IMAGE_TOPIC, METADATA, VERSION_KEY};
use anyhow::Result;
use centroidd_client::{Hello, Packet};
use mcap::records::{MessageHeader, Metadata};
use mcap::{Attachment, WriteOptions};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufWriter, Write};

pub struct Writer {
    mcap: mcap::Writer<BufWriter<File>>,
    config_channel: u16,
    frame_channel: u16,
    image_channel: u16,
    epoch_us: i64,
    /// What was last attached for each key.
    attached: HashMap<String, Vec<u8>>,
}

impl Writer {
    pub fn new(file: File, hello: &Hello) -> Result<Self> {
        let options = WriteOptions::new().use_chunks(false).disable_seeking(true).calculate_data_section_crc(false);
        let mut mcap = options.library(format!("centroidd {}", hello.version)).create(BufWriter::new(file))?;
        let metadata = [
            (VERSION_KEY, FORMAT_VERSION.to_string()),
            ("backend", hello.backend.clone()),
            ("epoch_us", hello.epoch_us.to_string()),
        ];
        let metadata = metadata.map(|(key, value)| (key.to_owned(), value)).into();
        mcap.write_metadata(&Metadata { name: METADATA.to_owned(), metadata })?;
        let mut json_channel = |topic, name| {
            let schema = mcap.add_schema(name, "jsonschema", br#"{"type":"object"}"#)?;
            mcap.add_channel(schema, topic, "json", &BTreeMap::new())
        };
        let config_channel = json_channel(CONFIG_TOPIC, "centroidd.Config")?;
        let frame_channel = json_channel(FRAME_TOPIC, "centroidd.Frame")?;
        let image_channel = mcap.add_channel(0, IMAGE_TOPIC, "application/octet-stream", &BTreeMap::new())?;
        mcap.flush()?;
        let attached = HashMap::new();
        Ok(Self { mcap, config_channel, frame_channel, image_channel, epoch_us: hello.epoch_us, attached })
    }

    /// `config` is the event that came just before the frame, if one did. Once this returns, both survive a kill.
    pub fn frame(&mut self, config: Option<&Packet>, packet: &Packet, seq: u64, t_us: u64) -> Result<()> {
        let log_time = t_us.saturating_add_signed(self.epoch_us).saturating_mul(1000);
        let header = |channel_id| MessageHeader { channel_id, sequence: seq as u32, log_time, publish_time: log_time };
        if let Some(config) = config {
            self.attach_files(config, log_time)?;
            self.mcap.write_to_known_channel(&header(self.config_channel), config.line.as_bytes())?;
        }
        self.mcap.write_to_known_channel(&header(self.frame_channel), packet.line.as_bytes())?;
        self.mcap.write_to_known_channel(&header(self.image_channel), &packet.attached)?;
        Ok(self.mcap.flush()?)
    }

    pub fn finish(mut self) -> Result<()> {
        self.mcap.finish()?;
        Ok(self.mcap.into_inner().flush()?)
    }

    fn attach_files(&mut self, config: &Packet, log_time: u64) -> Result<()> {
        for (key, data) in format::attachments(&config.parse()?, &config.attached)? {
            if self.attached.get(&key).is_none_or(|last| last != data) {
                let (name, media_type) = (key.clone(), "application/octet-stream".to_owned());
                self.mcap.attach(&Attachment { log_time, create_time: 0, name, media_type, data: data.into() })?;
                self.attached.insert(key, data.to_vec());
            }
        }
        Ok(())
    }
}
