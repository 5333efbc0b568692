//! Keeps a camera that fails again and again from flooding the log.

use log::Level;

/// How long a message is not repeated.
const QUIET_US: u64 = 600_000_000;
/// The most messages in that time.
const MOST: usize = 64;

#[derive(Default)]
pub struct Notices {
    recent: Vec<(u64, String)>,
}

impl Notices {
    pub fn log(&mut self, now_us: u64, level: Level, message: String) {
        if self.admit(now_us, &message) {
            log::log!(level, "{message}");
        }
    }

    #[cfg(test)]
    pub fn recent(&self) -> impl Iterator<Item = &str> {
        self.recent.iter().map(|(_, message)| &**message)
    }

    fn admit(&mut self, now_us: u64, message: &str) -> bool {
        self.recent.retain(|(logged_us, _)| now_us - logged_us < QUIET_US);
        let is_news = self.recent.len() < MOST && self.recent.iter().all(|(_, logged)| logged != message);
        if is_news {
            self.recent.push((now_us, message.to_owned()));
        }
        is_news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_of_faults_logs_a_few_lines() {
        let hour = || (0..3600).map(|second| second * 1_000_000);
        let (mut same, mut varied) = (Notices::default(), Notices::default());
        assert_eq!(hour().filter(|&now_us| same.admit(now_us, "no frames")).count(), 6);
        assert_eq!(hour().filter(|&now_us| varied.admit(now_us, &now_us.to_string())).count(), 6 * MOST);
    }
}
