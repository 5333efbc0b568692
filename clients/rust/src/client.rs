//! A blocking connection to the daemon.

use crate::backlog::Backlog;
use crate::packet::Assembler;
use crate::{
    CameraControl, Changed, Extras, Failure, Frame, Hello, PROTOCOL, Packet, Points, Request, Settings, Snapshot,
    Status, Subscription,
};
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::io::{self, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Long enough for a daemon that systemd has only just started to compile its kernels.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// A watchful client lets the daemon be silent for the first, and then gives it the second to greet another connection.
const QUIET: Duration = Duration::from_millis(1500);
const GREETING: Duration = Duration::from_secs(3);
/// Most frames arrive in one read.
const READ_BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot connect to {}", path.display())]
    Connect { path: PathBuf, source: io::Error },
    #[error("the daemon closed the connection")]
    Closed,
    /// The connection is still usable.
    #[error("the daemon does not answer")]
    TimedOut,
    /// The connection is still usable.
    #[error(transparent)]
    Refused(#[from] Failure),
    #[error("cannot understand the daemon: {0}")]
    Protocol(String),
    #[error(transparent)]
    Io(io::Error),
}

impl Error {
    pub(crate) fn protocol(cause: impl ToString) -> Self {
        Self::Protocol(cause.to_string())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Self::TimedOut,
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Self::Closed,
            _ => Self::Io(error),
        }
    }
}

#[derive(Debug)]
pub struct Client {
    stream: BufReader<UnixStream>,
    assembler: Assembler,
    hello: Hello,
    last_id: u64,
    backlog: Backlog,
    /// The daemon's socket, if the client is watchful.
    watched: Option<PathBuf>,
}

impl Client {
    /// Connects, with a timeout of a minute on each read and write.
    pub fn connect(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::connect_with_timeout(path, DEFAULT_TIMEOUT)
    }

    pub fn connect_with_timeout(path: impl AsRef<Path>, timeout: Duration) -> Result<Self, Error> {
        let path = path.as_ref();
        match open(path, timeout) {
            Ok(stream) => Self::greeted(stream, timeout),
            Err(source) if source.kind() == ErrorKind::WouldBlock => Err(Error::TimedOut),
            Err(source) => Err(Error::Connect { path: path.to_owned(), source }),
        }
    }

    /// Connects for a person who is waiting: it gives up on a frozen daemon within 5 seconds, yet allows a minute for
    /// an answer while the daemon is alive or starting.
    pub fn connect_watchfully(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut client = Self::connect_with_timeout(&path, QUIET + GREETING)?;
        client.set_timeout(Some(QUIET))?;
        client.watched = Some(path.as_ref().to_owned());
        Ok(client)
    }

    fn greeted(stream: UnixStream, timeout: Duration) -> Result<Self, Error> {
        let mut client = Self {
            stream: BufReader::with_capacity(READ_BUFFER_BYTES, stream),
            assembler: Assembler::default(),
            hello: Hello::default(),
            last_id: 0,
            backlog: Backlog::default(),
            watched: None,
        };
        client.set_timeout(Some(timeout))?;
        client.hello = client.read()?.unless_refused()?.parse()?;
        match client.hello.protocol {
            PROTOCOL => Ok(client),
            other => Err(Error::protocol(format!("it speaks protocol {other}, and this client {PROTOCOL}"))),
        }
    }

    pub fn hello(&self) -> &Hello {
        &self.hello
    }

    /// How long a read or write may block; `None` is for ever.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) -> Result<(), Error> {
        self.stream.get_ref().set_read_timeout(timeout)?;
        Ok(self.stream.get_ref().set_write_timeout(timeout)?)
    }

    /// Starts the stream that [`receive`](Self::receive) and [`receive_frame`](Self::receive_frame) read.
    pub fn subscribe(&mut self, subscription: Subscription) -> Result<(), Error> {
        self.request(&Request::Subscribe(subscription)).map(drop)
    }

    /// The subscription's next frame or event.
    pub fn receive(&mut self) -> Result<Packet, Error> {
        self.backlog.pop().map_or_else(|| self.read(), Ok)
    }

    /// The subscription's next frame, however long the source takes.
    ///
    /// It discards events, and heartbeats keep it from timing out. So once the source has
    /// [`Ended`](crate::SourceState::Ended), it waits until the daemon gets another source or stops. To stop at the end
    /// of a file, use [`receive`](Self::receive) and look for that state.
    pub fn receive_frame(&mut self) -> Result<Frame, Error> {
        self.receive_kind("frame")?.frame()
    }

    /// The same as [`receive_frame`](Self::receive_frame), on the socket of `centroidd triangulate`.
    pub fn receive_points(&mut self) -> Result<Points, Error> {
        self.receive_kind("points")?.parse()
    }

    fn receive_kind(&mut self, wanted: &str) -> Result<Packet, Error> {
        let served = if self.hello.is_rig() { "points" } else { "frame" };
        if served != wanted {
            return Err(Error::protocol(format!("this socket sends `{served}` messages, and no `{wanted}`")));
        }
        loop {
            let packet = self.receive()?;
            if packet.kind() == wanted {
                return Ok(packet);
            }
        }
    }

    /// The newest frame. It needs no subscription.
    pub fn latest(&mut self) -> Result<Frame, Error> {
        self.ask(&Request::latest(None), "frame")
    }

    /// The next frame to come. It needs no subscription.
    ///
    /// The daemon refuses with [`NoFrame`](crate::ErrorCode::NoFrame) after `timeout`. The connection's own timeout
    /// starts only then.
    pub fn next_frame(&mut self, timeout: Duration) -> Result<Frame, Error> {
        let timeout_ms = timeout.as_millis().try_into().unwrap_or(u64::MAX);
        let usual = self.stream.get_ref().read_timeout()?;
        self.stream.get_ref().set_read_timeout(usual.and_then(|usual| usual.checked_add(timeout)))?;
        let frame = self.ask(&Request::next(None, Some(timeout_ms)), "frame");
        self.stream.get_ref().set_read_timeout(usual)?;
        frame
    }

    pub fn status(&mut self) -> Result<Status, Error> {
        self.ask(&Request::Status, "status")
    }

    pub fn get(&mut self) -> Result<Settings, Error> {
        self.request(&Request::Get)?.parse()
    }

    /// Changes all of the dotted keys or none. `null` unsets a key or a whole class.
    pub fn set<K: Into<String>>(
        &mut self,
        values: impl IntoIterator<Item = (K, Value)>,
        save: bool,
    ) -> Result<Changed, Error> {
        let values: Map<_, _> = values.into_iter().map(|(key, value)| (key.into(), value)).collect();
        self.request(&Request::set(values, save))?.parse()
    }

    /// Writes every unsaved change to the configuration file.
    pub fn save(&mut self) -> Result<Changed, Error> {
        self.request(&Request::Save)?.parse()
    }

    /// Goes back to the configuration file.
    pub fn reload(&mut self) -> Result<Changed, Error> {
        self.request(&Request::Reload)?.parse()
    }

    /// The next frame with its pixels.
    pub fn image(&mut self, extras: Extras) -> Result<Snapshot, Error> {
        let reply = self.request(&Request::Image(extras))?;
        let mut snapshot: Snapshot = reply.parse()?;
        let area = snapshot.image.width as usize * snapshot.image.height as usize;
        let (masks, overlay) = (area * usize::from(extras.masks), 3 * area * usize::from(extras.overlay));
        snapshot.pixels = reply.attached;
        let labels_at = snapshot.image.bytes + masks + overlay;
        if snapshot.pixels.len() != labels_at + 4 * area * usize::from(extras.labels) {
            return Err(Error::protocol("the image has the wrong length"));
        }
        snapshot.labels =
            snapshot.pixels.split_off(labels_at).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        snapshot.overlay = snapshot.pixels.split_off(snapshot.image.bytes + masks);
        snapshot.masks = snapshot.pixels.split_off(snapshot.image.bytes);
        Ok(snapshot)
    }

    /// Has the daemon save its next frame, and returns the path to set as a class's `reference`.
    pub fn background(&mut self) -> Result<String, Error> {
        self.ask(&Request::Background, "path")
    }

    /// Starts every background again: from its reference, or else from a new median.
    pub fn relearn(&mut self) -> Result<(), Error> {
        self.ask::<bool>(&Request::Relearn, "ok").map(drop)
    }

    /// Empty unless the source is a camera.
    pub fn controls(&mut self) -> Result<Vec<CameraControl>, Error> {
        self.ask(&Request::Controls, "controls")
    }

    /// Sends any request and returns its reply.
    pub fn request(&mut self, request: &Request) -> Result<Packet, Error> {
        #[derive(Serialize)]
        struct Numbered<'a> {
            id: u64,
            #[serde(flatten)]
            request: &'a Request,
        }
        self.last_id += 1;
        let mut line = serde_json::to_vec(&Numbered { id: self.last_id, request }).map_err(Error::protocol)?;
        line.push(b'\n');
        self.stream.get_mut().write_all(&line)?;
        loop {
            let packet = self.read()?;
            // A reply with another id answers a request that timed out. One with none refuses this line.
            if packet.kind() != "reply" {
                self.backlog.push(packet)?;
            } else if packet.id().is_none_or(|id| id == self.last_id) {
                let reply = packet.unless_refused()?;
                if let Request::Subscribe(subscription) = request {
                    self.backlog.mode = subscription.mode;
                }
                return Ok(reply);
            }
        }
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request, member: &str) -> Result<T, Error> {
        let reply = self.request(request)?;
        // Going through `Value` would round moments past 64 bits.
        let members: HashMap<String, &RawValue> = serde_json::from_str(&reply.line).map_err(Error::protocol)?;
        let text = members.get(member).ok_or_else(|| Error::protocol(format!("the reply has no {member}")))?;
        serde_json::from_str(text.get()).map_err(Error::protocol)
    }

    fn read(&mut self) -> Result<Packet, Error> {
        let start = Instant::now();
        let is_alive = |path| matches!(Self::connect_with_timeout(path, GREETING), Ok(_) | Err(Error::Refused(_)));
        loop {
            match self.assembler.read(&mut self.stream) {
                Err(Error::TimedOut)
                    if start.elapsed() < DEFAULT_TIMEOUT && self.watched.as_ref().is_some_and(is_alive) => {}
                outcome => return outcome,
            }
        }
    }
}

/// The standard library's way would wait for ever once a frozen daemon's queue of connections is full.
fn open(path: &Path, timeout: Duration) -> io::Result<UnixStream> {
    let stream =
        UnixStream::from(net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?);
    stream.set_write_timeout(Some(timeout))?;
    net::connect(&stream, &SocketAddrUnix::new(path)?)?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use std::io::BufRead;
    use std::thread;

    #[test]
    fn a_rig_gives_points_and_refuses_to_wait_for_frames() {
        let (rig, stream) = UnixStream::pair().unwrap();
        let hello =
            json!({"type": "hello", "protocol": PROTOCOL, "version": "", "backend": "rig", "run": "", "epoch_us": 0});
        let point = json!({"id": 4, "class": "led", "position": [1, 2, 3], "error": 0.5, "cameras": 2});
        let points = |n| json!({"type": "points", "seq": 9, "t_us": 0, "n": n, "points": [point]});
        writeln!(&rig, "{hello}\n{}\n{}\n{}", points(0), points(1), json!({"type": "reply", "ok": true})).unwrap();
        let mut client = Client::greeted(stream, DEFAULT_TIMEOUT).unwrap();
        client.subscribe(Subscription::default()).unwrap();
        assert!(client.receive_frame().unwrap_err().to_string().contains("`points`"));
        let newest = client.receive_points().unwrap();
        assert_eq!((newest.n, newest.points[0].position), (1, [1.0, 2.0, 3.0]));
    }

    #[test]
    fn next_frame_outwaits_the_connections_timeout_and_restores_it() {
        for (timeout, timeout_ms) in [(Duration::from_secs(3600), 3_600_000), (Duration::MAX, u64::MAX)] {
            let (daemon, stream) = UnixStream::pair().unwrap();
            let hello =
                json!({"type": "hello", "protocol": PROTOCOL, "version": "", "backend": "", "run": "", "epoch_us": 0});
            writeln!(&daemon, "{hello}").unwrap();
            let mut client = Client::greeted(stream, Duration::from_millis(10)).unwrap();
            let usual = client.stream.get_ref().read_timeout().unwrap();
            let slow_daemon = thread::spawn(move || {
                let request = BufReader::new(&daemon).lines().next().unwrap().unwrap();
                thread::sleep(Duration::from_millis(100));
                let frame = json!({"seq": 7, "t_us": 0, "width": 1, "height": 1, "found": 0, "objects": []});
                writeln!(&daemon, "{}", json!({"type": "reply", "id": 1, "ok": true, "frame": frame})).unwrap();
                serde_json::from_str::<Request>(&request).unwrap()
            });
            assert_eq!(client.next_frame(timeout).unwrap().seq, 7);
            assert_eq!(slow_daemon.join().unwrap(), Request::next(None, Some(timeout_ms)));
            assert_eq!(client.stream.get_ref().read_timeout().unwrap(), usual);
        }
    }
}
