//! Reads a client's requests, and answers those that need no waiting.

use super::connection::{Awaited, Connection};
use super::encode::Fields;
use super::hub::{Hub, Job};
use super::inbox::{LineTooLong, MAX_LINE_BYTES};
use super::reply::{Because, Reply};
use super::subscriber::Terms;
use crate::text::spelling::suggestion;
use centroidd_client::{ErrorCode, Failure, Request};
use serde::Deserialize;
use serde_json::{Map, Value};

/// So that a client with a flood of requests takes turns with the others.
const REQUESTS_PER_TURN: usize = 4;
const DEFAULT_TIMEOUT_MS: u64 = 5000;

/// A line's `id`, and the request in it.
pub fn parse(line: &[u8]) -> (Option<Value>, Result<Request, Failure>) {
    let bad = |cause: String| Err(ErrorCode::BadRequest.because(cause));
    match serde_json::from_slice(line) {
        Ok(Value::Object(mut members)) => {
            let id = members.remove("id");
            let request = Request::deserialize(&members).map_err(|error| error.to_string());
            (id, request.and_then(|request| refuse_unknown(request, &members)).or_else(bad))
        }
        Ok(_) => (None, bad(r#"a request is an object, such as {"cmd":"status"}"#.to_owned())),
        Err(error) => (None, bad(format!("the line is not JSON: {error}"))),
    }
}

/// A change must not be made in part, whether a member is misspelt or meant for a later release.
fn refuse_unknown(request: Request, given: &Map<String, Value>) -> Result<Request, String> {
    let known: &[&str] = match request {
        Request::Set { .. } => &["cmd", "values", "save"],
        Request::Save { .. } | Request::Reload { .. } | Request::Background { .. } | Request::Relearn { .. } => {
            &["cmd"]
        }
        _ => return Ok(request),
    };
    match given.keys().find(|name| !known.contains(&name.as_str())) {
        Some(unknown) => Err(format!("this request has no {unknown:?}; {}", suggestion(unknown, known))),
        None => Ok(request),
    }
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
                    client.subscriber = None;
                    let message = format!("a request may have at most {MAX_LINE_BYTES} bytes");
                    client.reply(Err(ErrorCode::BadRequest.because(message)));
                }
            }
        }
    }

    fn carry_out(&mut self, index: usize, request: Request) -> Result<(), Failure> {
        let client = &mut self.clients[index];
        match request {
            Request::Subscribe(ref wanted) => {
                let terms = Terms::new(wanted, &self.revision)?;
                if wanted.images {
                    return delegate(&self.jobs, client, request, Some(terms));
                }
                client.subscribe(terms, &self.source);
            }
            Request::Latest { fields, .. } => {
                let newest = self.newest.as_mut().filter(|_| self.is_newest_current);
                let no_frame = || ErrorCode::NoFrame.because(format!("the source is {}", self.source));
                match (newest.ok_or_else(no_frame)?, fields.map(Fields::from_iter)) {
                    (newest, fields) if newest.report.has(fields) => client.reply_with_frame(newest, fields),
                    (_, fields) => client.await_frame(fields, DEFAULT_TIMEOUT_MS),
                }
            }
            Request::Next { fields, timeout_ms, .. } => {
                client.await_frame(fields.map(Fields::from_iter), timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
            }
            Request::Status { .. } => {
                let reply = Reply::default().with("status", &self.status());
                self.clients[index].reply(Ok(reply));
            }
            _ => delegate(&self.jobs, client, request, None)?,
        }
        Ok(())
    }
}

fn delegate(
    jobs: &crossbeam_channel::Sender<Job>,
    client: &mut Connection,
    request: Request,
    then: Option<Terms>,
) -> Result<(), Failure> {
    client.awaited = Some(Awaited::Answer(then));
    let job = Job { client: client.token, peer: client.peer, request };
    jobs.send(job).map_err(|_| ErrorCode::Failed.because("the daemon is stopping"))
}
