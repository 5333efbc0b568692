//! Plays files, one after another.

mod ffmpeg;
mod ffprobe;
mod folder;
mod pipe;
mod replay;
mod still;
mod tiff;
mod y4m;

use super::{Clock, Description, Event, Idle, Picture, STDIN, Source, SourceSettings};
use crate::frame::Layout;
use crate::recording::{self, Recorded};
use crate::ring::{Heap, Slot, Slots};
use ::tiff::TiffError;
use anyhow::{Context, Result, anyhow, bail, ensure};
use image::{ImageError, ImageFormat};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The rate of stills, and of video that states none, unless `source.fps` is set.
const DEFAULT_FPS: f64 = 30.0;
const EMPTY: &str = "it holds no frames";

/// The frames of one file.
trait Clip: Send {
    /// `None` after the last frame.
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>>;

    fn fps(&self) -> Option<f64> {
        None
    }

    fn recorded(&self) -> Option<Arc<Recorded>> {
        None
    }

    /// An estimate, for showing progress.
    fn frame_count(&self) -> Option<u64> {
        None
    }
}

struct Decoded {
    slot: Slot,
    layout: Layout,
    /// In microseconds, if the file keeps time.
    t_us: Option<u64>,
}

/// One frame in ordinary memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

impl Image {
    /// The first frame of an image or video file.
    pub fn load(path: &Path) -> Result<Self> {
        let first = guarded(|| {
            let (mut clip, mut slots) = (open_clip(path)?, Slots::new(Arc::new(Heap), 0));
            loop {
                match clip.read(&mut slots) {
                    Err(error) if pipe::is_silence(&error) => {}
                    outcome => return outcome?.context(EMPTY),
                }
            }
        });
        let Decoded { slot, layout, .. } = first.with_context(|| cannot_read(path))?;
        Ok(Self { layout, bytes: slot[..layout.byte_len()].to_vec() })
    }
}

/// Images, folders and videos as one source.
pub struct Files {
    name: String,
    paths: Vec<PathBuf>,
    /// The index of the file that is playing, or is to be opened next.
    index: usize,
    playing: Option<Playing>,
    repeat: bool,
    fallback_fps: f64,
    /// Frames given, over all files and rounds.
    frames: u64,
    /// Where the files' own time starts. Each round moves it, so that a loop's time runs on.
    origin_us: u64,
    first_us: u64,
    latest_us: u64,
    fps: f64,
    video: u64,
    /// Whether the last frame had a time of its own.
    was_timed: bool,
}

struct Playing {
    clip: Box<dyn Clip>,
    name: Arc<str>,
    frames: u64,
}

impl Files {
    /// Makes sure that every input exists, but opens none before its turn.
    pub fn new(inputs: &[PathBuf], settings: &SourceSettings) -> Result<Self> {
        let mut paths = Vec::new();
        for input in inputs {
            paths.extend(expand(input).with_context(|| cannot_read(input))?);
        }
        let fps = settings.fps.unwrap_or(DEFAULT_FPS);
        Ok(Self {
            name: inputs.iter().map(|input| label(input)).collect::<Vec<_>>().join(", "),
            // A pipe cannot be read twice.
            repeat: settings.repeat && paths.iter().all(|path| path != STDIN && path.is_file()),
            paths,
            index: 0,
            playing: None,
            fallback_fps: fps,
            frames: 0,
            origin_us: 0,
            first_us: 0,
            latest_us: 0,
            fps,
            video: 0,
            was_timed: false,
        })
    }

    /// The next frame of the file at `index`.
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Picture>> {
        let path = &self.paths[self.index];
        let playing = match &mut self.playing {
            Some(playing) => playing,
            unopened => {
                let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
                unopened.insert(Playing { clip: open_clip(path)?, name, frames: 0 })
            }
        };
        let Some(Decoded { slot, layout, t_us }) = playing.clip.read(slots)? else {
            ensure!(playing.frames > 0, EMPTY);
            return Ok(None);
        };
        self.fps = playing.clip.fps().unwrap_or(self.fallback_fps);
        if self.index == 0 && playing.frames == 0 {
            // A recording's own time does not start at 0.
            self.first_us = t_us.unwrap_or(0);
        }
        self.latest_us = t_us.map_or(time_us(self.frames, self.fps), |own| own.saturating_add(self.origin_us));
        let was_timed = std::mem::replace(&mut self.was_timed, t_us.is_some());
        self.video += u64::from(playing.frames == 0 && (was_timed || self.was_timed));
        self.frames += 1;
        playing.frames += 1;
        Ok(Some(Picture { slot, layout, t_us: self.latest_us, input: Some(Arc::clone(&playing.name)) }))
    }
}

impl Source for Files {
    fn next(&mut self, slots: &mut Slots) -> Result<Event> {
        while self.index < self.paths.len() {
            match guarded(|| self.read(slots)) {
                Ok(Some(picture)) => return Ok(Event::Frame(picture)),
                Ok(None) => self.playing = None,
                Err(error) if pipe::is_silence(&error) => {
                    let state = if self.frames == 0 { Idle::Waiting } else { Idle::BetweenFrames };
                    return Ok(Event::Idle { state, reason: "nobody has written a frame to the pipe".into() });
                }
                Err(error) => return Err(error.context(cannot_read(&self.paths[self.index]))),
            }
            self.index += 1;
            if self.repeat && self.index == self.paths.len() {
                self.index = 0;
                self.origin_us = self.latest_us.saturating_add(time_us(1, self.fps)).saturating_sub(self.first_us);
            }
        }
        Ok(Event::Ended)
    }

    fn recorded(&self) -> Option<Arc<Recorded>> {
        self.playing.as_ref()?.clip.recorded()
    }

    fn video(&self) -> u64 {
        self.video
    }

    fn describe(&self) -> Description {
        Description { name: self.name.clone(), fps: Some(self.fps), clock: Clock::File }
    }

    fn progress(&self) -> Option<f64> {
        let of_clip = self.playing.as_ref().and_then(|playing| {
            playing.clip.frame_count().map(|count| playing.frames as f64 / count.max(playing.frames).max(1) as f64)
        });
        let of_clip = if self.paths.len() == 1 { of_clip? } else { of_clip.unwrap_or(0.0) };
        Some((self.index as f64 + of_clip) / self.paths.len() as f64)
    }
}

/// When frame `index` is due.
pub(super) fn time_us(index: u64, fps: f64) -> u64 {
    (index as f64 * 1e6 / fps).round() as u64
}

/// A rate written as a fraction, such as `30000/1001`. Files write zeros for an unknown one.
fn parse_rate(text: &str) -> Option<f64> {
    let (frames, seconds) = text.split_once([':', '/'])?;
    let (frames, seconds): (u32, u32) = (frames.parse().ok()?, seconds.parse().ok()?);
    (frames > 0 && seconds > 0).then(|| f64::from(frames) / f64::from(seconds))
}

/// The files that an input stands for.
fn expand(input: &Path) -> Result<Vec<PathBuf>> {
    if input != STDIN && input.metadata()?.is_dir() { folder::images(input) } else { Ok(vec![input.to_owned()]) }
}

/// Goes by a file's first bytes, since its extension may be wrong or missing.
fn open_clip(path: &Path) -> Result<Box<dyn Clip>> {
    if path == STDIN {
        return Ok(Box::new(pipe::Piped::new(io::stdin().as_fd().try_clone_to_owned()?.into())));
    }
    // Without the flag, opening a named pipe would wait for its writer.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(Box::new(pipe::Piped::new(file)));
    }
    let mut file = BufReader::new(file);
    let start = file.fill_buf()?;
    ensure!(!start.is_empty(), "it is empty");
    if start.starts_with(recording::MAGIC) {
        return Ok(Box::new(replay::Replay::new(file)));
    }
    if start.starts_with(y4m::MAGIC.as_bytes()) {
        return Ok(Box::new(y4m::Reader::new(file, Some(metadata.len()))));
    }
    if tiff::is_tiff(start) {
        return Ok(Box::new(tiff::Pages::new(file)?));
    }
    let is_motion_jpeg = folder::has_extension(path, &["mjpeg", "mjpg"]);
    match image::guess_format(start) {
        Ok(ImageFormat::Jpeg) if !is_motion_jpeg => Ok(Box::new(still::Jpeg::new(file)?)),
        Ok(ImageFormat::Png) if still::is_animated_png(&mut file)? => Ok(Box::new(ffmpeg::Video::new(path)?)),
        Ok(format @ (ImageFormat::Png | ImageFormat::Bmp | ImageFormat::Pnm)) => {
            Ok(Box::new(still::Bitmap::new(file, format)))
        }
        Err(_) if folder::has_extension(path, folder::IMAGE_EXTENSIONS) => bail!("it does not hold an image"),
        _ => Ok(Box::new(ffmpeg::Video::new(path)?)),
    }
}

/// Image libraries panic on a few odd files. The error should still name the file.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| bail!("its decoder failed")).map_err(plainly)
}

/// Image libraries repeat an error's cause, and report a cut file as a buffer that they could not fill.
fn plainly(error: anyhow::Error) -> anyhow::Error {
    let io = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(ImageError::IoError(io)), _) | (_, Some(TiffError::IoError(io))) => Some(io),
        _ => error.downcast_ref::<io::Error>(),
    };
    match io {
        Some(io) if io.kind() == io::ErrorKind::UnexpectedEof => anyhow!("it is cut short"),
        _ if error.is::<ImageError>() || error.is::<TiffError>() => anyhow!("{error}"),
        _ => error,
    }
}

fn label(path: &Path) -> String {
    if path == STDIN { "standard input".to_owned() } else { path.display().to_string() }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", label(path))
}
