//! Puts a page's strips or tiles together, with each sample in whole bytes.

use super::codec;
use super::page::Page;
use crate::source::file::clip::zeroed;
use crate::source::file::grid::{Grid, NumberKind, SampleType};
use anyhow::{Result, ensure};
use std::fs::File;
use std::io::BufReader;
use tiff::tags::Predictor;

/// The largest frame in double-precision RGBA.
const MAX_GIBIBYTES: usize = 2;

/// The `wanted` samples of each pixel, as the channels of a grid.
pub fn read(file: &mut BufReader<File>, page: &Page, wanted: &[usize]) -> Result<(Grid, Vec<u8>)> {
    let is_packed = page.kind == NumberKind::Unsigned && page.bits < 16 && page.bits != 8;
    let number = match page.predictor {
        _ if is_packed => SampleType::new(page.kind, page.bits.next_multiple_of(8), false)?,
        Predictor::FloatingPoint => SampleType::new(page.kind, page.bits, true)?,
        Predictor::Horizontal => SampleType::new(page.kind, page.bits, false)?,
        _ => SampleType::new(page.kind, page.bits, page.is_big_endian)?,
    };
    ensure!(!is_packed || page.predictor == Predictor::None, "{}-bit samples cannot have a predictor", page.bits);
    let (grid, planes, per_pixel) = match page.is_planar {
        true => (Grid::planar(page.size, number, 0..wanted.len()), wanted, 1),
        false => {
            let grid = Grid { channels: wanted.to_vec(), ..Grid::interleaved(page.size, number, page.samples, 0) };
            (grid, &[0][..], page.samples)
        }
    };
    let ([width, height], [chunk_width, chunk_height]) = (page.size.map(|side| side as usize), page.chunk_size);
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let pixel_bytes = per_pixel * number.bytes;
    let padded = [across * chunk_width, height, pixel_bytes, planes.len()].into_iter().fold(1, usize::saturating_mul);
    ensure!(padded <= MAX_GIBIBYTES << 30, "its samples take more than the limit of {MAX_GIBIBYTES} GiB");

    let (row_bytes, chunk_row_bytes) = (width * pixel_bytes, (chunk_width * per_pixel * page.bits).div_ceil(8));
    let mut stored = zeroed(planes.len() * height * row_bytes)?;
    let is_in_place = chunk_width == width && !is_packed;
    let mut chunk = zeroed(if is_in_place { 0 } else { chunk_height.min(height) * chunk_row_bytes })?;
    for (plane, bytes) in planes.iter().zip(stored.chunks_exact_mut(height * row_bytes)) {
        for (band, rows) in bytes.chunks_mut(chunk_height.min(height) * row_bytes).enumerate() {
            let first = (plane * down + band) * across;
            if is_in_place {
                codec::read(file, page, first, rows)?;
                rows.chunks_exact_mut(row_bytes).for_each(|row| undo_predictor(page, per_pixel, row));
                continue;
            }
            let chunk = &mut chunk[..rows.len() / row_bytes * chunk_row_bytes];
            for column in 0..across {
                codec::read(file, page, first + column, chunk)?;
                let part = column * chunk_width * pixel_bytes..row_bytes.min((column + 1) * chunk_width * pixel_bytes);
                for (from, row) in chunk.chunks_exact_mut(chunk_row_bytes).zip(rows.chunks_exact_mut(row_bytes)) {
                    undo_predictor(page, per_pixel, from);
                    match is_packed {
                        true => unpack(from, page.bits, &mut row[part.clone()]),
                        false => row[part.clone()].copy_from_slice(&from[..part.len()]),
                    }
                }
            }
        }
    }
    Ok((grid, stored))
}

/// Whatever the file's byte order, packed samples start at the highest bit.
fn unpack(packed: &[u8], bits: usize, samples: &mut [u8]) {
    let (mut bytes, mut held, mut count) = (packed.iter(), 0u32, 0);
    for sample in samples.chunks_exact_mut(bits.div_ceil(8)) {
        while count < bits {
            (held, count) = (held << 8 | u32::from(*bytes.next().unwrap_or(&0)), count + 8);
        }
        count -= bits;
        sample.iter_mut().zip((held >> count & ((1 << bits) - 1)).to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }
}

/// Sums of differences come out little-endian, and floats whose bytes were sorted by rank big-endian.
fn undo_predictor(page: &Page, per_pixel: usize, row: &mut [u8]) {
    match (page.predictor, page.bits / 8) {
        (Predictor::Horizontal, 1) => accumulate::<1>(row, per_pixel, false),
        (Predictor::Horizontal, 2) => accumulate::<2>(row, per_pixel, page.is_big_endian),
        (Predictor::Horizontal, 4) => accumulate::<4>(row, per_pixel, page.is_big_endian),
        (Predictor::Horizontal, _) => accumulate::<8>(row, per_pixel, page.is_big_endian),
        (Predictor::FloatingPoint, bytes) => {
            accumulate::<1>(row, per_pixel, false);
            for (rank, ranked) in row.to_vec().chunks_exact(row.len() / bytes).enumerate() {
                row[rank..].iter_mut().step_by(bytes).zip(ranked).for_each(|(to, byte)| *to = *byte);
            }
        }
        _ => {}
    }
}

fn accumulate<const N: usize>(row: &mut [u8], per_pixel: usize, is_big_endian: bool) {
    let samples = row.as_chunks_mut::<N>().0;
    for channel in 0..per_pixel {
        let mut sum = 0u64;
        for sample in samples[channel..].iter_mut().step_by(per_pixel) {
            if is_big_endian {
                sample.reverse();
            }
            let mut word = [0; 8];
            word[..N].copy_from_slice(sample);
            sum = sum.wrapping_add(u64::from_le_bytes(word));
            sample.copy_from_slice(&sum.to_le_bytes()[..N]);
        }
    }
}
