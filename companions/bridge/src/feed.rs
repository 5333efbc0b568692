//! The daemon's side of every bridge: the newest frame, or word that there is none.

use crate::reading;
use anyhow::Result;
use centroidd_client::{Client, Error, Frame, Message, SourceEvent, SourceState, Subscription};
use centroidd_network::clock;
use centroidd_network::retry::{PAUSE, Trouble};
use serde_json::Value;
use std::convert::Infallible;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// A live daemon says something each second.
const SILENCE: Duration = Duration::from_millis(1500);
/// A frame that has lain in the socket for this long has a newer one behind it.
const STALE: Duration = Duration::from_millis(250);
/// A camera that starts along with the bridge is not announced as lost.
const GRACE: Duration = Duration::from_secs(1);

pub const STREAMING: &str = "streaming";
pub const BLIND: &str = "blind";

/// The peer's side. No method waits for the peer: what cannot be sent now is dropped.
pub trait Bridge {
    /// Comes before the first frame of each configuration.
    fn configure(&mut self, _scene: &Scene) {}

    /// `line` is the frame as the daemon wrote it. The objects are in `frame` if they came packed, and else in `line`.
    fn frame(&mut self, frame: &Frame, line: &str);

    /// No frames flow. Repeated until they do.
    fn blind(&mut self);
}

/// What frames can hold.
#[derive(Default)]
pub struct Scene {
    pub classes: Vec<String>,
    pub bodies: Vec<String>,
}

impl Scene {
    fn new(config: &Value, subscription: &Subscription) -> Self {
        let names = |table| config[table].as_object().into_iter().flat_map(|table| table.keys().cloned()).collect();
        Self { classes: subscription.classes.clone().unwrap_or_else(|| names("class")), bodies: names("body") }
    }
}

struct Feed<'a> {
    bridge: &'a mut dyn Bridge,
    trouble: Trouble,
    is_streaming: bool,
    /// Until the first frame.
    started: Option<Instant>,
}

/// Outlasts the daemon, and waits for one that refuses the subscription to be given other settings.
pub fn run(socket: &Path, subscription: &Subscription, bridge: &mut dyn Bridge) -> ! {
    let mut feed = Feed { bridge, trouble: Trouble::default(), is_streaming: false, started: Some(Instant::now()) };
    loop {
        let Err(error) = feed.follow(socket, subscription);
        feed.lose(format!("waiting for the daemon: {:#}", anyhow::Error::from(error)));
        thread::sleep(PAUSE);
    }
}

impl Feed<'_> {
    fn follow(&mut self, socket: &Path, subscription: &Subscription) -> Result<Infallible, Error> {
        let mut daemon = Client::connect_with_timeout(socket, SILENCE)?;
        daemon.subscribe(subscription.clone())?;
        let (mut revision, mut has_skipped) = (None, false);
        loop {
            let packet = daemon.receive()?;
            match reading::message(&packet)? {
                Message::Frame(frame) => {
                    if revision.replace(frame.rev) != Some(frame.rev) {
                        self.bridge.configure(&Scene::new(&daemon.get()?.config, subscription));
                    }
                    // Never twice in a row, or a crowd that takes this long to read would not be sent at all.
                    has_skipped = !has_skipped && clock::age(frame.t_us + frame.latency_us) > STALE;
                    if !has_skipped {
                        self.pass(&frame, &packet.line);
                    }
                }
                Message::Source(source) => self.note(&source),
                Message::Heartbeat(heartbeat) => self.note(&heartbeat.source),
                _ => {}
            }
        }
    }

    fn pass(&mut self, frame: &Frame, line: &str) {
        self.bridge.frame(frame, line);
        if !self.is_streaming {
            log::info!("frames flow");
            self.trouble.end();
            (self.is_streaming, self.started) = (true, None);
        }
    }

    fn note(&mut self, source: &SourceEvent) {
        if source.state != SourceState::Streaming {
            self.lose(format!("the source is {source}"));
        }
    }

    fn lose(&mut self, cause: String) {
        if self.started.is_none_or(|started| started.elapsed() >= GRACE) {
            self.bridge.blind();
        }
        self.is_streaming = false;
        self.trouble.report(cause);
    }
}
