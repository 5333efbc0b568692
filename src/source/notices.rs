//! Keeps a source that fails again and again from flooding the log.

use log::Level;

const WINDOW_MINUTES: u64 = 10;
const WINDOW_US: u64 = WINDOW_MINUTES * 60_000_000;
/// How often one message is logged in a window.
const MOST_REPEATS: u32 = 3;
/// How many different messages are.
const MOST_MESSAGES: usize = 64;

#[derive(Default)]
pub struct Notices {
    recent: Vec<LoggedMessage>,
}

struct LoggedMessage {
    message: String,
    first_us: u64,
    count: u32,
}

impl Notices {
    pub fn log(&mut self, now_us: u64, level: Level, message: &str) {
        match self.admit(now_us, message) {
            Some(MOST_REPEATS) => log::log!(level, "{message} (not logged again for up to {WINDOW_MINUTES} minutes)"),
            Some(_) => log::log!(level, "{message}"),
            None => {}
        }
    }

    /// The different messages of the last window.
    #[cfg(test)]
    pub fn recent(&self) -> impl Iterator<Item = &str> {
        self.recent.iter().map(|notice| &*notice.message)
    }

    /// If the message is to be logged, how many times that makes.
    fn admit(&mut self, now_us: u64, message: &str) -> Option<u32> {
        self.recent.retain(|notice| now_us - notice.first_us < WINDOW_US);
        if self.recent.len() < MOST_MESSAGES && self.recent.iter().all(|notice| notice.message != message) {
            self.recent.push(LoggedMessage { message: message.to_owned(), first_us: now_us, count: 0 });
        }
        let notice = self.recent.iter_mut().find(|notice| notice.message == message && notice.count < MOST_REPEATS)?;
        notice.count += 1;
        Some(notice.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_of_faults_logs_a_few_lines() {
        let hour = || (0..3600).map(|second| second * 1_000_000);
        let (mut same, mut varied) = (Notices::default(), Notices::default());
        assert_eq!(hour().filter_map(|now_us| same.admit(now_us, "no frames")).count(), 6 * 3);
        assert_eq!(hour().filter_map(|now_us| varied.admit(now_us, &now_us.to_string())).count(), 6 * 64);
    }
}
