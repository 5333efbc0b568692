//! Draws what was found on a frame: outlines, axes, ids, trails and poses, and the zones and lines with their totals.

mod borders;
mod outline;
mod pen;
mod rgb;

pub use rgb::{to_rgb, visible_white};

use crate::backend::{Blob, Plan};
use crate::frame::MAX_SIDE;
use crate::moments::Ellipse;
use crate::objects::Objects;
use crate::refine::Footprints;
use image::RgbImage;
use pen::Pen;
use std::collections::{HashMap, VecDeque};

/// How many frames a trail reaches back.
const TRAIL_FRAMES: u64 = 60;
/// With more objects than this, ids are written small.
const CROWD: usize = 50;

/// By id when tracking, else by class. Each stands out on black, grey and white.
const COLORS: [[u8; 3]; 8] = [
    [0, 220, 0],
    [255, 0, 255],
    [0, 170, 255],
    [255, 140, 0],
    [255, 50, 50],
    [160, 110, 255],
    [0, 210, 180],
    [220, 200, 0],
];

/// Of a body's x, y and z.
const AXIS_COLORS: [[u8; 3]; 3] = [[255, 60, 60], [40, 220, 40], [70, 130, 255]];

/// Keep one for a whole stream: it remembers the trails.
#[derive(Default)]
pub struct Overlay {
    /// By id: the centroids of recent frames, with each frame's number.
    trails: HashMap<u64, VecDeque<(u64, [f64; 2])>>,
    frames: u64,
}

impl Overlay {
    /// A frame's `pixels`, drawn on.
    pub fn draw(&mut self, plan: &Plan, pixels: &[u8], footprints: &Footprints, objects: &Objects) -> RgbImage {
        let mut picture = to_rgb(&plan.layout, pixels, visible_white(&plan.layout, pixels));
        self.extend_trails(objects);
        let width = i64::from(picture.width().min(picture.height()) / 1000 + 1);
        let mut pen = Pen { picture: &mut picture, color: [128; 3], width };
        if plan.roi != plan.layout.bounds() {
            let [left, top] = [plan.roi.x, plan.roi.y].map(|edge| f64::from(edge) - 1.0);
            let [right, bottom] = [plan.roi.right(), plan.roi.bottom()].map(f64::from);
            let corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
            corners.windows(2).for_each(|side| pen.line(side[0], side[1]));
        }
        borders::draw(&mut pen, &objects.counts);
        for (index, blob) in objects.iter().enumerate() {
            let id = objects.identities.get(index).map(|identity| identity.id);
            pen.color = color(id.unwrap_or(blob.class.into()));
            if let Some(trail) = id.and_then(|id| self.trails.get(&id)) {
                trail.iter().zip(trail.iter().skip(1)).for_each(|(from, to)| pen.line(from.1, to.1));
            }
            outline::around(footprints.runs(index), |x, y| pen.dot(x, y));
            draw_axes(&mut pen, objects.position(index, &blob), &blob);
        }
        for [origin, ends @ ..] in objects.poses.found.iter().filter_map(|body| body.axes) {
            for (end, color) in ends.into_iter().zip(AXIS_COLORS) {
                // A point beside the camera is seen far outside the frame, and such a line would take long.
                if [origin, end].as_flattened().iter().all(|value| value.abs() < 4.0 * f64::from(MAX_SIDE)) {
                    Pen { picture: pen.picture, color, width: width + 1 }.line(origin, end);
                }
            }
        }
        let stroke = width + i64::from(objects.identities.len() <= CROWD);
        for (blob, identity) in objects.iter().zip(&objects.identities) {
            pen.color = color(identity.id);
            let text = format!("{}{}", identity.id, if identity.is_merged { "+" } else { "" });
            pen.label(&text, i64::from(blob.right) + 2, i64::from(blob.top) - 1, stroke);
        }
        picture
    }

    fn extend_trails(&mut self, objects: &Objects) {
        self.frames += 1;
        for (position, identity) in objects.positions().zip(&objects.identities) {
            self.trails.entry(identity.id).or_default().push_back((self.frames, position));
        }
        self.trails.retain(|_, trail| {
            trail.pop_front_if(|(frame, _)| *frame + TRAIL_FRAMES <= self.frames);
            !trail.is_empty()
        });
    }
}

pub fn color(number: u64) -> [u8; 3] {
    COLORS[number as usize % COLORS.len()]
}

/// They cross at the centroid. An object with no axis gets an upright cross.
fn draw_axes(pen: &mut Pen, [x, y]: [f64; 2], blob: &Blob) {
    let Ellipse { angle, major, minor } =
        blob.moments.ellipse().unwrap_or(Ellipse { angle: None, major: 0.0, minor: 0.0 });
    let (sin, cos) = libm::sincos(angle.unwrap_or(0.0));
    for (dx, dy) in [(cos * major, sin * major), (-sin * minor, cos * minor)] {
        pen.line([x - dx / 2.0, y - dy / 2.0], [x + dx / 2.0, y + dy / 2.0]);
    }
}
