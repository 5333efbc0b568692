//! What each ioctl needs of an open node.

use std::fs::File;
use std::sync::Arc;
use v4l::v4l_sys::*;

#[derive(Clone)]
pub struct VideoHandle {
    pub file: Arc<File>,
    pub is_multi_planar: bool,
}

impl VideoHandle {
    pub fn buffer_type(&self) -> u32 {
        if self.is_multi_planar {
            v4l2_buf_type_V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
        } else {
            v4l2_buf_type_V4L2_BUF_TYPE_VIDEO_CAPTURE
        }
    }
}
