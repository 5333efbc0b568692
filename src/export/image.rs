//! A frame as one of ROS 2's image messages, which viewers know and which, unlike JSON, holds bytes as they are.

use crate::frame::{Format, Layout, Pixels};
use crate::output::picture::PictureFormat;
use crate::overlay::{to_rgb, visible_white};
use anyhow::Result;
use image::{DynamicImage, GrayImage, Luma};
use std::time::Duration;

const LITTLE_ENDIAN_CDR: [u8; 4] = [0, 1, 0, 0];

#[derive(Clone, Copy)]
pub enum ImageKind {
    Raw,
    Jpeg,
}

impl ImageKind {
    /// The message's name and definition.
    pub fn schema(self) -> (&'static str, String) {
        let (name, fields) = match self {
            Self::Raw => (
                "sensor_msgs/msg/Image",
                "uint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step",
            ),
            Self::Jpeg => ("sensor_msgs/msg/CompressedImage", "string format"),
        };
        let rule = "=".repeat(80);
        let definition = format!(
            "std_msgs/Header header\n{fields}\nuint8[] data\n\
             {rule}\nMSG: std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id\n\
             {rule}\nMSG: builtin_interfaces/Time\nint32 sec\nuint32 nanosec\n"
        );
        (name, definition)
    }

    pub fn encode(self, layout: &Layout, pixels: &[u8], unix: Duration) -> Result<Vec<u8>> {
        let (picture, mut message) = (visible(layout, pixels), Cdr(LITTLE_ENDIAN_CDR.into()));
        message.number(unix.as_secs() as u32).number(unix.subsec_nanos()).bytes(b"camera\0");
        match self {
            Self::Jpeg => message.bytes(b"jpeg\0").bytes(&PictureFormat::JPEG.encode(picture)?),
            Self::Raw => {
                let (encoding, channels) = if picture.color().has_color() { ("rgb8\0", 3) } else { ("mono8\0", 1) };
                message.number(layout.height()).number(layout.width()).bytes(encoding.as_bytes());
                message.0.push(false.into());
                message.number(layout.width() * channels).bytes(picture.as_bytes())
            }
        };
        Ok(message.0)
    }
}

/// With 8 bits, and as bright as an overlay.
fn visible(layout: &Layout, pixels: &[u8]) -> DynamicImage {
    let white = visible_white(layout, pixels);
    if layout.format() != Format::Gray {
        return to_rgb(layout, pixels, white).into();
    }
    let (frame, gain) = (Pixels::new(layout, pixels), 255.0 / f32::from(white));
    let shown = |x, y| Luma([(f32::from(frame.sample(0, x, y)) * gain + 0.5) as u8]);
    GrayImage::from_fn(layout.width(), layout.height(), shown).into()
}

struct Cdr(Vec<u8>);

impl Cdr {
    fn number(&mut self, number: u32) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self.0.extend(number.to_le_bytes());
        self
    }

    /// A list, or a string with its final zero.
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u32).0.extend(bytes);
        self
    }
}
