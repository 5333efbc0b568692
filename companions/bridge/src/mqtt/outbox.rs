//! What waits for the broker. A newer frame or state takes the place of an older, while events stay until acknowledged.

use super::with_members;
use crate::feed::BLIND;
use centroidd_client::Event;
use rumqttc::{Client, QoS};
use serde_json::json;
use std::mem;
use std::sync::mpsc::Receiver;

/// Events go in batches, so that it does not matter in which order a broker acknowledges them.
const BATCH: usize = 64;

pub struct Outbox {
    prefix: String,
    client: Option<Client>,
    state: &'static str,
    announced: Option<&'static str>,
    /// The newest frame's messages, by their topics' last levels.
    frame: Vec<(String, String)>,
    /// Messages of quality 0 that the client has yet to write.
    unwritten: usize,
    events: Receiver<Event>,
    batch: Vec<Event>,
    unacknowledged: usize,
}

impl Outbox {
    pub fn new(prefix: String, events: Receiver<Event>) -> Self {
        let (client, announced, frame, unwritten, batch, unacknowledged) = Default::default();
        Self { prefix, client, state: BLIND, announced, frame, unwritten, events, batch, unacknowledged }
    }

    /// Starts afresh with a new connection, or with none.
    pub fn connect(&mut self, client: Option<Client>) {
        (self.client, self.announced, self.unwritten, self.unacknowledged) = (client, None, 0, 0);
        self.frame.clear();
        self.send();
    }

    pub fn replace(&mut self, state: &'static str, frame: Vec<(String, String)>) {
        (self.state, self.frame) = (state, frame);
        self.send();
    }

    pub fn written(&mut self) {
        self.unwritten = self.unwritten.saturating_sub(1);
        self.send();
    }

    /// Gives the last event of a batch that the broker now has in full.
    pub fn acknowledged(&mut self) -> Option<Event> {
        self.unacknowledged = self.unacknowledged.saturating_sub(1);
        let done = (self.unacknowledged == 0).then(|| mem::take(&mut self.batch));
        self.send();
        done?.pop()
    }

    pub fn send(&mut self) {
        let Some(client) = &self.client else { return };
        let publish = |leaf: &str, quality, retain, payload: String| {
            client.try_publish(format!("{}/{leaf}", self.prefix), quality, retain, payload).is_ok()
        };
        if self.unwritten == 0 {
            if self.announced.replace(self.state) != Some(self.state) {
                self.unwritten += usize::from(publish("state", QoS::AtMostOnce, true, self.state.to_owned()));
            }
            // At quality 0, a broker saves up no frames for a subscriber that is away.
            for (leaf, payload) in self.frame.drain(..) {
                self.unwritten += usize::from(publish(&leaf, QoS::AtMostOnce, false, payload));
            }
        }
        if self.unacknowledged == 0 {
            self.batch.extend(self.events.try_iter().take(BATCH - self.batch.len()));
            // Only a client that has failed refuses one, and the next connection sends the batch again.
            for event in &self.batch {
                let more = json!({"type": "event", "unix_time": event.unix_us as f64 / 1e6});
                publish("event", QoS::AtLeastOnce, false, with_members(&json!(event).to_string(), &more));
            }
            self.unacknowledged = self.batch.len();
        }
    }
}
