//! FITS: units of a header and data, each padded to whole blocks. A header is cards of `KEYWORD = value / comment`.

use super::header::{Array, Headers, Meaning};
use crate::source::file::clip::CUT_SHORT;
use crate::source::file::grid::{Grid, NumberKind, SampleType, checked_size};
use crate::source::file::interpreter::{Doubt, Interpreter};
use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::str::FromStr;

pub const MAGIC: &[u8] = b"SIMPLE  =";
const EXTENSION: &[u8] = b"XTENSION=";
const BLOCK: u64 = 2880;
const CARD: usize = 80;
const MAX_CARDS: usize = 100_000;

#[derive(Default)]
pub struct Fits {
    next_unit: u64,
    /// The name and axes of the first image. Others, such as its errors or flags, are not later moments of it.
    first: Option<(String, Vec<u64>)>,
}

impl Headers for Fits {
    fn next(&mut self, file: &mut BufReader<File>, interpreter: &Interpreter) -> Result<Option<Array>> {
        loop {
            file.seek(SeekFrom::Start(self.next_unit))?;
            let start = file.fill_buf()?;
            if ![MAGIC, EXTENSION]
                .iter()
                .any(|magic| !start.is_empty() && start.iter().zip(*magic).all(|(a, b)| a == b))
            {
                ensure!(self.first.is_some(), "it is a FITS file without an image");
                return Ok(None);
            }
            let cards = Cards::read(file)?;
            let (axes, data) = (cards.axes()?, file.stream_position()?.next_multiple_of(BLOCK));
            let end =
                cards.data_bytes(&axes)?.and_then(|bytes| bytes.checked_add(data)?.checked_next_multiple_of(BLOCK));
            self.next_unit = end.filter(|&end| end < 1 << 62).context("its FITS header gives an impossible size")?;
            ensure!(
                cards.text("ZIMAGE") != "T" || self.first.is_some(),
                "its FITS image is tile-compressed; funpack unpacks it"
            );
            if !matches!(cards.text("XTENSION"), "" | "IMAGE") || axes.len() < 2 || axes.contains(&0) {
                continue;
            }
            let (name, array) = (cards.text("EXTNAME").to_owned(), cards.array(&axes, interpreter));
            let identity = (name, axes);
            if *self.first.get_or_insert_with(|| identity.clone()) == identity {
                file.seek(SeekFrom::Start(data))?;
                return array.map(Some);
            }
            let message = format_args!("images with another name or size than the first are left out: {identity:?}");
            interpreter.warn_once(Doubt::OtherImages, message);
        }
    }
}

/// Values by keyword, without their quotes and comments.
struct Cards(BTreeMap<String, String>);

impl Cards {
    fn read(file: &mut impl Read) -> Result<Self> {
        let (mut cards, mut card) = (BTreeMap::new(), [0; CARD]);
        for _ in 0..MAX_CARDS {
            file.read_exact(&mut card).ok().context(CUT_SHORT)?;
            let [keyword, rest] = [&card[..8], &card[8..]].map(String::from_utf8_lossy);
            if keyword.trim() == "END" {
                return Ok(Self(cards));
            }
            if let Some(value) = rest.strip_prefix('=').map(str::trim) {
                let value = value.strip_prefix('\'').map_or(value.split('/').next(), |text| text.split('\'').next());
                cards.entry(keyword.trim().to_owned()).or_insert(value.unwrap_or_default().trim().to_owned());
            }
        }
        bail!("its FITS header is longer than the limit of {MAX_CARDS} cards")
    }

    fn text(&self, keyword: &str) -> &str {
        self.0.get(keyword).map_or("", String::as_str)
    }

    fn optional<T: FromStr>(&self, keyword: &str) -> Result<Option<T>> {
        let Some(text) = Some(self.text(keyword)).filter(|text| !text.is_empty()) else { return Ok(None) };
        // Fortran writes a double's exponent with a D.
        let number = text.replace(['D', 'd'], "E").parse().ok();
        number.map(Some).with_context(|| format!("its FITS header gives {text:?} for {keyword}"))
    }

    fn required<T: FromStr>(&self, keyword: &str) -> Result<T> {
        self.optional(keyword)?.with_context(|| format!("its FITS header gives no {keyword}"))
    }

    /// The width comes first.
    fn axes(&self) -> Result<Vec<u64>> {
        (1..=self.required::<u16>("NAXIS")?).map(|axis| self.required(&format!("NAXIS{axis}"))).collect()
    }

    /// `None` if they are too many to count.
    fn data_bytes(&self, axes: &[u64]) -> Result<Option<u64>> {
        let (bits, heap) = (self.required::<i8>("BITPIX")?.unsigned_abs(), self.optional("PCOUNT")?.unwrap_or(0));
        let samples = axes.iter().try_fold(u64::from(!axes.is_empty()), |product, &axis| product.checked_mul(axis));
        Ok(samples.and_then(|samples| samples.checked_add(heap)?.checked_mul(u64::from(bits / 8))))
    }

    fn array(&self, axes: &[u64], interpreter: &Interpreter) -> Result<Array> {
        let (size, bits) = (checked_size(axes[0], axes[1])?, self.required::<i8>("BITPIX")?);
        let (zero, scale) = (self.optional("BZERO")?.unwrap_or(0.0), self.optional("BSCALE")?.unwrap_or(1.0));
        let blank = if bits > 0 { self.optional("BLANK")? } else { None };
        let linear = Meaning::Linear { zero, scale, blank };
        let (kind, meaning) = match (bits, zero, scale, blank) {
            (8, 0.0, 1.0, None) => (NumberKind::Unsigned, Meaning::Stored),
            (16.., _, 1.0, None) if zero == 2f64.powi(i32::from(bits) - 1) => {
                (NumberKind::Unsigned, Meaning::TopBitFlipped)
            }
            (8, ..) => (NumberKind::Unsigned, linear),
            (0.., ..) => (NumberKind::Signed, linear),
            _ => (NumberKind::Float, linear),
        };
        let samples = match axes.get(2) {
            Some(&planes @ (3 | 4)) if self.text("CTYPE3").starts_with("RGB") => planes,
            _ => 1,
        };
        let planes = match interpreter.reading.channel {
            Some(_) if samples > 1 => vec![interpreter.choose_channel(samples)? as usize],
            _ => (0..samples as usize).collect(),
        };
        let grid = Grid::planar(size, SampleType::new(kind, bits.unsigned_abs().into(), true)?, planes);
        let frames = axes[2..].iter().product::<u64>() / samples;
        Ok(Array { grid, samples: samples as usize, frames, meaning, orientation: Orientation::NoTransforms })
    }
}
