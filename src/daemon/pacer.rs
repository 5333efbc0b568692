//! Plays a file at its own speed.

/// Further behind than this, playing carries on from the present and does not rush to catch up.
const MAX_LAG_US: u64 = 100_000;

pub struct Pacer {
    /// Replaces the file's own times.
    period_us: Option<f64>,
    /// The last frame's own time, and when it was due.
    last: Option<(u64, f64)>,
    step_us: f64,
}

impl Pacer {
    pub fn new(fps: Option<f64>) -> Self {
        Self { period_us: fps.map(|fps| 1e6 / fps), last: None, step_us: 1e6 / 30.0 }
    }

    /// When the frame whose own time is `t_us` should be delivered.
    pub fn due_us(&mut self, t_us: u64, now_us: u64) -> u64 {
        let mut due_us = now_us as f64;
        if let Some((last_t_us, last_due_us)) = self.last {
            // Where time does not advance, as when a file starts again, the last step is repeated.
            let own_step = t_us.checked_sub(last_t_us).filter(|&step| step > 0).map(|step| step as f64);
            self.step_us = self.period_us.or(own_step).unwrap_or(self.step_us);
            if last_due_us + self.step_us + MAX_LAG_US as f64 >= due_us {
                due_us = last_due_us + self.step_us;
            }
        }
        self.last = Some((t_us, due_us));
        due_us as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn due_ms<const N: usize>(fps: Option<f64>, frames: [(u64, u64); N]) -> [u64; N] {
        let mut pacer = Pacer::new(fps);
        frames.map(|(own, now)| pacer.due_us(own * 1000, now * 1000) / 1000)
    }

    #[test]
    fn a_file_keeps_its_own_steps_across_a_restart() {
        assert_eq!(due_ms(None, [(70, 500), (80, 501), (110, 512), (70, 541)]), [500, 510, 540, 570]);
    }

    #[test]
    fn a_set_rate_replaces_them() {
        assert_eq!(due_ms(Some(250.0), [(0, 9), (40, 9), (80, 14)]), [9, 13, 17]);
    }

    #[test]
    fn a_short_delay_is_made_up_and_a_long_one_is_not() {
        assert_eq!(due_ms(None, [(0, 0), (10, 60), (20, 900), (30, 901)]), [0, 10, 900, 910]);
    }
}
