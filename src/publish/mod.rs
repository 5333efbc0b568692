//! The socket server.
//!
//! The pipeline hands frames to a [`Publisher`], and a [`Server`] runs the poll loop. No write ever
//! blocks, and what is queued for a client is bounded, so no client can hold up anything else.

mod connection;
mod events;
mod history;
mod hub;
mod inbox;
mod ledger;
mod listener;
mod lobby;
mod newest;
mod outbox;
mod reply;
mod report;
mod requests;
mod server;
mod stats;
mod subscriber;

pub use connection::Peer;
pub use hub::{BackendLabel, Call};
pub use ledger::Bytes;
pub use listener::Listener;
pub use lobby::while_starting;
pub use outbox::is_drained;
pub use reply::{Because, Reply};
pub use report::{Report, Revision};
pub use requests::parse as parse_request;
pub use server::{Publisher, Server};
pub use stats::SharedIntake;
