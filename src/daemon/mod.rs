//! The threads that keep frames flowing from a source to socket clients.
//!
//! Capture fills the ring, processing empties it, and the poll loop serves clients, signals and systemd. Control
//! decides on changes of settings, and its driver does their slow parts. Pictures are drawn on a thread of their own.

mod access;
mod backgrounds;
mod capture;
mod control;
mod driver;
mod feed;
mod file_watch;
mod pacer;
mod pictures;
mod processing;
mod saving;
mod signals;
mod systemd;
mod watchdog;

pub use signals::Signals;
pub use systemd::{PassedSocket, log_to_journal};

use crate::config::{Layers, Setup};
use crate::pipeline::Pipeline;
use crate::publish::{BackendLabel, Listener, Revision, Server, while_starting};
use crate::ring::Overload;
use crate::{backend, source};
use anyhow::Result;
use capture::Capture;
use control::{ControlEvent, Controller};
use crossbeam_channel::{Sender, unbounded};
use driver::ControlDriver;
use feed::Feed;
use processing::Processing;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use systemd::Supervisor;
use watchdog::{TICK, WatchedThreads};

struct Daemon {
    server: Server,
    threads: WatchedThreads,
    events: Sender<ControlEvent>,
    signals: Signals,
}

/// Serves until it is told to stop or a thread fails. A camera need not be there yet.
pub fn run(layers: Layers, setup: Setup, listener: Listener, signals: Signals) -> Result<()> {
    Daemon::start(layers, setup, listener, signals)?.run()
}

impl Daemon {
    fn start(layers: Layers, setup: Setup, mut listener: Listener, signals: Signals) -> Result<Self> {
        let config = &setup.config;
        let open = || anyhow::Ok((source::open(&config.source)?, backend::open(&config.compute)?));
        let (source, backend) = while_starting(&mut listener, open)?;
        let (feed, pipeline) = (Feed::new(source, &config.source), Pipeline::new(backend, &setup));
        let label = BackendLabel { name: pipeline.backend().name(), device: pipeline.backend().description() };
        let (producer, frames) = pipeline.ring(config.source.queue, Overload::DropOldest);
        log::info!("listening on {}", listener.path().display());
        let socket = listener.path().to_owned();
        let folder = backgrounds::folder(layers.file().unwrap_or(&socket));
        let (server, publisher, calls) = Server::new(listener, label)?;

        let ((events, event_queue), (orders, order_queue)) = (unbounded(), unbounded());
        let ((commands, command_queue), (drawings, drawing_queue)) = (unbounded(), unbounded());
        let (camera, revision) =
            (Arc::new(Mutex::new(feed.source.controls())), Revision::served_on(&socket, 0, &setup));
        let outlets = capture::Outlets {
            orders: orders.clone(),
            events: events.clone(),
            camera: Arc::clone(&camera),
            intake: publisher.intake(),
        };
        let processing =
            Processing::new(pipeline, frames, revision, publisher.clone(), events.clone(), feed.source.is_live());
        let capture = Capture::new(feed, producer, outlets);
        let control = Controller::new(layers, setup, std::env::current_dir().unwrap_or_default());
        let driver = ControlDriver {
            control,
            camera,
            commands,
            orders,
            drawings,
            publisher: publisher.clone(),
            captured: Vec::new(),
            socket,
        };
        let painter = pictures::Painter { folder, events: events.clone(), publisher: publisher.clone() };

        let mut threads = WatchedThreads::new(publisher, signals.clone());
        threads.spawn("capture", move |pulse| capture.run(&command_queue, pulse))?;
        threads.spawn("processing", move |pulse| processing.run(&order_queue, pulse))?;
        threads.spawn("control", move |pulse| driver.run(&calls, &event_queue, pulse))?;
        threads.spawn("pictures", move |pulse| painter.run(&drawing_queue, pulse))?;
        Ok(Self { server, threads, events, signals })
    }

    fn run(mut self) -> Result<()> {
        let mut supervisor = Supervisor::ready();
        let outcome = self.serve(&mut supervisor);
        supervisor.stopping();
        self.signals.stop();
        drop(self.server);
        drop(self.threads);
        outcome
    }

    fn serve(&mut self, supervisor: &mut Supervisor) -> Result<()> {
        while !self.signals.is_stopping() {
            let failure = self.threads.failure();
            // Even after a failure, so that clients get the frames that came before it.
            self.server.turn(if failure.is_some() { Duration::ZERO } else { supervisor.interval().min(TICK) })?;
            if let Some(error) = failure {
                return Err(error);
            }
            if self.signals.take_reload() {
                drop(self.events.send(ControlEvent::Hangup));
            }
            supervisor.report(|| self.server.status(), || self.threads.have_all_moved());
        }
        Ok(())
    }
}
