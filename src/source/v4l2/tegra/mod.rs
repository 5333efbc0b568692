//! What NVIDIA's driver for CSI cameras needs beyond plain V4L2.

pub mod claim;
pub mod hardware;
pub mod knobs;
pub mod modes;
