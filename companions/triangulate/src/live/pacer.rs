//! Decides whose frames get a message, and how long each waits for the other cameras. It has no I/O and no clock.

use crate::absence::Absence;
use crate::film::Film;
use crate::rig::Tick;
use std::collections::VecDeque;

/// Cameras that start together are given this long before another stands in for the first.
const GRACE_US: i64 = 1_000_000;
/// The least lag of so many frames is free of the network's jitter.
const KEPT_LAGS: usize = 32;

#[derive(Clone, Default)]
struct Arrivals {
    last: Option<i64>,
    /// From a frame's sending, by its own clock, until it came.
    lags: VecDeque<i64>,
    least_lag: i64,
}

pub struct Pacer {
    started: i64,
    max_wait: i64,
    cameras: Vec<Arrivals>,
    /// Each with when its frame came.
    ticks: VecDeque<(Tick, i64)>,
    last_tick: Option<Tick>,
}

impl Pacer {
    pub fn new(cameras: usize, now: i64, max_wait: i64) -> Self {
        let cameras = vec![Arrivals::default(); cameras];
        Self { started: now, max_wait, cameras, ticks: VecDeque::new(), last_tick: None }
    }

    /// Whether the frame is to be used.
    pub fn arrive(&mut self, tick: Tick, latency: i64, now: i64, films: &[Film]) -> bool {
        let own = &mut self.cameras[tick.camera];
        // What was learned before a silence may be of a clock that has been set since.
        own.lags.truncate(if own.last.is_some_and(|last| now - last > GRACE_US) { 0 } else { KEPT_LAGS - 1 });
        own.lags.push_front(now - latency - tick.time);
        (own.last, own.least_lag) = (Some(now), own.lags.iter().copied().min().unwrap_or(0));
        if self.lead(tick.camera, now, films).is_some() {
            return false;
        }
        let is_outranked = (0..tick.camera).any(|other| self.is_awaited(other, now, films));
        // A camera that takes over does not go back over what another has done.
        let is_done = |last: Tick| last.camera != tick.camera && (0..GRACE_US).contains(&(last.time - tick.time));
        if !is_outranked && !self.last_tick.is_some_and(is_done) {
            self.ticks.push_back((tick, now));
            self.last_tick = Some(tick);
        }
        true
    }

    /// When the next tick stops waiting.
    pub fn deadline(&self, films: &[Film]) -> Option<i64> {
        let slowest = films.iter().map(|film| film.period).max()?;
        Some(self.ticks.front()?.1 + slowest.min(GRACE_US) + self.max_wait)
    }

    /// The next tick, once every camera has passed it or has had its time.
    pub fn pop(&mut self, now: i64, films: &[Film]) -> Option<Tick> {
        let &(tick, _) = self.ticks.front()?;
        // So little is as well extrapolated. That leaves time to answer within a frame, and triggered cameras never wait.
        let has_passed = |film: &Film| film.newest().is_some_and(|newest| newest >= tick.time - film.period / 4);
        let is_ready = |camera: usize| has_passed(&films[camera]) || !self.is_awaited(camera, now, films);
        if now < self.deadline(films)? && !(0..films.len()).all(is_ready) {
            return None;
        }
        self.ticks.pop_front().map(|_| tick)
    }

    /// Why each camera cannot be used at `time`, if it cannot.
    pub fn absences(&self, time: i64, now: i64, films: &[Film]) -> Vec<Option<Absence>> {
        let absence = |camera: usize| match self.lead(camera, now, films) {
            Some(lead) => Some(Absence::Untimely(lead)),
            None if films[camera].covers(time) => None,
            None if !films[camera].has_begun(time) => Some(Absence::Waiting),
            None if self.is_flowing(camera, now, films) && films[camera].newest() < Some(time) => Some(Absence::Late),
            None => Some(Absence::Stalled),
        };
        (0..films.len()).map(absence).collect()
    }

    pub fn is_silent(&self, now: i64, films: &[Film]) -> bool {
        !(0..films.len()).any(|camera| self.is_flowing(camera, now, films))
    }

    fn is_awaited(&self, camera: usize, now: i64, films: &[Film]) -> bool {
        match self.cameras[camera].last {
            None => now - self.started < GRACE_US,
            Some(_) => self.is_flowing(camera, now, films) && self.lead(camera, now, films).is_none(),
        }
    }

    fn is_flowing(&self, camera: usize, now: i64, films: &[Film]) -> bool {
        let silence = match films[camera].period {
            0 => GRACE_US,
            period => 2 * period + self.max_wait,
        };
        self.cameras[camera].last.is_some_and(|last| now - last <= silence)
    }

    /// How much sooner than most a camera's frames come, if no network can account for it. Among equal parties, the
    /// one nearest this machine's clock is right.
    fn lead(&self, camera: usize, now: i64, films: &[Film]) -> Option<i64> {
        let flowing = (0..films.len()).filter(|&other| self.is_flowing(other, now, films));
        let lags = flowing.map(|other| self.cameras[other].least_lag);
        let own = self.is_flowing(camera, now, films).then_some(self.cameras[camera].least_lag)?;
        let party = |lag: i64| lags.clone().filter(|other| (other - lag).abs() <= self.max_wait).count();
        if 2 * party(own) > lags.clone().count() {
            return None;
        }
        let usual = lags.clone().max_by_key(|&lag| (party(lag), -lag.abs()))?;
        Some(usual - own).filter(|lead| lead.abs() > self.max_wait)
    }
}
