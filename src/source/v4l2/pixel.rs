//! The pixel formats that cameras send, and how each lies in a ring slot.

use crate::frame::BayerOrder::{Bggr, Gbrg, Grbg, Rggb};
use crate::frame::{Depth, Format, Layout, LayoutError, Plane, YuvEncoding};
use std::fmt;

/// V4L2's name for a pixel format: four characters, padded with spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fourcc(pub [u8; 4]);

#[derive(Clone, Debug, PartialEq)]
pub struct ImageFormat {
    pub fourcc: Fourcc,
    pub width: u32,
    pub height: u32,
    /// One for each buffer that a frame is spread over.
    pub planes: Vec<PlaneFormat>,
    pub encoding: YuvEncoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaneFormat {
    pub stride: usize,
    pub bytes: usize,
}

/// What a pixel format holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Raw(Raw),
    Jpeg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Raw {
    pub format: Format,
    pub depth: Depth,
    is_v_first: bool,
}

const fn raw(format: Format, bits: u8) -> Coding {
    Coding::Raw(Raw { format, depth: Depth::bits(bits), is_v_first: false })
}

const fn v_first(format: Format) -> Coding {
    Coding::Raw(Raw { format, depth: Depth::EIGHT, is_v_first: true })
}

const YUV420: Format = Format::Planar { x_shift: 1, y_shift: 1 };
const YUV422: Format = Format::Planar { x_shift: 1, y_shift: 0 };
const YUV444: Format = Format::Planar { x_shift: 0, y_shift: 0 };

const READABLE: &[(&[u8; 4], Coding)] = &[
    (b"GREY", raw(Format::Gray, 8)),
    (b"Y10 ", raw(Format::Gray, 10)),
    (b"Y12 ", raw(Format::Gray, 12)),
    (b"Y14 ", raw(Format::Gray, 14)),
    (b"Y16 ", raw(Format::Gray, 16)),
    (b"YUYV", raw(Format::Yuyv, 8)),
    (b"UYVY", raw(Format::Uyvy, 8)),
    (b"NV12", raw(Format::Nv12, 8)),
    (b"NM12", raw(Format::Nv12, 8)),
    (b"YU12", raw(YUV420, 8)),
    (b"YM12", raw(YUV420, 8)),
    (b"YV12", v_first(YUV420)),
    (b"YM21", v_first(YUV420)),
    (b"422P", raw(YUV422, 8)),
    (b"YM16", raw(YUV422, 8)),
    (b"YM61", v_first(YUV422)),
    (b"YM24", raw(YUV444, 8)),
    (b"YM42", v_first(YUV444)),
    (b"RGB3", raw(Format::Rgb, 8)),
    (b"BGR3", raw(Format::Bgr, 8)),
    (b"AB24", raw(Format::Rgba, 8)),
    (b"XB24", raw(Format::Rgba, 8)),
    (b"RGGB", raw(Format::Bayer(Rggb), 8)),
    (b"GRBG", raw(Format::Bayer(Grbg), 8)),
    (b"GBRG", raw(Format::Bayer(Gbrg), 8)),
    (b"BA81", raw(Format::Bayer(Bggr), 8)),
    (b"RG10", raw(Format::Bayer(Rggb), 10)),
    (b"BA10", raw(Format::Bayer(Grbg), 10)),
    (b"GB10", raw(Format::Bayer(Gbrg), 10)),
    (b"BG10", raw(Format::Bayer(Bggr), 10)),
    (b"RG12", raw(Format::Bayer(Rggb), 12)),
    (b"BA12", raw(Format::Bayer(Grbg), 12)),
    (b"GB12", raw(Format::Bayer(Gbrg), 12)),
    (b"BG12", raw(Format::Bayer(Bggr), 12)),
    (b"RG16", raw(Format::Bayer(Rggb), 16)),
    (b"GR16", raw(Format::Bayer(Grbg), 16)),
    (b"GB16", raw(Format::Bayer(Gbrg), 16)),
    (b"BYR2", raw(Format::Bayer(Bggr), 16)),
    (b"MJPG", Coding::Jpeg),
    (b"JPEG", Coding::Jpeg),
];

/// The names that other tools use for the same formats.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("GRAY", "GREY"),
    ("GRAY8", "GREY"),
    ("Y8", "GREY"),
    ("YUY2", "YUYV"),
    ("I420", "YU12"),
    ("YUV420", "YU12"),
    ("RGB24", "RGB3"),
    ("BGR24", "BGR3"),
    ("BGGR", "BA81"),
    ("GR10", "BA10"),
    ("GR12", "BA12"),
    ("BG16", "BYR2"),
    ("MJPEG", "MJPG"),
];

#[derive(Debug, thiserror::Error)]
#[error("must be one of {}, not {:?}", Fourcc::readable().map(|fourcc| fourcc.to_string()).collect::<Vec<_>>().join(" "), .0)]
pub struct UnreadableFormat(String);

impl Fourcc {
    pub fn readable() -> impl Iterator<Item = Self> {
        READABLE.iter().map(|&(&code, _)| Self(code))
    }

    /// The readable format of this name, in any case.
    pub fn parse(name: &str) -> Result<Self, UnreadableFormat> {
        let upper = name.trim().to_uppercase();
        let code = OTHER_NAMES.iter().find(|&&(other, _)| other == upper).map_or(&*upper, |&(_, code)| code);
        Self::readable().find(|fourcc| fourcc.to_string() == code).ok_or_else(|| UnreadableFormat(name.to_owned()))
    }

    pub fn is_readable(self) -> bool {
        self.coding().is_some()
    }

    pub fn coding(self) -> Option<Coding> {
        READABLE.iter().find(|&&(code, _)| *code == self.0).map(|&(_, coding)| coding)
    }
}

impl fmt::Display for Fourcc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The top bit marks the big-endian twin of a format.
        let letters = self.0.map(|byte| byte & 0x7f);
        let suffix = if letters == self.0 { "" } else { "-BE" };
        f.pad(&format!("{}{suffix}", letters.trim_ascii_end().escape_ascii()))
    }
}

impl Raw {
    /// The layout of a frame whose buffers' data begin at `starts` in a slot.
    pub fn layout(self, image: &ImageFormat, starts: &[usize]) -> Result<Layout, LayoutError> {
        let packed = Layout::packed(image.width, image.height, self.format, self.depth)?;
        let mut planes = [Plane::default(); 3];
        for index in 0..self.format.plane_count() {
            planes[index] = match (starts.get(index).zip(image.planes.get(index)), index.checked_sub(1)) {
                (Some((&offset, own)), _) if own.stride > 0 => Plane { offset, stride: own.stride },
                (Some((&offset, _)), _) => Plane { offset, stride: packed.row_bytes(index) },
                // It follows the plane before it in the same buffer, and is padded in proportion.
                (None, Some(before)) => Plane {
                    offset: planes[before].offset + planes[before].stride * packed.rows(before),
                    stride: match self.format {
                        Format::Planar { x_shift, .. } => planes[0].stride >> x_shift,
                        _ => planes[0].stride,
                    },
                },
                (None, None) => return Err(LayoutError::PlaneCount(self.format, 0)),
            };
        }
        if self.is_v_first {
            planes.swap(1, 2);
        }
        let planes = &planes[..self.format.plane_count()];
        Ok(Layout::with_planes(image.width, image.height, self.format, self.depth, planes)?
            .with_encoding(image.encoding))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_known_by_their_usual_names() {
        for (name, code) in [("yuyv", b"YUYV"), ("Y10", b"Y10 "), ("Y16 ", b"Y16 "), ("MJPEG", b"MJPG")] {
            assert_eq!(Fourcc::parse(name).unwrap(), Fourcc(*code));
        }
        assert!(OTHER_NAMES.iter().all(|(name, _)| Fourcc::parse(name).is_ok()));
        let refusal = Fourcc::parse("H264").unwrap_err().to_string();
        assert!(refusal.contains("GREY Y10") && refusal.ends_with("not \"H264\""), "{refusal}");
    }

    #[test]
    fn chroma_planes_follow_padded_luma_or_have_buffers_of_their_own() {
        let planes = |code: &[u8; 4], strides: &[usize], starts: &[usize]| {
            let planes = strides.iter().map(|&stride| PlaneFormat { stride, bytes: 0 }).collect();
            let image =
                ImageFormat { fourcc: Fourcc(*code), width: 20, height: 10, planes, encoding: Default::default() };
            let Some(Coding::Raw(raw)) = image.fourcc.coding() else { panic!("not a raw format") };
            let layout = raw.layout(&image, starts).unwrap();
            layout.planes().iter().map(|plane| (plane.offset, plane.stride)).collect::<Vec<_>>()
        };
        assert_eq!(planes(b"NV12", &[32], &[8]), [(8, 32), (328, 32)]);
        assert_eq!(planes(b"YU12", &[32], &[0]), [(0, 32), (320, 16), (400, 16)]);
        assert_eq!(planes(b"YV12", &[32], &[0]), [(0, 32), (400, 16), (320, 16)]);
        assert_eq!(planes(b"422P", &[0], &[0]), [(0, 20), (200, 10), (300, 10)]);
        assert_eq!(planes(b"YM21", &[32, 12, 14], &[0, 4096, 8192]), [(0, 32), (8192, 14), (4096, 12)]);
    }

    #[test]
    fn a_big_endian_format_is_not_taken_for_its_twin() {
        let big_endian = Fourcc(*b"Y16\xa0");
        assert_eq!((big_endian.to_string().as_str(), big_endian.is_readable()), ("Y16-BE", false));
    }
}
