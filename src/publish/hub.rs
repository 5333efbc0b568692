//! The clients, and what they are told about the pipeline.

use super::connection::{Awaited, Connection, Peer};
use super::events::EventHistory;
use super::ledger::{Bytes, Ledger};
use super::newest::Newest;
use super::outbox::Outbox;
use super::reply::{self, Because, Reply};
use super::report::{Report, Revision};
use super::stats::{SharedIntake, Timeline};
use crate::backend::Demand;
use crate::frame::{epoch_us, monotonic_us};
use crate::objects::Objects;
use centroidd_client::{ErrorCode, Failure, Hello, PROTOCOL, Request, SourceEvent, SourceState, Status};
use crossbeam_channel::Sender;
use mio::net::UnixStream;
use mio::{Registry, Token};
use rustix::process::{Resource, getrlimit};
use std::net::Shutdown;
use std::sync::Arc;

const MAX_CLIENTS: u64 = 256;
/// Descriptors that clients may not use up: the camera, the GPU and saving need some.
const RESERVED_DESCRIPTORS: u64 = 64;
/// The most that clients' queues may hold, besides that of the one that is reading best.
const MAX_STUCK_BYTES: usize = 192 << 20;
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The back end, as clients are told it.
pub struct BackendLabel {
    pub name: &'static str,
    pub device: String,
}

/// A request that may take a while or needs permission. It is answered off the poll loop.
pub struct Call {
    pub client: Token,
    pub peer: Peer,
    pub request: Request,
    /// Why a member of the request is not understood, if one is not.
    pub unknown_member: Option<String>,
}

/// What other threads have for the clients. One queue carries them all, so their order holds.
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation for each frame")]
pub(super) enum Notice {
    Frame(Report),
    /// Of the frame before.
    Pixels(Bytes),
    Source(SourceEvent),
    Revised(Arc<Revision>),
    Answer(Token, Result<Reply, Failure>),
}

pub(super) struct Hub {
    /// In order of token.
    pub clients: Vec<Connection>,
    pub newest: Option<Newest>,
    /// Whether `newest` came after the latest source event, and so not before an outage.
    pub is_newest_current: bool,
    pub source: SourceEvent,
    pub revision: Arc<Revision>,
    pub calls: Sender<Call>,
    pub events: EventHistory,
    registry: Registry,
    backend: BackendLabel,
    intake: SharedIntake,
    started_us: u64,
    max_clients: usize,
    timeline: Timeline,
    skipped: u64,
    ledger: Ledger,
}

impl Hub {
    pub fn new(registry: Registry, backend: BackendLabel, intake: SharedIntake, calls: Sender<Call>) -> Self {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        Self {
            clients: Vec::new(),
            newest: None,
            is_newest_current: false,
            source: SourceEvent::default(),
            revision: Arc::default(),
            calls,
            registry,
            backend,
            intake,
            events: EventHistory::new(format!("{:016x}", fastrand::u64(..) ^ u64::from(std::process::id()))),
            started_us: monotonic_us(),
            max_clients: (descriptors - RESERVED_DESCRIPTORS.min(descriptors / 2)).min(MAX_CLIENTS) as usize,
            timeline: Timeline::new(),
            skipped: 0,
            ledger: Ledger::default(),
        }
    }

    /// Greets a new client, whose token is above all earlier ones, or turns it away.
    pub fn admit(&mut self, socket: UnixStream, token: Token) {
        if self.clients.len() >= self.max_clients {
            let message = format!("the daemon already has its limit of {} clients", self.max_clients);
            return reply::send(
                &mut Outbox::new(socket, self.ledger.clone()),
                None,
                Err(ErrorCode::Busy.because(message)),
            );
        }
        match Connection::new(socket, token, &self.registry, self.ledger.clone()) {
            Ok(mut client) => {
                Reply::of(&self.hello()).send_as("hello", &mut client.outbox);
                self.clients.push(client);
            }
            Err(error) => log::debug!("cannot take a client: {error}"),
        }
    }

    pub fn client(&mut self, token: Token) -> Option<&mut Connection> {
        let index = self.clients.binary_search_by_key(&token, |client| client.token).ok()?;
        self.clients.get_mut(index)
    }

    /// Passes a notice on. A frame frees the memory of the one before, which is returned for reuse.
    pub fn deliver(&mut self, notice: Notice) -> Option<Objects> {
        let mut freed = None;
        match notice {
            Notice::Frame(report) => freed = self.deliver_frame(report),
            Notice::Pixels(pixels) => self.deliver_pixels(pixels),
            Notice::Source(event) => {
                let shared = Arc::new(event.clone());
                for client in &mut self.clients {
                    if let Some(subscriber) = &mut client.subscriber {
                        subscriber.tell(&shared, &mut client.outbox);
                    }
                }
                (self.source, self.is_newest_current) = (event, false);
            }
            Notice::Revised(revision) => self.revision = revision,
            Notice::Answer(token, outcome) => {
                let source = self.source.clone();
                let client = self.client(token)?;
                match client.awaited.take() {
                    Some(Awaited::Answer(Some(terms))) if outcome.is_ok() => client.subscribe(terms, &source),
                    _ => client.reply(outcome),
                }
            }
        }
        self.shed_stuck_clients();
        self.clients.iter_mut().for_each(|client| client.update_interest(&self.registry));
        freed
    }

    fn deliver_frame(&mut self, report: Report) -> Option<Objects> {
        self.is_newest_current = true;
        self.events.record(&report);
        self.clients.iter_mut().for_each(|client| client.send_events(&mut self.events));
        let (newest, freed) = match &mut self.newest {
            Some(newest) => {
                let freed = newest.replace(report).objects;
                (newest, Some(freed))
            }
            none => (none.insert(Newest::new(report)), None),
        };
        self.skipped += self.clients.iter_mut().map(|client| client.offer(newest)).sum::<u64>();
        self.timeline.record(&newest.report, monotonic_us());
        freed
    }

    fn deliver_pixels(&mut self, pixels: Bytes) {
        let Some(newest) = &mut self.newest else { return };
        newest.pixels = Some(pixels);
        for client in &mut self.clients {
            let subscriber = client.subscriber.as_mut().filter(|subscriber| subscriber.takes_images());
            self.skipped += subscriber.map_or(0, |subscriber| subscriber.offer(newest, &mut client.outbox));
        }
    }

    /// Skipping frames bounds each queue, but not how many queues there are. The longest stuck go first, and
    /// subscribers that take no images last.
    fn shed_stuck_clients(&mut self) {
        if self.ledger.total() <= MAX_STUCK_BYTES {
            return;
        }
        let mut stuck: Vec<_> = self.clients.iter_mut().filter(|client| !client.outbox.is_empty()).collect();
        stuck.sort_by_key(|client| client.outbox.stuck_since_us);
        let limit = MAX_STUCK_BYTES + stuck.pop().map_or(0, |best| best.outbox.footprint());
        stuck.sort_by_key(|client| client.subscriber.as_ref().is_some_and(|it| !it.takes_images()));
        for Connection { outbox, .. } in stuck.into_iter().take_while(|_| self.ledger.total() > limit) {
            log::warn!("hanging up on a client that does not read, as clients' queues have reached their total limit");
            outbox.abandon();
            let _ = outbox.socket.shutdown(Shutdown::Both);
        }
    }

    /// Gives one client its turn.
    pub fn serve(&mut self, index: usize, now_us: u64) {
        self.clients[index].tend(self.newest.as_mut(), &self.source, now_us);
        self.take_requests(index);
        self.clients[index].send_events(&mut self.events);
        self.clients[index].update_interest(&self.registry);
    }

    /// Whether any client takes frames as JSON.
    pub fn has_json_reader(&self) -> bool {
        self.clients.iter().any(Connection::takes_json)
    }

    pub fn subscribers(&self) -> usize {
        self.clients.iter().filter(|client| client.subscriber.is_some()).count()
    }

    /// What the frames to come must give, and from which capture time on their pixels are wanted.
    pub fn demand(&self) -> (Demand, u64) {
        let demand =
            self.clients.iter().fold(Demand::default(), |all, client| all | client.demand(self.newest.as_ref()));
        let due = self.clients.iter().filter_map(|client| client.subscriber.as_ref()?.pixels_due_us(&client.outbox));
        (demand, due.min().unwrap_or(u64::MAX))
    }

    pub fn status(&self) -> Status {
        let intake = self.intake.lock().clone();
        let report = self.newest.as_ref().map(|newest| &newest.report);
        let flowing = self.source.state == SourceState::Streaming;
        let mut status = Status::default();
        status.camera = self.revision.camera.clone();
        status.version = VERSION.to_owned();
        status.uptime_s = (monotonic_us() - self.started_us) as f64 / 1e6;
        status.rev = self.revision.event.rev;
        status.backend = self.backend.name.to_owned();
        status.device = self.backend.device.clone();
        status.source.state = self.source.state;
        status.source.reason = self.source.reason.clone();
        status.source.name = intake.name;
        status.source.mode = report.map(|report| report.plan.layout.to_string());
        status.source.fps = intake.fps;
        status.source.clock = intake.clock.to_owned();
        status.fps = if flowing { self.timeline.fps() } else { 0.0 };
        status.found = report.filter(|_| flowing).map_or(0, |report| report.objects.found());
        status.captured = intake.captured;
        status.processed = report.map_or(0, |report| report.ordinal + 1);
        status.dropped = intake.dropped;
        status.skipped = self.skipped;
        status.latency_us = self.timeline.latency();
        status.clients = self.clients.len();
        status.subscribers = self.subscribers();
        status
    }

    fn hello(&self) -> Hello {
        let mut hello = Hello::default();
        hello.protocol = PROTOCOL;
        hello.version = VERSION.to_owned();
        hello.backend = self.backend.name.to_owned();
        hello.run = self.events.run.clone();
        hello.epoch_us = epoch_us();
        hello.camera = self.revision.camera.clone();
        hello
    }
}
