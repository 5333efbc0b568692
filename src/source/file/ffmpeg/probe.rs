//! Asks `ffprobe` about a video, and about the ffmpeg release that will decode it.

use crate::frame::{Depth, Format, Layout, YuvEncoding, YuvMatrix};
use crate::source::file::clip::parse_rate;
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use std::ffi::OsStr;
use std::io;
use std::process::{Command, Stdio};

/// The rate that ffmpeg gives to what has none.
const ASSUMED_FPS: f64 = 25.0;
/// Bare streams that may or may not state a rate.
const ELEMENTARY: &[&str] = &["h264", "hevc", "vvc", "obu", "av1"];

/// Where frames' times come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Own,
    /// It is video, but states no rate.
    Unstated,
    Stills,
}

pub struct Probe {
    pub container: String,
    pub codec: String,
    pub pixel_format: String,
    pub encoding: YuvEncoding,
    /// How many bits of a sample are significant.
    pub bits: Option<u8>,
    pub timing: Timing,
    pub fps: Option<f64>,
    pub frame_count: Option<u64>,
    /// Of libavfilter, as (major, minor): it tells which options ffmpeg has.
    pub version: (u32, u32),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Probed {
    streams: Vec<ProbedStream>,
    format: Container,
    library_versions: Vec<Library>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbedStream {
    codec_name: String,
    pix_fmt: String,
    width: u32,
    height: u32,
    color_range: String,
    color_space: String,
    avg_frame_rate: String,
    bits_per_raw_sample: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    format_name: String,
    duration: String,
}

#[derive(Deserialize)]
struct Library {
    name: String,
    major: u32,
    minor: u32,
}

fn ask(url: &OsStr, options: &[&str]) -> Result<Probed> {
    let output = Command::new("ffprobe")
        .args(options)
        .args(["-v", "error", "-of", "json", "-select_streams", "V:0", "-show_streams", "-show_format"])
        .args(["-show_library_versions".as_ref(), url])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_start("ffprobe", error))?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    let last_complaint = complaints.trim().rsplit(": ").next().unwrap_or_default();
    ensure!(output.status.success(), "it is not an image or a video that ffmpeg can read ({last_complaint})");
    Ok(serde_json::from_str(&String::from_utf8_lossy(&output.stdout))?)
}

pub fn probe(url: &OsStr) -> Result<Probe> {
    let report = ask(url, &[])?;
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
    let timing = match report.format.format_name.as_str() {
        "mjpeg" | "mjpeg_2000" | "mpjpeg" | "jpeg_pipe" => Timing::Unstated,
        "image2" if stream.codec_name == "mjpeg" => Timing::Unstated,
        name if name.starts_with("image2") || name.ends_with("_pipe") => Timing::Stills,
        name if ELEMENTARY.contains(&name) && fps == Some(ASSUMED_FPS) && takes_any_rate(url) => Timing::Unstated,
        _ => Timing::Own,
    };
    let filters = report.library_versions.iter().find(|library| library.name == "libavfilter");
    Ok(Probe {
        container: report.format.format_name.clone(),
        codec: stream.codec_name.clone(),
        pixel_format: stream.pix_fmt.clone(),
        encoding: YuvEncoding { is_full_range: stream.color_range == "pc", matrix },
        bits: stream.bits_per_raw_sample.parse().ok(),
        timing,
        fps,
        frame_count: fps.zip(report.format.duration.parse::<f64>().ok()).map(|(fps, seconds)| (fps * seconds) as u64),
        version: filters.map_or((0, 0), |library| (library.major, library.minor)),
    })
}

/// A stream's own rate wins over the one that ffmpeg is told to assume.
fn takes_any_rate(url: &OsStr) -> bool {
    let report = ask(url, &["-framerate", "40"]).unwrap_or_default();
    report.streams.first().is_some_and(|stream| parse_rate(&stream.avg_frame_rate) == Some(40.0))
}

pub fn cannot_start(program: &str, error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound => anyhow!(
            "it is not a PNG, JPEG, TIFF, PNM, BMP, FITS or Y4M file, and other formats need {program}; install the ffmpeg package"
        ),
        _ => anyhow!("cannot start {program}: {error}"),
    }
}
