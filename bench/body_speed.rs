//! Times the poses of a body with five markers: `cargo run --release --example body_speed`.

use centroidd::backend::Blob;
use centroidd::bodies::{Bodies, BodySettings};
use centroidd::calibration::{Distortion, Intrinsics};
use centroidd::frame::Rect;
use centroidd::objects::Objects;
use glam::{DQuat, DVec3, EulerRot};
use rustix::time::{ClockId, clock_gettime};

const FRAMES: u64 = 300;
const MARKERS: [[f64; 3]; 5] =
    [[0.09, 0.07, 0.05], [0.05, -0.1, 0.02], [-0.07, -0.08, 0.08], [-0.08, 0.03, 0.04], [0.0, 0.02, -0.04]];

fn main() {
    println!("task    markers  objects  found  gave_up  median_us  max_us");
    for (is_followed, markers, objects) in
        [(true, 5, 5), (true, 4, 12), (true, 5, 1000), (false, 5, 5), (false, 5, 12), (false, 0, 12), (false, 0, 1000)]
    {
        run(is_followed, markers, objects);
    }
}

/// `shown` of the `count` objects are the body's markers, and the others are anywhere in each frame.
fn run(is_followed: bool, shown: usize, count: usize) {
    let mut coefficients = [0.0; 14];
    coefficients[..2].copy_from_slice(&[-0.28, 0.08]);
    let lens = Intrinsics::new([520.0; 2], [376.0, 240.0], Distortion::Pinhole(coefficients));
    let settings = BodySettings { markers: Some(MARKERS.to_vec()), ..Default::default() };
    let (mut bodies, mut objects, mut random) = (Bodies::default(), Objects::default(), fastrand::Rng::with_seed(1));
    bodies.configure(Some(lens), Rect { x: 0, y: 0, width: 752, height: 480 }, [("body", &settings, 0)]);
    let (mut times, mut found, mut gave_up) = (Vec::new(), 0, 0);
    // In the frame before those that are timed, the body is alone and whole.
    for seq in 0..=FRAMES {
        let (shown, count, t) = if seq == 0 { (5, 5, 0.0) } else { (shown, count, seq as f64 / 60.0) };
        let rotation = DQuat::from_euler(EulerRot::XYZ, 0.6 * (1.3 * t).sin(), 0.6 * (0.9 * t + 1.0).sin(), 1.2 * t);
        let position = DVec3::new(0.35 * (1.1 * t).sin(), 0.2 * (1.7 * t).cos(), 1.7 + 0.7 * (1.2 * t).sin());
        let mut object = |index: usize| {
            let marker =
                MARKERS[..shown].get(index).map(|&it| lens.pixel((rotation * DVec3::from(it) + position).into()));
            let pixel = marker.unwrap_or([10.0 + 730.0 * random.f64(), 10.0 + 460.0 * random.f64()]);
            blob(pixel.map(|it| it + 0.1 * (random.f64() - 0.5)), random.u32(20..40))
        };
        objects.refill(u32::MAX, |detections| detections.blobs.extend((0..count).map(&mut object)));
        if !is_followed {
            bodies.forget();
        }
        let start = processor_time_us();
        bodies.find(&mut objects, seq);
        if seq > 0 {
            times.push(processor_time_us() - start);
            (found, gave_up) = (found + objects.poses.found.len(), gave_up + objects.poses.abandoned.len());
        }
    }
    times.sort_by(f64::total_cmp);
    let (task, median, max) =
        (if is_followed { "follow" } else { "search" }, times[times.len() / 2], times[times.len() - 1]);
    println!("{task:<7} {shown:<8} {count:<8} {found:<6} {gave_up:<8} {median:<10.1} {max:.0}");
}

/// This thread's, so that other work on the machine does not count.
fn processor_time_us() -> f64 {
    let now = clock_gettime(ClockId::ThreadCPUTime);
    now.tv_sec as f64 * 1e6 + now.tv_nsec as f64 / 1e3
}

fn blob([x, y]: [f64; 2], area: u32) -> Blob {
    let (left, top) = (x as u16 - 2, y as u16 - 2);
    let moments = [10_000, (1e4 * x) as u64, (1e4 * y) as u64, 0, 0, 0, 0, 0, 0, 0].into();
    Blob { moments, area, left, top, right: left + 5, bottom: top + 5, first_x: left, ..Default::default() }
}
