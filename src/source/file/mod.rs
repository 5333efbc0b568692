//! Plays files, one after another.

mod array;
mod clip;
mod depth;
mod ffmpeg;
mod folder;
mod grid;
mod image;
mod interpreter;
mod levels;
mod looped;
mod open;
mod order;
mod pipe;
mod replay;
mod rewrite;
mod still;
mod tiff;
mod y4m;

pub(super) use clip::time_us;
pub use folder::{images as images_in, is_image_name};
pub use image::Image;

use super::{Clock, Description, Event, Idle, Picture, STDIN, Source, SourceSettings};
use crate::recording::Recorded;
use crate::ring::{Heap, Slots};
use anyhow::{Context, Result, ensure};
use clip::{Clip, Decoded, EMPTY, guarded};
use depth::DepthWatch;
use interpreter::{Interpreter, Purpose};
use looped::LoopedStill;
use open::{cannot_read, label, open_clip};
use rewrite::RewriteWatch;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The rate of stills, and of video that states none, unless `source.fps` is set.
const DEFAULT_FPS: f64 = 30.0;

/// Images, folders and videos as one source.
pub struct Files {
    name: String,
    paths: Vec<PathBuf>,
    /// Whether frames are named by their file's path, since its name alone would not tell it from another.
    are_names_shared: bool,
    interpreter: Interpreter,
    depths: DepthWatch,
    /// Where frames go first if their samples have to be checked, and the ring's memory is slow to read.
    scratch: Slots,
    is_checking: bool,
    /// The index of the file that is playing, or is to be opened next.
    index: usize,
    playing: Option<Playing>,
    repeat: bool,
    looped: Option<LoopedStill>,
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
    rewrites: Option<RewriteWatch>,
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
            are_names_shared: are_names_shared(&paths),
            paths,
            interpreter: Interpreter::new(settings.reading(), Purpose::Frames),
            depths: DepthWatch::default(),
            scratch: Slots::new(Arc::new(Heap), 0),
            is_checking: false,
            index: 0,
            playing: None,
            looped: None,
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
                let name = path.file_name().filter(|_| !self.are_names_shared).unwrap_or(path.as_os_str());
                self.interpreter.turn_to(&label(path));
                let (clip, rewrites) = match self.looped.as_mut().and_then(|looped| looped.replay(path)) {
                    Some(clip) => (clip, None),
                    None => open_clip(path, &self.interpreter, self.fallback_fps)?,
                };
                unopened.insert(Playing { clip, rewrites, name: name.to_string_lossy().into(), frames: 0 })
            }
        };
        let uses_scratch = self.is_checking && !slots.is_cpu_cached();
        let decoded = playing.clip.read(if uses_scratch { &mut self.scratch } else { slots });
        // What becomes of a single image after it was read does not matter.
        let is_done_with = matches!(decoded, Ok(None)) && playing.frames == 1 && !self.was_timed;
        playing.rewrites.as_mut().filter(|_| !is_done_with).map_or(Ok(()), RewriteWatch::check)?;
        let Some(mut decoded) = decoded? else {
            ensure!(playing.frames > 0 || playing.clip.is_left_out(), EMPTY);
            let is_looped = is_done_with && self.repeat && self.paths.len() == 1;
            self.looped = is_looped.then(|| self.looped.take().unwrap_or_default());
            return Ok(None);
        };
        self.looped.iter_mut().for_each(|looped| looped.keep(&decoded, playing.clip.noted_bits()));
        self.is_checking = self.depths.reads(&decoded.layout, &self.interpreter);
        self.depths.apply(&mut decoded, playing.clip.noted_bits(), &self.interpreter)?;
        let Decoded { mut slot, layout, t_us } = decoded;
        if uses_scratch {
            let checked = std::mem::replace(&mut slot, slots.take_for(layout.byte_len())?);
            slot[..layout.byte_len()].copy_from_slice(&checked[..layout.byte_len()]);
        }
        if self.frames == 0 {
            self.interpreter.warn_of_idle_settings();
        }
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
            let has_hope = self.frames > 0 || self.index < self.paths.len();
            ensure!(has_hope, "cannot read {}: none of its pages is of the chosen source.channel", self.name);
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

/// The files that an input stands for.
fn expand(input: &Path) -> Result<Vec<PathBuf>> {
    if input != STDIN && input.metadata()?.is_dir() { folder::images(input) } else { Ok(vec![input.to_owned()]) }
}

fn are_names_shared(paths: &[PathBuf]) -> bool {
    let mut by_name = HashMap::new();
    paths.iter().any(|path| *by_name.entry(path.file_name()).or_insert(path) != path)
}
