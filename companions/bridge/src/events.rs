//! The events of zones and lines. They have a connection of their own, since frames may be skipped and events may not.

use centroidd_client::{Client, Error, Event, Events};
use centroidd_network::retry::{PAUSE, Trouble};
use std::path::Path;
use std::thread;
use std::time::Duration;

/// A rig has no events, but a daemon may take over its socket.
const BETWEEN_ASKING_A_RIG: Duration = Duration::from_secs(5);

/// Calls `take` on a thread of its own, with each event after the one numbered `since`, or else with those to come.
pub fn follow(socket: &Path, since: Option<u64>, mut take: impl FnMut(Event) + Send + 'static) {
    let socket = socket.to_owned();
    thread::spawn(move || {
        let mut trouble = Trouble::default();
        // The feed tells of a daemon that is away.
        let mut report = |error| {
            if let Error::Refused(_) | Error::Protocol(_) = error {
                if Client::connect(&socket).is_ok_and(|client| client.hello().is_rig()) {
                    return thread::sleep(BETWEEN_ASKING_A_RIG);
                }
                trouble.report(format_args!("waiting for events: {error}"));
            }
            thread::sleep(PAUSE);
        };
        loop {
            for event in Events::connect(&socket, since).map_err(&mut report).into_iter().flatten() {
                event.map_or_else(&mut report, &mut take);
            }
        }
    });
}
