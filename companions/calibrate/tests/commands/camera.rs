//! Photographs a board with a known lens.

use centroidd::calibration::Intrinsics;
use nalgebra::{Isometry3, Point3, Vector3};

const USUAL_SIZE: [u32; 2] = [400, 300];
/// Samples along each side of a pixel.
const FINE: usize = 2;

pub struct Camera {
    size: [usize; 2],
    /// For each sample, in raster order.
    rays: Vec<Option<[f64; 2]>>,
}

/// The share of light at a place, in steps from the middle of a chessboard of 7x4 inner corners. It fades over `soft`.
pub fn chessboard([x, y]: [f64; 2], soft: f64) -> f64 {
    let wave = |at: f64| ((std::f64::consts::PI * at).sin() / (2.0 * soft)).clamp(-1.0, 1.0);
    if x.abs() < 4.0 && y.abs() < 2.5 { 0.5 + 0.5 * wave(x) * wave(y + 0.5) } else { 1.0 }
}

/// The same for 7x4 dots.
pub fn dots([x, y]: [f64; 2], soft: f64) -> f64 {
    let distance = (x - x.round().clamp(-3.0, 3.0)).hypot(y - (y.floor() + 0.5).clamp(-1.5, 1.5));
    (0.5 + (distance - 0.25) / soft).clamp(0.0, 1.0)
}

/// Boards all over the frame at `distance`, up to `spread` radians off the axis, and tilted by `tilt`.
pub fn poses(distance: f64, spread: f64, tilt: f64) -> Vec<Isometry3<f64>> {
    let pose = |index: i32| {
        let (turn, place) = (2.4 * f64::from(index), [index % 3 - 1, index / 3 - 1].map(f64::from));
        let toward = Vector3::new(-0.7 * place[1], place[0], 0.0) * spread;
        let position = Isometry3::rotation(toward) * Vector3::z() * distance;
        let facing = if tilt > 0.0 { toward * 0.7 } else { Vector3::zeros() };
        Isometry3::new(position, facing + Vector3::new(turn.cos(), turn.sin(), 0.0) * tilt)
            * Isometry3::rotation(Vector3::z() * if index == 4 { 2.0 } else { 0.03 * turn.sin() })
    };
    (0..9).map(pose).collect()
}

impl Camera {
    pub fn new(lens: &Intrinsics) -> Self {
        let size = lens.size.unwrap_or(USUAL_SIZE).map(|side| side as usize);
        let place = |fine: usize| (fine as f64 + 0.5) / FINE as f64 - 0.5;
        let ray = |at: usize| lens.ray([place(at % (FINE * size[0])), place(at / (FINE * size[0]))]);
        Self { size, rays: (0..FINE * FINE * size[0] * size[1]).map(ray).collect() }
    }

    /// A PGM file, with noise, uneven light and clutter behind the board.
    pub fn photograph(&self, pattern: fn([f64; 2], f64) -> f64, pose: &Isometry3<f64>) -> Vec<u8> {
        let size = self.size;
        let (to_board, mut pixels) = (pose.inverse(), vec![0.0; size[0] * size[1]]);
        let eye = to_board * Point3::origin();
        for (at, ray) in self.rays.iter().enumerate() {
            let (x, y) = (at % (FINE * size[0]) / FINE, at / (FINE * size[0]) / FINE);
            let along = ray.map(|[x, y]| to_board * Vector3::new(x, y, 1.0)).filter(|along| along.z > 0.0);
            let place =
                along.map(|along| eye - along * eye.z / along.z).filter(|at| at.x.abs() < 4.7 && at.y.abs() < 3.2);
            let clutter = || fastrand::Rng::with_seed((x / 13 + 99 * (y / 11)) as u64).f64() * 0.6;
            let light = place.map_or_else(clutter, |place| pattern([place.x, place.y], 0.06));
            pixels[y * size[0] + x] += (20.0 + 200.0 * light) * (1.0 - 0.4 * x as f64 / size[0] as f64);
        }
        let mut random = fastrand::Rng::with_seed(1);
        let samples = pixels.iter().map(|sum| (sum / (FINE * FINE) as f64 + 6.0 * random.f64()) as u8);
        format!("P5 {} {} 255\n", size[0], size[1]).bytes().chain(samples).collect()
    }
}
