//! Shows clients that a daemon which is slow to start, as when it compiles its kernels, is not frozen.
//!
//! They are sent a space now and then. JSON allows those ahead of the greeting, which cannot be written yet.

use super::listener::Listener;
use crossbeam_channel::{RecvTimeoutError, bounded};
use mio::net::UnixStream;
use std::io::Write;
use std::thread;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);
/// After so many intervals, a start counts as frozen after all.
const MOST_SPACES: usize = 60;
const MOST_CLIENTS: usize = 64;

/// Does `start`. Clients that were taken in meanwhile are greeted by the server that gets the listener.
pub fn while_starting<T>(listener: &mut Listener, start: impl FnOnce() -> T) -> T {
    let (starting, started) = bounded::<()>(0);
    thread::scope(|scope| {
        scope.spawn(move || {
            for _ in (0..MOST_SPACES).take_while(|_| started.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout)) {
                let newcomers = std::iter::from_fn(|| listener.socket.accept().ok()).map(|(client, _)| client);
                listener.early.extend(newcomers.take(MOST_CLIENTS - listener.early.len()));
                listener.early.retain_mut(|client: &mut UnixStream| client.write_all(b" ").is_ok());
            }
        });
        let outcome = start();
        drop(starting);
        outcome
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::publish::{BackendLabel, Server};
    use std::io::{BufRead, BufReader, Read};

    #[test]
    fn a_client_hears_from_a_slow_start_and_is_then_greeted() {
        let folder = tempfile::tempdir().unwrap();
        let mut listener = Listener::bind(&folder.path().join("s")).unwrap();
        let mut client = std::os::unix::net::UnixStream::connect(listener.path()).unwrap();
        client.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut line = vec![0];
        while_starting(&mut listener, || client.read_exact(&mut line)).unwrap();
        let (mut server, ..) = Server::new(listener, BackendLabel { name: "cpu", device: String::new() }).unwrap();
        server.turn(Duration::ZERO).unwrap();
        BufReader::new(client).read_until(b'\n', &mut line).unwrap();
        assert_eq!((line[0], serde_json::from_slice::<centroidd_client::Hello>(&line).unwrap().protocol), (b' ', 1));
    }
}
