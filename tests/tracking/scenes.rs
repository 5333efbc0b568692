//! Each scene makes a clip from a seed, which also chooses its sizes, speeds and frame rate.

use crate::camera::Shape;
use crate::score::Clip;
use centroidd::tracker::TrackSettings;
use fastrand::Rng;
use std::f64::consts::{PI, TAU};

const SIZE: [f64; 2] = [320.0, 240.0];

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

fn anywhere(rng: &mut Rng, margin: f64) -> [f64; 2] {
    SIZE.map(|side| between(rng, margin, side - margin))
}

fn ahead([x, y]: [f64; 2], angle: f64, distance: f64) -> [f64; 2] {
    [x + distance * libm::cos(angle), y + distance * libm::sin(angle)]
}

fn film(rng: &mut Rng, length: usize, mut frame: impl FnMut(&mut Rng, f64) -> Vec<Shape>) -> Clip {
    let fps = rng.choice([5.0, 30.0, 120.0, 1000.0]).unwrap();
    let frames = (0..length).map(|time| frame(rng, time as f64)).collect();
    Clip { size: SIZE.map(|side| side as u16), fps, settings: TrackSettings::default(), count: None, frames }
}

/// Evenly spaced parts in one to three lanes, which fill the frame from the start.
pub fn belt(rng: &mut Rng) -> Clip {
    let (radius, lanes) = (between(rng, 2.0, 9.0), rng.usize(1..=3));
    let spacing = radius * between(rng, 3.0, 6.0) + 4.0;
    let speed = spacing * between(rng, 0.05, 0.4) * if rng.bool() { 1.0 } else { -1.0 };
    film(rng, 60, |_, time| {
        let place = |n: usize| [((n / lanes) as f64 - 60.0) * spacing + speed * time, 60.0 + 45.0 * (n % lanes) as f64];
        (0..150 * lanes).map(|n| Shape::disc(n, place(n), radius)).collect()
    })
}

/// Drops that move more than half their spacing in a frame. They start at a nozzle, come in over the border,
/// or are uneven and already flowing.
pub fn stream(rng: &mut Rng) -> Clip {
    let (radius, spacing) = (between(rng, 2.0, 4.0), between(rng, 22.0, 40.0));
    let (speed, angle) = (spacing * between(rng, 0.55, 0.9), between(rng, -0.1, 0.5));
    let (source, first, unevenness) =
        rng.choice([(20.0, 1.0, 0.02), (-50.0, 0.0, 0.02), (-50.0, 450.0, 0.25)]).unwrap();
    let starts: Vec<_> =
        (0..70).map(|n| first - spacing * (f64::from(n) + between(rng, 0.0, 2.0 * unevenness))).collect();
    film(rng, 50, |rng, time| {
        let drops = starts.iter().map(|start| start + speed * time).enumerate().filter(|&(_, along)| along >= 0.0);
        drops
            .map(|(n, along)| Shape::disc(n, ahead([source, 50.0], angle, along + 0.3 * normal(rng)), radius))
            .collect()
    })
}

/// Each thing leaves over the border, and within a few frames another comes in close by.
pub fn doorway(rng: &mut Rng) -> Clip {
    let (radius, speed) = (between(rng, 3.0, 12.0), between(rng, 1.5, 9.0));
    let turn = (60.0 + radius) / speed;
    let others: Vec<_> = (0..2).map(|_| (between(rng, 0.0, 4.0), between(rng, 2.0 * radius + 2.0, 40.0))).collect();
    film(rng, 2 * turn as usize, |_, time| {
        let pairs = others.iter().enumerate().flat_map(|(n, &(delay, aside))| {
            let place = |depth: f64, y: f64| [if n == 0 { depth } else { SIZE[0] - 1.0 - depth }, y];
            let leaver = Shape::disc(2 * n, place(60.0 - speed * time, 100.0), radius);
            [leaver, Shape::disc(2 * n + 1, place(speed * (time - turn - delay) - radius, 100.0 + aside), radius)]
        });
        pairs.collect()
    })
}

/// A thing that steers at random and turns away from the walls.
struct Animal {
    shape: Shape,
    speed: f64,
    usual_speed: f64,
    turning: f64,
}

impl Animal {
    fn herd(rng: &mut Rng, count: usize, radii: [f64; 2], speed: f64) -> Vec<Self> {
        let one = |n: usize| {
            let scale = between(rng, 0.85, 1.15);
            let centre = [50.0 + 73.0 * (n % 4) as f64, 55.0 + 65.0 * (n / 4) as f64 + between(rng, -10.0, 10.0)];
            let shape =
                Shape { radii: radii.map(|it| it * scale), angle: TAU * rng.f64(), ..Shape::disc(n, centre, 0.0) };
            Self { shape, speed, usual_speed: speed * between(rng, 0.6, 1.4), turning: 0.0 }
        };
        (0..count).map(one).collect()
    }

    fn step(&mut self, rng: &mut Rng) -> Shape {
        let Shape { centre, angle, radii, .. } = &mut self.shape;
        self.turning = 0.8 * self.turning + 0.03 * normal(rng);
        self.speed = (self.speed + 0.1 * (self.usual_speed * (1.0 + normal(rng)) - self.speed)).max(0.0);
        let next = ahead(*centre, *angle, radii[0] + 8.0 * self.speed);
        if (0..2).any(|axis| next[axis] < 10.0 || next[axis] > SIZE[axis] - 10.0) {
            let home = libm::atan2(SIZE[1] / 2.0 - centre[1], SIZE[0] / 2.0 - centre[0]);
            self.turning = ((home - *angle + PI).rem_euclid(TAU) - PI).clamp(-0.25, 0.25);
        }
        *angle += self.turning;
        *centre = ahead(*centre, *angle, self.speed);
        Shape { radii: radii.map(|radius| radius * (1.0 + 0.02 * normal(rng))), ..self.shape }
    }
}

fn animals(rng: &mut Rng, count: usize, length: usize) -> Clip {
    let (half_length, slimness, speed) = (between(rng, 7.0, 20.0), between(rng, 1.5, 3.5), between(rng, 1.0, 5.0));
    let mut herd = Animal::herd(rng, count, [half_length, half_length / slimness], speed);
    film(rng, length, |rng, _| herd.iter_mut().map(|animal| animal.step(rng)).collect())
}

/// Animals that run over each other.
pub fn crossing(rng: &mut Rng) -> Clip {
    animals(rng, 6, 250)
}

/// Hides each thing now and then for up to `longest` frames, and calls `meanwhile` with it as that begins.
fn blink(clip: &mut Clip, rng: &mut Rng, longest: usize, mut meanwhile: impl FnMut(&mut Clip, &mut Rng, usize, Shape)) {
    for start in (12..clip.frames.len() - longest - 8).step_by(longest + 8) {
        let things: Vec<_> = clip.frames[start].iter().filter(|shape| shape.who.is_some()).copied().collect();
        let hidden = things[rng.usize(..things.len())];
        let frames = &mut clip.frames[start..start + rng.usize(1..=longest)];
        frames.iter_mut().for_each(|shapes| shapes.retain(|shape| shape.who != hidden.who));
        meanwhile(clip, rng, start, hidden);
    }
}

fn sprinkle(clip: &mut Clip, rng: &mut Rng, most: usize) {
    for shapes in &mut clip.frames {
        shapes.extend((0..rng.usize(..=most)).map(|_| Shape::speck(anywhere(rng, 0.0), between(rng, 0.6, 1.8))));
    }
}

/// Animals that are missed for a frame or two, among specks, one of which turns up beside them just then.
pub fn specks(rng: &mut Rng) -> Clip {
    let mut clip = animals(rng, 2, 150);
    blink(&mut clip, rng, 2, |clip, rng, start, hidden| {
        let speck = Shape::speck(ahead(hidden.centre, TAU * rng.f64(), between(rng, 8.0, 35.0)), 1.2);
        clip.frames[start..start + 6].iter_mut().for_each(|shapes| shapes.push(speck));
    });
    sprinkle(&mut clip, rng, 6);
    clip
}

/// While a thing is missed, another like it turns up within the gate.
pub fn newcomers(rng: &mut Rng) -> Clip {
    let (radius, speed) = (between(rng, 2.0, 7.0), between(rng, 0.0, 2.0));
    let mut clip = film(rng, 100, |_, time| vec![Shape::disc(0, [60.0 + speed * time, 120.0], radius)]);
    for start in [20, 45, 70] {
        let side = if rng.bool() { PI / 2.0 } else { -PI / 2.0 };
        let place = ahead(clip.frames[start][0].centre, side + between(rng, -0.5, 0.5), between(rng, 22.0, 45.0));
        clip.frames[start..start + 2].iter_mut().for_each(Vec::clear);
        let stay = &mut clip.frames[start + rng.usize(..2)..start + 12];
        stay.iter_mut().for_each(|shapes| shapes.push(Shape::disc(start, place, radius)));
    }
    clip
}

/// Things that rest, and then dart most of the way across the gate.
pub fn darting(rng: &mut Rng) -> Clip {
    let radius = between(rng, 2.0, 10.0);
    let mut things = [[80.0, 120.0], [240.0, 120.0]].map(|home| (home, home));
    film(rng, 150, |rng, _| {
        for (home, place) in &mut things {
            if rng.f64() < 0.06 {
                *place = ahead(*home, TAU * rng.f64(), between(rng, 5.0, 18.0));
            }
        }
        (0..2).map(|n| Shape::disc(n, things[n].1, radius)).collect()
    })
}

/// Balls that bounce off the frame's sides.
pub fn bouncing(rng: &mut Rng) -> Clip {
    let radius = between(rng, 2.0, 10.0);
    let balls: Vec<_> =
        (0..3).map(|_| (anywhere(rng, 20.0), ahead([0.0; 2], TAU * rng.f64(), between(rng, 3.0, 16.0)))).collect();
    film(rng, 150, |_, time| {
        let fold = |free: f64, room: f64| radius + room - (free.rem_euclid(2.0 * room) - room).abs();
        let place =
            |n: usize, axis: usize| fold(balls[n].0[axis] + time * balls[n].1[axis], SIZE[axis] - 1.0 - 2.0 * radius);
        (0..3).map(|n| Shape::disc(n, [place(n, 0), place(n, 1)], radius)).collect()
    })
}

/// A crowd of particles on random walks, each missed in one frame of twenty. Half the clips keep the default gate.
pub fn diffusion(rng: &mut Rng) -> Clip {
    let step = between(rng, 0.5, 2.0);
    let mut particles: Vec<_> = (0..150).map(|n| Shape::disc(n, anywhere(rng, 0.0), between(rng, 1.5, 2.8))).collect();
    let mut clip = film(rng, 60, |rng, _| {
        particles.iter_mut().for_each(|particle| particle.centre = particle.centre.map(|at| at + step * normal(rng)));
        particles.iter().copied().filter(|_| rng.f64() > 0.05).collect()
    });
    if rng.bool() {
        clip.settings.max_distance = 5.0 * step;
    }
    clip
}

/// The same, with `merge = false`.
pub fn diffusion_unmerged(rng: &mut Rng) -> Clip {
    let mut clip = diffusion(rng);
    clip.settings.merge = false;
    clip
}

/// A long animal that is now and then cut in two or three, for up to a dozen frames.
pub fn pieces(rng: &mut Rng) -> Clip {
    let (half_length, speed) = (between(rng, 14.0, 30.0), between(rng, 0.5, 4.0));
    let mut fish = Animal::herd(rng, 1, [half_length, half_length / 4.0], speed).remove(0);
    let mut clip = film(rng, 200, |rng, _| vec![fish.step(rng)]);
    for start in [20, 70, 120] {
        let cuts = [Some(half_length * between(rng, 0.1, 0.6)), rng.bool().then_some(-0.5 * half_length)];
        clip.frames[start..start + rng.usize(1..12)].iter_mut().for_each(|shapes| shapes[0].cuts = cuts);
    }
    clip
}

/// For a frame or two, everything matches, or a large patch does, or nothing does, or specks are everywhere.
pub fn bad_light(rng: &mut Rng) -> Clip {
    let count = rng.usize(1..=3);
    let mut clip = animals(rng, count, 100);
    clip.settings.max_distance = rng.choice([50.0, 150.0]).unwrap();
    for (kind, start) in [20, 40, 60, 80].into_iter().enumerate() {
        for shapes in &mut clip.frames[start..start + rng.usize(1..=2)] {
            match kind {
                0 => shapes.push(Shape::speck([160.0, 120.0], 210.0)),
                1 => shapes.push(Shape::speck(ahead(shapes[0].centre, 1.0, 30.0), 55.0)),
                2 => shapes.clear(),
                _ => shapes.extend((0..200).map(|_| Shape::speck(anywhere(rng, 0.0), 1.0))),
            }
        }
    }
    clip
}

/// A known number of animals among specks, which hide for far longer than `max_gap`.
pub fn counted(rng: &mut Rng) -> Clip {
    let mut clip = animals(rng, 3, 250);
    blink(&mut clip, rng, 40, |_, _, _, _| {});
    sprinkle(&mut clip, rng, 3);
    Clip { count: Some(3), ..clip }
}
