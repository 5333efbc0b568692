//! The tuning page's web server. It knows the daemon only through its socket, and asks it for
//! nothing unless a page asks first.

mod api;
mod color;
mod gate;
mod held;
mod histograms;
mod listing;
mod pick;
mod preview;
mod replay;
mod response;
mod seen;
mod snap;
mod tile;

pub use gate::host_name;

use anyhow::{Context, Result};
use api::Api;
use gate::Gate;
use oxhttp::Server;
use oxhttp::model::{Body, Method, Request, Response};
use response::{Rejection, response};
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::time::Duration;

const MAX_CONNECTIONS: usize = 64;
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

macro_rules! embed {
    ($($name:literal),*) => { &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

const PAGE: &str = include_str!("page/index.html");
/// What the page loads. These hold no secret, so they need no token.
const FILES: &[(&str, &str)] = embed![
    "boxes.js",
    "changes.js",
    "classes.js",
    "colors.js",
    "controls.css",
    "daemon.js",
    "dom.js",
    "fields.js",
    "form.js",
    "gestures.js",
    "histogram.js",
    "icon.svg",
    "kinds.js",
    "main.js",
    "marks.js",
    "narrow.css",
    "notices.js",
    "panels.js",
    "picture.js",
    "previews.js",
    "readouts.css",
    "readouts.js",
    "schema.js",
    "slider.css",
    "slider.js",
    "style.css",
    "table.js",
    "trails.js",
    "viewer.css",
    "viewer.js",
    "viewport.js"
];

/// Where the page is being served.
pub struct Served {
    pub address: SocketAddr,
    /// With the token.
    pub url: String,
}

/// Serves the page from other threads, until the process ends.
pub fn serve(address: SocketAddr, socket: &Path) -> Result<Served> {
    let cannot_listen = || format!("cannot listen on {address} (--listen names another port)");
    // The server cannot say which port it was given for 0.
    let address = TcpListener::bind(address).and_then(|probe| probe.local_addr()).with_context(cannot_listen)?;
    let (gate, api) = (Gate::new(address).context("cannot make a token")?, Api::new(socket));
    let url = gate.url();
    Server::new(move |request| route(request, &gate, &api).unwrap_or_else(Rejection::into_response))
        .bind(address)
        .with_global_timeout(IDLE_TIMEOUT)
        .with_max_concurrent_connections(MAX_CONNECTIONS)
        .spawn()
        .with_context(cannot_listen)?;
    Ok(Served { address, url })
}

fn route(request: &mut Request<Body>, gate: &Gate, api: &Api) -> Result<Response<Body>, Rejection> {
    gate.check_names(request)?;
    let (is_get, path) = (request.method() == Method::GET, request.uri().path());
    if let Some((name, text)) = FILES.iter().find(|(name, _)| is_get && *name == path) {
        return Ok(response(media_type(name), *text));
    }
    gate.check_token(request)?;
    if is_get && path == "/" { Ok(response("text/html; charset=utf-8", PAGE)) } else { api.answer(request) }
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}
