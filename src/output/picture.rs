//! Encodes pictures in the format that a file's name asks for.

use crate::backend::cpu::pixel_values;
use crate::frame::Layout;
use crate::ring::Slot;
use anyhow::{Context, Result};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma};
use std::io::Cursor;
use std::path::Path;

const JPEG_QUALITY: u8 = 95;

/// By extension.
const FORMATS: [(&str, ImageFormat); 8] = [
    ("png", ImageFormat::Png),
    ("jpg", ImageFormat::Jpeg),
    ("jpeg", ImageFormat::Jpeg),
    ("tif", ImageFormat::Tiff),
    ("tiff", ImageFormat::Tiff),
    ("bmp", ImageFormat::Bmp),
    ("pgm", ImageFormat::Pnm),
    ("ppm", ImageFormat::Pnm),
];

/// An extension that a picture can be saved under.
#[derive(Clone, Copy)]
pub struct PictureFormat(&'static str, ImageFormat);

impl PictureFormat {
    pub const PNG: Self = Self(FORMATS[0].0, FORMATS[0].1);
    pub const JPEG: Self = Self(FORMATS[1].0, FORMATS[1].1);

    /// PNG, unless the name says otherwise. An error says that it names a format that is not written.
    pub fn of(path: &Path) -> Result<Self, String> {
        let extension = path.extension().unwrap_or_default();
        match FORMATS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)) {
            Some(&(known, format)) => Ok(Self(known, format)),
            None if ImageFormat::from_extension(extension).is_none() => Ok(Self::PNG),
            None => Err(format!("{} must end in {}", path.display(), FORMATS.map(|(known, _)| known).join(", "))),
        }
    }

    /// JPEG and BMP hold 8 bits, PGM grey and PPM colour. The others keep the picture as it is.
    pub fn encode(self, picture: DynamicImage) -> Result<Vec<u8>> {
        let (mut bytes, is_deep) = (Vec::new(), picture.as_luma16().is_some());
        match self {
            Self(_, ImageFormat::Jpeg) => {
                let (width, height) = (picture.width() as u16, picture.height() as u16);
                let (samples, color) = match picture.color().has_color() {
                    true => (picture.into_rgb8().into_raw(), jpeg_encoder::ColorType::Rgb),
                    false => (picture.into_luma8().into_raw(), jpeg_encoder::ColorType::Luma),
                };
                jpeg_encoder::Encoder::new(&mut bytes, JPEG_QUALITY).encode(&samples, width, height, color)?;
            }
            Self(extension, ImageFormat::Pnm) => {
                let (width, height) = (picture.width(), picture.height());
                let (kind, samples) = match (extension, is_deep) {
                    ("ppm", _) => (6, picture.into_rgb8().into_raw()),
                    (_, true) => (5, picture.into_luma16().iter().flat_map(|value| value.to_be_bytes()).collect()),
                    (_, false) => (5, picture.into_luma8().into_raw()),
                };
                let white = if is_deep && kind == 5 { u16::MAX } else { 255 };
                bytes = [format!("P{kind}\n{width} {height}\n{white}\n").into_bytes(), samples].concat();
            }
            Self(_, format @ ImageFormat::Bmp) if is_deep => {
                picture.into_luma8().write_to(&mut Cursor::new(&mut bytes), format)?
            }
            Self(_, format) => picture.write_to(Cursor::new(&mut bytes), format)?,
        }
        Ok(bytes)
    }

    /// Whether it keeps a grey picture of 16 bits as it is.
    pub fn holds_labels(self) -> bool {
        matches!(self, Self("pgm", _) | Self(_, ImageFormat::Png | ImageFormat::Tiff))
    }

    pub fn encode_labels(self, [width, height]: [u32; 2], labels: &[u32]) -> Result<Vec<u8>> {
        let labels = labels.iter().map(|&label| u16::try_from(label).ok()).collect::<Option<Vec<_>>>();
        let labels = labels.context("a label image holds at most 65535 objects; lower detect.max_objects")?;
        self.encode(ImageBuffer::<Luma<u16>, _>::from_raw(width, height, labels).context("too few labels")?.into())
    }

    /// A grey picture of a frame's values. Those of more than 8 bits fill 16, with their own in the top bits.
    pub fn encode_values(self, layout: Layout, pixels: &[u8]) -> Result<Vec<u8>> {
        let (values, bits) = (pixel_values(layout, &Slot::holding(pixels)?), layout.depth().bits);
        let value = |x, y| u32::from(values[(y * layout.width() + x) as usize]);
        let [width, height] = layout.size();
        if bits == 8 {
            return self.encode(GrayImage::from_fn(width, height, |x, y| Luma([value(x, y) as u8])).into());
        }
        let widened = |x, y| Luma([((value(x, y) << bits | value(x, y)) >> (2 * bits - 16)) as u16]);
        let picture = ImageBuffer::from_fn(width, height, widened);
        if self.1 != ImageFormat::Png {
            return self.encode(picture.into());
        }
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        // Without this note, a dark image could be taken for one whose values lie in the low bits.
        writer.write_chunk(png::chunk::sBIT, &[bits])?;
        writer.write_image_data(&picture.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>())?;
        writer.finish()?;
        Ok(bytes)
    }
}
