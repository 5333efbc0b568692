//! The control thread: changes settings, and answers the requests that take time.

use super::capture::{Feed, Switch, Trial};
use super::processing::Order;
use super::worker::{self, Pulse};
use super::{TICK, systemd};
use crate::config::Live;
use crate::pipeline::Change;
use crate::publish::{Job, Publisher, Reply, Revision};
use crate::source::{self, STDIN, SourceSettings};
use anyhow::{Context, Result, ensure};
use centroidd_client::{ErrorCode, Failure, Request};
use crossbeam_channel::{Receiver, Sender, bounded, select};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a source may take to open, and capture to let go of the one it has.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Control {
    settings: Live,
    revision: Arc<Revision>,
    orders: Sender<Order>,
    switches: Sender<Switch>,
    publisher: Publisher,
}

impl Control {
    pub fn new(
        settings: Live,
        _socket: &Path,
        orders: Sender<Order>,
        switches: Sender<Switch>,
        publisher: Publisher,
    ) -> Self {
        Self { revision: Arc::new(revision(0, &settings)), settings, orders, switches, publisher }
    }

    pub fn revision(&self) -> Arc<Revision> {
        Arc::clone(&self.revision)
    }

    pub fn run(mut self, jobs: &Receiver<Job>, reloads: &Receiver<()>, pulse: &Pulse) -> Result<()> {
        while pulse.beat() {
            select! {
                recv(jobs) -> job => {
                    let Ok(job) = job else { break };
                    let outcome = pulse.excuse(|| self.answer(&job));
                    self.publisher.answer(&job, outcome);
                }
                recv(reloads) -> _ => {
                    if let Err(failure) = pulse.excuse(|| systemd::reloading(|| self.reload())) {
                        log::error!("keeping the old configuration: {failure}");
                    }
                }
                default(TICK) => {}
            }
        }
        Ok(())
    }

    fn answer(&mut self, job: &Job) -> Result<Reply, Failure> {
        match &job.request {
            Request::Get => Ok(Reply::default().with("config", self.settings.config())),
            _ => Err(ErrorCode::BadRequest.because("this daemon cannot do that")),
        }
    }

    fn reload(&mut self) -> Result<(), Failure> {
        let settings = self.settings.reloaded().map_err(bad_config)?;
        self.adopt(settings, || Ok(()))?;
        log::info!("reloaded the configuration");
        Ok(())
    }

    /// Runs with `settings` from the next frame on, or changes nothing. `last_step` is the last that may fail.
    fn adopt(&mut self, settings: Live, last_step: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
        let config = settings.config();
        let reopen = config.source != self.settings.config().source;
        let trial = reopen.then(|| self.try_source(&config.source)).transpose().map_err(bad_config)?;
        let layout = match &trial {
            Some(trial) => trial.layout,
            None => self.ask(Order::Layout)?,
        };
        let change = Box::new(Change::prepare(config, layout).map_err(bad_config)?);
        let revision = Arc::new(revision(self.revision.number + 1, &settings));
        last_step()?;
        self.ask(|done| Order::Revise { change, revision: Arc::clone(&revision), done })?;
        trial.map(Trial::commit);
        (self.settings, self.revision) = (settings, revision);
        Ok(())
    }

    fn try_source(&self, settings: &SourceSettings) -> Result<Trial> {
        let is_stdin = settings.input.as_ref().is_some_and(|input| input == STDIN);
        ensure!(!is_stdin, "standard input cannot be opened again; restart the daemon to change its settings");
        let (wanted, deadline) = (settings.clone(), Instant::now() + PATIENCE);
        let source = worker::unless(|| Instant::now() > deadline, move || source::open(&wanted))?;
        let feed = Feed::new(source.context("the new source does not open")??, settings);
        let (outcome, outcomes) = bounded(0);
        let taken = self.switches.send_timeout(Switch { feed, outcome }, PATIENCE);
        ensure!(taken.is_ok(), "the present source is stuck waiting for its input");
        outcomes.recv_timeout(PATIENCE).context("the new source gives no frames")?.context("cannot use the new source")
    }

    /// Gives processing an order, and waits for its answer.
    fn ask<T>(&self, order: impl FnOnce(Sender<T>) -> Order) -> Result<T, Failure> {
        let (answer, answers) = bounded(1);
        drop(self.orders.send(order(answer)));
        answers.recv().map_err(|_| ErrorCode::Failed.because("the daemon is stopping"))
    }
}

fn revision(number: u64, settings: &Live) -> Revision {
    let config = settings.config();
    let classes =
        if config.class.is_empty() { vec!["bright".to_owned()] } else { config.class.keys().cloned().collect() };
    Revision { number, fields: config.output.fields.iter().copied().collect(), classes, announcement: Reply::default() }
}

fn bad_config(error: impl std::fmt::Display) -> Failure {
    ErrorCode::BadConfig.because(error)
}
