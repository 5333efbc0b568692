//! The stages of the centroidd pipeline: source → ring → back end → objects → tracker → socket.
//!
//! This library serves the `centroidd` binary and its tests, and may change in any release.
//! The stable interfaces are the command line, the configuration and the socket protocol.

pub mod backend;
mod bench;
pub mod bodies;
pub mod calibration;
pub mod cli;
pub mod config;
pub mod counting;
mod daemon;
mod doctor;
pub mod export;
pub mod fields;
pub mod frame;
pub mod moments;
pub mod neighbours;
pub mod objects;
pub mod output;
mod overlay;
pub mod pipeline;
pub mod publish;
pub mod recording;
mod refine;
pub mod ring;
pub mod source;
mod text;
pub mod tracker;
pub mod tune;
