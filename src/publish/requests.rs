//! Reads a client's requests, and answers those that need no waiting.

use super::connection::{Awaited, Connection};
use super::hub::{Call, Hub};
use super::inbox::{LineTooLong, MAX_LINE_BYTES};
use super::reply::{Because, Reply};
use super::subscriber::Terms;
use crate::backend::Demand;
use crate::text::spelling::suggestion;
use centroidd_client::{ErrorCode, Failure, Request};
use serde::Deserialize;
use serde_json::{Map, Value};

/// So that a client with a flood of requests takes turns with the others.
const REQUESTS_PER_TURN: usize = 4;
const DEFAULT_TIMEOUT_MS: u64 = 5000;

/// A request, and why a member of it is not understood, if one is not.
type Parsed = (Request, Option<String>);

/// A line's `id`, and the request in it.
pub fn parse(line: &[u8]) -> (Option<Value>, Result<Parsed, Failure>) {
    let bad = |cause: String| ErrorCode::BadRequest.because(cause);
    match serde_json::from_slice(line) {
        Ok(Value::Object(mut members)) => {
            let id = members.remove("id");
            let request = Request::deserialize(&members).map_err(|error| bad(error.to_string()));
            (id, request.map(|request| (request.clone(), unknown_member(&request, &members))))
        }
        Ok(_) => (None, Err(bad(r#"a request is an object, such as {"cmd":"status"}"#.to_owned()))),
        Err(error) => (None, Err(bad(format!("the line is not JSON: {error}")))),
    }
}

fn unknown_member(request: &Request, given: &Map<String, Value>) -> Option<String> {
    let understood = serde_json::to_value(request).ok()?;
    let known: Vec<_> = understood.as_object()?.keys().map(String::as_str).collect();
    let unknown = given.keys().find(|name| !known.contains(&name.as_str()))?;
    Some(format!("this request has no {unknown:?}; {}", suggestion(unknown, &known)))
}

impl Hub {
    pub(super) fn take_requests(&mut self, index: usize) {
        for _ in 0..REQUESTS_PER_TURN {
            let client = &mut self.clients[index];
            if !client.takes_requests() {
                return;
            }
            match client.inbox.line(&mut client.outbox.socket) {
                Ok(None) => return,
                Ok(Some(line)) => {
                    let request;
                    (client.id, request) = parse(&line);
                    if let Err(failure) = request.and_then(|request| self.carry_out(index, request)) {
                        self.clients[index].reply(Err(failure));
                    }
                }
                Err(LineTooLong) => {
                    (client.subscriber, client.event_reader) = (None, None);
                    let message = format!("a request may have at most {MAX_LINE_BYTES} bytes");
                    client.reply(Err(ErrorCode::BadRequest.because(message)));
                }
            }
        }
    }

    fn carry_out(&mut self, index: usize, parsed: Parsed) -> Result<(), Failure> {
        let client = &mut self.clients[index];
        match &parsed.0 {
            Request::Subscribe(wanted) => {
                let terms = Terms::new(wanted, &self.revision)?;
                if wanted.images {
                    return delegate(&self.calls, client, parsed, Some(terms));
                }
                client.subscribe(terms, &self.source);
            }
            Request::Latest { fields, .. } => {
                let newest = self.newest.as_mut().filter(|_| self.is_newest_current);
                let no_frame = || ErrorCode::NoFrame.because(format!("the source is {}", self.source));
                match (newest.ok_or_else(no_frame)?, fields.as_ref().map(Demand::from_iter)) {
                    (newest, fields) if newest.report.has(fields) => client.reply_with_frame(newest, fields),
                    (_, fields) => client.await_frame(fields, DEFAULT_TIMEOUT_MS),
                }
            }
            Request::Next { fields, timeout_ms, .. } => {
                client.await_frame(fields.as_ref().map(Demand::from_iter), timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
            }
            Request::Events { since, .. } => {
                let (reader, start) = self.events.open(*since);
                client.reply(Ok(Reply::of(&start)));
                client.event_reader = Some(reader);
            }
            Request::Status { .. } => {
                let reply = Reply::named("status", &self.status());
                self.clients[index].reply(Ok(reply));
            }
            _ => delegate(&self.calls, client, parsed, None)?,
        }
        Ok(())
    }
}

fn delegate(
    calls: &crossbeam_channel::Sender<Call>,
    client: &mut Connection,
    (request, unknown_member): Parsed,
    then: Option<Terms>,
) -> Result<(), Failure> {
    client.awaited = Some(Awaited::Answer(then));
    let call = Call { client: client.token, peer: client.peer, request, unknown_member };
    calls.send(call).map_err(|_| ErrorCode::Failed.because("the daemon is stopping"))
}
