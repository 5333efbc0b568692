//! Decompresses one strip or tile.

use super::page::Page;
use crate::source::file::clip::CUT_SHORT;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use tiff::tags::CompressionMethod;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

const DAMAGED: &str = "its compressed samples are damaged";

/// Fills `rows` with the first of those of chunk `index`.
pub fn read(file: &mut BufReader<File>, page: &Page, index: usize, rows: &mut [u8]) -> Result<()> {
    let (start, length) = *page.chunks.get(index).context("it lacks some of its strips or tiles")?;
    if (start, length) == (0, 0) {
        // Writers leave out tiles that are empty.
        rows.fill(0);
        return Ok(());
    }
    let in_bit_order = |bytes: &mut [u8]| {
        if page.is_lowest_bit_first {
            bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
    };
    file.seek(SeekFrom::Start(start)).ok().context(CUT_SHORT)?;
    if page.compression == CompressionMethod::None {
        file.read_exact(rows)?;
        in_bit_order(rows);
        return Ok(());
    }
    // No method makes samples longer than this, whatever the directory claims.
    let length = length.min(16 * rows.len() as u64 + (1 << 22));
    let mut packed = Vec::new();
    let is_whole = file.take(length).read_to_end(&mut packed)? as u64 == length;
    in_bit_order(&mut packed);
    let is_filled = match page.compression {
        CompressionMethod::LZW => lzw(&packed, rows),
        CompressionMethod::Deflate | CompressionMethod::OldDeflate => {
            flate2::bufread::ZlibDecoder::new(&packed[..]).read_exact(rows).is_ok()
        }
        CompressionMethod::ZSTD => {
            ruzstd::decoding::StreamingDecoder::new(&packed[..]).is_ok_and(|mut zstd| zstd.read_exact(rows).is_ok())
        }
        CompressionMethod::PackBits => pack_bits(&packed, rows).is_some(),
        // These two make up what is missing, where the others fail.
        CompressionMethod::Fax4 => is_whole && group_4(&packed, page.chunk_size[0], rows).is_some(),
        CompressionMethod::ModernJPEG => is_whole && jpeg(&packed, &page.jpeg_tables, rows)?,
        other => {
            bail!("its compression (number {}) is not supported; save it with LZW, Deflate or ZSTD", other.to_u16())
        }
    };
    ensure!(is_filled, if is_whole { DAMAGED } else { CUT_SHORT });
    Ok(())
}

fn lzw(mut packed: &[u8], mut rows: &mut [u8]) -> bool {
    let options = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    // Some writers end without the code for it.
    let mut decoder = options.with_yield_on_full_buffer(true).build();
    while !rows.is_empty() {
        let step = decoder.decode_bytes(packed, rows);
        (packed, rows) = (&packed[step.consumed_in..], &mut rows[step.consumed_out..]);
        if !matches!(step.status, Ok(weezl::LzwStatus::Ok)) {
            break;
        }
    }
    rows.is_empty()
}

fn pack_bits(mut packed: &[u8], mut rows: &mut [u8]) -> Option<()> {
    while !rows.is_empty() {
        let code = *packed.split_off_first()? as i8;
        if code != i8::MIN {
            let run = rows.split_off_mut(..rows.len().min(usize::from(code.unsigned_abs()) + 1))?;
            match code {
                0.. => run.copy_from_slice(packed.split_off(..run.len())?),
                _ => run.fill(*packed.split_off_first()?),
            }
        }
    }
    Some(())
}

fn group_4(packed: &[u8], width: usize, rows: &mut [u8]) -> Option<()> {
    rows.fill(0);
    let mut rows = rows.chunks_exact_mut(width.div_ceil(8));
    let (width, height) = (width.try_into().ok()?, rows.len().try_into().ok()?);
    fax::decoder::decode_g4(packed.iter().copied(), width, Some(height), |changes| {
        let Some(row) = rows.next() else { return };
        for (x, color) in fax::decoder::pels(changes, width).enumerate() {
            row[x / 8] |= u8::from(color == fax::Color::Black) << (7 - x % 8);
        }
    })
}

/// The page's `tables` are a JPEG file of their own. Joined, one's end marker and the other's start marker go.
fn jpeg(packed: &[u8], tables: &[u8], rows: &mut [u8]) -> Result<bool> {
    let joined = match (tables.split_last_chunk::<2>(), packed.get(2..)) {
        (Some((tables, _)), Some(image)) => &[tables, image].concat(),
        _ => packed,
    };
    let mut decoder = JpegDecoder::new(ZCursor::new(joined));
    decoder.decode_headers().context("bad JPEG data")?;
    if let Some(stored) = decoder.input_colorspace() {
        decoder.set_options(DecoderOptions::default().jpeg_set_out_colorspace(stored));
    }
    let samples = decoder.decode().context("bad JPEG data")?;
    Ok(samples.as_slice().read_exact(rows).is_ok())
}
