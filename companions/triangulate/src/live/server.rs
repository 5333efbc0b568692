//! Serves the points on a socket, in as much of the daemon's protocol as a subscriber needs. No write ever waits.

use crate::line;
use centroidd::publish::{Listener, is_drained, parse_request};
use centroidd_client::{
    ErrorCode, Failure, Heartbeat, Hello, Mode, PROTOCOL, Points, Request, SourceEvent, SourceState, Subscription,
};
use centroidd_network::clock;
use rustix::io::Errno;
use rustix::net::{SendFlags, send};
use serde_json::json;
use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

const MAX_CLIENTS: usize = 64;
const MAX_REQUEST_BYTES: u64 = 64 << 10;
/// Points are skipped while so much is queued, and a client that lets twice as much pile up is closed.
const MAX_QUEUE_BYTES: usize = 4 << 20;
const HEARTBEAT: Duration = Duration::from_secs(1);

struct Client {
    stream: Arc<UnixStream>,
    queue: VecDeque<u8>,
    subscription: Option<Subscription>,
    last_sent: Instant,
    /// With `max_fps`.
    next_due: Instant,
    is_gone: bool,
}

#[derive(Default)]
struct Audience {
    clients: BTreeMap<u64, Client>,
    source: SourceEvent,
}

pub struct Server {
    audience: Arc<Mutex<Audience>>,
    listener: Arc<Listener>,
}

impl Server {
    pub fn start(listener: Listener) -> Self {
        let server = Self { audience: Arc::default(), listener: Arc::new(listener) };
        let (shared, listener, mut hello) =
            (Arc::clone(&server.audience), Arc::clone(&server.listener), Hello::default());
        (hello.protocol, hello.version) = (PROTOCOL, env!("CARGO_PKG_VERSION").to_owned());
        (hello.backend, hello.run) = ("rig".to_owned(), format!("{:016x}", fastrand::u64(..)));
        thread::spawn(move || {
            for number in 0.. {
                // Descriptors may have run out.
                let Ok(stream) = listener.wait_for_client().map(Arc::new) else {
                    thread::sleep(HEARTBEAT);
                    continue;
                };
                let (mut client, mut audience) = (Client::new(Arc::clone(&stream)), shared.lock().unwrap());
                if audience.clients.len() >= MAX_CLIENTS {
                    let error = Failure::new(ErrorCode::Busy, format!("there are {MAX_CLIENTS} clients already"));
                    client.write(&line("reply", &json!({"ok": false, "error": error})));
                    continue;
                }
                hello.epoch_us = super::epoch_us();
                client.write(&line("hello", &hello));
                audience.clients.insert(number, client);
                let shared = Arc::clone(&shared);
                thread::spawn(move || answer(&shared, number, &stream));
            }
        });
        server
    }

    pub fn publish(&self, source: &SourceEvent, message: &Points) {
        self.tend(source);
        let (now, mut whole) = (Instant::now(), None);
        for client in self.audience.lock().unwrap().clients.values_mut() {
            match client.takes(now) {
                None => {}
                Some(None) => client.write(whole.get_or_insert_with(|| line("points", message))),
                Some(Some(classes)) => {
                    let mut own = message.clone();
                    own.points.retain(|point| classes.contains(&point.class));
                    client.write(&line("points", &own));
                }
            }
        }
    }

    /// Must be called several times a second.
    pub fn tend(&self, source: &SourceEvent) {
        let audience = &mut *self.audience.lock().unwrap();
        let has_changed = std::mem::replace(&mut audience.source, source.clone()) != *source;
        audience.clients.retain(|_, client| {
            if client.subscription.is_some() && has_changed {
                client.write(&line("source", source));
            } else if client.subscription.is_some() && client.last_sent.elapsed() >= HEARTBEAT && client.is_idle() {
                let mut heartbeat = Heartbeat::default();
                (heartbeat.source, heartbeat.t_us) = (source.clone(), clock::now_us());
                client.write(&line("heartbeat", &heartbeat));
            }
            client.flush();
            !client.is_gone
        });
    }
}

impl Drop for Server {
    /// The thread that waits for clients never lets go of the listener.
    fn drop(&mut self) {
        self.listener.remove_file();
    }
}

/// A subscriber that closes its sending side keeps receiving.
fn answer(audience: &Mutex<Audience>, number: u64, stream: &UnixStream) {
    let mut reader = BufReader::new(stream);
    loop {
        let mut request = Vec::new();
        let read = reader.by_ref().take(MAX_REQUEST_BYTES).read_until(b'\n', &mut request);
        let Audience { clients, source } = &mut *audience.lock().unwrap();
        let Some(client) = clients.get_mut(&number) else { return };
        if read.is_err() || request.is_empty() || request.len() as u64 == MAX_REQUEST_BYTES {
            client.is_gone |= client.subscription.is_none() || !request.is_empty();
            return;
        }
        if !request.trim_ascii().is_empty() {
            client.answer(&request, source);
        }
    }
}

impl Client {
    fn new(stream: Arc<UnixStream>) -> Self {
        let now = Instant::now();
        Self { stream, queue: VecDeque::new(), subscription: None, last_sent: now, next_due: now, is_gone: false }
    }

    fn answer(&mut self, request: &[u8], source: &SourceEvent) {
        let (id, request) = parse_request(request);
        let refuse = |cause| Err(Failure::new(ErrorCode::BadRequest, cause));
        let subscription = request.and_then(|(request, _)| match request {
            Request::Subscribe(terms) if terms.max_fps.is_some_and(|fps| fps <= 0.0) => {
                refuse("max_fps must be above 0")
            }
            Request::Subscribe(terms) if terms.images => refuse("this socket has points in 3D, and no images"),
            Request::Subscribe(terms) => Ok(terms),
            _ => refuse("this socket has points in 3D, and takes only `subscribe`; ask a camera's daemon"),
        });
        let mut reply = match &subscription {
            Ok(_) => json!({"ok": true, "state": source.state}),
            Err(error) => json!({"ok": false, "error": error}),
        };
        id.into_iter().for_each(|id| reply["id"] = id);
        self.write(&line("reply", &reply));
        if let Ok(subscription) = subscription {
            (self.subscription, self.next_due) = (Some(subscription), Instant::now());
            if source.state != SourceState::Streaming {
                self.write(&line("source", source));
            }
        }
    }

    /// The classes that it wants, if it is to be sent points now.
    fn takes(&mut self, now: Instant) -> Option<Option<Vec<String>>> {
        const LONGEST_PAUSE_S: f64 = 1e6;
        let terms = self.subscription.as_ref()?;
        let has_room = if terms.mode == Mode::Latest { self.is_idle() } else { self.queue.len() < MAX_QUEUE_BYTES };
        if !has_room || now < self.next_due {
            return None;
        }
        let pause = Duration::from_secs_f64(terms.max_fps.map_or(0.0, |fps| fps.recip().min(LONGEST_PAUSE_S)));
        // Keeps the rate where frames do not fall on the beat, without catching up after a gap.
        self.next_due = (self.next_due + pause).max(now + pause / 2);
        Some(terms.classes.clone())
    }

    fn is_idle(&self) -> bool {
        self.queue.is_empty() && is_drained(&*self.stream)
    }

    fn write(&mut self, line: &[u8]) {
        self.is_gone |= self.queue.len() > 2 * MAX_QUEUE_BYTES;
        if !self.is_gone {
            self.queue.extend(line);
            self.last_sent = Instant::now();
            self.flush();
        }
    }

    fn flush(&mut self) {
        while !self.queue.is_empty() && !self.is_gone {
            match send(&*self.stream, self.queue.as_slices().0, SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
                Ok(sent) => drop(self.queue.drain(..sent)),
                Err(Errno::AGAIN | Errno::INTR) => return,
                Err(_) => self.is_gone = true,
            }
        }
    }
}

impl Drop for Client {
    /// Ends the thread that reads it.
    fn drop(&mut self) {
        drop(self.stream.shutdown(Shutdown::Both));
    }
}
