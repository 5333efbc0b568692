//! What the daemon gets from systemd and tells it. Without systemd, all of this does nothing.

use crate::publish::Listener;
use anyhow::{Context, Result};
use centroidd_client::{SourceState, Status};
use log::Level;
use sd_notify::NotifyState;
use std::io::{self, Write};
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};

const STATUS_EVERY: Duration = Duration::from_secs(1);
const UNUSABLE_SOCKET: &str = "cannot use the socket that systemd passed";

/// The socket from socket activation, which outlives this process.
pub struct PassedSocket(UnixListener);

impl PassedSocket {
    /// Call this before starting any thread.
    pub fn take() -> Result<Option<Self>> {
        let socket = listenfd::ListenFd::from_env().take_unix_listener(0).context(UNUSABLE_SOCKET)?;
        Ok(socket.map(Self))
    }

    pub fn listener(&self) -> Result<Listener> {
        self.0.try_clone().and_then(Listener::adopt).context(UNUSABLE_SOCKET)
    }

    /// Hangs up on the clients in the queue. While one waits, systemd starts the daemon again and again.
    pub fn turn_clients_away(&self) {
        if self.0.set_nonblocking(true).is_ok() {
            while self.0.accept().is_ok() {}
        }
    }
}

/// If standard error is the journal, gives each line its priority and leaves the time to the journal.
pub fn log_to_journal(logger: &mut env_logger::Builder) {
    let stream = rustix::fs::fstat(io::stderr()).ok();
    let is_journal = stream.is_some_and(|stream| match std::env::var("JOURNAL_STREAM") {
        Ok(journal) => journal == format!("{}:{}", stream.st_dev, stream.st_ino),
        // Before version 231, systemd does not name the stream.
        Err(_) => {
            std::env::var_os("NOTIFY_SOCKET").is_some()
                && rustix::fs::FileType::from_raw_mode(stream.st_mode) == rustix::fs::FileType::Socket
        }
    });
    if is_journal {
        logger.format(|out, record| {
            let priority = match record.level() {
                Level::Error => 3,
                Level::Warn => 4,
                Level::Info => 6,
                Level::Debug | Level::Trace => 7,
            };
            record.args().to_string().lines().try_for_each(|line| writeln!(out, "<{priority}>{line}"))
        });
    }
}

/// Keeps systemd's status line current, and feeds its watchdog.
pub struct Supervisor {
    supervised: bool,
    watchdog: Option<Duration>,
    reported: Option<Instant>,
}

impl Supervisor {
    pub fn ready() -> Self {
        notify(&[NotifyState::Ready]);
        let supervised = std::env::var_os("NOTIFY_SOCKET").is_some();
        Self { supervised, watchdog: sd_notify::watchdog_enabled(), reported: None }
    }

    /// How often [`Self::report`] has something to do.
    pub fn interval(&self) -> Duration {
        self.watchdog.map_or(STATUS_EVERY, |timeout| STATUS_EVERY.min(timeout / 4))
    }

    pub fn report(&mut self, status: impl FnOnce() -> Status, has_moved: impl FnOnce() -> bool) {
        if !self.supervised || self.reported.is_some_and(|reported| reported.elapsed() < self.interval()) {
            return;
        }
        self.reported = Some(Instant::now());
        let status = status();
        notify(&[NotifyState::Status(&status_line(&status))]);
        // Only a restart can bring frames back once the input has ended, as when a pipe's writer dies.
        if self.watchdog.is_some() && status.source.state != SourceState::Ended && has_moved() {
            notify(&[NotifyState::Watchdog]);
        }
    }

    pub fn stopping(&self) {
        notify(&[NotifyState::Stopping]);
    }
}

pub fn reloading() {
    notify(&[NotifyState::Reloading, NotifyState::MonotonicUsec(crate::frame::monotonic_us().into())]);
}

pub fn reloaded() {
    notify(&[NotifyState::Ready]);
}

fn status_line(status: &Status) -> String {
    let Status { source, fps, found, backend, clients, .. } = status;
    let line = match (source.state, &source.reason) {
        (SourceState::Streaming, _) => {
            let (mode, dropped) = (source.mode.as_deref().unwrap_or_default(), status.dropped.total());
            format!(
                "streaming {mode} at {fps:.1} fps on {backend}; objects {found}, dropped {dropped}, clients {clients}"
            )
        }
        (state, Some(reason)) => format!("{state}: {reason}"),
        (state, None) => state.to_string(),
    };
    // A newline would start another assignment.
    line.replace(char::is_control, " ")
}

fn notify(states: &[NotifyState<'_>]) {
    if let Err(error) = sd_notify::notify(states) {
        log::debug!("cannot notify systemd: {error}");
    }
}
