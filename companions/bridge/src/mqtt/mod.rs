//! MQTT 3.1.1, for many boards that report to one broker.

mod bookmark;
mod broker;
mod outbox;

use crate::feed::{BLIND, Bridge, STREAMING};
use crate::retry::{self, Trouble};
use crate::{clock, events, names};
use anyhow::{Result, anyhow, bail, ensure};
use bookmark::Bookmark;
use broker::Broker;
use centroidd_client::{Field, Frame};
use outbox::Outbox;
use rumqttc::{Client, Event, Incoming, LastWill, MqttOptions, Outgoing, QoS};
use serde_json::{Value, json};
use std::convert::Infallible;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

pub const MAX_FPS: f64 = 10.0;
/// These outlast a restart of the daemon while the broker is away. Later ones wait in the daemon.
const HELD_EVENTS: usize = 16_384;
/// Room for a batch of events, and for a frame with all its poses.
const REQUESTS: usize = 1024;
/// The kernel would otherwise hold seconds of frames for a slow network.
const SEND_BUFFER_BYTES: u32 = 32 << 10;
const MAX_BOARD_BYTES: usize = 255;

/// Publish frames, events and poses to an MQTT broker
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub broker: Broker,
    /// This board's level in the topics, which no other may share [default: the host's name]
    #[arg(long, value_name = "NAME")]
    board: Option<String>,
    /// Optional fields of each object, such as moments,hu [default: none]
    #[arg(long, value_name = "FIELD", value_delimiter = ',', value_parser = parse_field)]
    pub fields: Vec<Field>,
    /// Note here which events the broker has, so that a restart does not send them again
    #[arg(long, value_name = "FILE")]
    pub bookmark: Option<PathBuf>,
}

fn parse_field(text: &str) -> serde_json::Result<Field> {
    serde_json::from_value(text.trim().to_lowercase().into())
}

pub struct Mqtt(Arc<Mutex<Outbox>>);

impl Options {
    pub fn prefix(name: &str) -> Result<&str> {
        names::prefix(name, is_plain, "to be without + and #, and not to start with $")
    }

    /// Checks the call, and reads its files.
    pub fn prepare(&self, prefix: &str) -> Result<(String, MqttOptions)> {
        let host = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        let board = self.board.clone().unwrap_or_else(host);
        ensure!(
            (1..=MAX_BOARD_BYTES).contains(&board.len()) && is_plain(&board),
            "--board needs a name of 1 to {MAX_BOARD_BYTES} printable bytes, without /, + or #"
        );
        if let Some(path) = &self.bookmark {
            Bookmark::read(path)?;
        }
        let mut options = self.broker.options(&format!("{prefix}-{board}"))?;
        let prefix = format!("{prefix}/{board}");
        options.set_last_will(LastWill::new(format!("{prefix}/state"), "offline", QoS::AtLeastOnce, true));
        Ok((prefix, options))
    }

    pub fn start(self, prefix: &str, socket: &Path) -> Result<Mqtt> {
        let (prefix, options) = self.prepare(prefix)?;
        let bookmark = self.bookmark.or(env::var_os("CENTROIDD_BOOKMARK").map(PathBuf::from));
        let delivered = bookmark.as_deref().map(Bookmark::read).transpose()?.unwrap_or_default();
        let (queue, queued) = mpsc::sync_channel(HELD_EVENTS);
        let outbox = Arc::new(Mutex::new(Outbox::new(prefix, queued)));
        let shared = Arc::clone(&outbox);
        events::follow(socket, Some(0), move |event| {
            if !delivered.covers(&event) {
                drop(queue.send(event));
                shared.lock().unwrap().send();
            }
        });
        let shared = Arc::clone(&outbox);
        retry::keep_connected(format!("the broker {}", self.broker.address()?), move |connected| {
            let failure = serve(options.clone(), &shared, bookmark.as_deref(), connected);
            shared.lock().unwrap().connect(None);
            failure
        });
        Ok(Mqtt(outbox))
    }
}

/// Whether it can be a level of a topic as it stands.
fn is_plain(name: &str) -> bool {
    let without_escapes = name.replace(['%', '.'], "_");
    names::level(&without_escapes) == without_escapes
}

/// Each connection has a new client, which would otherwise send what the last one had left.
fn serve(
    options: MqttOptions,
    outbox: &Mutex<Outbox>,
    bookmark: Option<&Path>,
    connected: &mut dyn FnMut(),
) -> Result<Infallible> {
    let (client, mut connection) = Client::new(options, REQUESTS);
    connection.eventloop.network_options.set_tcp_nodelay(true);
    connection.eventloop.network_options.set_tcp_send_buffer_size(SEND_BUFFER_BYTES);
    let mut trouble = Trouble::default();
    for event in connection.iter() {
        // Its errors name their own causes.
        match event.map_err(|error| anyhow!("{error}"))? {
            Event::Incoming(Incoming::ConnAck(_)) => {
                connected();
                outbox.lock().unwrap().connect(Some(client.clone()));
            }
            Event::Outgoing(Outgoing::Publish(0)) => outbox.lock().unwrap().written(),
            Event::Incoming(Incoming::PubAck(_)) => {
                let delivered = outbox.lock().unwrap().acknowledged();
                if let Some((path, event)) = bookmark.zip(delivered)
                    && let Err(error) = Bookmark::at(event).write(path)
                {
                    trouble.report(format_args!("cannot write {}: {error}", path.display()));
                }
            }
            _ => {}
        }
    }
    bail!("the connection has closed")
}

impl Bridge for Mqtt {
    fn frame(&mut self, frame: &Frame, line: &str) {
        let unix_time = clock::unix(frame.t_us).as_secs_f64();
        let mut messages = vec![("frame".to_owned(), with_members(line, &json!({"unix_time": unix_time})))];
        for body in &frame.bodies {
            let moment = json!({"seq": frame.seq, "t_us": frame.t_us, "unix_time": unix_time});
            let pose = with_members(&json!(body).to_string(), &moment);
            messages.push((format!("pose/{}", names::level(&body.name)), pose));
        }
        self.0.lock().unwrap().replace(STREAMING, messages);
    }

    fn blind(&mut self) {
        self.0.lock().unwrap().replace(BLIND, Vec::new());
    }
}

/// Joins two JSON objects as text, since parsing would round moments past 64 bits.
fn with_members(object: &str, more: &Value) -> String {
    format!("{},{}", object.strip_suffix('}').unwrap_or(object), &more.to_string()[1..])
}
