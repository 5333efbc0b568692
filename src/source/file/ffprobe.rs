//! Asks `ffprobe` about a video, and about the ffmpeg release that will decode it.

use super::parse_rate;
use crate::frame::{Depth, Format, Layout, YuvEncoding, YuvMatrix};
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use std::ffi::OsStr;
use std::io;
use std::process::{Command, Stdio};

pub struct Probe {
    pub codec: String,
    pub pixel_format: String,
    pub encoding: YuvEncoding,
    pub fps: Option<f64>,
    pub frame_count: Option<u64>,
    /// Of libavfilter, as (major, minor): it tells which options ffmpeg has.
    pub version: (u32, u32),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    streams: Vec<Stream>,
    format: Container,
    library_versions: Vec<Library>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    codec_name: String,
    pix_fmt: String,
    width: u32,
    height: u32,
    color_range: String,
    color_space: String,
    avg_frame_rate: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    duration: String,
}

#[derive(Deserialize)]
struct Library {
    name: String,
    major: u32,
    minor: u32,
}

pub fn probe(url: &OsStr) -> Result<Probe> {
    let output = Command::new("ffprobe")
        .args(["-v", "error", "-of", "json", "-select_streams", "V:0", "-show_streams", "-show_format"])
        .args(["-show_library_versions".as_ref(), url])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_start("ffprobe", error))?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    let last_complaint = complaints.trim().rsplit(": ").next().unwrap_or_default();
    ensure!(output.status.success(), "it is not an image or a video that ffmpeg can read ({last_complaint})");
    let report: Report = serde_json::from_str(&String::from_utf8_lossy(&output.stdout))?;
    // ffmpeg offers to play any text file as terminal art.
    let stream = report.streams.first().filter(|stream| stream.codec_name != "ansi").context("it holds no video")?;
    ensure!(stream.width > 0, "ffmpeg cannot decode its {} frames", stream.codec_name);
    Layout::packed(stream.width, stream.height, Format::Gray, Depth::EIGHT)?;

    let matrix = match stream.color_space.as_str() {
        "bt709" => YuvMatrix::Bt709,
        "bt2020nc" | "bt2020c" => YuvMatrix::Bt2020,
        _ => YuvMatrix::Bt601,
    };
    let fps = parse_rate(&stream.avg_frame_rate);
    let filters = report.library_versions.iter().find(|library| library.name == "libavfilter");
    Ok(Probe {
        codec: stream.codec_name.clone(),
        pixel_format: stream.pix_fmt.clone(),
        encoding: YuvEncoding { is_full_range: stream.color_range == "pc", matrix },
        fps,
        frame_count: fps.zip(report.format.duration.parse::<f64>().ok()).map(|(fps, seconds)| (fps * seconds) as u64),
        version: filters.map_or((0, 0), |library| (library.major, library.minor)),
    })
}

pub fn cannot_start(program: &str, error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound => anyhow!(
            "it is not a PNG, JPEG, TIFF, PNM, BMP or Y4M file, and other formats need {program}; install the ffmpeg package"
        ),
        _ => anyhow!("cannot start {program}: {error}"),
    }
}
