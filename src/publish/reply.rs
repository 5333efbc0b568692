//! Writes replies and events.

use super::ledger::Bytes;
use super::outbox::{Outbox, Piece};
use crate::fields::json::{integer, member};
use centroidd_client::{ErrorCode, Failure};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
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
#[derive(Debug, Default)]
pub struct Reply {
    members: Vec<u8>,
    attached: Vec<Bytes>,
}

impl Reply {
    /// With each field of `record` as a member.
    pub fn of(record: &impl Serialize) -> Self {
        let mut object = Vec::new();
        member(&mut object, b"", record);
        object.pop();
        object[0] = b',';
        Self { members: object, attached: Vec::new() }
    }

    /// With `value` as its only member.
    pub fn named(key: &str, value: &impl Serialize) -> Self {
        Self::of(&BTreeMap::from([(key, value)]))
    }

    #[cfg(test)]
    pub fn to_value(&self) -> Value {
        serde_json::from_slice(&[b"{\"ok\":true", &self.members[..], b"}"].concat()).unwrap()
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
    outcome.unwrap_or_else(|failure| Reply::named("error", &failure)).send_after(opening, outbox);
}

/// The start of a reply, up to the value of `ok`.
pub(super) fn opening(id: Option<&Value>, ok: bool) -> Vec<u8> {
    let id = id.map(|id| format!(",\"id\":{id}")).unwrap_or_default();
    format!("{{\"type\":\"reply\"{id},\"ok\":{ok}").into_bytes()
}
