//! Times what zones and lines add to a tracked frame: `cargo run --release --example count_speed`.

use centroidd::backend::Blob;
use centroidd::counting::{Border, Counter, LineSettings, ZoneSettings};
use centroidd::fields::counts;
use centroidd::frame::{Rect, Stamp};
use centroidd::objects::Objects;
use centroidd::tracker::{TrackSettings, TrackedClass, Tracker};
use rustix::time::{ClockId, clock_gettime};
use std::f64::consts::TAU;

const FRAMES: usize = 1000;

fn main() {
    println!("tracks  borders  area       step  median_us  p99_us  events_a_frame");
    for (tracks, borders, size @ [width, height], step) in [
        (1000, 16, [1920, 1080], 5.0),
        (1000, 16, [640, 480], 5.0),
        (1000, 128, [1920, 1080], 5.0),
        (10_000, 16, [1920, 1080], 2.0),
    ] {
        let (times, events) = frame_times_us(tracks, borders, size, step);
        let (median, p99, area) = (times[FRAMES / 2], times[FRAMES * 99 / 100], format!("{width}x{height}"));
        println!("{tracks:<7} {borders:<8} {area:<10} {step:<5} {median:<10} {p99:<7} {}", events / FRAMES);
    }
}

/// Half are lines across the whole frame. The others are circles and octagons, a quarter of its height across.
fn borders(count: usize, [width, height]: [f64; 2], random: &mut fastrand::Rng) -> Vec<Border> {
    let zones = (0..count / 2).map(|index| {
        let ([x, y], radius) = ([width, height].map(|side| side * random.f64()), height / 8.0);
        let corners = (0..8).map(|corner| (TAU * f64::from(corner) / 8.0).sin_cos());
        let polygon =
            (index % 2 == 0).then(|| corners.map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect());
        let circle = polygon.is_none().then_some([x, y, radius]);
        (format!("zone{index}"), ZoneSettings { circle, polygon, ..Default::default() })
    });
    let zones = zones.collect();
    let lines = (0..count / 2).map(|index| {
        let points = Some([0.0, height].map(|y| [width * random.f64(), y]));
        (format!("line{index}"), LineSettings { points, ..Default::default() })
    });
    Border::list(&zones, &lines.collect())
}

/// Shortest first, and the number of events. Each covers listing the tracks, counting, and writing the JSON.
fn frame_times_us(tracks: usize, count: usize, size @ [width, height]: [u32; 2], step: f64) -> (Vec<i64>, usize) {
    let (mut random, sides) = (fastrand::Rng::with_seed(1), size.map(f64::from));
    let (mut tracker, mut counter, mut objects) = (Tracker::default(), Counter::default(), Objects::default());
    tracker.configure(Rect { x: 0, y: 0, width, height }, [TrackedClass::default()]);
    counter.configure(borders(count, sides, &mut random), ["a"].into_iter(), size).expect("all are in the frame");
    let mut course = || sides.map(|side| (side * random.f64(), step * (2.0 * random.f64() - 1.0)));
    let courses: Vec<_> = (0..tracks).map(|_| course()).collect();
    let (mut times, mut events, mut line) = (Vec::new(), 0, Vec::new());
    for seq in 0..FRAMES as u64 {
        objects.refill(u32::MAX, |detections| {
            detections.blobs.extend(courses.iter().map(|course| {
                let [x, y] = [0, 1].map(|axis| (course[axis].0 + course[axis].1 * seq as f64).rem_euclid(sides[axis]));
                let moments = [1000.0, 1000.0 * x, 1000.0 * y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0].map(|sum| sum as u64);
                let (left, top) = (x as u16, y as u16);
                Blob {
                    moments: moments.into(),
                    area: 1,
                    left,
                    top,
                    right: left,
                    bottom: top,
                    first_x: left,
                    ..Default::default()
                }
            }));
        });
        tracker.update(&TrackSettings::default(), Stamp { seq, t_us: seq * 10_000 }, &mut objects);
        line.clear();
        objects.followed.clear();
        let start = processor_time_ns();
        tracker.list(&mut objects.followed);
        counter.update(&mut objects.followed, &mut objects.counts);
        counts::members(&mut line, &objects.counts);
        times.push((processor_time_ns() - start) / 1000);
        events += objects.counts.passages.len();
    }
    times.sort_unstable();
    (times, events)
}

/// This thread's, so that other work on the machine does not count.
fn processor_time_ns() -> i64 {
    let now = clock_gettime(ClockId::ThreadCPUTime);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}
