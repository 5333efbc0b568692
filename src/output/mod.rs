//! The files that commands and the daemon write.

mod file;
mod inputs;
pub mod picture;

pub use file::{Output, save};
pub use inputs::{Inputs, WouldOverwrite};
