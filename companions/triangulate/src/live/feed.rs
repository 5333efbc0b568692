//! A thread for each live camera, which outlasts its daemon and its broker.

use crate::view::View;
use anyhow::{Result, ensure};
use centroidd_client::{Client, Encoding, Message, Mode, Subscription};
use centroidd_network::mqtt::Broker;
use centroidd_network::retry::{Trouble, keep_connected};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A live daemon says something each second.
const SILENCE: Duration = Duration::from_secs(3);

pub enum Feed {
    Daemon(PathBuf),
    /// With a bridge's `NAME/BOARD`.
    Broker(Broker, String),
}

impl Feed {
    pub fn start(self, camera: &str, mut take: impl FnMut(View) + Send + 'static) {
        match self {
            Self::Daemon(path) => {
                let peer = format!("the camera {camera:?} at {}", path.display());
                keep_connected(peer, move |connected| read_daemon(&path, connected, &mut take));
            }
            Self::Broker(broker, topic) => {
                let peer = format!("the camera {camera:?} at the broker {}", broker.address);
                let (topics, mut trouble) = ([format!("{topic}/frame"), topic], Trouble::default());
                keep_connected(peer, move |connected| {
                    broker.subscribe("", &topics, connected, |topic, payload| match View::from_json(payload) {
                        Ok(view) => take(view),
                        // Its place in the message would make each one a new trouble.
                        Err(error) => trouble.report(format_args!(
                            "{topic:?} has a message that is not a frame: {}",
                            error.to_string().split(" at line ").next().unwrap_or_default()
                        )),
                    })
                });
            }
        }
    }
}

fn read_daemon(path: &Path, connected: &mut dyn FnMut(), take: &mut impl FnMut(View)) -> Result<Infallible> {
    let mut daemon = Client::connect_with_timeout(path, SILENCE)?;
    ensure!(daemon.hello().backend != "rig", "that socket has points in 3D, not a camera's frames");
    let terms = Subscription::default().with_mode(Mode::All).with_encoding(Encoding::Packed);
    daemon.subscribe(terms.with_fields(Some(Vec::new())))?;
    connected();
    loop {
        let packet = daemon.receive()?;
        if let Message::Frame(frame) = packet.message()? {
            // A daemon from before packed frames sends JSON.
            take(if frame.columns.is_empty() {
                View::from_json(packet.line.as_bytes())?
            } else {
                View::from_packed(&packet, frame)?
            });
        }
    }
}
