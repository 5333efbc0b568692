//! The socket server, and the JSON line for a frame.
//!
//! The pipeline hands frames to a [`Publisher`], and a [`Server`] runs the poll loop. No write ever
//! blocks, and what is queued for a client is bounded, so no client can hold up anything else.

mod connection;
pub mod encode;
mod hub;
mod inbox;
mod listener;
mod outbox;
mod reply;
mod report;
mod requests;
mod server;
mod stats;
mod subscriber;

pub use hub::{Identity, Job, Peer};
pub use listener::Listener;
pub use reply::{Because, Reply};
pub use report::{Report, Revision};
pub use requests::parse as parse_request;
pub use server::{Publisher, Server};
pub use stats::Intake;

/// Bytes that several clients' queues can hold at once.
pub type Bytes = std::sync::Arc<Vec<u8>>;
