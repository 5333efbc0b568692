//! One connection to a broker. Only the packets are the library's, as its client hands each to another thread to write.

use super::Broker;
use super::stream::Stream;
use anyhow::{Context, Result, bail, ensure};
use bytes::BytesMut;
use mio::{Events, Interest, Poll, Token};
use rumqttc::{Connect, ConnectReturnCode, LastWill, Packet, Publish, QoS, mqttbytes};
use rustix::net::sockopt;
use rustls::ClientConnection;
use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const KEEP_ALIVE: Duration = Duration::from_secs(10);
const PING_EVERY: Duration = Duration::from_secs(5);
const GONE: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// The kernel would otherwise hold seconds of frames for a slow network.
const SEND_BUFFER_BYTES: usize = 32 << 10;
const READ_BYTES: usize = 64 << 10;
/// The protocol's limit.
const MAX_PACKET_BYTES: usize = (1 << 28) - 1;

/// What the broker publishes and retains once the client is gone.
pub struct Will<'a> {
    pub topic: &'a str,
    pub payload: &'a str,
}

#[derive(Clone, Copy)]
pub enum Delivery {
    AtMostOnce,
    /// At most once, and kept for those who subscribe later.
    Retained,
    /// With a number above 0 that no unacknowledged message has.
    AtLeastOnce(u16),
}

/// No method waits. Read it to the end each time that its [`Waiter`] returns.
pub struct Connection {
    stream: Stream,
    outgoing: BytesMut,
    incoming: BytesMut,
    chunk: Vec<u8>,
    heard: Instant,
    pinged: Instant,
}

/// Apart from its connection, so that other threads can publish while one waits.
pub struct Waiter(Poll, Events);

impl Waiter {
    /// Until there may be more to read, room to write again, or a ping to send.
    pub fn wait(&mut self) {
        drop(self.0.poll(&mut self.1, Some(LONGEST_WAIT)));
    }
}

impl Connection {
    /// Returns once the broker has let the client in.
    pub fn open(broker: &Broker, client: &str, will: Option<Will>) -> Result<(Self, Waiter)> {
        let socket = broker.address.connect(CONNECT_TIMEOUT)?;
        socket.set_nonblocking(true)?;
        sockopt::set_socket_send_buffer_size(&socket, SEND_BUFFER_BYTES)?;
        let mut stream = Stream { socket: mio::net::TcpStream::from_std(socket), tls: None };
        if let Some(config) = &broker.tls {
            let tls = ClientConnection::new(config.clone(), broker.address.host.clone().try_into()?)?;
            stream.tls.insert(tls).set_buffer_limit(None);
        }
        let mut waiter = Waiter(Poll::new()?, Events::with_capacity(1));
        waiter.0.registry().register(&mut stream.socket, Token(0), Interest::READABLE | Interest::WRITABLE)?;
        let (began, (outgoing, incoming)) = (Instant::now(), Default::default());
        let mut this = Self { stream, outgoing, incoming, chunk: vec![0; READ_BYTES], heard: began, pinged: began };

        let mut greeting = Connect::new(client);
        (greeting.keep_alive, greeting.login) = (KEEP_ALIVE.as_secs() as u16, broker.credentials.clone());
        greeting.last_will = will.map(|will| LastWill::new(will.topic, will.payload, QoS::AtLeastOnce, true));
        this.queue(&Packet::Connect(greeting))?;
        loop {
            match this.receive()? {
                Some(Packet::ConnAck(answer)) if answer.code == ConnectReturnCode::Success => {
                    return Ok((this, waiter));
                }
                Some(Packet::ConnAck(answer)) => bail!("it has refused the connection: {:?}", answer.code),
                Some(_) => bail!("it does not answer as MQTT does"),
                None => waiter.wait(),
            }
            ensure!(began.elapsed() < CONNECT_TIMEOUT, "it does not answer");
        }
    }

    /// Holds the message for the next [`flush`](Self::flush). It fails only for one that the protocol cannot carry.
    pub fn publish(&mut self, topic: &str, delivery: Delivery, payload: String) -> Result<()> {
        ensure!(topic.len() <= u16::MAX.into(), "a topic is longer than MQTT allows");
        let mut message = Publish::new(topic, QoS::AtMostOnce, payload);
        match delivery {
            Delivery::AtMostOnce => {}
            Delivery::Retained => message.retain = true,
            Delivery::AtLeastOnce(number) => (message.qos, message.pkid) = (QoS::AtLeastOnce, number),
        }
        self.queue(&Packet::Publish(message))
    }

    /// Writes what there is room for, and says whether that was all. The next read finds a broken connection.
    pub fn flush(&mut self) -> bool {
        self.stream.drain(&mut self.outgoing).is_ok()
    }

    /// Reads all that has come, and counts the messages that the broker acknowledges in it.
    pub fn acknowledgements(&mut self) -> Result<usize> {
        let mut count = 0;
        while let Some(packet) = self.receive()? {
            count += usize::from(matches!(packet, Packet::PubAck(_)));
        }
        Ok(count)
    }

    pub(super) fn queue(&mut self, packet: &Packet) -> Result<()> {
        Ok(packet.write(&mut self.outgoing, MAX_PACKET_BYTES).map(drop)?)
    }

    /// The next packet that has come. It also keeps the connection alive.
    pub(super) fn receive(&mut self) -> Result<Option<Packet>> {
        if self.pinged.elapsed() >= PING_EVERY {
            self.pinged = Instant::now();
            self.queue(&Packet::PingReq)?;
        }
        loop {
            match Packet::read(&mut self.incoming, MAX_PACKET_BYTES) {
                Err(mqttbytes::Error::InsufficientBytes(_)) => {}
                outcome => return outcome.map(Some).context("it does not answer as MQTT does"),
            }
            match self.stream.read(&mut self.chunk) {
                Ok(0) => bail!("it has closed the connection"),
                Ok(length) => self.incoming.extend_from_slice(&self.chunk[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error.into()),
            }
            self.heard = Instant::now();
        }
        ensure!(self.heard.elapsed() < GONE, "it has stopped answering");
        self.flush();
        Ok(None)
    }

    /// Acknowledges what has come at once. By default Mosquitto holds its next message until then, for up to 40 ms.
    pub(super) fn hasten(&self) {
        let _ = sockopt::set_tcp_quickack(&self.stream.socket, true);
    }
}
