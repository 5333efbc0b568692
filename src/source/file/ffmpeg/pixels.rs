//! ffmpeg's pixel formats.

use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::source::file::grid::{Grid, NumberKind, SampleType};
use crate::source::file::y4m;
use anyhow::{Context, Result};

/// ffmpeg picks the one that loses least.
const PIXEL_FORMATS: &str = "gray|gray16le|rgb24|rgb48le|\
    yuv420p|yuv422p|yuv444p|yuv440p|yuv411p|yuv410p|yuvj420p|yuvj422p|yuvj444p|yuvj440p|yuvj411p|\
    yuv420p9le|yuv422p9le|yuv444p9le|yuv420p10le|yuv422p10le|yuv444p10le|yuv420p12le|yuv422p12le|yuv444p12le|\
    yuv420p14le|yuv422p14le|yuv444p14le|yuv420p16le|yuv422p16le|yuv444p16le";
/// The starts of the names of formats that ffmpeg would turn into RGB, to keep their alpha.
const LUMA_WITH_ALPHA: &[&str] = &["yuva", "ya", "ayuv", "vuya"];

/// The filter that gives what a [`Layout`] can describe, from frames in `stored` format.
pub fn filter(stored: &str, has_deep_gray: bool) -> String {
    let has_luma = LUMA_WITH_ALPHA.iter().any(|start| stored.starts_with(start));
    let with_alpha = if has_luma { "" } else { "|rgba|rgba64le" };
    let deep_gray = if has_deep_gray { "|gray9le|gray10le|gray12le|gray14le" } else { "" };
    match floats([1, 1], stored) {
        // Any conversion would take 0 to 1 for the whole range, and clip the rest.
        Some(_) => format!("format={stored}"),
        None => format!("format={PIXEL_FORMATS}{with_alpha}{deep_gray}"),
    }
}

/// For a format such as `gbrpf32le`: where its samples lie, and how many a pixel has.
pub fn floats(size: [u32; 2], pixel_format: &str) -> Option<(Grid, usize)> {
    let (order, number) = pixel_format.rsplit_once('f')?;
    let (bits, byte_order) = number.split_at_checked(2)?;
    let number = SampleType::new(NumberKind::Float, bits.parse().ok()?, byte_order == "be").ok()?;
    Some(match order {
        "gray" => (Grid::interleaved(size, number, 1, 1), 1),
        "ya" => (Grid::interleaved(size, number, 2, 1), 2),
        "rgb" | "rgba" => (Grid::interleaved(size, number, order.len(), 3), order.len()),
        "gbrp" | "gbrap" => (Grid::planar(size, number, [2, 0, 1]), order.len() - 1),
        _ => return None,
    })
}

/// For one of [`PIXEL_FORMATS`].
pub fn layout([width, height]: [u32; 2], pixel_format: &str, mut encoding: YuvEncoding) -> Result<Layout> {
    encoding.is_full_range |= pixel_format.starts_with("yuvj");
    let (format, depth) = match pixel_format.trim_end_matches("le") {
        "rgb24" => (Format::Rgb, Depth::EIGHT),
        "rgb48" => (Format::Rgb, Depth::SIXTEEN),
        "rgba" => (Format::Rgba, Depth::EIGHT),
        "rgba64" => (Format::Rgba, Depth::SIXTEEN),
        name => y4m::parse_sampling(name.replace("gray", "mono").trim_start_matches(['y', 'u', 'v', 'j']))
            .with_context(|| format!("ffmpeg gave {pixel_format} frames"))?,
    };
    Ok(Layout::packed(width, height, format, depth)?.with_encoding(encoding))
}
