//! Files whose 16-bit samples hold fewer bits: `source.bits`, and the signs that it is needed.

use super::clip::Decoded;
use super::interpreter::{Doubt, Interpreter};
use crate::frame::{Depth, Format, Layout};
use anyhow::{Result, bail};
use std::collections::BTreeSet;

/// Follows a source's frames.
#[derive(Default)]
pub struct DepthWatch {
    seen: Survey,
    /// Whether the frames have shown all that they can.
    is_settled: bool,
}

impl DepthWatch {
    /// Whether [`Self::apply`] would read the samples of such a frame.
    pub fn reads(&self, layout: &Layout, interpreter: &Interpreter) -> bool {
        match interpreter.reading.depth() {
            Some(depth) => is_deeper(layout, depth),
            None => layout.depth() == Depth::SIXTEEN && !self.is_settled,
        }
    }

    /// Gives the frame the depth that `source.bits` states, or warns if it looks as though that should be set.
    pub fn apply(&mut self, frame: &mut Decoded, noted_bits: Option<u8>, interpreter: &Interpreter) -> Result<()> {
        let own = frame.layout.depth().bits;
        match (interpreter.reading.depth(), self.reads(&frame.layout, interpreter)) {
            (Some(depth), true) => frame.layout = narrow(&frame.layout, &mut frame.slot, depth)?,
            (Some(depth), false) if depth.bits != own => {
                let message = format_args!("it keeps its own {own} bits, although source.bits is {}", depth.bits);
                interpreter.warn_once(Doubt::Depth, message);
            }
            (None, true) => self.watch(frame, noted_bits, interpreter),
            _ => {}
        }
        Ok(())
    }

    fn watch(&mut self, frame: &Decoded, noted_bits: Option<u8>, interpreter: &Interpreter) {
        // Chroma says nothing of clipping.
        self.seen = rows(&frame.layout, &frame.slot, 1).fold(self.seen, |seen, row| seen.and(row, &frame.layout));
        let Survey { peak, set_bits } = self.seen;
        let noted = noted_bits.filter(|bits| (8..16).contains(bits)).and_then(|bits| {
            alignments(bits).into_iter().find(|&depth| misfit(&frame.layout, &frame.slot, depth).is_none())
        });
        let clipped = (8..16).flat_map(alignments).find(|&depth| peak == mask(depth) && set_bits == peak);
        let (depth, evidence) = match (noted, clipped) {
            (Some(depth), _) => (depth, "it says that it holds".to_owned()),
            (None, Some(depth)) => (depth, format!("its peak of {peak} suggests that it is clipped at")),
            (None, None) if interpreter.reading.bit_shift.is_some_and(|shift| shift > 0) => {
                interpreter
                    .warn_once(Doubt::Depth, format_args!("source.bit_shift needs source.bits to act on a file"));
                self.is_settled = true;
                return;
            }
            (None, None) => {
                // With both the top and the bottom bit in use, no fewer than 16 will do.
                self.is_settled = set_bits & 0x8001 == 0x8001;
                return;
            }
        };
        let (bits, keys) = (depth.bits, settings_for(depth));
        let message = format_args!("{evidence} {bits} bits, but full scale and `saturated` go by 16; set {keys}");
        interpreter.warn_once(Doubt::Depth, message);
        self.is_settled = true;
    }
}

/// Whether `source.bits` has anything to say about such frames. Those with a shift have been told already.
pub fn is_deeper(layout: &Layout, depth: Depth) -> bool {
    layout.depth().bits > depth.bits && layout.depth().shift == 0
}

/// The layout of the same frame at `depth`, which all its samples must fit.
pub fn narrow(layout: &Layout, bytes: &mut [u8], depth: Depth) -> Result<Layout> {
    if let Some(sample) = misfit(layout, bytes, depth) {
        let mut others = (depth.bits..16).flat_map(alignments);
        let advice = match others.find(|&other| misfit(layout, bytes, other).is_none()) {
            Some(other) => format!("this frame fits {}", settings_for(other)),
            None => "this frame uses all 16 bits".to_owned(),
        };
        bail!("its sample of {sample} does not fit {}; {advice}", settings_for(depth));
    }
    let ([width, height], format) = (layout.size(), layout.format());
    if depth.bits > 8 {
        return Ok(Layout::with_planes(width, height, format, depth, layout.planes())?.with_encoding(layout.encoding()));
    }
    let words = rows(layout, bytes, format.plane_count()).flatten();
    let samples: Vec<u8> = words.map(|word| (u16::from_le_bytes(*word) >> depth.shift) as u8).collect();
    bytes[..samples.len()].copy_from_slice(&samples);
    Ok(Layout::packed(width, height, format, Depth::EIGHT)?.with_encoding(layout.encoding()))
}

/// Whether the image was widened to 16 bits, as captured backgrounds are, rather than stored at `depth`.
///
/// A dark one also fits `depth` as it is. Then its notes decide, or else its having too many values for chance.
pub fn is_widened(layout: &Layout, bytes: &[u8], depth: Depth, noted_bits: Option<u8>) -> bool {
    const TOO_MANY_FOR_CHANCE: usize = 8;
    let is_from =
        |bits| layout.depth() == Depth::SIXTEEN && samples(layout, bytes).all(|word| is_stretched(word, bits));
    let mut values = BTreeSet::new();
    let mut is_varied =
        || samples(layout, bytes).any(|word| values.insert(word) && values.len() == TOO_MANY_FOR_CHANCE);
    noted_bits.is_some_and(|bits| (8..16).contains(&bits) && is_from(bits))
        || is_from(depth.bits) && (misfit(layout, bytes, depth).is_some() || is_varied())
}

/// A sample that would lose something at `depth`.
fn misfit(layout: &Layout, bytes: &[u8], depth: Depth) -> Option<u16> {
    let all_rows = rows(layout, bytes, layout.format().plane_count());
    if all_rows.fold(Survey::default(), |seen, row| seen.and(row, layout)).set_bits & !mask(depth) == 0 {
        return None;
    }
    let is_at_top = depth.bits + depth.shift == 16;
    samples(layout, bytes).find(|&word| word & !mask(depth) != 0 && !(is_at_top && is_stretched(word, depth.bits)))
}

/// Whether the bits below the top `bits` follow from them: repeated, or by scaling to 65535.
fn is_stretched(word: u16, bits: u8) -> bool {
    let (value, full_scale) = (u32::from(word >> (16 - bits)), u32::from(Depth::bits(bits).full_scale()));
    let repeated = (value << bits | value) >> (2 * bits - 16);
    [repeated, value * 65_535 / full_scale, (value * 65_535 + full_scale / 2) / full_scale].contains(&word.into())
}

/// At the bottom of the word, and at its top.
fn alignments(bits: u8) -> [Depth; 2] {
    [Depth::bits(bits), Depth { bits, shift: 16 - bits }]
}

fn mask(depth: Depth) -> u16 {
    depth.full_scale() << depth.shift
}

fn settings_for(Depth { bits, shift }: Depth) -> String {
    match shift {
        0 => format!("source.bits = {bits}"),
        _ => format!("source.bits = {bits} with source.bit_shift = {shift}"),
    }
}

fn rows<'a>(layout: &'a Layout, bytes: &'a [u8], planes: usize) -> impl Iterator<Item = &'a [[u8; 2]]> {
    (0..planes).flat_map(move |plane| (0..layout.rows(plane)).map(move |y| bytes[layout.row(plane, y)].as_chunks().0))
}

/// All but alpha, which is opaque at 65535 whatever the colours hold.
fn samples<'a>(layout: &'a Layout, bytes: &'a [u8]) -> impl Iterator<Item = u16> {
    let words = rows(layout, bytes, layout.format().plane_count()).flatten().enumerate();
    let colors = words.filter(|(index, _)| layout.format() != Format::Rgba || index % 4 < 3);
    colors.map(|(_, word)| u16::from_le_bytes(*word))
}

#[derive(Clone, Copy, Default)]
struct Survey {
    peak: u16,
    /// Those that are set in any sample.
    set_bits: u16,
}

impl Survey {
    fn and(self, row: &[[u8; 2]], layout: &Layout) -> Self {
        let add = |seen: Self, word: &[u8; 2]| {
            let word = u16::from_le_bytes(*word);
            Self { peak: seen.peak.max(word), set_bits: seen.set_bits | word }
        };
        match layout.format() {
            Format::Rgba => row.chunks_exact(4).flat_map(|pixel| &pixel[..3]).fold(self, add),
            _ => row.iter().fold(self, add),
        }
    }
}
