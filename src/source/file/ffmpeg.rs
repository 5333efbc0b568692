//! Decodes any other video with `ffmpeg`.
//!
//! Raw frames come on its standard output, in the file's own sampling and depth where a [`Layout`]
//! can describe them. Its `showinfo` filter logs each frame's time, which no raw container keeps.

use super::ffprobe::{self, Probe};
use super::{Clip, Decoded, parse_rate, y4m};
use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::ring::Slots;
use anyhow::{Context, Result, bail, ensure};
use crossbeam_channel::{Receiver, Sender};
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempPath;

/// ffmpeg picks the one that loses least.
const PIXEL_FORMATS: &str = "gray|gray16le|rgb24|rgb48le|\
    yuv420p|yuv422p|yuv444p|yuv440p|yuv411p|yuv410p|yuvj420p|yuvj422p|yuvj444p|yuvj440p|yuvj411p|\
    yuv420p9le|yuv422p9le|yuv444p9le|yuv420p10le|yuv422p10le|yuv444p10le|yuv420p12le|yuv422p12le|yuv444p12le|\
    yuv420p14le|yuv422p14le|yuv444p14le|yuv420p16le|yuv422p16le|yuv444p16le";
/// The starts of the names of formats that ffmpeg would turn into RGB, to keep their alpha.
const LUMA_WITH_ALPHA: &[&str] = &["yuva", "ya", "ayuv", "vuya"];

/// The libavfilter versions of the ffmpeg releases that brought options used here.
const FFMPEG_4_2: (u32, u32) = (7, 57);
const FFMPEG_5_1: (u32, u32) = (8, 44);

/// Logged as errors, though every frame is whole: webcams' private JPEG segments, and the raw
/// output's rounded times.
const HARMLESS: &[&str] = &["unable to decode APP fields", "non monotonically increasing dts"];

pub struct Video {
    child: Child,
    pixels: ChildStdout,
    log: Receiver<Logged>,
    probe: Probe,
    /// That of the first frame, to which ffmpeg scales the others.
    layout: Option<Layout>,
    first_seconds: Option<f64>,
    frames: u64,
    complaint: Option<String>,
    /// Kept only until ffmpeg has the file open, so that not even a signal leaves it behind.
    link: Option<TempPath>,
}

enum Logged {
    Frame { seconds: Option<f64>, size: String, pixel_format: String },
    Complaint(String),
}

impl Video {
    pub fn new(path: &Path) -> Result<Self> {
        let link = plain_link(path)?;
        // The prefix keeps a name from being read as an option or a protocol.
        let mut url = OsString::from("file:");
        url.push(link.as_deref().unwrap_or(path));
        let probe = ffprobe::probe(&url)?;
        let has_luma = LUMA_WITH_ALPHA.iter().any(|start| probe.pixel_format.starts_with(start));
        let formats = format!("format={PIXEL_FORMATS}{}", if has_luma { "" } else { "|rgba|rgba64le" });
        let (level, filters) = match probe.version >= FFMPEG_4_2 {
            true => ("repeat+level+info", format!("{formats}|gray9le|gray10le|gray12le|gray14le,showinfo=checksum=0")),
            false => ("repeat+info", format!("{formats},showinfo")),
        };
        // A damaged frame is then left out rather than patched up. With other codecs, good frames would go with it.
        let strictness = if probe.codec == "mjpeg" { &["-err_detect", "explode"][..] } else { &[] };
        let pacing = if probe.version >= FFMPEG_5_1 { "-fps_mode" } else { "-vsync" };
        let mut child = Command::new("ffmpeg")
            .args(["-nostdin", "-nostats", "-hide_banner", "-v", level, "-fflags", "+discardcorrupt"])
            .args(strictness)
            .arg("-i")
            .arg(&url)
            .args(["-map", "0:V:0", "-vf", &filters, pacing, "passthrough", "-f", "rawvideo", "pipe:1"])
            .env("AV_LOG_FORCE_NOCOLOR", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Ctrl-C is ours to handle; ffmpeg stopping first would look like a cut file.
            .process_group(0)
            .spawn()
            .map_err(|error| ffprobe::cannot_start("ffmpeg", error))?;
        let (pixels, messages) = child.stdout.take().zip(child.stderr.take()).context("ffmpeg has no pipes")?;
        let (logged, log) = crossbeam_channel::unbounded();
        let video =
            Self { child, pixels, log, probe, layout: None, first_seconds: None, frames: 0, complaint: None, link };
        std::thread::Builder::new().name("ffmpeg-log".into()).spawn(move || follow_log(messages, &logged))?;
        Ok(video)
    }

    /// Reports what went wrong, now that the whole frames are out.
    fn finish(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        let late = self.log.iter().find_map(|line| if let Logged::Complaint(text) = line { Some(text) } else { None });
        if let Some(complaint) = self.complaint.take().or(late) {
            bail!("it is cut short or damaged; ffmpeg gave {} frames and said: {complaint}", self.frames);
        }
        ensure!(status.success(), "ffmpeg failed after {} frames ({status})", self.frames);
        Ok(())
    }
}

impl Clip for Video {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        let (seconds, size, pixel_format) = loop {
            match self.log.recv() {
                Ok(Logged::Frame { seconds, size, pixel_format }) => break (seconds, size, pixel_format),
                Ok(Logged::Complaint(text)) => drop(self.complaint.get_or_insert(text)),
                Err(_) => return self.finish().map(|()| None),
            }
        };
        let layout = match self.layout {
            Some(layout) => layout,
            None => *self.layout.insert(layout(&size, &pixel_format, self.probe.encoding)?),
        };
        let mut slot = slots.take_for(layout.byte_len())?;
        if let Err(error) = self.pixels.read_exact(&mut slot[..layout.byte_len()]) {
            self.finish()?;
            return Err(error).context("ffmpeg stopped within a frame");
        }
        self.frames += 1;
        self.link = None;
        let t_us = seconds.map(|now| ((now - *self.first_seconds.get_or_insert(now)) * 1e6).round() as u64);
        Ok(Some(Decoded { slot, layout, t_us }))
    }

    fn fps(&self) -> Option<f64> {
        self.probe.fps
    }

    fn frame_count(&self) -> Option<u64> {
        self.probe.frame_count
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A link to a file whose name ffmpeg would take for a pattern, or repeat as lines of its log.
fn plain_link(path: &Path) -> Result<Option<TempPath>> {
    let is_plain = |name: &OsStr| name.as_encoded_bytes().iter().all(|byte| *byte != b'%' && !byte.is_ascii_control());
    if is_plain(path.as_os_str()) {
        return Ok(None);
    }
    let extension = path.extension().filter(|extension| is_plain(extension)).unwrap_or_default();
    let (target, suffix) = (std::path::absolute(path)?, format!(".{}", extension.display()));
    let link = tempfile::Builder::new().prefix("centroidd-").suffix(&suffix).make(|link| symlink(&target, link))?;
    Ok(Some(link.into_temp_path()))
}

fn follow_log(messages: impl Read, logged: &Sender<Logged>) {
    let mut tick_seconds = None;
    for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let value = |key: &str| line.split_once(key)?.1.split([' ', ',']).find(|word| !word.is_empty());
        if !line.starts_with("[Parsed_showinfo") {
            if let Some(text) = complaint(&line) {
                let _ = logged.send(Logged::Complaint(text.to_owned()));
            }
        } else if let Some(time_base) = value("config in time_base:") {
            tick_seconds = parse_rate(time_base);
        } else if let (Some(ticks), Some(size), Some(pixel_format)) = (value(" pts:"), value(" s:"), value(" fmt:")) {
            let seconds = ticks.parse::<f64>().ok().zip(tick_seconds).map(|(ticks, tick)| ticks * tick);
            let _ = logged.send(Logged::Frame { seconds, size: size.into(), pixel_format: pixel_format.into() });
        }
    }
}

/// What a line of the log says, if it means that frames were lost or damaged.
fn complaint(line: &str) -> Option<&str> {
    let is_harmless = HARMLESS.iter().any(|harmless| line.contains(harmless));
    // Only the names of ffmpeg's parts come before the level. Anything else is a file's own text, such as its title.
    let is_parts =
        |before: &str| before.split_terminator("] ").all(|part| part.starts_with('[') && part.contains(" @ "));
    let after = |level| line.split_once(level).filter(|(before, _)| is_parts(before)).map(|(_, text)| text);
    let corruption = after("[warning] ").filter(|text| text.contains("corrupt"));
    after("[error] ").or(after("[fatal] ")).or(corruption).filter(|_| !is_harmless)
}

/// From a size such as `640x480` and one of [`PIXEL_FORMATS`].
fn layout(size: &str, pixel_format: &str, mut encoding: YuvEncoding) -> Result<Layout> {
    let unexpected = || format!("ffmpeg gave {size} {pixel_format} frames");
    let (width, height) = size.split_once('x').with_context(unexpected)?;
    encoding.is_full_range |= pixel_format.starts_with("yuvj");
    let (format, depth) = match pixel_format.trim_end_matches("le") {
        "rgb24" => (Format::Rgb, Depth::EIGHT),
        "rgb48" => (Format::Rgb, Depth::SIXTEEN),
        "rgba" => (Format::Rgba, Depth::EIGHT),
        "rgba64" => (Format::Rgba, Depth::SIXTEEN),
        name => y4m::parse_sampling(name.replace("gray", "mono").trim_start_matches(['y', 'u', 'v', 'j']))
            .with_context(unexpected)?,
    };
    Ok(Layout::packed(width.parse()?, height.parse()?, format, depth)?.with_encoding(encoding))
}
