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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::camera::Camera;
    use crate::view::View;
    use centroidd::calibration::parse_rig;

    const PERIOD: i64 = 10_000;
    const MAX_WAIT: i64 = 100_000;

    /// A message: whose frame it is for, that frame's time, how long it waited, and who was left out.
    type Paced = (usize, i64, i64, Vec<Option<Absence>>);

    /// Runs three cameras for 3 s. `frame_at` gives the time on the frame that comes from a camera at an instant, if one does.
    fn pace(frame_at: impl Fn(usize, i64) -> Option<i64>) -> Vec<Paced> {
        let rig = r#"{"cameras": {"a": {"image_width": 2, "image_height": 2, "camera_matrix": [1,0,0, 0,1,0, 0,0,1],
            "distortion_coefficients": [0,0,0,0,0], "rotation": [1,0,0, 0,1,0, 0,0,1], "translation": [0,0,0]}}}"#;
        let lens = Camera::new(parse_rig(rig).unwrap().remove(0));
        let (mut pacer, mut films, mut messages) = (Pacer::new(3, 0, MAX_WAIT), <[Film; 3]>::default(), Vec::new());
        for now in (0..3_000_000).step_by(1000) {
            for camera in 0..3 {
                let Some(time) = frame_at(camera, now) else { continue };
                if pacer.arrive(Tick { camera, seq: 0, t_us: 0, time }, 0, now, &films) {
                    films[camera].add(&lens, time, &View::default());
                }
            }
            while let Some(tick) = pacer.pop(now, &films) {
                messages.push((tick.camera, tick.time, now - tick.time, pacer.absences(tick.time, now, &films)));
            }
        }
        messages
    }

    /// Each camera is 3 ms after the one before.
    fn steady(camera: usize, now: i64) -> Option<i64> {
        (now % PERIOD == 3000 * camera as i64).then_some(now)
    }

    #[test]
    fn each_frame_of_the_first_camera_waits_only_for_the_next_of_the_others() {
        let expected = Vec::from_iter((1..300).map(|frame| (0, frame * PERIOD, 6000, vec![None; 3])));
        assert_eq!(pace(steady)[1..], expected);
        let triggered = pace(|_, now| steady(0, now));
        assert_eq!(Vec::from_iter(triggered.iter().map(|message| message.2)), [0; 300]);
    }

    #[test]
    fn the_second_camera_stands_in_for_the_first_and_time_never_goes_back() {
        let away = 1_500_000..2_000_000;
        let messages = pace(|camera, now| steady(camera, now).filter(|_| camera > 0 || !away.contains(&now)));
        assert!(messages.is_sorted_by(|earlier, later| earlier.1 < later.1));
        let stand_ins = Vec::from_iter(messages.iter().filter(|message| message.0 == 1));
        assert_eq!((stand_ins[0].1, stand_ins.len()), (away.start + PERIOD + MAX_WAIT + 3000, 39));
        assert_eq!(stand_ins[0].3, [Some(Absence::Stalled), None, None]);
        assert_eq!(messages.last(), Some(&(0, 2_990_000, 6000, vec![None; 3])));
    }

    #[test]
    fn a_camera_that_stops_is_waited_for_once_and_costs_no_message() {
        let messages = pace(|camera, now| steady(camera, now).filter(|_| camera < 2 || now < 1_500_000));
        assert_eq!(messages.len(), 300);
        assert_eq!(messages.iter().map(|message| message.2).max(), Some(PERIOD + MAX_WAIT));
        assert_eq!(messages[200], (0, 2_000_000, 3000, vec![None, None, Some(Absence::Stalled)]));
    }

    #[test]
    fn the_clock_that_differs_from_most_is_left_out_even_if_it_is_the_first() {
        for ahead in [30_000_000, -30_000_000] {
            let messages = pace(|camera, now| Some(steady(camera, now)? + if camera == 0 { ahead } else { 0 }));
            let absences = vec![Some(Absence::Untimely(ahead)), None, None];
            assert_eq!(messages.last(), Some(&(1, 2_993_000, 3000, absences)));
        }
    }
}
