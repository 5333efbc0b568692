//! The clients that wait for a frame's pixels.

use super::messages::{Action, PictureWish, SampledFrame};
use crate::publish::Because;
use centroidd_client::ErrorCode;
use mio::Token;

const FRAME_TIMEOUT_US: u64 = 5_000_000;

#[derive(Default)]
pub struct Watchers {
    waiting: Vec<Watcher>,
    last_ticket: u64,
    /// No frame is asked for while one is being drawn, so that frames do not pile up in memory.
    drawing: usize,
}

struct Watcher {
    client: Token,
    wish: PictureWish,
    /// The ticket and deadline of its frame, once that has been asked for.
    asked: Option<(u64, u64)>,
}

impl Watchers {
    pub fn add(&mut self, client: Token, wish: PictureWish) {
        self.waiting.push(Watcher { client, wish, asked: None });
    }

    /// A frame serves only those who asked before it was started.
    pub fn serve(&mut self, ticket: u64, sample: Option<SampledFrame>, actions: &mut Vec<Action>) {
        let served = self.waiting.extract_if(.., |it| it.asked.is_some_and(|(own, _)| own <= ticket));
        let wishes: Vec<_> = served.map(|it| (it.client, it.wish)).collect();
        match sample {
            Some(_) if wishes.is_empty() => {}
            Some(sample) => {
                self.drawing += 1;
                actions.push(Action::Draw { sample, wishes });
            }
            None => actions.extend(wishes.into_iter().map(|(client, _)| no_frame(client))),
        }
    }

    pub fn drawn(&mut self) {
        self.drawing -= 1;
    }

    /// Gives up on frames that are overdue, and asks for one for those who are new.
    pub fn tend(&mut self, now_us: u64, actions: &mut Vec<Action>) {
        let overdue = self.waiting.extract_if(.., |it| it.asked.is_some_and(|(_, deadline_us)| now_us >= deadline_us));
        actions.extend(overdue.map(|it| no_frame(it.client)));
        if self.drawing == 0 && self.waiting.iter().any(|it| it.asked.is_none()) {
            self.last_ticket += 1;
            self.waiting
                .iter_mut()
                .for_each(|it| _ = it.asked.get_or_insert((self.last_ticket, now_us + FRAME_TIMEOUT_US)));
            actions.push(Action::Sample { ticket: self.last_ticket });
        }
    }
}

fn no_frame(client: Token) -> Action {
    Action::Reply(Some(client), Err(ErrorCode::NoFrame.because("no frames are flowing")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tickets(watchers: &mut Watchers) -> Vec<u64> {
        let mut actions = Vec::new();
        watchers.tend(0, &mut actions);
        actions
            .iter()
            .filter_map(|action| if let Action::Sample { ticket } = action { Some(*ticket) } else { None })
            .collect()
    }

    #[test]
    fn a_frame_serves_only_those_who_asked_before_it_and_none_is_asked_for_while_one_is_drawn() {
        let (mut watchers, mut actions) = (Watchers::default(), Vec::new());
        for client in 1..=2 {
            watchers.add(Token(client), PictureWish::Background);
            assert_eq!(tickets(&mut watchers), [client as u64]);
        }
        watchers.serve(1, None, &mut actions);
        assert!(matches!(actions[..], [Action::Reply(Some(Token(1)), Err(_))]));

        watchers.drawing = 1;
        watchers.add(Token(3), PictureWish::Background);
        assert!(tickets(&mut watchers).is_empty());
        watchers.drawn();
        assert_eq!(tickets(&mut watchers), [3]);
    }
}
