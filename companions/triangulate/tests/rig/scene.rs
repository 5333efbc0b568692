//! Made-up rigs and markers, as the frames that their daemons would give.

use glam::{DMat3, DVec2, DVec3};
use serde_json::{Value, json};
use std::f64::consts::TAU;

const SIZE: [f64; 2] = [1280.0, 720.0];
const FOCAL: f64 = 800.0;
const BARREL: f64 = -0.12;
/// Markers that are so close in a picture are one object.
const MERGING: f64 = 5.0;

#[derive(Clone)]
pub struct Eye {
    pub place: DVec3,
    pub fps: f64,
    /// When its first frame is taken.
    pub delay: f64,
    /// How far its clock is ahead.
    pub skew: f64,
    /// How far it has turned since it was calibrated, in pixels.
    pub nudge: DVec2,
}

impl Eye {
    pub fn at(place: [f64; 3], delay: f64) -> Self {
        Self { place: place.into(), fps: 60.0, delay, skew: 0.0, nudge: DVec2::ZERO }
    }

    fn rotation(&self) -> DMat3 {
        let forward = (DVec3::new(0.0, 0.0, 1.0) - self.place).normalize();
        let right = forward.cross(DVec3::Z).normalize();
        DMat3::from_cols(right, forward.cross(right), forward).transpose()
    }

    fn pixel(&self, marker: DVec3) -> Option<DVec2> {
        let own = self.rotation() * (marker - self.place);
        let ray = own.truncate() / own.z;
        let pixel = ray * (1.0 + BARREL * ray.length_squared()) * FOCAL + DVec2::from(SIZE) / 2.0 + self.nudge;
        (own.z > 0.0 && ray.length() < 1.2 && (0..2).all(|axis| (0.0..SIZE[axis]).contains(&pixel[axis])))
            .then_some(pixel)
    }
}

pub struct Scene {
    pub eyes: Vec<Eye>,
    pub markers: usize,
    pub seconds: f64,
    /// 1 is up to about 2 m/s.
    pub pace: f64,
    /// Of each centroid, in pixels.
    pub noise: f64,
    /// Lights that only one camera sees, for each: so many that stay, and so many that are elsewhere in each frame.
    pub strays: [usize; 2],
    pub has_ids: bool,
    /// Whether a camera cannot see a marker at a time.
    pub is_hidden: fn(usize, usize, f64) -> bool,
}

impl Scene {
    /// Cameras round a room, up to 12 ms out of step.
    pub fn ring(cameras: usize, markers: usize) -> Self {
        let eye = |index: usize| {
            let (sin, cos) = (TAU * (index as f64 + 0.4) / cameras as f64).sin_cos();
            Eye::at([3.0 * cos, 3.0 * sin, 2.2 + 0.1 * (index % 3) as f64], (index * 8 % 13) as f64 / 1e3)
        };
        let (eyes, is_hidden) = ((0..cameras).map(eye).collect(), |_, _, _| false);
        Self { eyes, markers, seconds: 3.0, pace: 1.0, noise: 0.03, strays: [0; 2], has_ids: true, is_hidden }
    }

    pub fn stereo(markers: usize) -> Self {
        Self { eyes: vec![Eye::at([3.0, -0.6, 1.5], 0.0), Eye::at([3.0, 0.6, 1.5], 0.007)], ..Self::ring(2, markers) }
    }

    pub fn marker(&self, index: usize, time: f64) -> DVec3 {
        let mut random = fastrand::Rng::with_seed(1000 + index as u64);
        let mut swing = |reach: f64| reach * ((1.2 + 1.2 * random.f64()) * self.pace * time + TAU * random.f64()).sin();
        DVec3::new(swing(0.8), swing(0.8), 1.0 + swing(0.5))
    }

    pub fn rig(&self) -> Value {
        let camera = |(index, eye): (usize, &Eye)| {
            let entry = json!({
                "camera_matrix": [[FOCAL, 0, SIZE[0] / 2.0], [0, FOCAL, SIZE[1] / 2.0], [0, 0, 1]],
                "distortion_coefficients": [BARREL, 0, 0, 0, 0],
                "image_width": SIZE[0] as u32,
                "image_height": SIZE[1] as u32,
                "rotation": eye.rotation().transpose().to_cols_array_2d(),
                "translation": (-(eye.rotation() * eye.place)).to_array(),
            });
            (format!("c{index}"), entry)
        };
        json!({"cameras": Value::Object(self.eyes.iter().enumerate().map(camera).collect())})
    }

    /// Times start at 10 s, so that a clock can be behind.
    pub fn frames(&self, camera: usize) -> Vec<Value> {
        let (eye, mut random) = (&self.eyes[camera], fastrand::Rng::with_seed(camera as u64));
        let anywhere = |random: &mut fastrand::Rng| DVec2::new(random.f64(), random.f64()) * DVec2::from(SIZE);
        let lamps: Vec<_> = (0..self.strays[0]).map(|_| anywhere(&mut random)).collect();
        let frame = |seq: usize| {
            let time = 10.0 + eye.delay + seq as f64 / eye.fps;
            let shown = (0..self.markers).filter(|&marker| !(self.is_hidden)(camera, marker, time - 10.0));
            let mut lights: Vec<_> = shown.filter_map(|id| Some((id, eye.pixel(self.marker(id, time))?))).collect();
            lights.extend(lamps.iter().enumerate().map(|(index, &lamp)| (10_000 + index, lamp)));
            lights.extend((0..self.strays[1]).map(|index| (20_000 + index + 100 * (seq / 2), anywhere(&mut random))));
            let mut objects = Vec::new();
            while let Some((id, pixel)) = lights.pop() {
                let others: Vec<_> = lights.extract_if(.., |other| other.1.distance(pixel) < MERGING).collect();
                let centre = others.iter().fold(pixel, |sum, other| sum + other.1) / (others.len() + 1) as f64;
                let mut noise = || self.noise * (2.0 * (0..3).map(|_| random.f64()).sum::<f64>() - 3.0);
                let mut object = json!({"class": "led", "x": centre.x + noise(), "y": centre.y + noise()});
                if self.has_ids {
                    (object["id"], object["merged"]) = (id.into(), (!others.is_empty()).into());
                }
                objects.push(object);
            }
            let (t_us, [width, height]) = (((time + eye.skew) * 1e6).round() as u64, SIZE.map(|side| side as u32));
            json!({"type": "frame", "seq": seq, "t_us": t_us, "width": width, "height": height, "objects": objects})
        };
        (0..(self.seconds * eye.fps) as usize).map(frame).collect()
    }
}
