//! How a frame's pixels lie in memory, and when it was taken.

mod channels;
mod image_layout;
mod layout;
mod pixels;
mod time;
mod yuv;

pub use channels::Channel;
pub use layout::{
    BayerOrder, Depth, Format, Layout, LayoutError, MAX_PIXELS, MAX_SIDE, Plane, Rect, YuvEncoding, YuvMatrix,
};
pub use pixels::{LUMA, Pixels};
pub use time::{Stamp, epoch_us, monotonic_us};
pub use yuv::YuvToRgb;
