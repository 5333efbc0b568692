//! Decodes JPEG files and MJPEG frames into ring slots.

use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::ring::{Slot, Slots};
use std::panic::{AssertUnwindSafe, catch_unwind};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// This frame is cut, damaged or too large. The next may be fine.
    #[error("bad JPEG data: {0}")]
    BadFrame(String),
    /// The ring could not be allocated.
    #[error(transparent)]
    Allocation(anyhow::Error),
}

impl DecodeError {
    fn bad_frame(cause: impl ToString) -> Self {
        Self::BadFrame(cause.to_string().trim().to_owned())
    }
}

/// Keep one for a whole stream: it reuses its memory.
#[derive(Default)]
pub struct Decoder {
    /// Where frames are decoded when the slots are uncached, since decoding reads its own output.
    scratch: Vec<u8>,
    /// The width and height that every frame must have.
    size: Option<[u32; 2]>,
    /// Whether a good frame has had `size`. Until then it may be a little off.
    is_size_exact: bool,
}

impl Decoder {
    /// For a camera: a frame of another size has a damaged header, and must not make the ring grow.
    pub fn for_size(width: u32, height: u32) -> Self {
        Self { size: Some([width, height]), ..Self::default() }
    }

    /// Gives [`Format::Yuv`] or [`Format::Gray`], or [`Format::Rgb`] for the rare files that store
    /// RGB or CMYK. A frame without Huffman tables, as webcams send, gets the standard ones.
    pub fn decode(&mut self, jpeg: &[u8], slots: &mut Slots) -> Result<(Slot, Layout), DecodeError> {
        let decoded = catch_unwind(AssertUnwindSafe(|| self.decode_unguarded(jpeg, slots)));
        decoded.unwrap_or_else(|_| Err(DecodeError::bad_frame("its decoder failed")))
    }

    fn decode_unguarded(&mut self, jpeg: &[u8], slots: &mut Slots) -> Result<(Slot, Layout), DecodeError> {
        // Some cameras pad between headers. The size limits are the layout's to report.
        let options =
            DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(u16::MAX.into());
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
        decoder.decode_headers().map_err(DecodeError::bad_frame)?;
        let (format, colorspace) = match decoder.input_colorspace() {
            Some(ColorSpace::Luma) => (Format::Gray, ColorSpace::Luma),
            Some(ColorSpace::YCbCr) => (Format::Yuv, ColorSpace::YCbCr),
            _ => (Format::Rgb, ColorSpace::RGB),
        };
        // Lax mode would fill a cut frame with grey.
        decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colorspace));
        let (width, height) = decoder.info().map_or((0, 0), |info| (info.width.into(), info.height.into()));
        // Some encoders round the size up to whole blocks.
        let blocks = |size: [u32; 2]| size.map(|side| side.div_ceil(16));
        let fits = |size| size == [width, height] || !self.is_size_exact && blocks(size) == blocks([width, height]);
        if !self.size.is_none_or(fits) {
            return Err(DecodeError::bad_frame("its size is not the stream's"));
        }
        let layout = Layout::packed(width, height, format, Depth::EIGHT).map_err(DecodeError::bad_frame)?;
        let layout = layout.with_encoding(YuvEncoding::JPEG);

        let length = layout.byte_len();
        let mut slot = slots.take_for(length).map_err(DecodeError::Allocation)?;
        if slots.is_cpu_cached() {
            decoder.decode_into(&mut slot[..length]).map_err(DecodeError::bad_frame)?;
        } else {
            self.scratch.resize(length, 0);
            decoder.decode_into(&mut self.scratch).map_err(DecodeError::bad_frame)?;
            slot[..length].copy_from_slice(&self.scratch);
        }
        (self.size, self.is_size_exact) = (self.size.and(Some([width, height])), true);
        Ok((slot, layout))
    }
}
