//! Reads YUV4MPEG2: a line that describes the stream, then a `FRAME` line before each raw frame.

use super::clip::{Clip, Decoded, parse_rate, time_us};
use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::ring::{Slot, Slots};
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, BufRead, Read};

pub const MAGIC: &str = "YUV4MPEG2";
const FRAME: &[u8] = b"FRAME";
const MAX_LINE: u64 = 4096;

/// A read that fails with [`io::ErrorKind::WouldBlock`] loses nothing, and can be tried again.
pub struct Reader<R> {
    input: R,
    file_bytes: Option<u64>,
    header: Option<Header>,
    frames: u64,
    /// The number and the time of the first frame at the present rate.
    origin: (u64, u64),
    line: Vec<u8>,
    unfinished: Option<Unfinished>,
}

/// A frame whose `FRAME` line has been read.
struct Unfinished {
    header: Header,
    slot: Slot,
    filled: usize,
    skipped: u64,
}

#[derive(Clone, Copy)]
struct Header {
    layout: Layout,
    fps: Option<f64>,
    /// The length of the alpha plane that follows each frame and is not used.
    alpha_bytes: u64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R, file_bytes: Option<u64>) -> Self {
        Self { input, file_bytes, header: None, frames: 0, origin: (0, 0), line: Vec::new(), unfinished: None }
    }

    /// Of the next frame.
    fn time_us(&self) -> Option<u64> {
        Some(self.origin.1.saturating_add(time_us(self.frames - self.origin.0, self.header?.fps?)))
    }

    /// Reads up to the next frame's samples, and returns what describes them. `None` at the end.
    fn find_frame(&mut self) -> Result<Option<Header>> {
        loop {
            (&mut self.input).take(MAX_LINE - self.line.len() as u64).read_until(b'\n', &mut self.line)?;
            let is_frame = match &self.line[..] {
                [] => return Ok(None),
                // A later header comes of streams that were joined end to end.
                line if self.header.is_none() || line.starts_with(MAGIC.as_bytes()) => {
                    let header = Header::parse(line)?;
                    if let Some(t_us) =
                        self.time_us().filter(|_| self.header.is_some_and(|last| last.fps != header.fps))
                    {
                        self.origin = (self.frames, t_us);
                    }
                    self.header = Some(header);
                    false
                }
                b"\n" => false,
                line if line.starts_with(FRAME) && line.ends_with(b"\n") => true,
                line if FRAME.starts_with(line) => bail!(cut_short(self.frames)),
                _ => bail!("it is damaged after {} whole frames: no FRAME line follows", self.frames),
            };
            self.line.clear();
            if is_frame {
                return Ok(self.header);
            }
        }
    }
}

impl Unfinished {
    /// Returns false if the input ends first.
    fn fill(&mut self, input: &mut impl BufRead) -> io::Result<bool> {
        while let rest @ [_, ..] = &mut self.slot[self.filled..self.header.layout.byte_len()] {
            match input.read(rest)? {
                0 => return Ok(false),
                read => self.filled += read,
            }
        }
        while let rest @ 1.. = self.header.alpha_bytes - self.skipped {
            let read = rest.min(input.fill_buf()?.len() as u64);
            if read == 0 {
                return Ok(false);
            }
            input.consume(read as usize);
            self.skipped += read;
        }
        Ok(true)
    }
}

impl<R: BufRead + Send> Clip for Reader<R> {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        let mut frame = match self.unfinished.take() {
            Some(frame) => frame,
            None => {
                let Some(header) = self.find_frame()? else { return Ok(None) };
                Unfinished { header, slot: slots.take_for(header.layout.byte_len())?, filled: 0, skipped: 0 }
            }
        };
        match frame.fill(&mut self.input) {
            Ok(is_whole) => ensure!(is_whole, cut_short(self.frames)),
            Err(error) => {
                self.unfinished = Some(frame);
                return Err(error.into());
            }
        }
        let t_us = self.time_us();
        self.frames += 1;
        Ok(Some(Decoded { slot: frame.slot, layout: frame.header.layout, t_us }))
    }

    fn fps(&self) -> Option<f64> {
        self.header?.fps
    }

    fn frame_count(&self) -> Option<u64> {
        let Header { layout, alpha_bytes, .. } = self.header?;
        Some(self.file_bytes? / ((FRAME.len() + 1 + layout.byte_len()) as u64 + alpha_bytes))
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

fn cut_short(frames: u64) -> String {
    format!("it is cut short after {frames} whole frames")
}
