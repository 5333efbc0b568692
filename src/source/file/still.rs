//! Reads PNG, BMP, PNM and JPEG files, and turns any still the way a viewer shows it.

use super::clip::{Clip, Decoded, zeroed};
use crate::frame::{Depth, Format, Layout};
use crate::ring::Slots;
use crate::source::jpeg;
use anyhow::{Result, bail, ensure};
use image::codecs::{bmp::BmpDecoder, png::PngDecoder, pnm::PnmDecoder};
use image::metadata::Orientation;
use image::{ColorType, ImageDecoder, Limits};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

/// More than the largest frame takes at the highest quality.
const MAX_JPEG_MEBIBYTES: u64 = 256;

#[derive(Clone, Copy)]
pub enum BitmapKind {
    Png {
        significant_bits: Option<u8>,
    },
    Bmp,
    /// Without the file header, as `.dib` files may be.
    BareBmp,
    Pnm,
}

/// A PNG, BMP or PNM file. Only PNM can hold several images, one after another.
pub struct Bitmap {
    file: Option<BufReader<File>>,
    kind: BitmapKind,
}

impl Bitmap {
    pub fn new(file: BufReader<File>, kind: BitmapKind) -> Self {
        Self { file: Some(file), kind }
    }
}

impl Clip for Bitmap {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        let Some(mut file) = self.file.take() else { return Ok(None) };
        let still = match self.kind {
            BitmapKind::Png { .. } => Still::decode(PngDecoder::with_limits(file, Limits::default())?)?,
            BitmapKind::Bmp => Still::decode(BmpDecoder::new(file)?)?,
            BitmapKind::BareBmp => Still::decode(BmpDecoder::new_without_file_header(file)?)?,
            BitmapKind::Pnm => {
                let decoder = PnmDecoder::new(&mut file)?;
                let max_sample = decoder.header().maximal_sample();
                let still = Still::decode(decoder)?.with_original_scale(max_sample)?;
                if file.fill_buf()?.trim_ascii_start().starts_with(b"P") {
                    let gap = file.buffer().len() - file.buffer().trim_ascii_start().len();
                    file.consume(gap);
                    self.file = Some(file);
                }
                still
            }
        };
        still.into_slot(slots).map(Some)
    }

    fn noted_bits(&self) -> Option<u8> {
        if let BitmapKind::Png { significant_bits } = self.kind { significant_bits } else { None }
    }
}

/// `None` for an animation.
pub fn png_kind(file: &mut BufReader<File>) -> Result<Option<BitmapKind>> {
    let reader = png::Decoder::new_with_limits(&mut *file, png::Limits { bytes: 512 << 20 }).read_info()?;
    let significant_bits = reader.info().sbit.as_ref().and_then(|bits| bits.first().copied());
    let kind = reader.info().animation_control.is_none().then_some(BitmapKind::Png { significant_bits });
    file.rewind()?;
    Ok(kind)
}

/// Goes by the length of the header, its one plane and its bits for each pixel.
pub fn is_bare_bitmap(start: &[u8]) -> bool {
    let planes_at = match start {
        [12, 0, 0, 0, ..] => 8,
        [40 | 52 | 56 | 108 | 124, 0, 0, 0, ..] => 12,
        _ => return false,
    };
    matches!(start.get(planes_at..), Some([1, 0, 1 | 2 | 4 | 8 | 16 | 24 | 32, 0, ..]))
}

pub struct Jpeg(Option<Vec<u8>>);

impl Jpeg {
    pub fn new(mut file: BufReader<File>) -> Result<Self> {
        let fits = file.get_ref().metadata()?.len() <= MAX_JPEG_MEBIBYTES << 20;
        ensure!(fits, "it is larger than the limit of {MAX_JPEG_MEBIBYTES} MiB for a JPEG file");
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self(Some(bytes)))
    }
}

impl Clip for Jpeg {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        let Some(file) = self.0.take() else { return Ok(None) };
        let (slot, layout) = jpeg::Decoder::default().decode(&file, slots)?;
        let mut headers = JpegDecoder::new(ZCursor::new(&file));
        let exif = headers.decode_headers().ok().and_then(|()| headers.exif());
        match exif.and_then(|exif| Orientation::from_exif_chunk(exif)) {
            None | Some(Orientation::NoTransforms) => Ok(Some(Decoded { slot, layout, t_us: None })),
            Some(orientation) => {
                let still = Still { layout, bytes: slot[..layout.byte_len()].to_vec(), orientation };
                drop(slot);
                still.into_slot(slots).map(Some)
            }
        }
    }
}

/// A decoded image in one packed plane, as it was stored.
pub struct Still {
    pub layout: Layout,
    pub bytes: Vec<u8>,
    pub orientation: Orientation,
}

impl Still {
    fn decode(mut decoder: impl ImageDecoder) -> Result<Self> {
        let color = decoder.color_type();
        let (format, depth) = match color {
            ColorType::L8 | ColorType::La8 => (Format::Gray, Depth::EIGHT),
            ColorType::L16 | ColorType::La16 => (Format::Gray, Depth::SIXTEEN),
            ColorType::Rgb8 => (Format::Rgb, Depth::EIGHT),
            ColorType::Rgb16 => (Format::Rgb, Depth::SIXTEEN),
            ColorType::Rgba8 => (Format::Rgba, Depth::EIGHT),
            ColorType::Rgba16 => (Format::Rgba, Depth::SIXTEEN),
            other => bail!("{other:?} pixels are not supported"),
        };
        let (width, height) = decoder.dimensions();
        let layout = Layout::packed(width, height, format, depth)?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut bytes = zeroed(decoder.total_bytes() as usize)?;
        decoder.read_image(&mut bytes)?;
        if format == Format::Gray && color.has_alpha() {
            bytes = bytes.chunks_exact(2 * depth.bytes()).flat_map(|pixel| &pixel[..depth.bytes()]).copied().collect();
        }
        Ok(Self { layout, bytes, orientation })
    }

    /// The PNM decoder stretches 10- and 12-bit samples over 16 bits. Shrinking them again is exact.
    fn with_original_scale(mut self, max_sample: u32) -> Result<Self> {
        ensure!(max_sample < 256 || self.layout.depth() == Depth::SIXTEEN, "a 16-bit PAM file needs a TUPLTYPE line");
        if (256..65_535).contains(&max_sample) {
            for word in self.bytes.as_chunks_mut().0 {
                let sample = (u32::from(u16::from_le_bytes(*word)) * max_sample + 32_767) / 65_535;
                *word = (sample as u16).to_le_bytes();
            }
            let depth = Depth::bits(max_sample.ilog2() as u8 + 1);
            self.layout = Layout::packed(self.layout.width(), self.layout.height(), self.layout.format(), depth)?;
        }
        Ok(self)
    }

    pub fn into_slot(self, slots: &mut Slots) -> Result<Decoded> {
        let stored = self.layout;
        let (transposed, mirror_x, mirror_y) = match self.orientation {
            Orientation::NoTransforms => (false, false, false),
            Orientation::FlipHorizontal => (false, true, false),
            Orientation::FlipVertical => (false, false, true),
            Orientation::Rotate180 => (false, true, true),
            Orientation::Rotate90FlipH => (true, false, false),
            Orientation::Rotate90 => (true, false, true),
            Orientation::Rotate270 => (true, true, false),
            Orientation::Rotate270FlipH => (true, true, true),
        };
        let (width, height) = (stored.width(), stored.height());
        let (shown_width, shown_height) = if transposed { (height, width) } else { (width, height) };
        let layout = Layout::packed(shown_width, shown_height, stored.format(), stored.depth())?
            .with_encoding(stored.encoding());
        let mut slot = slots.take_for(layout.byte_len())?;
        let shown = &mut slot[..layout.byte_len()];
        if self.orientation == Orientation::NoTransforms {
            shown.copy_from_slice(&self.bytes);
        } else {
            let pixel_bytes = stored.row_bytes(0) / width as usize;
            for (index, pixel) in (0..).zip(shown.chunks_exact_mut(pixel_bytes)) {
                let (x, y) = (index % shown_width, index / shown_width);
                let (x, y) = if transposed { (y, x) } else { (x, y) };
                let (x, y) = (if mirror_x { width - 1 - x } else { x }, if mirror_y { height - 1 - y } else { y });
                pixel.copy_from_slice(&self.bytes[(y * width + x) as usize * pixel_bytes..][..pixel_bytes]);
            }
        }
        Ok(Decoded { slot, layout, t_us: None })
    }
}
