//! Finds the pose of each rigid body: from markers that all look alike, or from one object's corners.

mod corners;
mod follow;
mod pose;
mod scene;
mod search;
mod settings;
mod shape;
#[cfg(test)]
mod tests;
mod triangle;

pub use settings::{BodySettings, MAX_BODIES};

use crate::calibration::{Intrinsics, Mismatch};
use crate::frame::Rect;
use crate::objects::{BodyPose, Objects};
use follow::Course;
use glam::DVec3;
use pose::Pair;
use scene::{Fit, Scene, Spot};
use search::Search;
use settings::MAX_MARKERS;
use shape::Shape;
use std::sync::Arc;

/// How many of a class's objects are tried for a body's corners.
const MAX_OUTLINES: usize = 64;

/// Fails, with a key of the body's table or none, unless its points can give a pose.
pub fn check(settings: &BodySettings) -> Result<(), Mismatch> {
    shape_of(settings).map(drop)
}

fn shape_of(settings: &BodySettings) -> Result<Shape, Mismatch> {
    let wrong = |key, complaint: &str| Err(Mismatch { key, complaint: complaint.to_owned() });
    let shape = |key| Shape::new(settings.points(), key == "markers").map_err(|complaint| Mismatch { key, complaint });
    match (&settings.markers, &settings.corners) {
        (Some(_), Some(_)) => wrong("corners", "cannot be set together with markers"),
        (None, None) => wrong("markers", "must be set, or else corners"),
        (Some(_), None) => shape("markers"),
        (None, Some(_)) => match shape("corners")? {
            shape if corners::are_in_order(&shape) => Ok(shape),
            _ => {
                wrong("corners", "must go round a convex figure, clockwise from the top left, with no three collinear")
            }
        },
    }
}

struct Body {
    name: Arc<str>,
    settings: BodySettings,
    class: usize,
    shape: Shape,
    course: Option<Course>,
    next_triangle: usize,
    outcome: Outcome,
}

enum Outcome {
    Unseen,
    /// There were too many objects to try them all.
    Abandoned,
    Found(BodyPose),
}

#[derive(Default)]
pub struct Bodies {
    bodies: Vec<Body>,
    lens: Option<Intrinsics>,
    region: Option<Rect>,

    // The rest is kept only for its memory.
    /// The places of the objects that a body has taken in this frame.
    claimed: Vec<usize>,
    spots: Vec<Spot>,
    pairs: Vec<Pair>,
    search: Search,
}

impl Bodies {
    /// Each body comes with its name and the index of its class. One whose settings stay the same is still followed.
    pub fn configure<'a>(
        &mut self,
        lens: Option<Intrinsics>,
        region: Rect,
        bodies: impl IntoIterator<Item = (&'a str, &'a BodySettings, usize)>,
    ) {
        let earlier = std::mem::take(&mut self.bodies);
        for (name, settings, class) in bodies {
            let same = earlier.iter().find(|body| *body.name == *name && body.settings == *settings);
            let course = same.and_then(|body| body.course).filter(|_| lens == self.lens);
            self.bodies.extend(shape_of(settings).ok().map(|shape| {
                let (name, settings) = (name.into(), settings.clone());
                Body { name, settings, class, shape, course, next_triangle: 0, outcome: Outcome::Unseen }
            }));
        }
        (self.lens, self.region) = (lens, Some(region));
        self.claimed = Vec::with_capacity(self.bodies.len() * MAX_MARKERS);
        self.pairs = Vec::with_capacity(MAX_MARKERS);
    }

    pub fn forget(&mut self) {
        self.bodies.iter_mut().for_each(|body| body.course = None);
    }

    /// Fills `objects.poses` for the frame numbered `seq`.
    pub fn find(&mut self, objects: &mut Objects, seq: u64) {
        let Some(lens) = self.lens.filter(|_| !self.bodies.is_empty()) else { return };
        let mut bodies = std::mem::take(&mut self.bodies);
        self.claimed.clear();
        bodies.iter_mut().for_each(|body| body.course = body.course.filter(|course| course.lasts_until(seq)));
        // Those that are followed take their objects first, which leaves fewer for the others to search.
        let followed = bodies.iter().rfold(0u32, |bits, body| bits << 1 | u32::from(body.course.is_some()));
        for turn in [1, 0] {
            for (_, body) in bodies.iter_mut().enumerate().filter(|(index, _)| followed >> index & 1 == turn) {
                body.outcome = match body.settings.corners {
                    Some(_) => self.by_corners(body, &lens, objects),
                    None => self.by_markers(body, &lens, objects, seq),
                };
            }
        }
        let poses = &mut objects.poses;
        poses.clear();
        poses.are_sought = true;
        poses.found.reserve(bodies.len());
        poses.abandoned.reserve(bodies.len());
        for body in &bodies {
            match &body.outcome {
                Outcome::Unseen => {}
                Outcome::Abandoned => poses.abandoned.push(Arc::clone(&body.name)),
                Outcome::Found(pose) => poses.found.push(pose.clone()),
            }
        }
        self.bodies = bodies;
    }

    /// An object that the region's border cuts has neither its true centre nor its true corners.
    fn gather_spots(&mut self, class: usize, objects: &Objects) {
        self.spots.clear();
        self.spots.reserve(objects.iter().len());
        for (object, blob) in objects.iter().enumerate().filter(|(_, blob)| usize::from(blob.class) == class) {
            if !self.region.is_some_and(|region| blob.touches(&region)) && !self.claimed.contains(&object) {
                let reach = f64::from((blob.right - blob.left).max(blob.bottom - blob.top)) / 2.0 + 1.0;
                self.spots.push(Spot { object, pixel: objects.position(object, &blob).into(), reach });
            }
        }
    }

    fn by_markers(&mut self, body: &mut Body, lens: &Intrinsics, objects: &Objects, seq: u64) -> Outcome {
        self.gather_spots(body.class, objects);
        let (spots, max_error) = (&self.spots, body.settings.max_error);
        let scene = &mut Scene { lens, shape: &body.shape, max_error, spots, pairs: &mut self.pairs };
        let followed = body.course.and_then(|course| Some((course, course.follow(scene, seq)?)));
        let fit = match followed {
            Some((course, fit)) if course.is_usual(&fit) => Some(fit),
            _ => {
                let followed = followed.filter(|(course, fit)| course.foresaw(scene, fit, seq)).map(|(_, fit)| fit);
                let fits = followed.into_iter().chain(self.search.run(scene, &mut body.next_triangle));
                fits.min_by(|a, b| search::chance(scene, a).total_cmp(&search::chance(scene, b)))
            }
        };
        let Some(fit) = fit else {
            return if spots.len() > search::MAX_CORNER_SPOTS { Outcome::Abandoned } else { Outcome::Unseen };
        };
        scene.gather_afresh(&fit.pairing);
        let (fit, is_ambiguous) = match scene::mirror_image(&fit, scene.pairs, scene::LEAST_NOISE) {
            Some(mirror) if !mirror.is_rivalled_at(fit.cost, scene::LEAST_NOISE) => (mirror, false),
            // Of two that are as good, the one that follows on from the last frame is the likelier.
            mirror => (fit, mirror.is_some()),
        };
        self.claimed.extend(fit.pairing.iter().flatten().map(|&spot| spots[spot as usize].object));
        let has_leapt = followed.is_some_and(|(_, followed)| !followed.pose.is_turned_like(&fit.pose));
        body.course = Some(Course::after(body.course.filter(|_| !has_leapt), &fit, seq));
        Outcome::Found(body.published(lens, &fit, is_ambiguous))
    }

    /// The first object that fits is taken, so the class's order chooses among several.
    fn by_corners(&mut self, body: &Body, lens: &Intrinsics, objects: &Objects) -> Outcome {
        self.gather_spots(body.class, objects);
        for spot in self.spots.iter().take(MAX_OUTLINES) {
            let fit_of = |corners| corners::fit(lens, &body.shape, body.settings.max_error, corners, &mut self.pairs);
            let Some(fit) = objects.corners(spot.object).and_then(fit_of) else { continue };
            let (fit, is_ambiguous) = match scene::mirror_image(&fit, &self.pairs, corners::LEAST_NOISE) {
                Some(mirror) if mirror.cost < fit.cost => {
                    (mirror, mirror.is_rivalled_at(fit.cost, corners::LEAST_NOISE))
                }
                mirror => (fit, mirror.is_some()),
            };
            self.claimed.push(spot.object);
            return Outcome::Found(body.published(lens, &fit, is_ambiguous));
        }
        if self.spots.len() > MAX_OUTLINES { Outcome::Abandoned } else { Outcome::Unseen }
    }
}

impl Body {
    fn published(&self, lens: &Intrinsics, Fit { pose, seen, cost, .. }: &Fit, is_ambiguous: bool) -> BodyPose {
        let ends = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
        let ends = ends.map(|end| pose.of(end * self.shape.size / 2.0 - self.shape.middle));
        let [x, y, z, w] = (pose.rotation * pose.rotation.w.signum()).to_array();
        BodyPose {
            name: Arc::clone(&self.name),
            position: ends[0].into(),
            rotation: [w, x, y, z],
            error: (cost / *seen as f64).sqrt(),
            seen: *seen as u32,
            is_ambiguous,
            axes: ends.iter().all(|end| end.z > 0.0).then(|| ends.map(|end| lens.pixel(end.into()))),
        }
    }
}
