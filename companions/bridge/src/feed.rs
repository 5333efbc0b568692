//! The daemon's side of every bridge: the newest frame or a rig's newest points, or word that there is none.

use crate::reading::{Frame, Layout};
use anyhow::Result;
use centroidd_client::{Client, Error, Message, Points, SourceEvent, SourceState, Subscription};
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

    fn frame(&mut self, frame: &Frame);

    /// From the socket of `centroidd triangulate`, in place of frames.
    fn points(&mut self, cloud: &Cloud);

    /// No frames flow. Repeated until they do.
    fn blind(&mut self);
}

/// What frames can hold.
#[derive(Default)]
pub struct Scene {
    /// Points come in place of frames. A rig does not tell its classes, so there may be more.
    pub is_rig: bool,
    pub classes: Vec<String>,
    pub bodies: Vec<String>,
}

pub struct Cloud<'a> {
    pub message: Points,
    /// As it came.
    pub line: &'a str,
    /// Its capture time since 1970, and on this board's clock for frames. The message's `t_us` may be another board's.
    pub unix: Duration,
    pub t_us: u64,
}

impl<'a> Cloud<'a> {
    fn new(message: Points, line: &'a str) -> Result<Self, Error> {
        let unix_us = message.unix_us.and_then(|unix_us| unix_us.try_into().ok());
        let unix = Duration::from_micros(unix_us.ok_or_else(|| Error::Protocol("points lack their time".to_owned()))?);
        Ok(Self { message, line, unix, t_us: clock::from_unix(unix) })
    }
}

impl Scene {
    fn new(daemon: &mut Client, subscription: &Subscription) -> Result<Self, Error> {
        let is_rig = daemon.hello().is_rig();
        let config = if is_rig { Value::Null } else { daemon.get()?.config };
        let names = |table| config[table].as_object().into_iter().flat_map(|table| table.keys().cloned()).collect();
        let classes = subscription.classes.clone().unwrap_or_else(|| names("class"));
        Ok(Self { is_rig, classes, bodies: names("body") })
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
        if daemon.hello().is_rig() {
            self.bridge.configure(&Scene::new(&mut daemon, subscription)?);
        }
        let (mut revision, mut layout) = (None, Layout::default());
        let (mut has_skipped, mut usual_age) = (false, Duration::ZERO);
        loop {
            let packet = daemon.receive()?;
            if packet.kind() == "frame" {
                let frame = layout.frame(&packet)?;
                if revision.replace(frame.head.rev) != Some(frame.head.rev) {
                    self.bridge.configure(&Scene::new(&mut daemon, subscription)?);
                }
                // Never twice in a row, or a crowd that takes this long to read would not be sent at all.
                has_skipped = !has_skipped && clock::age(frame.head.t_us + frame.head.latency_us) > STALE;
                if !has_skipped {
                    self.bridge.frame(&frame);
                    self.flow();
                }
                continue;
            }
            match packet.message()? {
                Message::Points(points) => {
                    // They do not say when they were sent, and may have been slow to reach `triangulate`.
                    let cloud = Cloud::new(points, &packet.line)?;
                    let age = clock::age(cloud.t_us);
                    has_skipped = !has_skipped && age > usual_age + STALE;
                    if !has_skipped {
                        usual_age = age;
                        self.bridge.points(&cloud);
                        self.flow();
                    }
                }
                Message::Source(source) => self.note(&source),
                Message::Heartbeat(heartbeat) => self.note(&heartbeat.source),
                _ => {}
            }
        }
    }

    fn flow(&mut self) {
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
