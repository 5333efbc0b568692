//! Pairs markers with spots by where the body was. That is only a start: the pose comes from this frame alone.

use super::pose::Pose;
use super::scene::{Fit, LEAST_NOISE, Pairing, Scene};
use super::settings::MIN_POINTS;
use glam::DVec3;

/// After this many frames without a pose, the body is searched for afresh.
const MAX_GAP: u64 = 5;
/// How far a marker may be from its prediction, as a share of the body's size.
const GATE: f64 = 0.25;

/// What is known of a body from the frames in which it was found.
#[derive(Clone, Copy)]
pub struct Course {
    pose: Pose,
    seq: u64,
    /// The turn and shift of one frame.
    pace: (DVec3, DVec3),
    /// The running mean of its fits' variances.
    variance: f64,
}

impl Course {
    pub fn after(earlier: Option<Self>, fit: &Fit, seq: u64) -> Self {
        let Some(earlier) = earlier.filter(|earlier| earlier.lasts_until(seq)) else {
            return Self { pose: fit.pose, seq, pace: (DVec3::ZERO, DVec3::ZERO), variance: fit.variance() };
        };
        let ((turn, shift), frames) = (fit.pose.since(&earlier.pose), (seq - earlier.seq) as f64);
        let variance = earlier.variance + (fit.variance() - earlier.variance) / 16.0;
        Self { pose: fit.pose, seq, pace: (turn / frames, shift / frames), variance }
    }

    pub fn lasts_until(&self, seq: u64) -> bool {
        seq > self.seq && seq - self.seq <= MAX_GAP + 1
    }

    /// Whether `fit` is as good as this body's are. One that is not may rest on a wrong spot.
    pub fn is_usual(&self, fit: &Fit) -> bool {
        fit.variance() <= 9.0 * self.variance + LEAST_NOISE * LEAST_NOISE
    }

    /// Whether each of the spots of `fit` is close to where it was expected.
    pub fn foresaw(&self, scene: &Scene, fit: &Fit, seq: u64) -> bool {
        let predicted = self.predict(seq);
        let gate = (3.0 * scene.tolerance(&predicted)).max(0.05 * scene.size(&predicted));
        let is_close = |marker, spot: u32| {
            scene.pixel(&predicted, marker).is_some_and(|pixel| pixel.distance(scene.spots[spot as usize].pixel) < gate)
        };
        fit.pairing.iter().enumerate().all(|(marker, spot)| spot.is_none_or(|spot| is_close(marker, spot)))
    }

    pub fn follow(&self, scene: &mut Scene, seq: u64) -> Option<Fit> {
        let predicted = self.predict(seq);
        let tolerance = scene.tolerance(&predicted);
        let pairing = scene.pair_up(&predicted, GATE * scene.size(&predicted) + tolerance);
        let mut fit = self.best_of(scene, &predicted, &pairing)?;
        // The fit shows better than the prediction did where the other markers are.
        if fit.seen < scene.shape.points.len().min(scene.spots.len()) {
            let pairing = scene.pair_up(&fit.pose, 3.0 * tolerance);
            if pairing.iter().flatten().count() > fit.seen {
                fit = self.best_of(scene, &fit.pose, &pairing).filter(|more| self.is_usual(more)).unwrap_or(fit);
            }
        }
        (fit.cost <= fit.seen as f64 * tolerance * tolerance).then_some(fit)
    }

    fn predict(&self, seq: u64) -> Pose {
        let frames = (seq - self.seq) as f64;
        self.pose.moved(self.pace.0 * frames, self.pace.1 * frames)
    }

    /// The fit of `pairing`, with markers that have run together, and without spots that are no markers.
    fn best_of(&self, scene: &mut Scene, start: &Pose, pairing: &Pairing) -> Option<Fit> {
        let merged = scene.with_merged(start, *pairing);
        let mut fit_of = |pairing: &Pairing| {
            scene.gather_afresh(pairing);
            scene.fit(start, pairing, f64::INFINITY)
        };
        let cheaper = |a: &Fit, b: &Fit| a.cost.total_cmp(&b.cost);
        let others = (merged != *pairing).then_some(&merged);
        let mut fit = [pairing].into_iter().chain(others).filter_map(&mut fit_of).min_by(cheaper)?;
        let mut fewer = fit;
        // Two wrong spots can hide each other, so the second is left out even if the first made little difference.
        for _ in 0..2 {
            if self.is_usual(&fit) || fewer.seen == MIN_POINTS {
                break;
            }
            let without = |&spot: &u32| fewer.pairing.map(|other| other.filter(|&other| other != spot));
            let Some(best) = fewer.pairing.iter().flatten().filter_map(|spot| fit_of(&without(spot))).min_by(cheaper)
            else {
                break;
            };
            fewer = best;
            if self.is_usual(&fewer) && 9.0 * fewer.variance() < fit.variance() {
                fit = fewer;
            }
        }
        Some(fit)
    }
}
