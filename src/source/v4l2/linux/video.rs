//! An open `/dev/video` node.

use super::handle::VideoHandle;
use super::ioctl::{QUERYCAP, text};
use super::queue::KernelQueue;
use super::{controls, formats};
use crate::source::v4l2::device::{Capabilities, Control, Device, Memory, Mode, Queue};
use crate::source::v4l2::pixel::{Fourcc, ImageFormat};
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;
use v4l::v4l_sys::*;

pub struct VideoNode {
    handle: VideoHandle,
    capabilities: Capabilities,
}

impl VideoNode {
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
        let handle = VideoHandle { file: Arc::new(file), is_multi_planar: !has(V4L2_CAP_VIDEO_CAPTURE) };
        Ok(Self { handle, capabilities })
    }
}

impl Device for VideoNode {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn modes(&self) -> Vec<Mode> {
        formats::modes(&self.handle)
    }

    fn format(&self) -> io::Result<ImageFormat> {
        formats::get(&self.handle)
    }

    fn set_format(&self, fourcc: Fourcc, width: u32, height: u32, stride: u32) -> io::Result<()> {
        formats::set(&self.handle, fourcc, width, height, stride)
    }

    fn fps(&self) -> Option<f64> {
        formats::fps(&self.handle)
    }

    fn set_fps(&self, fps: f64) -> io::Result<()> {
        formats::set_fps(&self.handle, fps)
    }

    fn controls(&self) -> Vec<Control> {
        controls::list(&self.handle.file)
    }

    fn read_control(&self, control: &Control) -> io::Result<i64> {
        controls::read(&self.handle.file, control)
    }

    fn write_control(&self, control: &Control, value: i64) -> io::Result<()> {
        controls::write(&self.handle.file, control, value)
    }

    fn read_table(&self, id: u32) -> io::Result<Vec<Vec<u32>>> {
        controls::read_table(&self.handle.file, id)
    }

    fn request_buffers(&self, memory: Memory, count: usize) -> io::Result<Box<dyn Queue>> {
        Ok(Box::new(KernelQueue::new(self.handle.clone(), memory, count)?))
    }
}
