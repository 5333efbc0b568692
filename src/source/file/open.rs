//! Finds the reader for a file.

use super::array::{self, Arrays};
use super::clip::Clip;
use super::interpreter::Interpreter;
use super::rewrite::RewriteWatch;
use super::{ffmpeg, folder, pipe, replay, still, tiff, y4m};
use crate::recording;
use crate::source::STDIN;
use anyhow::{Result, bail, ensure};
use image::ImageFormat;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// `fps` is the rate of video that states none. A pipe needs no watch.
pub fn open_clip(path: &Path, interpreter: &Interpreter, fps: f64) -> Result<(Box<dyn Clip>, Option<RewriteWatch>)> {
    if path == STDIN {
        return Ok((Box::new(pipe::Piped::new(io::stdin().as_fd().try_clone_to_owned()?.into())), None));
    }
    // Without the flag, opening a named pipe would wait for its writer.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    if !file.metadata()?.is_file() {
        return Ok((Box::new(pipe::Piped::new(file)), None));
    }
    let watch = RewriteWatch::new(file.try_clone()?)?;
    Ok((open_file(path, BufReader::new(file), interpreter.clone(), fps)?, Some(watch)))
}

/// Goes by a file's first bytes, since its extension may be wrong or missing.
fn open_file(path: &Path, mut file: BufReader<File>, interpreter: Interpreter, fps: f64) -> Result<Box<dyn Clip>> {
    let length = file.get_ref().metadata()?.len();
    let start = file.fill_buf()?;
    ensure!(!start.is_empty(), "it is empty");
    if start.starts_with(recording::MAGIC) {
        return Ok(Box::new(replay::Replay::new(file)));
    }
    if start.starts_with(y4m::MAGIC.as_bytes()) {
        return Ok(Box::new(y4m::Reader::new(file, Some(length))));
    }
    if tiff::is_tiff(start) {
        return Ok(Box::new(tiff::Pages::new(file, interpreter)?));
    }
    if let Some(headers) = array::recognize(start) {
        return Ok(Box::new(Arrays::new(file, headers, interpreter)));
    }
    if still::is_bare_bitmap(start) {
        return Ok(Box::new(still::Bitmap::new(file, still::BitmapKind::BareBmp)));
    }
    ensure!(
        !start.starts_with(b"PK\x03\x04"),
        "it is a ZIP archive, as .npz files are; unzip it and name what it holds"
    );
    ensure!(!start.starts_with(b"\x1f\x8b\x08"), "it is compressed with gzip; gunzip it first");
    let is_motion_jpeg = folder::has_extension(path, &["mjpeg", "mjpg"]);
    let kind = match image::guess_format(start) {
        Ok(ImageFormat::Jpeg) if !is_motion_jpeg => return Ok(Box::new(still::Jpeg::new(file)?)),
        Ok(ImageFormat::Png) => still::png_kind(&mut file)?,
        Ok(ImageFormat::Bmp) => Some(still::BitmapKind::Bmp),
        Ok(ImageFormat::Pnm) => Some(still::BitmapKind::Pnm),
        Err(_) if folder::has_extension(path, folder::IMAGE_EXTENSIONS) => bail!("it does not hold an image"),
        _ => None,
    };
    Ok(match kind {
        Some(kind) => Box::new(still::Bitmap::new(file, kind)),
        None => Box::new(ffmpeg::Video::new(path, interpreter, fps)?),
    })
}

pub fn label(path: &Path) -> String {
    if path == STDIN { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", label(path))
}
