//! Ioctls whose argument types the compiler checks.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::fd::AsRawFd;
use v4l::v4l_sys::*;
use v4l::v4l2::vidioc;

/// A request that takes a `T`, which is a plain C structure.
pub struct Request<T>(vidioc::_IOC_TYPE, PhantomData<T>);

const fn request<T>(code: vidioc::_IOC_TYPE) -> Request<T> {
    assert!((code >> 16 & 0x3fff) as usize == size_of::<T>(), "the request's code names another size");
    Request(code, PhantomData)
}

pub const QUERYCAP: Request<v4l2_capability> = request(vidioc::VIDIOC_QUERYCAP);
pub const ENUM_FMT: Request<v4l2_fmtdesc> = request(vidioc::VIDIOC_ENUM_FMT);
pub const ENUM_FRAMESIZES: Request<v4l2_frmsizeenum> = request(vidioc::VIDIOC_ENUM_FRAMESIZES);
pub const ENUM_FRAMEINTERVALS: Request<v4l2_frmivalenum> = request(vidioc::VIDIOC_ENUM_FRAMEINTERVALS);
pub const G_FMT: Request<v4l2_format> = request(vidioc::VIDIOC_G_FMT);
pub const S_FMT: Request<v4l2_format> = request(vidioc::VIDIOC_S_FMT);
pub const G_PARM: Request<v4l2_streamparm> = request(vidioc::VIDIOC_G_PARM);
pub const S_PARM: Request<v4l2_streamparm> = request(vidioc::VIDIOC_S_PARM);
pub const QUERY_EXT_CTRL: Request<v4l2_query_ext_ctrl> = request(vidioc::VIDIOC_QUERY_EXT_CTRL);
pub const QUERYMENU: Request<v4l2_querymenu> = request(vidioc::VIDIOC_QUERYMENU);
pub const G_EXT_CTRLS: Request<v4l2_ext_controls> = request(vidioc::VIDIOC_G_EXT_CTRLS);
pub const S_EXT_CTRLS: Request<v4l2_ext_controls> = request(vidioc::VIDIOC_S_EXT_CTRLS);
pub const REQBUFS: Request<v4l2_requestbuffers> = request(vidioc::VIDIOC_REQBUFS);
pub const QUERYBUF: Request<v4l2_buffer> = request(vidioc::VIDIOC_QUERYBUF);
pub const QBUF: Request<v4l2_buffer> = request(vidioc::VIDIOC_QBUF);
pub const DQBUF: Request<v4l2_buffer> = request(vidioc::VIDIOC_DQBUF);
pub const STREAMON: Request<u32> = request(vidioc::VIDIOC_STREAMON);
pub const STREAMOFF: Request<u32> = request(vidioc::VIDIOC_STREAMOFF);

impl<T> Request<T> {
    /// Sends a zeroed argument that `fill` has filled in, and returns it as the driver left it.
    /// Whatever `fill` makes it point to must outlive the call.
    ///
    /// It goes through the C library, where a preloaded library can stand in for a camera.
    pub fn call(&self, file: &File, fill: impl FnOnce(&mut T)) -> io::Result<T> {
        // SAFETY: the only requests are those above, whose arguments are integers and raw pointers.
        let mut argument: T = unsafe { std::mem::zeroed() };
        fill(&mut argument);
        loop {
            // SAFETY: `request` has checked that the kernel reads and writes exactly one `T`.
            if unsafe { libc::ioctl(file.as_raw_fd(), self.0 as _, &raw mut argument) } != -1 {
                return Ok(argument);
            }
            let error = io::Error::last_os_error();
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
    }

    /// The driver's answers for the indexes 0, 1, 2… up to the first that it refuses.
    pub fn enumerate(&self, file: &File, fill: impl Fn(&mut T, u32)) -> Vec<T> {
        // Some vendors' drivers ignore the index, and would answer for ever.
        const MOST: u32 = 256;
        (0..MOST).map_while(|index| self.call(file, |argument| fill(argument, index)).ok()).collect()
    }
}

/// The text in a C string of fixed length, which need not be UTF-8.
pub fn text(bytes: &[u8]) -> String {
    let printable = String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
    printable.replace(char::is_control, " ").trim().to_owned()
}
