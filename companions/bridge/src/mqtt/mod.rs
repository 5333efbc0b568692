//! MQTT 3.1.1, for many boards that report to one broker.

mod bookmark;
mod outbox;

use crate::feed::{BLIND, Bridge, Cloud, STREAMING};
use crate::reading::Frame;
use crate::{events, names};
use anyhow::{Result, ensure};
use bookmark::Bookmark;
use centroidd_client::Field;
use centroidd_network::clock;
use centroidd_network::mqtt::{Broker, Connection, Login, Waiter, Will};
use centroidd_network::retry::{self, Trouble};
use outbox::Outbox;
use serde_json::{Value, json};
use std::convert::Infallible;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

pub const MAX_FPS: f64 = 10.0;
/// These outlast a restart of the daemon while the broker is away. Later ones wait in the daemon.
const HELD_EVENTS: usize = 16_384;
const MAX_BOARD_BYTES: usize = 255;

/// Publish frames, events and poses, or a rig's points, to an MQTT broker
#[derive(clap::Args)]
pub struct Options {
    /// The broker, on port 1883 or with TLS 8883, unless another is given
    #[arg(value_name = "HOST[:PORT]")]
    broker: String,
    /// The broker's port
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    #[command(flatten)]
    pub login: Login,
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

    /// Checks the call, and reads its files. Gives the board's name too.
    pub fn prepare(&self) -> Result<(String, Broker)> {
        let host = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        let board = self.board.clone().unwrap_or_else(host);
        ensure!(
            (1..=MAX_BOARD_BYTES).contains(&board.len()) && is_plain(&board),
            "--board needs a name of 1 to {MAX_BOARD_BYTES} printable bytes, without /, + or #"
        );
        if let Some(path) = &self.bookmark {
            Bookmark::read(path)?;
        }
        let address = self.login.address(&self.broker, self.port)?;
        ensure!(self.port.is_none_or(|port| port == address.port), "--port and the broker {address} disagree");
        Ok((board, self.login.broker(address)?))
    }

    pub fn start(self, prefix: &str, socket: &Path) -> Result<Mqtt> {
        let (board, broker) = self.prepare()?;
        let (client, prefix) = (format!("{prefix}-{board}"), format!("{prefix}/{board}"));
        let state_topic = format!("{prefix}/state");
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
        retry::keep_connected(format!("the broker {}", broker.address), move |connected| {
            let will = Will { topic: &state_topic, payload: "offline" };
            let (connection, waiter) = Connection::open(&broker, &client, Some(will))?;
            connected();
            shared.lock().unwrap().connect(Some(connection));
            let failure = serve(waiter, &shared, bookmark.as_deref());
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

fn serve(mut waiter: Waiter, outbox: &Mutex<Outbox>, bookmark: Option<&Path>) -> Result<Infallible> {
    let mut trouble = Trouble::default();
    loop {
        let delivered = outbox.lock().unwrap().tend()?;
        if let Some((path, event)) = bookmark.zip(delivered)
            && let Err(error) = Bookmark::at(event).write(path)
        {
            trouble.report(format_args!("cannot write {}: {error}", path.display()));
        }
        waiter.wait();
    }
}

impl Bridge for Mqtt {
    fn frame(&mut self, Frame { head, line, .. }: &Frame) {
        let unix = clock::unix(head.t_us);
        let mut messages = vec![("frame".to_owned(), with_time(line, unix))];
        for body in &head.bodies {
            let pose = with_members(&json!(body).to_string(), &json!({"seq": head.seq, "t_us": head.t_us}));
            messages.push((format!("pose/{}", names::level(&body.name)), with_time(&pose, unix)));
        }
        self.0.lock().unwrap().replace(STREAMING, messages);
    }

    fn points(&mut self, cloud: &Cloud) {
        self.0.lock().unwrap().replace(STREAMING, vec![("points".to_owned(), with_time(cloud.line, cloud.unix))]);
    }

    fn blind(&mut self) {
        self.0.lock().unwrap().replace(BLIND, Vec::new());
    }
}

/// Adds `unix_time` to a JSON object, to the microsecond.
fn with_time(object: &str, unix: Duration) -> String {
    let end = format!(r#","unix_time":{}.{:06}}}"#, unix.as_secs(), unix.subsec_micros());
    [object.strip_suffix('}').unwrap_or(object), &end].concat()
}

/// Joins two JSON objects as text, since parsing would round moments past 64 bits.
fn with_members(object: &str, more: &Value) -> String {
    format!("{},{}", object.strip_suffix('}').unwrap_or(object), &more.to_string()[1..])
}
