//! The socket server, and the JSON line for a frame.

pub mod encode;
