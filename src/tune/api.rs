//! What the page's scripts call. Each call makes its own connection to the daemon.

use super::seen::Seen;
use super::{Rejection, pick, preview, response};
use centroidd_client::{Client, Error, ErrorCode, Extras};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MAX_BODY_BYTES: u64 = 32 << 10;
/// A daemon that takes longer than this to say hello is reported as not answering.
const GREETING_TIMEOUT: Duration = Duration::from_secs(5);
/// A change may have to reopen a camera.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
/// A click is on the frame that the page shows, which is seldom the newest that it was sent.
const KEPT_FRAMES: usize = 4;

pub struct Api {
    socket: PathBuf,
    /// Newest first.
    sent: Mutex<VecDeque<Arc<Seen>>>,
}

#[derive(Deserialize)]
struct Click {
    seq: u64,
    x: u32,
    y: u32,
}

impl Api {
    pub fn new(socket: &Path) -> Self {
        Self { socket: socket.to_owned(), sent: Mutex::default() }
    }

    pub fn answer(&self, request: &mut Request<Body>) -> Result<Response<Body>, Rejection> {
        let reply = match (request.method(), request.uri().path()) {
            (&Method::GET, "/api/frame") => return Ok(response("application/octet-stream", self.frame()?)),
            (&Method::GET, "/api/state") => {
                let mut daemon = self.connect()?;
                json!({"status": daemon.status()?, "settings": daemon.get()?, "run": daemon.hello().run})
            }
            (&Method::GET, "/api/controls") => {
                // Dragging one of the others would restart the stream at every step.
                json!(Vec::from_iter(self.connect()?.controls()?.into_iter().filter(|it| !it.needs_restart)))
            }
            (&Method::POST, "/api/set") => json!(self.connect()?.set(body::<Map<String, Value>>(request)?, false)?),
            (&Method::POST, "/api/save") => json!(self.connect()?.save()?),
            (&Method::POST, "/api/revert") => json!(self.connect()?.reload()?),
            (&Method::POST, "/api/background") => json!(self.connect()?.background()?),
            (&Method::POST, "/api/pick") => json!(self.pick(body(request)?)?),
            _ => return Err(Rejection::new(StatusCode::NOT_FOUND, "There is no such page.")),
        };
        Ok(response("application/json", reply.to_string()))
    }

    fn connect(&self) -> Result<Client, Error> {
        let mut daemon = Client::connect_with_timeout(&self.socket, GREETING_TIMEOUT)?;
        daemon.set_timeout(Some(REPLY_TIMEOUT))?;
        Ok(daemon)
    }

    fn frame(&self) -> Result<Vec<u8>, Rejection> {
        let unusable = |error| Rejection::new(StatusCode::INTERNAL_SERVER_ERROR, error);
        let snapshot = self.connect()?.image(Extras::default().with_masks(true))?;
        let seen = Seen::new(&snapshot).map_err(unusable)?;
        let preview = preview::encode(snapshot, &seen).map_err(unusable)?;
        let mut sent = self.sent();
        sent.push_front(Arc::new(seen));
        sent.truncate(KEPT_FRAMES);
        Ok(preview)
    }

    fn pick(&self, Click { seq, x, y }: Click) -> Result<pick::Suggestion, Rejection> {
        let seen = self.sent().iter().find(|seen| seen.seq == seq).cloned();
        let seen = seen.ok_or_else(|| Rejection::new(StatusCode::GONE, "That frame is gone. Click on a newer one."))?;
        pick::suggest(&seen, x, y).ok_or_else(|| Rejection::new(StatusCode::BAD_REQUEST, "That is outside the frame."))
    }

    fn sent(&self) -> MutexGuard<'_, VecDeque<Arc<Seen>>> {
        self.sent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn body<T: DeserializeOwned>(request: &mut Request<Body>) -> Result<T, Rejection> {
    serde_json::from_reader(request.body_mut().take(MAX_BODY_BYTES))
        .map_err(|error| Rejection::new(StatusCode::BAD_REQUEST, format!("cannot read the request: {error}")))
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Refused(failure) => match failure.code {
                ErrorCode::Denied => StatusCode::FORBIDDEN,
                ErrorCode::NoFrame => StatusCode::CONFLICT,
                _ => StatusCode::UNPROCESSABLE_ENTITY,
            },
            _ => StatusCode::BAD_GATEWAY,
        };
        Self::new(status, anyhow::Error::from(error))
    }
}
