//! The threads that keep frames flowing from a source to socket clients.
//!
//! Capture fills the ring, processing empties it, and the poll loop serves clients, signals and
//! systemd. Control does whatever is slow, such as reading and saving files, so the others never wait.

mod access;
mod backgrounds;
mod capture;
mod control;
mod feed;
mod pacer;
mod processing;
mod requests;
mod revision;
mod systemd;
mod worker;

pub use systemd::{PassedSocket, log_to_journal};

use crate::backend;
use crate::config::Live;
use crate::pipeline::Pipeline;
use crate::publish::{Identity, Listener, Server};
use crate::ring::Overload;
use crate::source;
use anyhow::Result;
use backgrounds::Backgrounds;
use capture::{Capture, Links};
use control::{Calls, Control};
use crossbeam_channel::{Sender, bounded, unbounded};
use feed::Feed;
use processing::Processing;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use systemd::Supervisor;
use worker::Workers;

/// The longest that an idle thread sleeps before it shows that it is alive and looks for a stop.
const TICK: Duration = Duration::from_millis(200);

struct Daemon {
    server: Server,
    workers: Workers,
    reloads: Sender<()>,
    signals: Signals,
}

/// What signals have asked for.
#[derive(Clone, Default)]
pub struct Signals {
    stop: Arc<AtomicBool>,
    reload: Arc<AtomicBool>,
}

impl Signals {
    /// Call this before making the socket, so that no signal can leave it behind.
    pub fn catch() -> Result<Self> {
        let signals = Self::default();
        for (signal, flag) in [(SIGTERM, &signals.stop), (SIGINT, &signals.stop), (SIGHUP, &signals.reload)] {
            signal_hook::flag::register(signal, Arc::clone(flag))?;
        }
        Ok(signals)
    }

    /// Has the effect of SIGTERM.
    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Relaxed)
    }
}

/// Serves until it is told to stop or a thread fails. A camera need not be there yet.
pub fn run(settings: Live, listener: Listener, signals: Signals) -> Result<()> {
    Daemon::start(settings, listener, signals)?.run()
}

impl Daemon {
    fn start(settings: Live, listener: Listener, signals: Signals) -> Result<Self> {
        let config = settings.config();
        let source = source::open(&config.source)?;
        let pipeline = Pipeline::new(backend::open(&config.compute)?, config);
        let identity = Identity { backend: pipeline.backend().name(), device: pipeline.backend().description() };
        let (producer, frames) = pipeline.ring(config.source.queue, Overload::DropOldest);
        log::info!("listening on {}", listener.path().display());
        let backgrounds = Backgrounds::new(&settings, listener.path());
        let (server, publisher, jobs) = Server::new(listener, identity)?;

        let ((orders, order_queue), (switches, switch_queue)) = (unbounded(), bounded(0));
        let ((arriving, arrivals), (reloads, reload_queue)) = (unbounded(), bounded(1));
        let (camera, revision) = (Arc::new(Mutex::new(source.controls())), revision::describe(0, &settings));
        let links = Links {
            orders: orders.clone(),
            arrivals: arriving,
            camera: Arc::clone(&camera),
            publisher: publisher.clone(),
        };
        let processing = Processing::new(pipeline, frames, Arc::clone(&revision), publisher.clone(), source.is_live());
        let capture = Capture::new(Feed::new(source, &config.source), producer, links);
        let control = Control { settings, revision, layout: None, camera, backgrounds, orders, switches, arrivals };
        let calls = Calls { jobs, reloads: reload_queue };

        let mut workers = Workers::new(publisher.clone(), signals.clone());
        workers.spawn("capture", move |pulse| capture.run(&switch_queue, pulse))?;
        workers.spawn("processing", move |pulse| processing.run(&order_queue, pulse))?;
        workers.spawn("control", move |pulse| control.run(&calls, &publisher, pulse))?;
        Ok(Self { server, workers, reloads, signals })
    }

    fn run(mut self) -> Result<()> {
        let mut supervisor = Supervisor::ready();
        let outcome = self.serve(&mut supervisor);
        supervisor.stopping();
        self.signals.stop();
        drop(self.server);
        drop(self.workers);
        outcome
    }

    fn serve(&mut self, supervisor: &mut Supervisor) -> Result<()> {
        while !self.signals.is_stopping() {
            let failure = self.workers.failure();
            // Even after a failure, so that clients get the frames that came before it.
            self.server.turn(if failure.is_some() { Duration::ZERO } else { supervisor.interval().min(TICK) })?;
            if let Some(error) = failure {
                return Err(error);
            }
            if self.signals.reload.swap(false, Relaxed) {
                let _ = self.reloads.try_send(());
            }
            supervisor.report(|| self.server.status(), || self.workers.have_all_moved());
        }
        Ok(())
    }
}
