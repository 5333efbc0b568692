//! MQTT 3.1.1, on the caller's thread.

mod connection;
mod login;
mod stream;

pub use connection::{Connection, Delivery, Waiter, Will};
pub use login::Login;

use crate::typed::Address;
use anyhow::{Result, bail};
use rumqttc::{Packet, QoS, Subscribe, SubscribeFilter, SubscribeReasonCode};
use rustls::ClientConfig;
use std::convert::Infallible;
use std::sync::Arc;

/// A broker, and the means to be let in. [`Login::broker`] makes one.
#[derive(Clone)]
pub struct Broker {
    pub address: Address,
    credentials: Option<rumqttc::Login>,
    tls: Option<Arc<ClientConfig>>,
}

impl Broker {
    /// Subscribes at quality 0, calls `subscribed`, and gives `take` each topic and payload until the connection fails.
    ///
    /// The broker hangs up on whoever else has the name `client`. If that is empty, it makes one up.
    pub fn subscribe(
        &self,
        client: &str,
        topics: &[String],
        subscribed: &mut dyn FnMut(),
        mut take: impl FnMut(&str, &[u8]),
    ) -> Result<Infallible> {
        let (mut connection, mut waiter) = Connection::open(self, client, None)?;
        let filters = topics.iter().map(|topic| SubscribeFilter::new(topic.clone(), QoS::AtMostOnce));
        connection.queue(&Packet::Subscribe(Subscribe { pkid: 1, filters: filters.collect() }))?;
        loop {
            while let Some(packet) = connection.receive()? {
                match packet {
                    Packet::Publish(message) => take(&message.topic, &message.payload),
                    Packet::SubAck(answer) => {
                        let mut answers = topics.iter().zip(answer.return_codes);
                        if let Some((topic, _)) = answers.find(|(_, code)| *code == SubscribeReasonCode::Failure) {
                            bail!("it does not allow a subscription to {topic:?}");
                        }
                        subscribed();
                    }
                    _ => {}
                }
            }
            connection.hasten();
            waiter.wait();
        }
    }
}
