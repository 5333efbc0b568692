//! Turns a page's samples into grey or colour.

use super::notes::{Notes, Software};
use super::page::Page;
use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::source::file::clip::zeroed;
use crate::source::file::grid::{Grid, NumberKind};
use crate::source::file::interpreter::{Doubt, Interpreter};
use crate::source::file::still::Still;
use anyhow::{Result, bail, ensure};
use tiff::tags::PhotometricInterpretation as Stated;

#[derive(Clone, Copy, PartialEq)]
enum Interpretation {
    Stored,
    Inverted,
    Palette,
    Inks,
    Yuv,
}

pub struct Colors {
    model: Interpretation,
    /// Which of a pixel's samples it takes.
    pub samples: Vec<usize>,
}

impl Colors {
    pub fn of(page: &Page, notes: &Notes, interpreter: &Interpreter) -> Result<Self> {
        let is_plain = page.kind == NumberKind::Unsigned && page.bits <= 16;
        let is_gray = matches!(page.interpretation, Stated::BlackIsZero | Stated::WhiteIsZero);
        // A microscope's colour table, or ImageJ's inverted one, is only a way to show the values.
        let (model, used) = match (page.interpretation, page.samples) {
            (Stated::WhiteIsZero, _) if is_plain && notes.writer != Software::ImageJ => (Interpretation::Inverted, 1),
            (Stated::BlackIsZero, 3) => (Interpretation::Stored, 3),
            _ if is_gray => (Interpretation::Stored, 1),
            (Stated::RGBPalette, _) if notes.writer != Software::Other => (Interpretation::Stored, 1),
            (Stated::RGBPalette, _) if is_plain && !page.palette.is_empty() => (Interpretation::Palette, 1),
            (Stated::RGB, samples @ 3..) => {
                (Interpretation::Stored, if samples == 4 || samples > 4 && page.has_alpha { 4 } else { 3 })
            }
            (Stated::CMYK, 4..) if is_plain => (Interpretation::Inks, 4),
            (Stated::YCbCr, 3..) if is_plain && page.bits == 8 => (Interpretation::Yuv, 3),
            (stated, samples) => bail!("{stated:?} pixels of {samples} {}-bit samples are not supported", page.bits),
        };
        let channels = match page.samples - usize::from(page.has_alpha) {
            channels if is_gray || page.interpretation == Stated::RGB => channels,
            _ => 1,
        };
        let is_chosen = interpreter.reading.channel.is_some() && !notes.has_channels();
        if channels > 1 && is_chosen || is_gray && channels > 3 {
            return Ok(Self { model, samples: vec![interpreter.choose_channel(channels as u64)? as usize] });
        }
        if channels > 1 && used == 1 {
            let message = format_args!("the first of its {channels} channels is read; source.channel chooses");
            interpreter.warn_once(Doubt::OtherChannels, message);
        } else if channels > 1 && notes.has_channel_planes {
            let message = format_args!("its channels are stored and read as colours; source.channel chooses one");
            interpreter.warn_once(Doubt::OtherChannels, message);
        }
        Ok(Self { model, samples: (0..used).collect() })
    }

    pub fn paint(&self, page: &Page, grid: &Grid, stored: Vec<u8>, interpreter: &Interpreter) -> Result<Still> {
        let mut still = grid.read(stored, interpreter)?;
        let (mut format, mut depth) = (still.layout.format(), still.layout.depth());
        if grid.number.is_plain() {
            depth = Depth::bits(page.bits.max(8) as u8);
            let (most, full_scale) = ((1 << page.bits) - 1, u32::from(depth.full_scale()));
            if page.bits < 8 && self.model != Interpretation::Palette {
                still.bytes.iter_mut().for_each(|byte| *byte = ((u32::from(*byte) * 255 + most / 2) / most) as u8);
            }
            match self.model {
                Interpretation::Stored => {}
                Interpretation::Yuv => format = Format::Yuv,
                Interpretation::Inverted => {
                    let mask = depth.full_scale().to_le_bytes().into_iter().take(depth.bytes()).cycle();
                    still.bytes.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
                }
                Interpretation::Inks => {
                    format = Format::Rgb;
                    still.bytes = recolored(&still, depth, |inks, channel| {
                        let left_by = |ink| full_scale - sample(inks, depth, ink);
                        (left_by(channel) * left_by(3) + full_scale / 2) / full_scale
                    })?;
                }
                Interpretation::Palette => {
                    ensure!(page.palette.len() >= 3, "its palette has no colours");
                    // Some writers store 8-bit colours where 16-bit ones belong.
                    let shift = if page.palette.iter().any(|&color| color > 255) { 8 } else { 0 };
                    still.bytes = recolored(&still, Depth::EIGHT, |index, channel| {
                        let color = page.palette.get((channel << page.bits) + sample(index, depth, 0) as usize);
                        color.map_or(0, |&color| u32::from(color >> shift))
                    })?;
                    (format, depth) = (Format::Rgb, Depth::EIGHT);
                }
            }
        }
        still.layout = Layout::packed(page.size[0], page.size[1], format, depth)?.with_encoding(YuvEncoding::JPEG);
        Ok(still)
    }
}

fn sample(pixel: &[u8], depth: Depth, index: usize) -> u32 {
    match depth.bytes() {
        1 => pixel[index].into(),
        _ => u16::from_le_bytes([pixel[2 * index], pixel[2 * index + 1]]).into(),
    }
}

/// RGB at `depth`, from each pixel's bytes and the channel's number.
fn recolored(still: &Still, depth: Depth, color: impl Fn(&[u8], usize) -> u32) -> Result<Vec<u8>> {
    let pixels = still.bytes.chunks_exact(still.layout.row_bytes(0) / still.layout.width() as usize);
    let mut bytes = zeroed(pixels.len() * 3 * depth.bytes())?;
    for (pixel, rgb) in pixels.zip(bytes.chunks_exact_mut(3 * depth.bytes())) {
        for (channel, sample) in rgb.chunks_exact_mut(depth.bytes()).enumerate() {
            sample.copy_from_slice(&color(pixel, channel).to_le_bytes()[..depth.bytes()]);
        }
    }
    Ok(bytes)
}
