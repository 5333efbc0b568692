//! Decodes any other video with `ffmpeg`.
//!
//! Raw frames come on its standard output, in the file's own sampling and depth where a frame
//! can hold them. Its `showinfo` filter logs each frame's time, which no raw container keeps.

mod log;
mod pixels;
mod probe;

use self::log::Logged;
use super::clip::{Clip, Decoded, time_us, zeroed};
use super::grid::checked_size;
use super::interpreter::{Doubt, Interpreter};
use crate::ring::Slots;
use anyhow::{Context, Result, bail, ensure};
use crossbeam_channel::Receiver;
use probe::{Probe, Timing};
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempPath;

/// The libavfilter versions of the ffmpeg releases that brought options used here.
const FFMPEG_4_2: (u32, u32) = (7, 57);
const FFMPEG_4_4: (u32, u32) = (7, 110);
const FFMPEG_5_1: (u32, u32) = (8, 44);

/// Codecs of float samples, which some releases of ffmpeg can give only as integers.
const FLOAT_CODECS: &[&str] = &["exr", "hdr"];

pub struct Video {
    child: Child,
    pixels: ChildStdout,
    log: Receiver<Logged>,
    probe: Probe,
    interpreter: Interpreter,
    /// For a stream that states no rate.
    fallback_fps: f64,
    /// The size and pixel format of the first frame. ffmpeg gives the others in the same format.
    first: Option<([u32; 2], String)>,
    first_seconds: Option<f64>,
    frames: u64,
    complaint: Option<String>,
    /// Kept only until ffmpeg has the file open, so that not even a signal leaves it behind.
    link: Option<TempPath>,
}

impl Video {
    pub fn new(path: &Path, interpreter: Interpreter, fallback_fps: f64) -> Result<Self> {
        let link = plain_link(path)?;
        // The prefix keeps a name from being read as an option or a protocol.
        let mut url = OsString::from("file:");
        url.push(link.as_deref().unwrap_or(path));
        let probe = probe::probe(&url)?;
        if FLOAT_CODECS.contains(&probe.codec.as_str()) && pixels::floats([1, 1], &probe.pixel_format).is_none() {
            let message =
                format_args!("this ffmpeg stretches its samples from 0 to 1 over 16 bits, and clips the rest");
            interpreter.warn_once(Doubt::Stretched, message);
        }
        let format = pixels::filter(&probe.pixel_format, probe.version >= FFMPEG_4_2);
        let (level, filters) = match probe.version >= FFMPEG_4_2 {
            true => ("repeat+level+info", format!("{format},showinfo=checksum=0")),
            false => ("repeat+info", format!("{format},showinfo")),
        };
        let sizing = if probe.version >= FFMPEG_4_4 { &["-autoscale", "0"][..] } else { &[] };
        // A damaged frame is then left out rather than patched up. With other codecs, good frames would go with it.
        let strictness = if probe.codec == "mjpeg" { &["-err_detect", "explode"][..] } else { &[] };
        // Its reader for what a web camera serves takes the last boundary for damage. That for bare JPEG skips them all.
        let reader = if probe.container == "mpjpeg" { &["-f", "mjpeg"][..] } else { &[] };
        let pacing = if probe.version >= FFMPEG_5_1 { "-fps_mode" } else { "-vsync" };
        let mut child = Command::new("ffmpeg")
            .args(["-nostdin", "-nostats", "-hide_banner", "-v", level, "-fflags", "+discardcorrupt"])
            .args(strictness)
            .args(reader)
            .arg("-i")
            .arg(&url)
            .args(sizing)
            .args(["-map", "0:V:0", "-vf", &filters, pacing, "passthrough", "-f", "rawvideo", "pipe:1"])
            .env("AV_LOG_FORCE_NOCOLOR", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Ctrl-C is ours to handle; ffmpeg stopping first would look like a cut file.
            .process_group(0)
            .spawn()
            .map_err(|error| probe::cannot_start("ffmpeg", error))?;
        let (pixels, messages) = child.stdout.take().zip(child.stderr.take()).context("ffmpeg has no pipes")?;
        let (logged, log) = crossbeam_channel::unbounded();
        let video = Self {
            child,
            pixels,
            log,
            probe,
            interpreter,
            fallback_fps,
            first: None,
            first_seconds: None,
            frames: 0,
            complaint: None,
            link,
        };
        std::thread::Builder::new().name("ffmpeg-log".into()).spawn(move || log::follow(messages, &logged))?;
        Ok(video)
    }

    fn fill(&mut self, frame: &mut [u8]) -> Result<()> {
        let Err(error) = self.pixels.read_exact(frame) else { return Ok(()) };
        self.finish()?;
        Err(error).context("ffmpeg stopped within a frame")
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
        let sides = size.split_once('x').and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
        let (width, height) = sides.with_context(|| format!("ffmpeg gave a frame of {size}"))?;
        let size = checked_size(width, height)?;
        let (first_size, pixel_format) = self.first.get_or_insert((size, pixel_format));
        ensure!(
            size == *first_size || self.probe.version >= FFMPEG_4_4,
            "its size changes to {width}x{height} after {} frames, and ffmpeg before 4.4 would scale the rest",
            self.frames
        );
        let (slot, layout) = if let Some((grid, samples)) = pixels::floats(size, pixel_format) {
            let mut stored = zeroed((width * height) as usize * samples * grid.number.bytes)?;
            self.fill(&mut stored)?;
            let Decoded { slot, layout, .. } = grid.read(stored, &self.interpreter)?.into_slot(slots)?;
            (slot, layout)
        } else {
            let layout = pixels::layout(size, pixel_format, self.probe.encoding)?;
            let mut slot = slots.take_for(layout.byte_len())?;
            self.fill(&mut slot[..layout.byte_len()])?;
            (slot, layout)
        };
        let t_us = match self.probe.timing {
            Timing::Own => seconds.map(|now| ((now - *self.first_seconds.get_or_insert(now)) * 1e6).round() as u64),
            Timing::Unstated => Some(time_us(self.frames, self.fallback_fps)),
            Timing::Stills => None,
        };
        self.frames += 1;
        self.link = None;
        Ok(Some(Decoded { slot, layout, t_us }))
    }

    fn fps(&self) -> Option<f64> {
        self.probe.fps.filter(|_| self.probe.timing == Timing::Own)
    }

    fn noted_bits(&self) -> Option<u8> {
        self.probe.bits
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
