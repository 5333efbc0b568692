//! A frame's layout as clients and recordings state it.

use crate::frame::{BayerOrder, Depth, Format, Layout, Plane, YuvEncoding, YuvMatrix};
use anyhow::{Context, Result, ensure};
use centroidd_client::{ImageLayout, ImagePlane};

const fn planar(x_shift: u8, y_shift: u8) -> Format {
    Format::Planar { x_shift, y_shift }
}

const FORMATS: [(&str, Format); 18] = [
    ("gray", Format::Gray),
    ("yuyv", Format::Yuyv),
    ("uyvy", Format::Uyvy),
    ("yuv", Format::Yuv),
    ("nv12", Format::Nv12),
    ("yuv444p", planar(0, 0)),
    ("yuv440p", planar(0, 1)),
    ("yuv422p", planar(1, 0)),
    ("yuv420p", planar(1, 1)),
    ("yuv411p", planar(2, 0)),
    ("yuv410p", planar(2, 2)),
    ("rgb", Format::Rgb),
    ("bgr", Format::Bgr),
    ("rgba", Format::Rgba),
    ("bayer_rggb", Format::Bayer(BayerOrder::Rggb)),
    ("bayer_grbg", Format::Bayer(BayerOrder::Grbg)),
    ("bayer_gbrg", Format::Bayer(BayerOrder::Gbrg)),
    ("bayer_bggr", Format::Bayer(BayerOrder::Bggr)),
];

const MATRICES: [(&str, YuvMatrix); 3] =
    [("bt601", YuvMatrix::Bt601), ("bt709", YuvMatrix::Bt709), ("bt2020", YuvMatrix::Bt2020)];

fn name_of<T: PartialEq>(value: T, names: &[(&str, T)]) -> String {
    names.iter().find(|(_, named)| *named == value).map_or("unknown", |(name, _)| name).to_owned()
}

fn named<T: Copy>(name: &str, names: &[(&str, T)]) -> Result<T> {
    let known = names.iter().find(|(known, _)| *known == name);
    Ok(known.with_context(|| format!("cannot read {name:?} pixels"))?.1)
}

impl From<&Layout> for ImageLayout {
    fn from(layout: &Layout) -> Self {
        let mut image = Self::default();
        image.width = layout.width();
        image.height = layout.height();
        image.format = name_of(layout.format(), &FORMATS);
        image.bits = layout.depth().bits;
        image.shift = layout.depth().shift;
        image.matrix = name_of(layout.encoding().matrix, &MATRICES);
        image.full_range = layout.encoding().is_full_range;
        image.planes =
            layout.planes().iter().map(|&Plane { offset, stride }| ImagePlane::new(offset, stride)).collect();
        image.bytes = layout.byte_len();
        image
    }
}

impl TryFrom<&ImageLayout> for Layout {
    type Error = anyhow::Error;

    fn try_from(image: &ImageLayout) -> Result<Self> {
        let format = named(&image.format, &FORMATS)?;
        let planes: Vec<_> =
            image.planes.iter().map(|&ImagePlane { offset, stride, .. }| Plane { offset, stride }).collect();
        let depth = Depth { bits: image.bits, shift: image.shift };
        let layout = Self::with_planes(image.width, image.height, format, depth, &planes)?;
        ensure!(image.bytes == layout.byte_len(), "a frame of {layout} does not take {} bytes", image.bytes);
        Ok(layout
            .with_encoding(YuvEncoding { matrix: named(&image.matrix, &MATRICES)?, is_full_range: image.full_range }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_comes_back_as_it_went() {
        for (name, format) in FORMATS {
            let layout = Layout::packed(12, 6, format, Depth::EIGHT).unwrap().with_encoding(YuvEncoding::JPEG);
            let mut image = ImageLayout::from(&layout);
            assert_eq!((image.format.as_str(), Layout::try_from(&image).unwrap()), (name, layout));
            image.bytes -= 1;
            assert!(Layout::try_from(&image).is_err());
        }
    }
}
