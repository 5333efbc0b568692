//! The ioctls for formats, sizes and frame rates.
#![allow(unsafe_code)]

use super::handle::VideoHandle;
use super::ioctl::{ENUM_FMT, ENUM_FRAMEINTERVALS, ENUM_FRAMESIZES, G_FMT, G_PARM, S_FMT, S_PARM};
use crate::frame::{MAX_SIDE, YuvEncoding, YuvMatrix};
use crate::source::v4l2::device::Mode;
use crate::source::v4l2::pixel::{Fourcc, ImageFormat, PlaneFormat};
use std::io;
use std::ops::RangeInclusive;
use v4l::v4l_sys::*;

pub fn modes(video: &VideoHandle) -> Vec<Mode> {
    let formats =
        ENUM_FMT.enumerate(&video.file, |format, index| (format.index, format.type_) = (index, video.buffer_type()));
    let modes_of = |code: u32| {
        sizes(video, code).into_iter().map(move |[widths, heights]| Mode {
            fourcc: Fourcc(code.to_le_bytes()),
            rates: rates(video, code, *widths.end(), *heights.end()),
            widths,
            heights,
        })
    };
    formats.iter().flat_map(|format| modes_of(format.pixelformat)).collect()
}

fn sizes(video: &VideoHandle, code: u32) -> Vec<[RangeInclusive<u32>; 2]> {
    let sizes = ENUM_FRAMESIZES.enumerate(&video.file, |size, index| (size.index, size.pixel_format) = (index, code));
    if sizes.is_empty() {
        return vec![[1..=MAX_SIDE, 1..=MAX_SIDE]];
    }
    let ranges = |size: &v4l2_frmsizeenum| {
        // SAFETY: both members are plain integers, and the whole union was zeroed.
        let (one, range) = unsafe { (size.__bindgen_anon_1.discrete, size.__bindgen_anon_1.stepwise) };
        if size.type_ == v4l2_frmsizetypes_V4L2_FRMSIZE_TYPE_DISCRETE {
            [one.width..=one.width, one.height..=one.height]
        } else {
            [range.min_width..=range.max_width, range.min_height..=range.max_height]
        }
    };
    sizes.iter().map(ranges).collect()
}

fn rates(video: &VideoHandle, code: u32, width: u32, height: u32) -> Vec<f64> {
    let intervals = ENUM_FRAMEINTERVALS.enumerate(&video.file, |interval, index| {
        (interval.index, interval.pixel_format, interval.width, interval.height) = (index, code, width, height);
    });
    let ends = |interval: &v4l2_frmivalenum| {
        // SAFETY: as in `sizes`. A discrete interval lies where `min` does, and leaves `max` zero.
        let range = unsafe { interval.__bindgen_anon_1.stepwise };
        [range.min, range.max]
    };
    let mut rates: Vec<_> = intervals.iter().flat_map(ends).filter_map(rate).collect();
    rates.sort_by(|a, b| b.total_cmp(a));
    rates.dedup();
    rates
}

fn rate(interval: v4l2_fract) -> Option<f64> {
    Some(f64::from(interval.denominator) / f64::from(interval.numerator)).filter(|fps| fps.is_normal())
}

pub fn get(video: &VideoHandle) -> io::Result<ImageFormat> {
    let format = G_FMT.call(&video.file, |format| format.type_ = video.buffer_type())?;
    let plane = |stride: u32, bytes: u32| PlaneFormat { stride: stride as usize, bytes: bytes as usize };
    // SAFETY: the members read here are plain integers, and the whole union was zeroed.
    unsafe {
        Ok(if video.is_multi_planar {
            let pix = format.fmt.pix_mp;
            let planes = pix.plane_fmt.into_iter().take(pix.num_planes.into());
            ImageFormat {
                fourcc: Fourcc(pix.pixelformat.to_le_bytes()),
                width: pix.width,
                height: pix.height,
                planes: planes.map(|own| plane(own.bytesperline, own.sizeimage)).collect(),
                encoding: encoding(pix.colorspace, pix.__bindgen_anon_1.ycbcr_enc.into(), pix.quantization.into()),
            }
        } else {
            let pix = format.fmt.pix;
            ImageFormat {
                fourcc: Fourcc(pix.pixelformat.to_le_bytes()),
                width: pix.width,
                height: pix.height,
                planes: vec![plane(pix.bytesperline, pix.sizeimage)],
                encoding: encoding(pix.colorspace, pix.__bindgen_anon_1.ycbcr_enc, pix.quantization),
            }
        })
    }
}

/// A matrix or a range of 0 stands for the colour space's own.
#[allow(non_upper_case_globals)]
fn encoding(colorspace: u32, matrix: u32, range: u32) -> YuvEncoding {
    let matrix = match (matrix, colorspace) {
        (v4l2_ycbcr_encoding_V4L2_YCBCR_ENC_709 | v4l2_ycbcr_encoding_V4L2_YCBCR_ENC_XV709, _)
        | (0, v4l2_colorspace_V4L2_COLORSPACE_REC709 | v4l2_colorspace_V4L2_COLORSPACE_DCI_P3) => YuvMatrix::Bt709,
        (v4l2_ycbcr_encoding_V4L2_YCBCR_ENC_BT2020 | v4l2_ycbcr_encoding_V4L2_YCBCR_ENC_BT2020_CONST_LUM, _)
        | (0, v4l2_colorspace_V4L2_COLORSPACE_BT2020) => YuvMatrix::Bt2020,
        _ => YuvMatrix::Bt601,
    };
    let is_full_range = matches!(
        (range, colorspace),
        (v4l2_quantization_V4L2_QUANTIZATION_FULL_RANGE, _) | (0, v4l2_colorspace_V4L2_COLORSPACE_JPEG)
    );
    YuvEncoding { matrix, is_full_range }
}

pub fn set(video: &VideoHandle, fourcc: Fourcc, width: u32, height: u32, stride: u32) -> io::Result<()> {
    let (code, field) = (u32::from_le_bytes(fourcc.0), v4l2_field_V4L2_FIELD_NONE);
    let fill = |format: &mut v4l2_format| {
        format.type_ = video.buffer_type();
        if video.is_multi_planar {
            // SAFETY: the member is plain integers, and the whole union was zeroed.
            let pix = unsafe { &mut format.fmt.pix_mp };
            (pix.pixelformat, pix.width, pix.height, pix.field) = (code, width, height, field);
            for plane in &mut pix.plane_fmt {
                plane.bytesperline = stride;
            }
        } else {
            // SAFETY: as above.
            let pix = unsafe { &mut format.fmt.pix };
            (pix.pixelformat, pix.width, pix.height, pix.field) = (code, width, height, field);
            pix.bytesperline = stride;
        }
    };
    S_FMT.call(&video.file, fill).map(drop)
}

pub fn fps(video: &VideoHandle) -> Option<f64> {
    let parameters = G_PARM.call(&video.file, |parameters| parameters.type_ = video.buffer_type()).ok()?;
    // SAFETY: the member is plain integers, and the whole union was zeroed.
    rate(unsafe { parameters.parm.capture.timeperframe })
}

pub fn set_fps(video: &VideoHandle, fps: f64) -> io::Result<()> {
    // Small terms keep drivers from overflowing as they compare intervals.
    let numerator = if fps.fract() == 0.0 { 1 } else { 1000 };
    let fill = |parameters: &mut v4l2_streamparm| {
        parameters.type_ = video.buffer_type();
        parameters.parm.capture.timeperframe =
            v4l2_fract { numerator, denominator: (fps * f64::from(numerator)).round() as u32 };
    };
    S_PARM.call(&video.file, fill).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_colour_space_supplies_what_the_driver_leaves_out() {
        let (srgb, rec709, jpeg) = (8, 3, 7);
        assert_eq!(encoding(srgb, 0, 0), YuvEncoding::default());
        assert_eq!(encoding(jpeg, 0, 0), YuvEncoding::JPEG);
        assert_eq!(encoding(rec709, 0, 0), YuvEncoding { matrix: YuvMatrix::Bt709, is_full_range: false });
        assert_eq!(encoding(rec709, 1, 1), YuvEncoding::JPEG);
        assert_eq!(encoding(jpeg, 6, 2), YuvEncoding { matrix: YuvMatrix::Bt2020, is_full_range: false });
    }
}
