//! Makes an image of samples of any type, in any order.

use super::clip::zeroed;
use super::interpreter::Interpreter;
use super::levels;
use super::still::Still;
use crate::frame::{Depth, Format, Layout};
use anyhow::{Result, bail};
use image::metadata::Orientation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Unsigned,
    Signed,
    Float,
}

/// How a sample is stored.
#[derive(Clone, Copy)]
pub struct SampleType {
    pub kind: NumberKind,
    pub bytes: usize,
    pub is_big_endian: bool,
}

impl SampleType {
    pub fn new(kind: NumberKind, bits: usize, is_big_endian: bool) -> Result<Self> {
        match (kind, bits) {
            (_, 16 | 32 | 64) | (NumberKind::Unsigned | NumberKind::Signed, 8) => {
                Ok(Self { kind, bytes: bits / 8, is_big_endian })
            }
            _ => bail!("{bits}-bit {} samples are not supported", format!("{kind:?}").to_lowercase()),
        }
    }

    /// Whether a frame can hold such samples as they are.
    pub fn is_plain(self) -> bool {
        self.kind == NumberKind::Unsigned && self.bytes <= 2
    }

    /// The bits of the sample with which `bytes` starts.
    #[inline]
    pub fn bits(self, bytes: &[u8]) -> u64 {
        fn load<const N: usize>(bytes: &[u8]) -> u64 {
            let mut word = [0; 8];
            word[..N].copy_from_slice(&bytes[..N]);
            u64::from_le_bytes(word)
        }
        let word = match self.bytes {
            1 => load::<1>(bytes),
            2 => load::<2>(bytes),
            4 => load::<4>(bytes),
            _ => load::<8>(bytes),
        };
        if self.is_big_endian { word.swap_bytes() >> (64 - 8 * self.bytes) } else { word }
    }

    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (NumberKind::Unsigned, _) => bits as f64,
            (NumberKind::Signed, _) => ((bits << unused) as i64 >> unused) as f64,
            (NumberKind::Float, 2) => half::f16::from_bits(bits as u16).to_f64(),
            (NumberKind::Float, 4) => f32::from_bits(bits as u32).into(),
            (NumberKind::Float, _) => f64::from_bits(bits),
        }
    }
}

/// Where an image's samples lie, counted in samples.
#[derive(Clone)]
pub struct Grid {
    pub size: [u32; 2],
    pub number: SampleType,
    /// From a pixel to the one on its right, and to the one below.
    pub steps: [usize; 2],
    /// The first pixel's grey; or its red, green, blue and perhaps alpha.
    pub channels: Vec<usize>,
}

impl Grid {
    /// Each pixel has `samples` side by side, of which the first `used` make the image.
    pub fn interleaved(size: [u32; 2], number: SampleType, samples: usize, used: usize) -> Self {
        Self { size, number, steps: [samples, samples * size[0] as usize], channels: (0..used).collect() }
    }

    /// Each channel is one of several planes that follow each other.
    pub fn planar(size: [u32; 2], number: SampleType, planes: impl IntoIterator<Item = usize>) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let channels = planes.into_iter().map(|plane| plane * width * height).collect();
        Self { size, number, steps: [1, width], channels }
    }

    /// The image, with its samples as they are if a frame can hold them so.
    pub fn read(&self, stored: Vec<u8>, interpreter: &Interpreter) -> Result<Still> {
        if !self.number.is_plain() {
            return self.read_numbers(&stored, |value| value, interpreter);
        }
        let (number, count) = (self.number, self.channels.len());
        let layout = self.layout(count, Depth::bits(8 * number.bytes as u8))?;
        let is_packed = self.steps == [count, count * self.size[0] as usize]
            && self.channels.iter().copied().eq(0..count)
            && stored.len() == layout.byte_len();
        let mut bytes = if is_packed { stored } else { self.gathered(&stored, layout.byte_len())? };
        if number.is_big_endian && number.bytes == 2 {
            bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = u16::from_be_bytes(*word).to_le_bytes());
        }
        Ok(Still { layout, bytes, orientation: Orientation::NoTransforms })
    }

    /// The 16-bit image of what the samples stand for. Alpha is left out, as it has a scale of its own.
    pub fn read_numbers(
        &self,
        stored: &[u8],
        meaning: impl Fn(f64) -> f64,
        interpreter: &Interpreter,
    ) -> Result<Still> {
        let (number, count) = (self.number, self.channels.len().min(3));
        let layout = self.layout(count, Depth::SIXTEEN)?;
        let mut bytes = zeroed(layout.byte_len())?;
        let samples = self.places(count).map(|at| meaning(number.value(number.bits(&stored[at..]))));
        levels::convert(samples, bytes.as_chunks_mut().0, interpreter)?;
        Ok(Still { layout, bytes, orientation: Orientation::NoTransforms })
    }

    fn gathered(&self, stored: &[u8], length: usize) -> Result<Vec<u8>> {
        let (mut bytes, places) = (zeroed(length)?, self.places(self.channels.len()).enumerate());
        match self.number.bytes {
            1 => places.for_each(|(index, at)| bytes[index] = stored[at]),
            _ => places.for_each(|(index, at)| bytes[2 * index..][..2].copy_from_slice(&stored[at..][..2])),
        }
        Ok(bytes)
    }

    /// The first byte of each sample of the first `count` channels, in a frame's order.
    fn places(&self, count: usize) -> impl Iterator<Item = usize> {
        let ([width, height], [across, down]) = (self.size.map(|side| side as usize), self.steps);
        let pixels = (0..height).flat_map(move |y| (0..width).map(move |x| x * across + y * down));
        pixels.flat_map(move |pixel| self.channels[..count].iter().map(move |at| (pixel + at) * self.number.bytes))
    }

    fn layout(&self, channels: usize, depth: Depth) -> Result<Layout> {
        let format = match channels {
            1 => Format::Gray,
            3 => Format::Rgb,
            _ => Format::Rgba,
        };
        Ok(Layout::packed(self.size[0], self.size[1], format, depth)?)
    }
}

/// Refuses a size that no frame can have, before anything is allocated for it.
pub fn checked_size(width: u64, height: u64) -> Result<[u32; 2]> {
    let [width, height] = [width, height].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
    Ok(Layout::packed(width, height, Format::Gray, Depth::EIGHT)?.size())
}
