//! The daemon's events, across lost connections and restarts.

use crate::{Client, Error, ErrorCode, Event, EventsStart, Request};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(100);

/// Every event once and in order, on a connection of its own.
///
/// When that is lost it waits for the daemon, and goes on after the last event that it gave, or from the first of a
/// new run. An event's `missed` counts any before it that were no longer kept. It never ends, and is still usable
/// after an error.
///
/// ```no_run
/// for event in centroidd_client::Events::connect(centroidd_client::DEFAULT_SOCKET, None)? {
///     let event = event?;
///     println!("{} {} {}", event.id, event.kind, event.name);
/// }
/// # Ok::<(), centroidd_client::Error>(())
/// ```
#[derive(Debug)]
pub struct Events {
    path: PathBuf,
    client: Option<Client>,
    timeout: Option<Duration>,
    run: String,
    /// The `n` of the last event that was given, or passed over on purpose.
    last: u64,
}

impl Events {
    /// Starts after the event numbered `since`, or else with the next to come. The daemon must be running.
    pub fn connect(path: impl AsRef<Path>, since: Option<u64>) -> Result<Self, Error> {
        let mut client = Client::connect(&path)?;
        let start: EventsStart = client.request(&Request::events(since))?.parse()?;
        let (run, last) = (client.hello().run.clone(), since.unwrap_or(start.newest));
        Ok(Self { path: path.as_ref().to_owned(), client: Some(client), timeout: None, run, last })
    }

    /// How long to wait for an event before giving [`Error::TimedOut`]. `None`, as at first, is for ever.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout;
    }

    /// Waits for at most `patience` at each step. `None` means that something else came.
    fn attempt(&mut self, patience: Option<Duration>) -> Result<Option<Event>, Error> {
        let client = match &mut self.client {
            Some(client) => client,
            None => {
                let mut client = Client::connect_with_timeout(&self.path, patience.unwrap_or(Duration::from_secs(60)))?;
                if client.hello().run != self.run {
                    (self.run, self.last) = (client.hello().run.clone(), 0);
                }
                client.request(&Request::events(Some(self.last)))?;
                self.client.insert(client)
            }
        };
        client.set_timeout(patience)?;
        let packet = client.receive()?;
        if packet.kind() != "event" {
            return Ok(None);
        }
        let mut event: Event = packet.parse()?;
        (event.missed, self.last) = (event.n.saturating_sub(self.last + 1), event.n);
        Ok(Some(event))
    }
}

impl Iterator for Events {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = Instant::now();
        loop {
            // A socket takes no timeout of 0.
            let left =
                self.timeout.map(|timeout| timeout.saturating_sub(start.elapsed()).max(Duration::from_millis(1)));
            match self.attempt(left) {
                Ok(Some(event)) => return Some(Ok(event)),
                Ok(None) | Err(Error::TimedOut) => {}
                Err(error) => {
                    self.client = None;
                    // Also before an error, so that a caller who ignores those does not spin.
                    std::thread::sleep(left.map_or(RETRY, |left| left.min(RETRY)));
                    if !may_pass(&error) {
                        return Some(Err(error));
                    }
                }
            }
            if self.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                return Some(Err(Error::TimedOut));
            }
        }
    }
}

fn may_pass(error: &Error) -> bool {
    match error {
        Error::Closed => true,
        Error::Connect { source, .. } => source.kind() != ErrorKind::PermissionDenied,
        Error::Refused(failure) => failure.code == ErrorCode::Busy,
        _ => false,
    }
}
