//! Reads YUV4MPEG2: a line that describes the stream, then a `FRAME` line before each raw frame.

use super::{Clip, Decoded, parse_rate, time_us};
use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::ring::Slots;
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, BufRead, Read};

pub const MAGIC: &str = "YUV4MPEG2";
const FRAME: &[u8] = b"FRAME";
const MAX_LINE: u64 = 4096;

pub struct Reader<R> {
    input: R,
    header: Header,
    frames: u64,
    frame_count: Option<u64>,
    line: Vec<u8>,
}

struct Header {
    layout: Layout,
    fps: Option<f64>,
    /// The length of the alpha plane that follows each frame and is not used.
    alpha_bytes: u64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(mut input: R, file_bytes: Option<u64>) -> Result<Self> {
        let mut line = Vec::new();
        read_line(&mut input, &mut line)?;
        ensure!(!line.is_empty(), "it is empty");
        let header = Header::parse(&line)?;
        let frame_bytes = (FRAME.len() + 1 + header.layout.byte_len()) as u64 + header.alpha_bytes;
        Ok(Self { input, header, frames: 0, frame_count: file_bytes.map(|bytes| bytes / frame_bytes), line })
    }

    /// Reads up to the next frame's samples, or returns false at the end.
    fn find_frame(&mut self) -> Result<bool> {
        loop {
            read_line(&mut self.input, &mut self.line)?;
            match &self.line[..] {
                [] => return Ok(false),
                b"\n" => {}
                line if line.starts_with(FRAME) && line.ends_with(b"\n") => return Ok(true),
                // Streams that were joined end to end.
                line if line.starts_with(MAGIC.as_bytes()) => self.header = Header::parse(line)?,
                line if FRAME.starts_with(line) => bail!(cut_short(self.frames)),
                _ => bail!("it is damaged after {} whole frames: no FRAME line follows", self.frames),
            }
        }
    }
}

impl<R: BufRead + Send> Clip for Reader<R> {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        if !self.find_frame()? {
            return Ok(None);
        }
        let Header { layout, fps, alpha_bytes } = self.header;
        let mut slot = slots.take_for(layout.byte_len())?;
        match self.input.read_exact(&mut slot[..layout.byte_len()]) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!(cut_short(self.frames)),
            outcome => outcome?,
        }
        let skipped = io::copy(&mut (&mut self.input).take(alpha_bytes), &mut io::sink())?;
        ensure!(skipped == alpha_bytes, cut_short(self.frames));
        let t_us = fps.map(|fps| time_us(self.frames, fps));
        self.frames += 1;
        Ok(Some(Decoded { slot, layout, t_us }))
    }

    fn fps(&self) -> Option<f64> {
        self.header.fps
    }

    fn frame_count(&self) -> Option<u64> {
        self.frame_count
    }
}

impl Header {
    fn parse(line: &[u8]) -> Result<Self> {
        let line = String::from_utf8_lossy(line);
        ensure!(line.starts_with(MAGIC), "it is not Y4M; `ffmpeg -i VIDEO -f yuv4mpegpipe -` converts to that");
        ensure!(line.ends_with('\n'), "its Y4M header has no end");
        let tag = |name: &str| line.split_ascii_whitespace().skip(1).find_map(|word| word.strip_prefix(name));
        let side = |name: &str, meaning: &str| {
            let text = tag(name).with_context(|| format!("its Y4M header gives no {meaning}"))?;
            text.parse::<u32>().ok().with_context(|| format!("its Y4M header gives a {meaning} of {text:?}"))
        };
        let (width, height) = (side("W", "width")?, side("H", "height")?);
        let sampling = tag("C").or_else(|| tag("XYSCSS=")).unwrap_or("420").to_ascii_lowercase();
        let (format, depth) =
            parse_sampling(&sampling).with_context(|| format!("the Y4M layout {sampling:?} is not supported"))?;
        // Y4M cannot name a matrix, and ffmpeg reads it as BT.601.
        let is_full_range = tag("XCOLORRANGE=").is_some_and(|range| range.eq_ignore_ascii_case("full"));
        let encoding = YuvEncoding { is_full_range, ..YuvEncoding::JPEG };
        let layout = Layout::packed(width, height, format, depth)?.with_encoding(encoding);
        let alpha_bytes = if sampling.ends_with("alpha") { u64::from(width) * u64::from(height) } else { 0 };
        Ok(Self { layout, fps: tag("F").and_then(parse_rate), alpha_bytes })
    }
}

/// A name such as `mono`, `mono12`, `420mpeg2` or `422p10`.
pub fn parse_sampling(name: &str) -> Option<(Format, Depth)> {
    let planar = |x_shift, y_shift| Format::Planar { x_shift, y_shift };
    let families = [
        ("mono", Format::Gray),
        ("410", planar(2, 2)),
        ("411", planar(2, 0)),
        ("420", planar(1, 1)),
        ("422", planar(1, 0)),
        ("440", planar(0, 1)),
        ("444", planar(0, 0)),
    ];
    let (format, variant) = families.iter().find_map(|&(family, format)| Some((format, name.strip_prefix(family)?)))?;
    let bits = match variant {
        "" | "p" | "jpeg" | "mpeg2" | "paldv" | "alpha" => 8,
        bits => bits.strip_prefix('p').unwrap_or(bits).parse().ok().filter(|bits| (8..=16).contains(bits))?,
    };
    Some((format, Depth::bits(bits)))
}

fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    line.clear();
    input.take(MAX_LINE).read_until(b'\n', line).map(drop)
}

fn cut_short(frames: u64) -> String {
    format!("it is cut short after {frames} whole frames")
}
