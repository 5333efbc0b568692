//! An open `/dev/video` node.

use super::ioctl::{QUERYCAP, text};
use super::queue::KernelQueue;
use super::{controls, formats};
use crate::source::v4l2::device::{Capabilities, Control, Device, ImageFormat, Memory, Mode, Queue};
use crate::source::v4l2::pixel::Fourcc;
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;
use v4l::v4l_sys::*;

#[derive(Clone)]
pub struct Video {
    pub file: Arc<File>,
    pub is_multi_planar: bool,
    capabilities: Capabilities,
}

impl Video {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
        let answer = QUERYCAP.call(&file, |_| {})?;
        // `capabilities` covers all of a camera's nodes, so a metadata node would pass for a camera.
        let own =
            if answer.capabilities & V4L2_CAP_DEVICE_CAPS == 0 { answer.capabilities } else { answer.device_caps };
        let has = |flags| own & flags != 0;
        let capabilities = Capabilities {
            name: text(&answer.card),
            driver: text(&answer.driver),
            bus: text(&answer.bus_info),
            is_camera: has(V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)
                && has(V4L2_CAP_STREAMING)
                && !has(V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE),
        };
        Ok(Self { file: Arc::new(file), is_multi_planar: !has(V4L2_CAP_VIDEO_CAPTURE), capabilities })
    }

    pub fn buffer_type(&self) -> u32 {
        if self.is_multi_planar {
            v4l2_buf_type_V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
        } else {
            v4l2_buf_type_V4L2_BUF_TYPE_VIDEO_CAPTURE
        }
    }
}

impl Device for Video {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn modes(&self) -> Vec<Mode> {
        formats::modes(self)
    }

    fn format(&self) -> io::Result<ImageFormat> {
        formats::get(self)
    }

    fn set_format(&self, fourcc: Fourcc, width: u32, height: u32, stride: u32) -> io::Result<()> {
        formats::set(self, fourcc, width, height, stride)
    }

    fn fps(&self) -> Option<f64> {
        formats::fps(self)
    }

    fn set_fps(&self, fps: f64) -> io::Result<()> {
        formats::set_fps(self, fps)
    }

    fn controls(&self) -> Vec<Control> {
        controls::list(&self.file)
    }

    fn read_control(&self, control: &Control) -> io::Result<i64> {
        controls::read(&self.file, control)
    }

    fn write_control(&self, control: &Control, value: i64) -> io::Result<()> {
        controls::write(&self.file, control, value)
    }

    fn request_buffers(&self, memory: Memory, count: usize) -> io::Result<Box<dyn Queue>> {
        Ok(Box::new(KernelQueue::new(self.clone(), memory, count)?))
    }
}
