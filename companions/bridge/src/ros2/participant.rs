//! A DDS participant that names and serves topics as ROS 2 does.

use anyhow::Result;
use bytes::Bytes;
use rustdds::no_key::{DataWriter, SerializerAdapter};
use rustdds::policy::{Durability, History, Reliability, ResourceLimits};
use rustdds::{
    DomainParticipant, DomainParticipantBuilder, Duration, Publisher, QosPolicies, QosPolicyBuilder,
    RepresentationIdentifier, TopicKind,
};
use std::convert::Infallible;
use std::net::IpAddr;

/// The library's 8 MiB would hold seconds of frames on a slow network.
const SEND_BUFFER_BYTES: usize = 200 << 10;
/// How many messages a reliable subscriber may leave unacknowledged.
const WINDOW: i32 = 64;

pub type Writer = DataWriter<Bytes, Encoded>;

/// Passes on messages that are CDR already.
pub struct Encoded;

impl SerializerAdapter<Bytes> for Encoded {
    type Error = Infallible;

    fn output_encoding() -> RepresentationIdentifier {
        RepresentationIdentifier::CDR_LE
    }

    fn to_bytes(message: &Bytes) -> Result<Bytes, Infallible> {
        Ok(message.clone())
    }
}

#[derive(Clone, Copy)]
pub enum Quality {
    /// ROS 2's profile for sensor data.
    BestEffort,
    Reliable,
    /// Reliable, and given to subscribers that come later.
    Latched,
}

pub struct Participant {
    publisher: Publisher,
    participant: DomainParticipant,
}

impl Participant {
    pub fn new(domain: u16, addresses: &[IpAddr]) -> Result<Self> {
        let builder = DomainParticipantBuilder::new(domain).with_only_networks(addresses.iter().copied());
        let participant = builder.socket_send_buffer_size(SEND_BUFFER_BYTES).build()?;
        Ok(Self { publisher: participant.create_publisher(&QosPolicies::qos_none())?, participant })
    }

    /// `topic` is a full name without its first slash.
    pub fn writer(&self, topic: &str, type_name: &str, quality: Quality) -> Result<Writer> {
        let reliable = Reliability::Reliable { max_blocking_time: Duration::ZERO };
        let window = ResourceLimits { max_samples: WINDOW, max_instances: 1, max_samples_per_instance: WINDOW };
        let policies = QosPolicyBuilder::new().history(History::KeepLast { depth: 1 }).durability(Durability::Volatile);
        let policies = match quality {
            Quality::BestEffort => policies.reliability(Reliability::BestEffort),
            Quality::Reliable => policies.reliability(reliable).resource_limits(window),
            Quality::Latched => policies.reliability(reliable).durability(Durability::TransientLocal),
        };
        let topic = self.participant.create_topic(
            format!("rt/{topic}"),
            type_name.to_owned(),
            &policies.build(),
            TopicKind::NoKey,
        )?;
        Ok(self.publisher.create_datawriter_no_key(&topic, None)?)
    }
}
