//! The server's time, by Cristian's algorithm.

use std::collections::VecDeque;

/// In place of a topic's number.
pub const TIME: i64 = -1;
/// Older answers are forgotten, because the two clocks drift apart.
const ANSWERS: usize = 50;

/// Each answer's round trip, and how far ahead it puts the server.
#[derive(Default)]
pub struct ServerClock(VecDeque<(u64, i64)>);

impl ServerClock {
    pub fn learn(&mut self, asked_us: u64, server_us: u64, answered_us: u64) {
        let round_trip = answered_us.saturating_sub(asked_us);
        self.0.truncate(ANSWERS - 1);
        self.0.push_front((round_trip, server_us.wrapping_sub(asked_us + round_trip / 2) as i64));
    }

    /// By the quickest answer, which has the least room for error.
    pub fn at(&self, t_us: u64) -> Option<u64> {
        self.0.iter().min().map(|&(_, ahead)| t_us.saturating_add_signed(ahead))
    }
}

pub fn unpack_time(mut packed: &[u8]) -> Option<u64> {
    rmp::decode::read_array_len(&mut packed).ok()?;
    rmp::decode::read_int(&mut packed).ok().filter(|id: &i64| *id == TIME)?;
    rmp::decode::read_int(&mut packed).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quickest_recent_answer_counts() {
        let mut clock = ServerClock::default();
        assert_eq!(clock.at(0), None);
        clock.learn(9000, 110, 9020);
        clock.learn(9100, 900, 9900);
        assert_eq!((clock.at(9500), clock.at(0)), (Some(600), Some(0)));
        (0..ANSWERS).for_each(|_| clock.learn(10_000, 1200, 10_100));
        assert_eq!(clock.at(9500), Some(650));
    }
}
