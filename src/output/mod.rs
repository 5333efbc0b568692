//! The files that commands and the daemon write.

pub mod png;
