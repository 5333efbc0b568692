//! The tuning page's web server. It knows the daemon only through its socket, and asks it for
//! nothing unless a page asks first.

mod api;
mod cameras;
mod color;
mod gate;
mod guide;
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

pub use cameras::Cameras;
pub use guide::Guide;

use anyhow::{Context, Result};
use api::Api;
use gate::Gate;
use oxhttp::Server;
use oxhttp::model::{Body, Method, Request, Response};
use response::{Rejection, response};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8750);
const MAX_CONNECTIONS: usize = 64;
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

macro_rules! embed {
    ($($name:literal),*) => { &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

const PAGE: &str = include_str!("page/index.html");
/// What the page loads. These hold no secret, so they need no token.
const FILES: &[(&str, &str)] = embed![
    "bodies.js",
    "borders.css",
    "borders.js",
    "boxes.js",
    "cameras.js",
    "changes.js",
    "classes.js",
    "colors.js",
    "controls.css",
    "daemon.js",
    "dom.js",
    "fields.js",
    "floor.js",
    "form.js",
    "geometry.css",
    "geometry.js",
    "gestures.js",
    "histogram.js",
    "icon.svg",
    "kinds.js",
    "lens.js",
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
    "shapes.js",
    "sketch.js",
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

impl Served {
    /// Logs how to reach it, or who else can.
    pub fn advise(&self) {
        if self.address.ip().is_loopback() {
            let (port, target) = (self.address.port(), self.address);
            log::info!("from another machine, first run: ssh -L {port}:{target} {}", gate::host_name());
        } else {
            log::warn!("the page is not encrypted: whoever can watch this network can take its token");
        }
    }
}

pub fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.replace("localhost", "127.0.0.1");
    let port = || text.parse().map(|port: u16| (DEFAULT_ADDRESS.ip(), port).into());
    let ip = || text.parse().map(|ip: IpAddr| (ip, DEFAULT_ADDRESS.port()).into());
    text.parse().or_else(|_| ip()).or_else(|_| port()).map_err(|_| "it must be like 8750, 0.0.0.0 or 0.0.0.0:8750")
}

/// Serves the page from other threads, until the process ends.
pub fn serve(address: SocketAddr, cameras: Cameras, guide: Option<Arc<Guide>>) -> Result<Served> {
    let cannot_listen = || format!("cannot listen on {address} (--listen names another port)");
    // The server cannot say which port it was given for 0.
    let address = TcpListener::bind(address).and_then(|probe| probe.local_addr()).with_context(cannot_listen)?;
    let (gate, api) = (Gate::new(address).context("cannot make a token")?, Api::new(cameras, guide));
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
