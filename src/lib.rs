//! The stages of the centroidd pipeline: source → ring → back end → objects → tracker → socket.
//!
//! This library serves the `centroidd` binary and its tests, and may change in any release.
//! The stable interfaces are the command line, the configuration and the socket protocol.

pub mod backend;
mod bench;
mod calibration;
pub mod cli;
pub mod config;
mod daemon;
mod doctor;
pub mod frame;
mod image_layout;
pub mod moments;
mod notices;
pub mod objects;
mod overlay;
pub mod pipeline;
mod png;
pub mod publish;
pub mod recording;
pub mod ring;
pub mod source;
mod spelling;
mod threads;
pub mod tracker;
mod tune;
