//! What the page's scripts call. Each call makes its own connection to the daemon.

use super::cameras::Cameras;
use super::guide::Guide;
use super::held::{Held, Tabs};
use super::preview::{self, Sight};
use super::response::{Rejection, response};
use super::{pick, replay};
use crate::config::Config;
use centroidd_client::{Client, Error, ErrorCode, Extras};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_BODY_BYTES: u64 = 32 << 10;

pub struct Api {
    cameras: Cameras,
    guide: Option<Arc<Guide>>,
    tabs: Mutex<Tabs>,
    next_id: AtomicU64,
}

/// A call about the frame that a tab shows.
#[derive(Deserialize)]
struct Shown {
    /// A name that the tab chose at random.
    tab: String,
    /// Unset before its first frame.
    id: Option<u64>,
    #[serde(default)]
    sight: Sight,
}

#[derive(Deserialize)]
struct Click {
    #[serde(flatten)]
    on: Shown,
    x: u32,
    y: u32,
    slack: u32,
}

impl Api {
    pub fn new(cameras: Cameras, guide: Option<Arc<Guide>>) -> Self {
        Self { cameras, guide, tabs: Mutex::default(), next_id: AtomicU64::default() }
    }

    pub fn answer(&self, request: &mut Request<Body>) -> Result<Response<Body>, Rejection> {
        let socket = &self.cameras.chosen_by(request.uri().query())?;
        let connect = || Client::connect_watchfully(socket);
        let reply = match (request.method(), request.uri().path()) {
            (&Method::POST, "/api/frame") => return show(&body(request)?, |shown| self.next_frame(shown, connect()?)),
            (&Method::POST, "/api/view") => return show(&body(request)?, |shown| self.held(shown)),
            (&Method::POST, "/api/measure") => {
                return show(&body(request)?, |shown| self.measured_again(shown, socket));
            }
            (&Method::POST, "/api/pick") => json!(self.pick(body(request)?)?),
            (&Method::POST, "/api/close") => {
                let tab: String = body(request)?;
                self.tabs().close(&tab);
                Value::Null
            }
            (&Method::GET, "/api/lens") => json!(self.guide.as_deref().map(Guide::state)),
            (&Method::POST, "/api/finish") => json!(self.guide.as_deref().map(Guide::ask_to_finish)),
            (&Method::GET, "/api/schema") => json!(schemars::schema_for!(Config)),
            (&Method::GET, "/api/cameras") => self.cameras.list(socket),
            (&Method::GET, "/api/state") => {
                let mut daemon = connect()?;
                json!({"status": daemon.status()?, "settings": daemon.get()?, "run": daemon.hello().run})
            }
            (&Method::GET, "/api/controls") => {
                // Dragging one of the others would restart the stream at every step.
                json!(Vec::from_iter(connect()?.controls()?.into_iter().filter(|it| !it.needs_restart)))
            }
            (&Method::POST, "/api/set") => json!(connect()?.set(body::<Map<String, Value>>(request)?, false)?),
            (&Method::POST, "/api/save") => json!(connect()?.save()?),
            (&Method::POST, "/api/revert") => json!(connect()?.reload()?),
            (&Method::POST, "/api/background") => json!(connect()?.background()?),
            (&Method::POST, "/api/relearn") => connect()?.relearn().map(|()| Value::Null)?,
            _ => return Err(Rejection::new(StatusCode::NOT_FOUND, "There is no such page.")),
        };
        Ok(response("application/json", reply.to_string()))
    }

    fn next_frame(&self, shown: &Shown, mut daemon: Client) -> Result<Arc<Held>, Rejection> {
        let (snapshot, run) =
            (daemon.image(Extras::default().with_masks(true).with_labels(true))?, daemon.hello().run.clone());
        drop(daemon);
        let held = Arc::new(Held::new(self.next_id.fetch_add(1, Relaxed), snapshot, run).map_err(unusable)?);
        self.tabs().hold(&shown.tab, Arc::clone(&held), shown.id);
        Ok(held)
    }

    fn held(&self, shown: &Shown) -> Result<Arc<Held>, Rejection> {
        let held = shown.id.and_then(|id| self.tabs().find(&shown.tab, id));
        held.ok_or_else(|| Rejection::new(StatusCode::GONE, "That frame is gone. Click on a newer one."))
    }

    fn measured_again(&self, shown: &Shown, socket: &Path) -> Result<Arc<Held>, Rejection> {
        let held =
            Arc::new(replay::measure(&*self.held(shown)?, Client::connect_watchfully(socket)?).map_err(unusable)?);
        self.tabs().replace(&held);
        Ok(held)
    }

    fn pick(&self, Click { on, x, y, slack }: Click) -> Result<pick::Suggestion, Rejection> {
        let suggestion = pick::suggest(&self.held(&on)?.seen, x, y, slack);
        suggestion.ok_or_else(|| Rejection::new(StatusCode::BAD_REQUEST, "That is outside the frame."))
    }

    fn tabs(&self) -> MutexGuard<'_, Tabs> {
        self.tabs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn show(
    shown: &Shown,
    frame: impl FnOnce(&Shown) -> Result<Arc<Held>, Rejection>,
) -> Result<Response<Body>, Rejection> {
    let preview = preview::encode(&*frame(shown)?, &shown.sight).map_err(unusable)?;
    Ok(response("application/octet-stream", preview))
}

fn unusable(error: anyhow::Error) -> Rejection {
    Rejection::new(StatusCode::INTERNAL_SERVER_ERROR, error)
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
