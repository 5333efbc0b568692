//! Times the tracker on drifting particles: `cargo run --release --example track_speed`.

use centroidd::backend::Blob;
use centroidd::frame::{Rect, Stamp};
use centroidd::objects::Objects;
use centroidd::tracker::{TrackSettings, TrackedClass, Tracker};
use rustix::time::{ClockId, clock_gettime};

const FRAMES: usize = 100;

struct Scene {
    particles: usize,
    size: [f64; 2],
    /// The most that a particle moves along each axis between frames.
    step: f64,
    /// The share of particles that each frame misses.
    missed: f64,
    gate: f64,
}

const SCENES: [Scene; 7] = [
    Scene { particles: 1000, size: [1920.0, 1080.0], step: 3.0, missed: 0.0, gate: 50.0 },
    Scene { particles: 1000, size: [1920.0, 1080.0], step: 3.0, missed: 0.05, gate: 50.0 },
    Scene { particles: 1000, size: [640.0, 480.0], step: 3.0, missed: 0.05, gate: 50.0 },
    Scene { particles: 1000, size: [640.0, 480.0], step: 3.0, missed: 0.05, gate: 8.0 },
    Scene { particles: 10_000, size: [1920.0, 1080.0], step: 3.0, missed: 0.05, gate: 50.0 },
    Scene { particles: 10_000, size: [1920.0, 1080.0], step: 3.0, missed: 0.05, gate: 8.0 },
    Scene { particles: 10_000, size: [300.0, 300.0], step: 300.0, missed: 0.5, gate: 50.0 },
];

fn main() {
    println!("objects  area       step  missed  gate  median_us  max_us");
    for scene in &SCENES {
        let Scene { particles, size: [width, height], step, missed, gate } = scene;
        let times = frame_times_us(scene);
        let (median, max) = (times[FRAMES / 2], times[FRAMES - 1]);
        println!(
            "{particles:<8} {:<10} {step:<5} {missed:<7} {gate:<5} {median:<10} {max}",
            format!("{width}x{height}")
        );
    }
}

/// Shortest first.
fn frame_times_us(scene: &Scene) -> Vec<i64> {
    let mut random = fastrand::Rng::with_seed(1);
    let count = (scene.particles as f64 / (1.0 - scene.missed)) as usize;
    let mut particles: Vec<_> = (0..count).map(|_| scene.size.map(|side| side * random.f64())).collect();
    let (mut tracker, mut objects) = (Tracker::default(), Objects::default());
    let [width, height] = scene.size.map(|side| side as u32);
    tracker.configure(Rect { x: 0, y: 0, width, height }, [TrackedClass::default()]);
    let settings = TrackSettings { max_distance: scene.gate, ..Default::default() };
    let mut times = Vec::new();
    for seq in 0..FRAMES as u64 {
        for particle in &mut particles {
            for (position, side) in particle.iter_mut().zip(scene.size) {
                *position = (*position + scene.step * (2.0 * random.f64() - 1.0)).rem_euclid(side);
            }
        }
        objects.refill(u32::MAX, |detections| {
            detections.clear();
            detections.blobs.extend(particles.iter().filter(|_| random.f64() >= scene.missed).map(blob));
        });
        let start = processor_time_us();
        tracker.update(&settings, Stamp { seq, t_us: seq * 10_000 }, &mut objects);
        times.push(processor_time_us() - start);
    }
    times.sort_unstable();
    times
}

/// This thread's, so that other work on the machine does not count.
fn processor_time_us() -> i64 {
    let now = clock_gettime(ClockId::ThreadCPUTime);
    now.tv_sec * 1_000_000 + now.tv_nsec / 1000
}

fn blob(&[x, y]: &[f64; 2]) -> Blob {
    let (left, top) = (x as u16, y as u16);
    let moments = [1000, (1000.0 * x) as u64, (1000.0 * y) as u64, 0, 0, 0, 0, 0, 0, 0].into();
    Blob { moments, area: 4, left, top, right: left + 1, bottom: top + 1, first_x: left, ..Default::default() }
}
