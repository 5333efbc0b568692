//! Writes replies and events.

use super::Bytes;
use super::encode::{integer, member};
use super::outbox::{Outbox, Piece};
use centroidd_client::{ErrorCode, Failure};
use serde::Serialize;
use serde_json::Value;
use std::fmt::Display;

/// Words a refusal.
pub trait Because {
    /// An error is given with its chain of causes.
    fn because(self, cause: impl Display) -> Failure;
}

impl Because for ErrorCode {
    fn because(self, cause: impl Display) -> Failure {
        Failure::new(self, format!("{cause:#}"))
    }
}

/// What a successful reply holds besides `type`, `id` and `ok`.
#[derive(Default)]
pub struct Reply {
    members: Vec<u8>,
    attached: Vec<Bytes>,
}

impl Reply {
    /// With each field of `record` as a member.
    pub fn of(record: &impl Serialize) -> Self {
        let object = json(record);
        Self { members: [b",", &object[1..object.len() - 1]].concat(), attached: Vec::new() }
    }

    pub fn with(self, key: &str, value: &impl Serialize) -> Self {
        self.with_json(key, &json(value))
    }

    pub fn with_json(mut self, key: &str, value: &[u8]) -> Self {
        self.members.extend([b",\"", key.as_bytes(), b"\":", value].concat());
        self
    }

    /// Adds to the bytes that follow the line.
    pub fn attach(mut self, bytes: Bytes) -> Self {
        self.attached.push(bytes);
        self
    }

    /// Sends the members under `opening`, which is an object's start up to a member's end.
    fn send_after(&self, mut opening: Vec<u8>, outbox: &mut Outbox) {
        opening.extend_from_slice(&self.members);
        if !self.attached.is_empty() {
            integer(&mut opening, b",\"attached\":", self.attached.iter().map(|bytes| bytes.len()).sum::<usize>());
        }
        outbox.send([Piece::Own(&opening), Piece::Own(b"}\n")]);
        self.attached.iter().for_each(|bytes| outbox.send([Piece::Shared(bytes)]));
    }

    /// Sends the members as a message of type `kind`.
    pub(super) fn send_as(&self, kind: &str, outbox: &mut Outbox) {
        self.send_after(format!("{{\"type\":\"{kind}\"").into_bytes(), outbox);
    }
}

pub(super) fn send(outbox: &mut Outbox, id: Option<&Value>, outcome: Result<Reply, Failure>) {
    let opening = opening(id, outcome.is_ok());
    outcome.unwrap_or_else(|failure| Reply::default().with("error", &failure)).send_after(opening, outbox);
}

/// The start of a reply, up to the value of `ok`.
pub(super) fn opening(id: Option<&Value>, ok: bool) -> Vec<u8> {
    let id = id.map(|id| format!(",\"id\":{id}")).unwrap_or_default();
    format!("{{\"type\":\"reply\"{id},\"ok\":{ok}").into_bytes()
}

fn json(value: &impl Serialize) -> Vec<u8> {
    let mut out = Vec::new();
    member(&mut out, b"", value);
    out
}
