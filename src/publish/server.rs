//! The poll loop, and the handle through which other threads reach it.

use super::connection::Connection;
use super::hub::{BackendLabel, Call, Hub, Notice};
use super::ledger::Bytes;
use super::listener::Listener;
use super::reply::Reply;
use super::report::{Report, Revision};
use super::stats::SharedIntake;
use crate::backend::Demand;
use crate::frame::monotonic_us;
use crate::objects::Objects;
use centroidd_client::{Failure, SourceEvent, Status};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use mio::{Events, Interest, Poll, Token, Waker};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const LISTENER: Token = Token(0);
const WAKER: Token = Token(1);
/// If the loop falls this far behind, processing waits and the ring drops frames.
const MAX_NOTICES: usize = 8;
const ACCEPTS_PER_TURN: usize = 16;
/// Up to here, writing a frame takes about as long as waking the loop to do it. Beyond, the loop
/// writes while the next frame is processed.
const MAX_DIRECT_OBJECTS: usize = 128;
const MAX_DIRECT_SUBSCRIBERS: usize = 4;

struct Shared {
    hub: Mutex<Hub>,
    waker: Waker,
    spare_objects: (Sender<Objects>, Receiver<Objects>),
    /// What [`Hub::demand`] last gave.
    demand: AtomicU32,
    pixels_due_us: AtomicU64,
    intake: SharedIntake,
}

impl Shared {
    fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, hub: &mut Hub, notice: Notice) {
        if let Some(objects) = hub.deliver(notice) {
            let _ = self.spare_objects.0.try_send(objects);
        }
        // It may have granted a subscription, which the very next frame must suit.
        self.note_demand(hub);
    }

    fn note_demand(&self, hub: &Hub) {
        let (demand, pixels_due_us) = hub.demand();
        self.demand.store(demand.0, Relaxed);
        self.pixels_due_us.store(pixels_due_us, Relaxed);
    }
}

/// Dropping it hangs up on every client, and frees any [`Publisher`] that waits for it.
pub struct Server {
    listener: Listener,
    poll: Poll,
    events: Events,
    shared: Arc<Shared>,
    notices: Receiver<Notice>,
    last_token: Token,
    backlog: Backlog,
}

/// Whether connections are waiting to be accepted.
#[derive(Clone, Copy, PartialEq)]
enum Backlog {
    Empty,
    Waiting,
    /// Accepting fails, as when descriptors run out. It is tried again at each turn, without hurry.
    Stuck,
}

impl Server {
    /// Also returns the calls, each of which must be given to [`Publisher::answer`].
    pub fn new(mut listener: Listener, backend: BackendLabel) -> io::Result<(Self, Publisher, Receiver<Call>)> {
        let poll = Poll::new()?;
        poll.registry().register(&mut listener.socket, LISTENER, Interest::READABLE)?;
        // A client has at most one call at a time, which bounds them.
        let ((call_sender, calls), (notice_sender, notices)) = (unbounded(), bounded(MAX_NOTICES));
        let intake = SharedIntake::default();
        let shared = Arc::new(Shared {
            hub: Mutex::new(Hub::new(poll.registry().try_clone()?, backend, intake.clone(), call_sender)),
            waker: Waker::new(poll.registry(), WAKER)?,
            spare_objects: bounded(MAX_NOTICES + 2),
            demand: AtomicU32::new(0),
            pixels_due_us: AtomicU64::new(u64::MAX),
            intake,
        });
        let publisher = Publisher { shared: Arc::clone(&shared), notices: notice_sender };
        let events = Events::with_capacity(256);
        let server = Self { listener, poll, events, shared, notices, last_token: WAKER, backlog: Backlog::Waiting };
        Ok((server, publisher, calls))
    }

    /// Waits for something to do, for at most `patience` or until a signal comes, and does it.
    pub fn turn(&mut self, patience: Duration) -> io::Result<()> {
        let timeout = self.timeout(patience);
        match self.poll.poll(&mut self.events, Some(timeout)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            polled => polled?,
        }
        let shared = Arc::clone(&self.shared);
        let mut hub = shared.hub();
        for event in &self.events {
            if event.token() == LISTENER && self.backlog == Backlog::Empty {
                self.backlog = Backlog::Waiting;
            } else if let Some(client) = hub.client(event.token()) {
                client.note(event);
            }
        }
        self.deliver_notices(&mut hub);
        let now_us = monotonic_us();
        for index in 0..hub.clients.len() {
            hub.serve(index, now_us);
            // Frames go ahead of the other clients' requests.
            self.deliver_notices(&mut hub);
        }
        hub.clients.retain(|client| !client.is_finished());
        self.accept(&mut hub);
        shared.note_demand(&hub);
        Ok(())
    }

    pub fn status(&self) -> Status {
        self.shared.hub().status()
    }

    fn deliver_notices(&self, hub: &mut Hub) {
        for notice in self.notices.try_iter().take(MAX_NOTICES) {
            self.shared.deliver(hub, notice);
        }
    }

    fn timeout(&self, patience: Duration) -> Duration {
        let hub = self.shared.hub();
        if self.backlog == Backlog::Waiting || hub.clients.iter().any(Connection::needs_attention) {
            return Duration::ZERO;
        }
        let deadline_us = hub.clients.iter().filter_map(Connection::deadline_us).min().unwrap_or(u64::MAX);
        patience.min(Duration::from_micros(deadline_us.saturating_sub(monotonic_us())))
    }

    fn accept(&mut self, hub: &mut Hub) {
        for _ in 0..ACCEPTS_PER_TURN {
            if self.backlog == Backlog::Empty {
                return;
            }
            match self.listener.accept() {
                Ok(socket) => {
                    self.backlog = Backlog::Waiting;
                    self.last_token.0 += 1;
                    hub.admit(socket, self.last_token);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.backlog = Backlog::Empty,
                Err(error) => {
                    if std::mem::replace(&mut self.backlog, Backlog::Stuck) != Backlog::Stuck {
                        log::warn!("new clients must wait: {error}");
                    }
                    return;
                }
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The hub lasts as long as any publisher, and one may belong to a thread that is stuck.
        self.shared.hub().clients.clear();
    }
}

#[derive(Clone)]
pub struct Publisher {
    shared: Arc<Shared>,
    notices: Sender<Notice>,
}

impl Publisher {
    /// Memory for the next frame's objects.
    pub fn spare_objects(&self) -> Objects {
        self.shared.spare_objects.1.try_recv().unwrap_or_default()
    }

    /// What clients need of the frames to come.
    pub fn demand(&self) -> Demand {
        Demand(self.shared.demand.load(Relaxed))
    }

    /// Whether a subscriber would take the pixels of a frame captured at `t_us`.
    pub fn wants_pixels(&self, t_us: u64) -> bool {
        t_us >= self.shared.pixels_due_us.load(Relaxed)
    }

    /// A light frame is written from this thread if the loop is idle, which saves waking it.
    /// So is a packed crowd, if this thread `is_idle`.
    pub fn frame(&self, report: Report, is_idle: bool) {
        if let Ok(mut hub) = self.shared.hub.try_lock()
            && (report.objects.iter().len() <= MAX_DIRECT_OBJECTS || is_idle && !hub.has_json_reader())
            && self.notices.is_empty()
            && hub.subscribers() <= MAX_DIRECT_SUBSCRIBERS
        {
            self.shared.deliver(&mut hub, Notice::Frame(report));
            if hub.clients.iter().any(Connection::needs_attention) {
                drop(hub);
                self.wake();
            }
        } else {
            self.post(Notice::Frame(report));
        }
    }

    /// Brings what writing a light frame takes into this thread's caches, by writing the last one again.
    pub fn warm_up(&self) {
        if let Ok(mut hub) = self.shared.hub.try_lock()
            && let Some(newest) = &mut hub.newest
            && newest.report.objects.iter().len() <= MAX_DIRECT_OBJECTS
        {
            newest.rewrite();
        }
    }

    /// Of the frame before, if that said they would follow.
    pub fn pixels(&self, pixels: Bytes) {
        self.post(Notice::Pixels(pixels));
    }

    pub fn source(&self, event: SourceEvent) {
        self.post(Notice::Source(event));
    }

    pub fn revised(&self, revision: Arc<Revision>) {
        self.post(Notice::Revised(revision));
    }

    pub fn answer(&self, client: Token, outcome: Result<Reply, Failure>) {
        self.post(Notice::Answer(client, outcome));
    }

    pub fn is_connected(&self, client: Token) -> bool {
        self.shared.hub().client(client).is_some()
    }

    pub fn intake(&self) -> SharedIntake {
        self.shared.intake.clone()
    }

    /// Ends the loop's present wait.
    pub fn wake(&self) {
        let _ = self.shared.waker.wake();
    }

    fn post(&self, notice: Notice) {
        let _ = self.notices.send(notice);
        self.wake();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;
    use std::os::unix::net::UnixStream;

    #[test]
    fn a_publisher_that_outlasts_the_server_keeps_no_client_and_never_waits() {
        let (folder, patience) = (tempfile::tempdir().unwrap(), Duration::from_secs(60));
        let (path, backend) = (folder.path().join("s"), BackendLabel { name: "cpu", device: String::new() });
        let (mut server, publisher, _calls) = Server::new(Listener::bind(&path).unwrap(), backend).unwrap();
        let (mut client, mut heard) = (UnixStream::connect(&path).unwrap(), String::new());
        server.turn(Duration::ZERO).unwrap();
        drop(server);

        client.set_read_timeout(Some(patience)).unwrap();
        client.read_to_string(&mut heard).unwrap();
        assert!(heard.contains("hello"), "{heard}");
        let posted = publisher.notices.send_timeout(Notice::Source(SourceEvent::default()), patience);
        assert!(posted.is_err_and(|error| error.is_disconnected()));
    }
}
