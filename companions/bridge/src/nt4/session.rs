//! One connection to a NetworkTables server: JSON announces topics, and MessagePack carries values.

use super::server_clock::{ServerClock, TIME, unpack_time};
use anyhow::{Context, Result, anyhow, ensure};
use centroidd_network::clock;
use centroidd_network::typed::Address;
use rmp::encode::{self, ByteBuf};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::json;
use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::TcpStream;
use std::sync::Mutex;
use std::time::Duration;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientRequestBuilder, Error, Message, WebSocket};

const SUBPROTOCOLS: [&str; 2] = ["v4.1.networktables.first.wpi.edu", "networktables.first.wpi.edu"];
/// Asking the time also shows that the server has read all that went before.
const ASK_EVERY: Duration = Duration::from_millis(100);
/// With an answer this late, frames would only pile up.
const BEHIND: Duration = Duration::from_millis(200);
/// A robot that loses power closes nothing.
const GONE: Duration = Duration::from_secs(2);

pub enum Value<'a> {
    Integer(u64),
    Text(&'a str),
    Doubles(&'a [f64]),
}

pub struct Session {
    socket: WebSocket<TcpStream>,
    /// By a topic's number.
    is_published: Vec<bool>,
    /// How long the last values were.
    usual_bytes: usize,
    clock: ServerClock,
    asked_us: u64,
    is_answered: bool,
    last_stamp: u64,
}

impl Session {
    /// Returns once the server's time is known.
    pub fn open(server: &Address, client: &str) -> Result<Self> {
        let stream = server.connect(GONE)?;
        stream.set_read_timeout(Some(GONE))?;
        let request = ClientRequestBuilder::new(format!("ws://{server}/nt/{client}").parse()?);
        let request = SUBPROTOCOLS.into_iter().fold(request, ClientRequestBuilder::with_sub_protocol);
        let config = WebSocketConfig::default().read_buffer_size(4096).max_message_size(Some(1 << 20));
        let (socket, _) = tungstenite::client::client_with_config(request, stream, Some(config))
            .map_err(|error| anyhow!("it does not answer as NetworkTables 4 does: {error}"))?;
        socket.get_ref().set_nonblocking(true)?;
        let (is_published, usual_bytes, clock) = Default::default();
        let mut session =
            Self { socket, is_published, usual_bytes, clock, asked_us: 0, is_answered: true, last_stamp: 1 };
        while session.clock.at(0).is_none() {
            session.ask_time();
            wait(session.socket.get_ref());
            session.read()?;
        }
        Ok(session)
    }

    /// Lends itself out through `slot`, and keeps the connection alive until it fails.
    pub fn serve(self, slot: &Mutex<Option<Self>>) -> Result<Infallible> {
        let stream = self.socket.get_ref().try_clone()?;
        *slot.lock().unwrap() = Some(self);
        loop {
            wait(&stream);
            let mut slot = slot.lock().unwrap();
            let mut session = slot.take().expect("only this thread takes it");
            session.read()?;
            session.ask_time();
            *slot = Some(session);
        }
    }

    pub fn keeps_up(&mut self) -> bool {
        (self.is_answered || clock::age(self.asked_us) < BEHIND) && self.socket.flush().is_ok()
    }

    /// Sets the topics, each with its number and name, together and as of `t_us` on the daemon's clock.
    pub fn set<'a>(&mut self, t_us: u64, values: impl IntoIterator<Item = (usize, &'a str, Value<'a>)>) {
        // The server keeps a topic's latest-stamped value, and stamps 0 and 1 have meanings of their own.
        self.last_stamp = self.clock.at(t_us).unwrap_or(0).max(self.last_stamp.saturating_add(1));
        let (mut new_topics, mut packed) = (Vec::new(), ByteBuf::with_capacity(self.usual_bytes));
        for (number, name, value) in values {
            self.is_published.resize(self.is_published.len().max(number + 1), false);
            if !std::mem::replace(&mut self.is_published[number], true) {
                let params = json!({"name": name, "pubuid": number, "type": value.kind().0, "properties": {}});
                new_topics.push(json!({"method": "publish", "params": params}));
            }
            value.pack(number as i64, self.last_stamp, &mut packed);
        }
        self.usual_bytes = packed.as_slice().len();
        if !new_topics.is_empty() {
            self.send(Message::text(json!(new_topics).to_string()));
        }
        self.send(Message::binary(packed.into_vec()));
    }

    /// What does not fit is kept for the next flush, and `read` finds a broken connection.
    fn send(&mut self, message: Message) {
        drop(self.socket.send(message));
    }

    fn ask_time(&mut self) {
        if self.is_answered && clock::age(self.asked_us) >= ASK_EVERY {
            (self.asked_us, self.is_answered) = (clock::now_us(), false);
            let mut packed = ByteBuf::new();
            Value::Integer(self.asked_us).pack(TIME, 0, &mut packed);
            self.send(Message::binary(packed.into_vec()));
        }
    }

    fn read(&mut self) -> Result<()> {
        drop(self.socket.flush());
        loop {
            match self.socket.read() {
                // Having subscribed to nothing, it is sent no value but the time.
                Ok(Message::Binary(packed)) => {
                    let server_us = unpack_time(&packed).context("it sent something other than the time")?;
                    self.clock.learn(self.asked_us, server_us, clock::now_us());
                    self.is_answered = true;
                }
                Ok(_) => {}
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(anyhow!("{error}")),
            }
        }
        ensure!(self.is_answered || clock::age(self.asked_us) < GONE, "it has stopped answering");
        Ok(())
    }
}

fn wait(stream: &TcpStream) {
    let timeout = Timespec { tv_sec: 0, tv_nsec: ASK_EVERY.subsec_nanos().into() };
    let _ = poll(&mut [PollFd::new(stream, PollFlags::IN)], Some(&timeout));
}

impl Value<'_> {
    /// The type's name and number.
    fn kind(&self) -> (&'static str, u64) {
        match self {
            Self::Integer(_) => ("int", 2),
            Self::Text(_) => ("string", 4),
            Self::Doubles(_) => ("double[]", 17),
        }
    }

    fn pack(&self, id: i64, stamp: u64, out: &mut ByteBuf) {
        let mut pack = || {
            encode::write_array_len(out, 4)?;
            encode::write_sint(out, id)?;
            encode::write_uint(out, stamp)?;
            encode::write_uint(out, self.kind().1)?;
            match *self {
                Self::Integer(number) => encode::write_uint(out, number).map(drop),
                Self::Text(text) => encode::write_str(out, text),
                Self::Doubles(numbers) => {
                    encode::write_array_len(out, numbers.len() as u32)?;
                    numbers.iter().try_for_each(|number| encode::write_f64(out, *number))
                }
            }
        };
        let Ok(()) = pack();
    }
}
