//! Turns an image of an empty scene into the values that the frames would have for it.

use crate::backend::{LUMA, Reference};
use crate::frame::{Format, Layout, Pixels, YuvToRgb};
use crate::source::Image;
use std::sync::{Arc, Mutex, PoisonError};

pub struct ReferenceImage {
    image: Image,
    /// Whoever checks a change makes these, so that processing need not.
    converted: Mutex<Vec<(Layout, Arc<Reference>)>>,
}

impl ReferenceImage {
    pub fn size(&self) -> [u32; 2] {
        self.image.layout.size()
    }

    /// The same value each time, for frames of the image's size.
    pub fn values_for(&self, frames: &Layout) -> Arc<Reference> {
        let converted = || self.converted.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, values)) = converted().iter().find(|(layout, _)| layout == frames) {
            return Arc::clone(values);
        }
        let values = Arc::new(from_image(&self.image, frames));
        converted().extend((frames.size() == self.size()).then(|| (*frames, Arc::clone(&values))));
        values
    }
}

impl From<Image> for ReferenceImage {
    fn from(image: Image) -> Self {
        Self { image, converted: Mutex::default() }
    }
}

impl PartialEq for ReferenceImage {
    fn eq(&self, other: &Self) -> bool {
        self.image == other.image
    }
}

/// A grey image holds values as they are. A colour one is weighed as the `frames` weigh colours,
/// which for YUV means their matrix and range.
fn from_image(image: &Image, frames: &Layout) -> Reference {
    let (pixels, depth) = (Pixels::new(&image.layout, &image.bytes), frames.depth());
    let (size, own_bits) = (image.layout.size(), image.layout.depth().bits);
    let own_scale = if image.has_full_scale { image.layout.depth() } else { depth }.full_scale();
    let is_too_bright = |word: &[u8; 2]| u16::from_le_bytes(*word) > own_scale;
    if !image.has_full_scale && own_bits > depth.bits && image.bytes.as_chunks().0.iter().any(is_too_bright) {
        log::warn!("a reference has values above the frames' full scale, and they are read as {own_scale}");
    }
    let rescaled = |sample: u16| {
        let sample = u32::from(sample.min(own_scale));
        ((sample * u32::from(depth.full_scale()) + u32::from(own_scale / 2)) / u32::from(own_scale)) as u16
    };
    let is_alike = YuvToRgb::of(&image.layout).is_some() && image.layout.encoding() == frames.encoding();
    let is_limited = YuvToRgb::of(frames).is_some() && !frames.encoding().is_full_range;
    match YuvToRgb::of(frames) {
        _ if image.layout.format() == Format::Gray => {
            Reference::from_fn(size, depth.bits, |x, y| rescaled(pixels.sample(0, x, y)))
        }
        Some(_) if is_alike && own_bits == depth.bits => {
            Reference::from_fn(size, depth.bits, |x, y| pixels.sample(0, x, y))
        }
        Some(yuv) => {
            let levels = if is_limited { 219 << (depth.bits - 8) } else { depth.full_scale() };
            let weights =
                frames.encoding().matrix.shares().map(|share| share * f64::from(levels) / f64::from(own_scale));
            Reference::from_fn(size, depth.bits, |x, y| {
                let luma: f64 = pixels
                    .rgb(x, y)
                    .into_iter()
                    .zip(weights)
                    .map(|(sample, by)| f64::from(sample.min(own_scale)) * by)
                    .sum();
                (f64::from(yuv.y_black) + luma + 0.5) as u16
            })
        }
        None => Reference::from_fn(size, depth.bits, |x, y| {
            let shares =
                pixels.rgb(x, y).into_iter().zip(LUMA).map(|(sample, by)| u32::from(rescaled(sample)) * u32::from(by));
            ((shares.sum::<u32>() + 128) >> 8) as u16
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, YuvEncoding, YuvMatrix};
    use crate::overlay::to_rgb;

    #[test]
    fn a_picture_of_yuv_frames_gives_back_their_values() {
        let hd = YuvEncoding { matrix: YuvMatrix::Bt709, is_full_range: false };
        for encoding in [YuvEncoding::default(), YuvEncoding::JPEG, hd] {
            let frames = Layout::packed(4, 1, Format::Yuyv, Depth::EIGHT).unwrap().with_encoding(encoding);
            let bytes = to_rgb(&frames, &[16, 128, 235, 128, 90, 100, 140, 170], 255).into_raw();
            let image = Image::new(Layout::packed(4, 1, Format::Rgb, Depth::EIGHT).unwrap(), bytes);
            assert_eq!(from_image(&image, &frames).bytes()[..4], [16, 235, 90, 140], "{encoding:?}");
        }
    }

    #[test]
    fn another_depth_is_scaled() {
        let gray = |bits| Layout::packed(3, 1, Format::Gray, Depth::bits(bits)).unwrap();
        let values = |image: Image| [0, 1, 2].map(|x| from_image(&image, &gray(10)).value(x, 0));
        assert_eq!(values(Image::new(gray(8), vec![0, 100, 255])), [0, 401, 1023]);
        let widened = [1u16, 700, 1023].iter().flat_map(|value| (value << 6 | value >> 4).to_le_bytes()).collect();
        assert_eq!(values(Image::new(gray(16), widened)), [1, 700, 1023]);
    }
}
