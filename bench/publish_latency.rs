//! Times finished objects → a client has read their line, beside a bare Unix-socket message of that size.
//!
//! `cargo run --release --example publish_latency [OBJECTS]`

use anyhow::Result;
use centroidd::backend::{Blob, Plan};
use centroidd::config::Setup;
use centroidd::frame::{Depth, Format, Layout, Stamp, monotonic_us};
use centroidd::moments::ORDERS;
use centroidd::publish::{BackendLabel, Listener, Report, Revision, Server};
use crossbeam_channel::{Receiver, unbounded};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

const ROUNDS: u64 = 3000;
/// Before each message, so that the reader is asleep as it is between real frames.
const PAUSE: Duration = Duration::from_millis(1);

fn main() -> Result<()> {
    let count = std::env::args().nth(1).map_or(Ok(50), |count| count.parse())?;
    let (folder, setup) = (tempfile::tempdir()?, Setup::default());
    let path = folder.path().join("d.sock");
    let backend = BackendLabel { name: "none", device: String::new() };
    let (mut server, publisher, _calls) = Server::new(Listener::bind(&path)?, backend)?;
    thread::spawn(move || while server.turn(Duration::from_millis(200)).is_ok() {});
    let mut client = UnixStream::connect(&path)?;
    client.write_all(b"{\"cmd\":\"subscribe\"}\n")?;
    let published = read_lines(client);
    // The hello, the reply and the source's state.
    published.iter().take(3).for_each(drop);
    let (mut bare_writer, bare_reader) = UnixStream::pair()?;
    let bare = read_lines(bare_reader);

    let plan = Arc::new(Plan::new(
        Layout::packed(1920, 1080, Format::Gray, Depth::EIGHT)?,
        &setup.config.detect,
        &setup.config.class,
    )?);
    let revision = Revision::new(0, &setup);
    let (mut ours, mut floor, mut line) = (Vec::new(), Vec::new(), Vec::new());
    for seq in 0..ROUNDS {
        let blobs: Vec<_> = (0..count).map(|_| random_ellipse()).collect();
        thread::sleep(PAUSE);
        let mut objects = publisher.spare_objects();
        objects.refill(count, |detections| (detections.blobs, detections.found[0]) = (blobs, count));
        let (plan, revision, now_us) = (Arc::clone(&plan), Arc::clone(&revision), monotonic_us());
        let (stamp, start) = (Stamp { seq, t_us: now_us }, Instant::now());
        let (started_us, finished_us) = (now_us, now_us);
        publisher.frame(
            Report {
                objects,
                plan,
                revision,
                stamp,
                ordinal: seq,
                started_us,
                finished_us,
                standalone: None,
                pixels_follow: false,
            },
            true,
        );
        let (read, bytes) = published.recv()?;
        ours.push(read - start);

        line = [vec![b'x'; bytes - 1], vec![b'\n']].concat();
        thread::sleep(PAUSE);
        let start = Instant::now();
        bare_writer.write_all(&line)?;
        floor.push(bare.recv()?.0 - start);
    }
    println!("{count} objects, {} bytes a line, {ROUNDS} rounds", line.len());
    let (ours, floor) = (summarize("published", ours), summarize("bare", floor));
    println!("ratio of medians: {:.2}", ours / floor);
    Ok(())
}

/// When each line had been read, and its length.
fn read_lines(socket: UnixStream) -> Receiver<(Instant, usize)> {
    let (sender, lines) = unbounded();
    thread::spawn(move || {
        let (mut reader, mut line) = (BufReader::with_capacity(1 << 18, socket), Vec::new());
        while let Ok(bytes @ 1..) = reader.read_until(b'\n', &mut line) {
            let _ = sender.send((Instant::now(), bytes));
            line.clear();
        }
    });
    lines
}

/// Off the pixel grid and tilted, so that every number takes all its digits.
fn random_ellipse() -> Blob {
    let (left, top) = (fastrand::u16(..1880), fastrand::u16(..1040));
    let [dx, dy, shear] = [(); 3].map(|()| fastrand::f64() - 0.5);
    let (mut sums, mut area) = ([0u64; 10], 0);
    for (x, y) in (0..25).flat_map(|y| (0..25).map(move |x| (x, y))) {
        let (u, v) = (f64::from(x) - 12.0 + dx, f64::from(y) - 12.0 + dy);
        if (u + shear * v).hypot(v) < 9.0 {
            area += 1;
            for (sum, (p, q)) in sums.iter_mut().zip(ORDERS) {
                *sum += u64::from(left + x).pow(p) * u64::from(top + y).pow(q);
            }
        }
    }
    Blob { moments: sums.into(), area, left, top, right: left + 24, bottom: top + 24, ..Default::default() }
}

/// Prints the median and the 99th percentile, and returns the median.
fn summarize(name: &str, mut times: Vec<Duration>) -> f64 {
    times.sort();
    let [median, p99] = [50, 99].map(|percent| times[times.len() * percent / 100].as_secs_f64() * 1e6);
    println!("{name:>9}: median {median:.1} µs, p99 {p99:.1} µs");
    median
}
