//! Saves the frames with their overlays, as PNG files or as a video.

use crate::backend::cpu::ClassMasks;
use crate::cli::is_same_file;
use crate::config::ConfigError;
use crate::frame::Layout;
use crate::objects::Objects;
use crate::output::png;
use crate::overlay::Overlay;
use crate::pipeline::Processed;
use anyhow::{Context, Result, bail, ensure};
use image::{ExtendedColorType, RgbImage};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const VIDEO_EXTENSIONS: &[&str] = &["mp4", "m4v", "mov", "mkv", "webm", "avi", "gif", "y4m"];

pub struct Film {
    path: PathBuf,
    target: Target,
    overlay: Overlay,
    masks: ClassMasks,
}

enum Target {
    Folder,
    /// The first frame goes to the path itself, and later ones beside it.
    Png,
    /// Started by the first frame, which gives the size.
    Video(Option<Encoder>),
}

impl Film {
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let wrong = |cause: &str| ConfigError(format!("--overlay {} {cause}", path.display()));
        let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let extension = path.extension().filter(|_| !is_folder).map(|extension| extension.to_ascii_lowercase());
        let target = match extension {
            None => Target::Folder,
            Some(extension) if extension == "png" => Target::Png,
            Some(extension) if VIDEO_EXTENSIONS.iter().any(|known| extension == *known) => Target::Video(None),
            Some(_) => bail!(wrong(&format!("must be a folder, or end in png, {}", VIDEO_EXTENSIONS.join(", ")))),
        };
        let is_at_risk = |input: &PathBuf| {
            let is_named_alike = input.file_stem().and_then(|stem| stem.to_str()?.parse::<u64>().ok()).is_some();
            is_same_file(input, path)
                || is_named_alike && is_same_file(&input.with_file_name("."), path)
                || matches!(target, Target::Png) && is_same_file(input, &path.with_file_name("."))
        };
        if path.exists() && inputs.iter().any(is_at_risk) {
            bail!(wrong("could overwrite an input"));
        }
        let folder = if matches!(target, Target::Folder) { path } else { path.parent().unwrap_or(path) };
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self { path: path.to_owned(), target, overlay: Overlay::default(), masks: ClassMasks::default() })
    }

    pub fn add(
        &mut self,
        Processed { frame, plan, .. }: &Processed,
        objects: &Objects,
        fps: Option<f64>,
    ) -> Result<()> {
        let picture = self.overlay.draw(plan, &frame.slot, &self.masks.of(plan, &frame.slot), objects);
        let numbered = format!("{:06}.png", frame.stamp.seq);
        match &mut self.target {
            Target::Folder => save_png(&picture, frame.layout, &self.path.join(numbered)),
            Target::Png if frame.stamp.seq == 0 => save_png(&picture, frame.layout, &self.path),
            Target::Png => save_png(&picture, frame.layout, &self.path.with_extension(numbered)),
            Target::Video(Some(encoder)) => encoder.add(&picture),
            Target::Video(unstarted) => unstarted.insert(Encoder::start(&self.path, &picture, fps)?).add(&picture),
        }
    }

    pub fn finish(self) -> Result<()> {
        if let Target::Video(Some(mut encoder)) = self.target { encoder.finish() } else { Ok(()) }
    }
}

fn save_png(picture: &RgbImage, layout: Layout, path: &Path) -> Result<()> {
    let save = || png::write(File::create(path)?, layout, ExtendedColorType::Rgb8, picture);
    save().with_context(|| format!("cannot write {}", path.display()))
}

/// An `ffmpeg` that completes its file when its input ends, however `analyze` stops.
struct Encoder {
    child: Child,
    path: PathBuf,
    size: (u32, u32),
}

impl Encoder {
    fn start(path: &Path, first: &RgbImage, fps: Option<f64>) -> Result<Self> {
        let mut url = OsString::from("file:");
        url.push(path);
        let (width, height) = first.dimensions();
        let child = Command::new("ffmpeg")
            .args(["-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"])
            .args(fps.into_iter().flat_map(|fps| ["-framerate".to_owned(), fps.to_string()]))
            .args(["-video_size", &format!("{width}x{height}"), "-i", "pipe:0"])
            // Players want 4:2:0, which wants even sides.
            .args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p", "-q:v", "2"])
            .arg(url)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start ffmpeg, which a video overlay needs; install it, or give --overlay a folder")?;
        Ok(Self { child, path: path.to_owned(), size: (width, height) })
    }

    fn add(&mut self, picture: &RgbImage) -> Result<()> {
        ensure!(picture.dimensions() == self.size, "frames of several sizes make no video; give --overlay a folder");
        if let Some(input) = &mut self.child.stdin
            && let Err(error) = input.write_all(picture)
        {
            self.finish()?;
            // As text, or a broken pipe would pass for a reader of standard output that has had enough.
            bail!("ffmpeg stopped reading: {error}");
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        ensure!(status.success(), "ffmpeg could not write {} ({status})", self.path.display());
        Ok(())
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}
