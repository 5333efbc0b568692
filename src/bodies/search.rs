//! Finds a body's markers with no help from earlier frames: any three spots may be three of them.

use super::pose::Sight;
use super::scene::{Fit, LEAST_NOISE, Scene, assign, nearest};
use super::settings::MIN_POINTS;
use super::triangle::{Placing, Triangle};
use glam::{DVec2, DVec3};
use std::f64::consts::PI;

/// Only the class's first spots are tried as a triangle's corners, and a few more as the other markers.
pub const MAX_CORNER_SPOTS: usize = 16;
const MAX_SPOTS: usize = 48;
/// A frame tries as many of the body's triangles as this many placings allow, and the next frame goes on from there.
const PLACINGS: usize = 2700;
/// A fit is believed if lights at random would give as good a one in less than this share of frames.
pub const MAX_CHANCE: f64 = 0.02;
/// What is this unlikely is not worth trying to beat.
const CERTAIN: f64 = 1e-6;
/// Moving the pose spreads one spot's miss over all, so a spot fits in about this many times the area of the errors.
const LEVERAGE: f64 = 4.0;

/// Keep one from frame to frame: it reuses its memory.
pub struct Search {
    sights: Vec<Option<Sight>>,
    rays: Vec<DVec2>,
    /// With their chances.
    best: Option<(Fit, f64)>,
    /// The best other way to number the same spots.
    rival: Option<(Fit, f64)>,
}

impl Default for Search {
    fn default() -> Self {
        Self { sights: Vec::with_capacity(MAX_SPOTS), rays: Vec::with_capacity(MAX_SPOTS), best: None, rival: None }
    }
}

impl Search {
    /// `next_triangle` is where the body's last search stopped.
    pub fn run(&mut self, scene: &mut Scene, next_triangle: &mut usize) -> Option<Fit> {
        if scene.spots.len() < MIN_POINTS {
            return None;
        }
        self.sights.clear();
        self.sights.extend(scene.spots.iter().take(MAX_SPOTS).map(|spot| Sight::new(scene.lens, spot.pixel)));
        self.rays.clear();
        self.rays.extend(self.sights.iter().map(|sight| sight.map_or(DVec2::NAN, |sight| sight.ray)));
        (self.best, self.rival) = (None, None);
        let (count, triangles) = (self.sights.len().min(MAX_CORNER_SPOTS), &scene.shape.triangles);
        for _ in 0..(PLACINGS / (count * (count - 1) * (count - 2))).clamp(1, triangles.len()) {
            self.try_everywhere(scene, &triangles[*next_triangle], count);
            *next_triangle = (*next_triangle + 1) % triangles.len();
            let is_whole = |fit: &Fit| fit.seen == scene.shape.points.len().min(scene.spots.len());
            if self.best.is_some_and(|(fit, chance)| is_whole(&fit) && chance < CERTAIN) {
                break;
            }
        }
        let (best, _) = self.best.filter(|&(_, chance)| chance < MAX_CHANCE)?;
        let is_close = |(rival, _): (Fit, _)| rival.seen >= best.seen && best.is_rivalled_at(rival.cost, LEAST_NOISE);
        if self.rival.is_some_and(is_close) {
            return None;
        }
        let merged = scene.with_merged(&best.pose, best.pairing);
        scene.gather(&merged, |spot| self.sights[spot]);
        scene.fit(&best.pose, &merged, f64::INFINITY).filter(|fit| fit.cost < best.cost).or(Some(best))
    }

    fn try_everywhere(&mut self, scene: &mut Scene, triangle: &Triangle, count: usize) {
        let directions: [_; MAX_CORNER_SPOTS] =
            std::array::from_fn(|spot| self.sights.get(spot).copied().flatten().map(|sight| sight.direction()));
        let spots = || (0..).zip(&directions[..count]).filter_map(|(spot, direction)| Some((spot, (*direction)?)));
        for (a, first) in spots() {
            for (b, second) in spots().filter(|&(b, _)| b != a) {
                for (c, third) in spots().filter(|&(c, _)| c != a && c != b) {
                    triangle.place([first, second, third], |placing| self.weigh(scene, triangle, [a, b, c], &placing));
                }
            }
        }
    }

    fn weigh(&mut self, scene: &mut Scene, triangle: &Triangle, spots: [u32; 3], placing: &Placing) {
        let (points, focal) = (&scene.shape.points, scene.lens.focal[0].abs());
        // Three points fix the tilt poorly, so the others may be well off.
        let gate = 0.05 * scene.shape.size / placing.of(DVec3::ZERO).z + scene.max_error.unwrap_or(1.0) / focal;
        let choice = |marker: usize| {
            let place = Some(placing.of(points[marker])).filter(|place| place.z > 0.0)?;
            nearest(self.rays.iter().copied(), place.truncate() / place.z, gate).filter(|it| !spots.contains(&it.0))
        };
        let corner = |marker: usize| triangle.corners.iter().position(|&corner| corner == marker);
        // Nearly every placing ends here.
        let least = self.best.filter(|&(_, chance)| chance < CERTAIN).map_or(MIN_POINTS, |(best, _)| best.seen);
        if 3 + (0..points.len()).filter(|&marker| corner(marker).is_none() && choice(marker).is_some()).count() < least
        {
            return;
        }
        let pairing =
            assign(points.len(), |marker| corner(marker).map_or_else(|| choice(marker), |at| Some((spots[at], 0.0))));
        let start = placing.pose();
        scene.gather(&pairing, |spot| self.sights[spot]);
        if let Some(fit) = scene.fit(&start, &pairing, scene.tolerance(&start)) {
            self.offer((fit, chance(scene, &fit)));
        }
    }

    fn offer(&mut self, offered: (Fit, f64)) {
        let Some(held) = self.best else { return self.best = Some(offered) };
        let (best, other) = if offered.1 < held.1 { (offered, held) } else { (held, offered) };
        let is_rival = |(fit, _): &(Fit, f64)| {
            let shared = fit.pairing.iter().filter(|spot| spot.is_some() && best.0.pairing.contains(spot)).count();
            shared >= 3 && fit.pairing != best.0.pairing && !fit.pose.is_turned_like(&best.0.pose)
        };
        self.rival =
            [self.rival, Some(other)].into_iter().flatten().filter(is_rival).min_by(|a, b| a.1.total_cmp(&b.1));
        self.best = Some(best);
    }
}

/// How many fits as good as this one are to be expected of lights at random: the number of ways to pair them with
/// markers, times the chance that all but three land this close.
pub fn chance(scene: &Scene, fit: &Fit) -> f64 {
    let among = |count: usize, area: f64| {
        let ways =
            (0..fit.seen).map(|used| ((scene.shape.points.len() - used) * (count - used)) as f64 / (used + 1) as f64);
        let hit = LEVERAGE * PI * fit.cost.max(1e-6) / area;
        // Three spots usually give two poses.
        2.0 * ways.product::<f64>() * (1..=fit.seen - 3).map(|order| hit / order as f64).product::<f64>()
    };
    let own = fit.pairing.iter().flatten().map(|&spot| scene.spots[spot as usize].pixel);
    let all = &scene.spots[..scene.spots.len().min(MAX_SPOTS)];
    // The lights may be spread evenly, or these few may be a cluster.
    among(fit.seen, spread(own)).max(among(all.len(), spread(all.iter().map(|spot| spot.pixel))))
}

/// The area of the square over which evenly spread points would be as far apart as these.
fn spread(pixels: impl Iterator<Item = DVec2> + Clone) -> f64 {
    let count = pixels.clone().count() as f64;
    let middle = pixels.clone().fold(DVec2::ZERO, |sum, pixel| sum + pixel) / count;
    6.0 * pixels.map(|pixel| pixel.distance_squared(middle)).sum::<f64>() / (count - 1.0)
}
