//! Feeds the frames to the log's companion: lines of JSON with bytes attached, as a packed subscriber gets them.

use crate::backend::MAX_CLASSES;
use crate::cli::companion;
use crate::config::{Config, ConfigError};
use crate::fields::Groups;
use crate::fields::json::{self, Choice};
use crate::fields::packed::Packer;
use crate::frame::Stamp;
use crate::objects::Objects;
use crate::output::picture::PictureFormat;
use crate::overlay::{to_rgb, visible_white};
use crate::pipeline::Processed;
use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Stdio};
use std::time::UNIX_EPOCH;

/// Dropping it waits until all that was added is in the log.
pub struct Logger {
    path: PathBuf,
    companion: Child,
    pipe: Option<BufWriter<ChildStdin>>,
    /// What the next frame must tell of.
    config: Option<Value>,
    starts_video: bool,
    /// Each video's own time starts again, and a run's goes on.
    offset_us: u64,
    last_us: Option<u64>,
    line: Vec<u8>,
    records: Vec<u8>,
}

impl Logger {
    pub fn open(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let mut command = companion::find("log")?;
        command.args(["log", "--piped", "--"]).arg(path).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut companion = command.spawn()?;
        let is_open = companion.stdout.take().is_some_and(|mut said| said.read_exact(&mut [0]).is_ok());
        let (path, pipe) = (path.to_owned(), companion.stdin.take().map(BufWriter::new));
        let (config, line, records) = Default::default();
        let mut log =
            Self { path, companion, pipe, config, starts_video: false, offset_us: 0, last_us: None, line, records };
        if !is_open {
            return Err(log.failure());
        }
        let more = if inputs.len() > 1 { format!(" and {} more", inputs.len() - 1) } else { String::new() };
        let run = json!({
            "type": "run", "name": format!("{:016x}", fastrand::u64(..) ^ u64::from(std::process::id())),
            "origin": "analyze", "source": format!("{}{more}", inputs[0].display()),
            "version": env!("CARGO_PKG_VERSION"), "epoch_us": UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64,
        });
        log.send(run.to_string().as_bytes(), &[]).map(|()| log)
    }

    /// For the frames that follow.
    pub fn follow(&mut self, config: &Config, starts_video: bool) {
        self.config = serde_json::to_value(config).ok();
        self.starts_video |= starts_video;
    }

    pub fn add(&mut self, Processed { frame, plan, .. }: &Processed, objects: &Objects, config: &Config) -> Result<()> {
        let (Stamp { seq, t_us }, is_first) = (frame.stamp, std::mem::take(&mut self.starts_video));
        if let Some(last_us) = self.last_us.filter(|&last_us| t_us + self.offset_us < last_us) {
            self.offset_us = last_us - t_us;
        }
        let t_us = *self.last_us.insert(t_us + self.offset_us);
        let choice = Choice { fields: config.output.fields.iter().collect(), classes: [true; MAX_CLASSES] };
        let packer = Packer::new(objects, plan, choice, Groups::configured(config));
        let (mut line, mut records) = (std::mem::take(&mut self.line), std::mem::take(&mut self.records));
        line.clear();
        json::head(&mut line, Stamp { seq, t_us });
        json::member(&mut line, b",\"input\":", &frame.input.as_deref());
        json::integer(&mut line, b",\"attached\":", packer.bytes());
        packer.describe(&mut line);
        packer.parts(usize::MAX)(&mut records);
        self.send(&line, &records)?;
        (self.line, self.records) = (line, records);

        if let Some(config) = self.config.take() {
            self.send(json!({"type": "settings", "seq": seq, "config": config}).to_string().as_bytes(), &[])?;
        }
        if is_first {
            let picture = to_rgb(&frame.layout, &frame.slot, visible_white(&frame.layout, &frame.slot));
            let jpeg = PictureFormat::JPEG.encode(picture.into())?;
            self.send(json!({"type": "scene", "seq": seq, "attached": jpeg.len()}).to_string().as_bytes(), &jpeg)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.pipe = None;
        if self.companion.wait()?.success() { Ok(()) } else { Err(self.failure()) }
    }

    /// At once, as the input may be a live pipe.
    fn send(&mut self, line: &[u8], attached: &[u8]) -> Result<()> {
        let Some(pipe) = &mut self.pipe else { return Err(self.failure()) };
        let sent = [line, b"\n", attached].iter().try_for_each(|part| pipe.write_all(part)).and_then(|()| pipe.flush());
        sent.map_err(|_| self.failure())
    }

    /// The companion has given the cause itself.
    fn failure(&mut self) -> anyhow::Error {
        self.pipe = None;
        let message = format!("cannot log to {}", self.path.display());
        match self.companion.wait() {
            Ok(status) if status.code() == Some(2) => ConfigError(message).into(),
            _ => anyhow!(message),
        }
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        self.pipe = None;
        drop(self.companion.wait());
    }
}
