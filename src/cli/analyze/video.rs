//! Writes pictures as a video, through `ffmpeg`.

use crate::output::Output;
use anyhow::{Context, Result, ensure};
use image::RgbImage;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

/// Each extension, and what `ffmpeg` calls its container.
pub const CONTAINERS: [(&str, &str); 8] = [
    ("mp4", "mp4"),
    ("m4v", "ipod"),
    ("mov", "mov"),
    ("mkv", "matroska"),
    ("webm", "webm"),
    ("avi", "avi"),
    ("gif", "gif"),
    ("y4m", "yuv4mpegpipe"),
];

pub struct VideoEncoder {
    child: Child,
    complaints: JoinHandle<io::Result<String>>,
    output: Output,
    size: (u32, u32),
    /// Why it took no more pictures.
    refusal: Option<io::Error>,
}

impl VideoEncoder {
    pub fn start(
        output: Output,
        container: &str,
        size @ (width, height): (u32, u32),
        fps: Option<f64>,
    ) -> Result<Self> {
        let mut url = OsString::from("file:");
        url.push(output.place());
        let mut child = Command::new("ffmpeg")
            .args(["-v", "error", "-xerror", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"])
            .args(fps.into_iter().flat_map(|fps| ["-framerate".to_owned(), fps.to_string()]))
            .args(["-video_size", &format!("{width}x{height}"), "-i", "pipe:0"])
            // Players want 4:2:0, which wants even sides.
            .args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p", "-q:v", "2", "-f", container])
            .arg(url)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            // Ctrl-C is for `analyze`, which then lets it complete the file.
            .process_group(0)
            .spawn()
            .context("cannot start ffmpeg, which a video overlay needs; install it, or give --overlay a folder")?;
        let stderr = child.stderr.take().context("ffmpeg has no standard error")?;
        Ok(Self { child, complaints: thread::spawn(|| io::read_to_string(stderr)), output, size, refusal: None })
    }

    /// Returns whether it takes more. If not, [`Self::finish`] says why.
    pub fn add(&mut self, picture: &RgbImage) -> Result<bool> {
        ensure!(picture.dimensions() == self.size, "frames of several sizes make no video; give --overlay a folder");
        self.refusal = self.child.stdin.as_mut().and_then(|input| input.write_all(picture).err());
        Ok(self.refusal.is_none())
    }

    pub fn finish(mut self) -> Result<()> {
        let status = self.child.wait()?;
        // It exits with 0 when only the end of the file could not be written, so any complaint counts.
        let said = self.complaints.join().ok().and_then(Result::ok).unwrap_or_else(|| "it failed".to_owned());
        let cause = said.lines().next().map(str::to_owned).or((!status.success()).then(|| status.to_string()));
        match cause.or(self.refusal.map(|error| error.to_string())) {
            Some(cause) => Err(self.output.failure(format!("ffmpeg says: {cause}"))),
            None => self.output.finish(),
        }
    }
}
