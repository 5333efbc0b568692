//! What waits for the broker. A newer frame or state takes the place of an older, while events stay until acknowledged.

use super::with_members;
use crate::feed::BLIND;
use anyhow::Result;
use centroidd_client::Event;
use centroidd_network::mqtt::{Connection, Delivery};
use centroidd_network::retry::Trouble;
use serde_json::json;
use std::mem;
use std::sync::mpsc::Receiver;

/// Events go in batches, so that it does not matter in which order a broker acknowledges them.
const BATCH: usize = 64;

pub struct Outbox {
    prefix: String,
    connection: Option<Connection>,
    state: &'static str,
    announced: Option<&'static str>,
    /// The newest frame's messages, by their topics' last levels.
    frame: Vec<(String, String)>,
    events: Receiver<Event>,
    batch: Vec<Event>,
    unacknowledged: usize,
    trouble: Trouble,
}

impl Outbox {
    pub fn new(prefix: String, events: Receiver<Event>) -> Self {
        let (connection, announced, frame, batch, unacknowledged, trouble) = Default::default();
        Self { prefix, connection, state: BLIND, announced, frame, events, batch, unacknowledged, trouble }
    }

    /// Starts afresh with a new connection, or with none.
    pub fn connect(&mut self, connection: Option<Connection>) {
        (self.connection, self.announced, self.unacknowledged) = (connection, None, 0);
        self.frame.clear();
        self.send();
    }

    pub fn replace(&mut self, state: &'static str, frame: Vec<(String, String)>) {
        (self.state, self.frame) = (state, frame);
        self.send();
    }

    /// Reads what has come and sends what waits. Gives the last event of a batch that the broker now has in full.
    pub fn tend(&mut self) -> Result<Option<Event>> {
        let count = self.connection.as_mut().map_or(Ok(0), Connection::acknowledgements)?;
        self.unacknowledged = self.unacknowledged.saturating_sub(count);
        let done = (self.unacknowledged == 0).then(|| mem::take(&mut self.batch));
        self.send();
        Ok(done.and_then(|mut batch| batch.pop()))
    }

    pub fn send(&mut self) {
        let Some(connection) = &mut self.connection else { return };
        let is_idle = connection.flush();
        let mut publish = |leaf: &str, delivery, payload| {
            if let Err(error) = connection.publish(&[&self.prefix, "/", leaf].concat(), delivery, payload) {
                self.trouble.report(error.context("a message is left out"));
            }
        };
        if is_idle {
            if self.announced.replace(self.state) != Some(self.state) {
                publish("state", Delivery::Retained, self.state.to_owned());
            }
            // At quality 0, a broker saves up no frames for a subscriber that is away.
            for (leaf, payload) in self.frame.drain(..) {
                publish(&leaf, Delivery::AtMostOnce, payload);
            }
        }
        if self.unacknowledged == 0 {
            self.batch.extend(self.events.try_iter().take(BATCH - self.batch.len()));
            for (number, event) in (1..).zip(&self.batch) {
                let more = json!({"type": "event", "unix_time": event.unix_us as f64 / 1e6});
                publish("event", Delivery::AtLeastOnce(number), with_members(&json!(event).to_string(), &more));
            }
            self.unacknowledged = self.batch.len();
        }
        connection.flush();
    }
}
