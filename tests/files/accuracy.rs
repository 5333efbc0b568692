//! The error of centroids on generated scenes whose answer is known. `--nocapture` prints the manual's figures.

use crate::Desk;
use crate::detection::preset;
use image::{DynamicImage, Rgb, RgbImage};
use std::f64::consts::TAU;

/// In levels of 255.
const NOISES: [f64; 2] = [1.0, 4.0];

/// A square grid of cells, each with one object near its middle.
struct Grid {
    side: u32,
    pitch: u32,
    centres: Vec<[f64; 2]>,
}

impl Grid {
    fn new(side: u32, pitch: u32) -> Self {
        let mut rng = fastrand::Rng::with_seed(7);
        let centre = |index: u32| [index % side, index / side].map(|at| f64::from(at * pitch + pitch / 2) + rng.f64());
        Self { side, pitch, centres: (0..side * side).map(centre).collect() }
    }

    fn cell(&self, x: u32, y: u32) -> usize {
        (y / self.pitch * self.side + x / self.pitch) as usize
    }

    /// `shade` gives the colour at an offset from a cell's centre. Each channel gets Gaussian noise of its own.
    fn draw(&self, noise: f64, seed: u64, shade: impl Fn(usize, [f64; 2]) -> [f64; 3]) -> RgbImage {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut normal = move || (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos();
        RgbImage::from_fn(self.side * self.pitch, self.side * self.pitch, |x, y| {
            let cell = self.cell(x, y);
            let offset = [f64::from(x) - self.centres[cell][0], f64::from(y) - self.centres[cell][1]];
            Rgb(shade(cell, offset).map(|level| (level + noise * normal()).round() as u8))
        })
    }

    fn draw_grey(&self, noise: f64, seed: u64, shade: impl Fn(usize, [f64; 2]) -> f64) -> DynamicImage {
        let colour = self.draw(noise, seed, |cell, offset| [shade(cell, offset), 0.0, 0.0]);
        image::GrayImage::from_fn(colour.width(), colour.height(), |x, y| [colour[(x, y)][0]].into()).into()
    }

    /// The RMS distance from the truth, in pixels. Each cell must give exactly one object.
    #[track_caller]
    fn error(&self, desk: &Desk, scene: &DynamicImage, arguments: &[&str]) -> f64 {
        scene.save(desk.path("scene.png")).unwrap();
        let frames = desk.analyze(&[&["scene.png", "--set", "detect.max_objects=1000"], arguments].concat());
        let (mut counts, mut squares) = (vec![0; self.centres.len()], 0.0);
        for object in frames[0]["objects"].as_array().unwrap() {
            let [x, y] = ["x", "y"].map(|axis| object[axis].as_f64().unwrap());
            let cell = self.cell(x as u32, y as u32);
            counts[cell] += 1;
            squares += (x - self.centres[cell][0]).powi(2) + (y - self.centres[cell][1]).powi(2);
        }
        assert!(counts.iter().all(|&count| count == 1), "objects in each cell: {counts:?}");
        (squares / counts.len() as f64).sqrt()
    }
}

/// Prints a row of errors, by brightness and then noise, and holds each to its limit.
#[track_caller]
fn hold(name: &str, brightnesses: [f64; 3], limits: [f64; 6], error: impl Fn(f64, f64) -> f64) {
    let errors = brightnesses.map(|brightness| NOISES.map(|noise| error(brightness, noise))).concat();
    println!("{name}, at {brightnesses:?} with noise {NOISES:?}: {errors:.3?}");
    assert!(errors.iter().zip(limits).all(|(error, limit)| *error < limit), "{name}: the limits are {limits:?}");
}

fn gaussian([x, y]: [f64; 2], sigma: f64) -> f64 {
    (-0.5 * (x * x + y * y) / (sigma * sigma)).exp()
}

/// How much of a pixel a shape covers, if the pixel's centre is this deep inside it and the edge is this wide.
fn coverage(depth: f64, blur: f64) -> f64 {
    (depth / blur + 0.5).clamp(0.0, 1.0)
}

fn mix(from: f64, to: f64, share: f64) -> f64 {
    from + (to - from) * share
}

#[test]
fn weighted_centroids_of_noisy_spots_are_within_a_twentieth_of_a_pixel() {
    let (desk, grid) = (Desk::new(), Grid::new(15, 24));
    let scene = grid.draw_grey(4.0, 1, |_, offset| 20.0 + 200.0 * gaussian(offset, 1.5));
    let [weighted, unweighted] = ["intensity", "none"].map(|weighting| {
        let class = format!("class.a={{min = 34, baseline = 30, min_area = 5, weighting = '{weighting}'}}");
        grid.error(&desk, &scene, &["--set", &class])
    });
    println!("spots: {weighted:.3} weighted, {unweighted:.3} unweighted");
    assert!(weighted < 0.05 && unweighted > 0.05, "{weighted} and {unweighted}");
}

#[test]
fn the_beacon_preset() {
    let (desk, grid) = (Desk::new(), Grid::new(15, 16));
    for (sigma, limits) in [(0.8, [0.02, 0.03, 0.08, 0.09, 0.1, 0.13]), (1.5, [0.02, 0.03, 0.04, 0.06, 0.07, 0.12])] {
        hold(&format!("beacon of σ = {sigma}"), [230.0, 120.0, 70.0], limits, |peak, noise| {
            let scene = grid.draw_grey(noise, 1, |_, offset| 16.0 + peak * gaussian(offset, sigma));
            grid.error(&desk, &scene, &["--config", &preset("ir-beacon")])
        });
    }
}

#[test]
fn the_particle_preset() {
    let (desk, grid) = (Desk::new(), Grid::new(12, 24));
    hold("particle", [100.0, 40.0, 24.0], [0.02, 0.06, 0.04, 0.13, 0.06, 0.21], |peak, noise| {
        let scene = grid.draw_grey(noise, 1, |_, offset| 60.0 + peak * gaussian(offset, 1.5));
        grid.error(&desk, &scene, &["--config", &preset("particles"), "--set", "class.particle.min_area=8"])
    });
}

#[test]
fn the_nuclei_preset() {
    let (desk, grid) = (Desk::new(), Grid::new(8, 30));
    // Discs with dim centres, joined in pairs by a neck whose own pixels move each centroid by about one.
    hold("nucleus", [120.0, 60.0, 40.0], [1.7; 6], |light, noise| {
        let scene = grid.draw_grey(noise, 1, |cell, [x, y]| {
            let neck = if (x > 0.0) == (cell % 2 == 0) { coverage(4.0 - y.abs(), 1.0) } else { 0.0 };
            30.0 + light * (coverage(11.0 - x.hypot(y), 1.0).max(neck) - coverage(3.0 - x.hypot(y), 1.0))
        });
        grid.error(&desk, &scene, &["--config", &preset("nuclei")])
    });
}

#[test]
fn the_ball_preset() {
    const RADIUS: f64 = 20.0;
    let (desk, grid) = (Desk::new(), Grid::new(6, 56));
    for (name, paint, limits) in [
        ("red", [215.0, 35.0, 40.0], [0.15, 0.15, 0.2, 1.8, 5.5, 6.0]),
        ("blue", [30.0, 70.0, 205.0], [0.15, 0.15, 0.15, 0.15, 0.15, 1.7]),
    ] {
        hold(&format!("{name} ball"), [1.0, 0.7, 0.4], limits, |light, noise| {
            // A matt sphere on a grey floor, lit from the upper left, with a highlight.
            let scene = grid.draw(noise, 1, |_, offset| {
                let [x, y] = offset.map(|pixels| pixels / RADIUS);
                let facing = (-0.4 * x - 0.5 * y + 0.77 * (1.0 - x * x - y * y).max(0.0).sqrt()).max(0.0);
                let (highlight, ball) =
                    (gaussian([x + 0.2, y + 0.26], 0.1), coverage(RADIUS * (1.0 - x.hypot(y)), 1.0));
                paint.map(|level| light * mix(120.0, mix(level * mix(0.35, 1.0, facing), 255.0, highlight), ball))
            });
            grid.error(&desk, &scene.into(), &["--config", &preset("colored-balls")])
        });
    }
}

#[test]
fn the_arena_preset() {
    let (desk, grid) = (Desk::new(), Grid::new(6, 100));
    // A body of 40 by 18 pixels and a tail 3 wide, turned by another angle in each cell.
    let animal = |cell: usize, [x, y]: [f64; 2], blur| {
        let (sin, cos) = (cell as f64).sin_cos();
        let (along, across) = (x * cos + y * sin, y * cos - x * sin);
        let tail = (1.5 - across.abs()).min(along).min(45.0 - along);
        coverage((9.0 * (1.0 - (along / 20.0).hypot(across / 9.0))).max(tail), blur)
    };
    hold("animal", [1.0, 0.7, 0.4], [0.3; 6], |light, noise| {
        grid.draw_grey(noise, 2, |_, _| light * 200.0).save(desk.path("empty.png")).unwrap();
        let scene = grid.draw_grey(noise, 1, |cell, [x, y]| {
            let floor = mix(200.0, 176.0, animal(cell, [x - 3.0, y - 4.0], 5.0));
            light * mix(floor, 40.0, animal(cell, [x, y], 2.0))
        });
        grid.error(&desk, &scene, &["--config", &preset("arena"), "--set", "class.animal.reference=empty.png"])
    });
}
