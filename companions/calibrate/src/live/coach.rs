//! Decides when to take a view, what to tell the user and when to stop. It has no I/O and no clock.

use crate::board::{Board, Point};
use crate::find::Sighting;
use crate::solve::Model;
use crate::views::{self, View, Views};
use serde_json::{Value, json};

/// The board is still if no point strays by more than this share of the frame's diagonal, for this long.
const TREMOR: f64 = 0.002;
const STILL_US: u64 = 125_000;
/// With views enough, it waits this long for one more in the parts that are not covered. Some may be out of reach.
const PATIENCE_US: u64 = 20_000_000;

pub struct Coach {
    pub board: Board,
    pub views: Views,
    pub advice: String,
    /// Why the views give no lens yet.
    pub shortfall: Option<String>,
    model: Model,
    wanted: usize,
    /// In the latest frame.
    points: Vec<Point>,
    /// Where the board came to rest, and when.
    rest: Option<(Vec<Point>, u64)>,
    taken_us: u64,
    now_us: u64,
}

impl Coach {
    pub fn new(board: Board, model: Model, wanted: usize, size: [u32; 2]) -> Self {
        let (views, shortfall) = (Views::new(size), Some("no view has been taken".to_owned()));
        let (advice, points) = Default::default();
        Self { board, views, advice, shortfall, model, wanted, points, rest: None, taken_us: 0, now_us: 0 }
    }

    /// Returns whether it took a view.
    pub fn see(&mut self, sighting: Sighting, seq: u64, t_us: u64) -> bool {
        self.now_us = t_us;
        let points = match sighting {
            Sighting::Whole(points) => points,
            Sighting::Other(size) if self.views.all.is_empty() => {
                return self.lose(format!("Show the whole board: {}.", self.board.advice_on(size)));
            }
            _ if self.views.all.is_empty() => return self.lose(format!("Show the camera a {}.", self.board)),
            _ => return self.lose(format!("The whole board must be in view. {}", self.next_move())),
        };
        let tremor = (TREMOR * self.views.diagonal()).max(1.0);
        self.rest.take_if(|(rest, _)| views::movement(rest, &points) > tremor);
        let (_, since_us) = self.rest.get_or_insert_with(|| (points.clone(), t_us));
        let is_taken = t_us.saturating_sub(*since_us) >= STILL_US
            && self.views.add(View { name: format!("frame {seq}"), points: points.clone() });
        if is_taken {
            self.taken_us = t_us;
            self.shortfall = self.views.solve(self.model, &self.board).err().map(|error| error.to_string());
        }
        self.advice = if self.views.is_new(&points) { "Hold the board still.".to_owned() } else { self.next_move() };
        self.points = points;
        is_taken
    }

    pub fn is_done(&self) -> bool {
        self.has_enough() && (self.views.uncovered().is_empty() || self.now_us >= self.taken_us + PATIENCE_US)
    }

    /// What the page's `lens.js` shows.
    pub fn state(&self) -> Value {
        json!({
            "advice": self.advice, "views": self.views.all.len(), "wanted": self.wanted, "shortfall": self.shortfall,
            "points": Vec::from_iter(self.points.iter().map(|point| [point.x, point.y])),
            "isTaken": !self.points.is_empty() && !self.views.is_new(&self.points), "uncovered": self.views.uncovered(),
        })
    }

    fn has_enough(&self) -> bool {
        self.views.all.len() >= self.wanted && self.shortfall.is_none()
    }

    fn lose(&mut self, advice: String) -> bool {
        (self.advice, self.points, self.rest) = (advice, Vec::new(), None);
        false
    }

    fn next_move(&self) -> String {
        match (&self.shortfall, self.views.uncovered_in_words()) {
            (Some(shortfall), _) if self.views.all.len() >= self.wanted => format!("Go on: {shortfall}."),
            (_, Some(parts)) if self.has_enough() => {
                format!("It finishes {} s after the last view. Still to cover: {parts}.", PATIENCE_US / 1_000_000)
            }
            (_, Some(parts)) => format!("Move the board and tilt it another way. Still to cover: {parts}."),
            (_, None) => "Tilt the board another way, or bring it nearer.".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Pattern;
    use nalgebra::{Isometry3, Point3, Vector3};

    const BOARD: Board = Board { pattern: Pattern::Chessboard, columns: 7, rows: 4 };

    fn view(index: u32) -> Sighting {
        let (sin, cos) = (2.4 * f64::from(index)).sin_cos();
        let pose = Isometry3::new(Vector3::new(cos, sin, 14.0), Vector3::new(cos, sin, 0.0) * 0.5);
        let seen = |point: &Point| {
            let place = pose * Point3::new(point.x, point.y, 0.0);
            place.coords.xy() * 500.0 / place.z + Point::new(320.0, 240.0)
        };
        Sighting::Whole(BOARD.points().iter().map(seen).collect())
    }

    #[test]
    fn a_view_is_taken_once_when_the_board_has_come_to_rest_and_patience_ends_the_search_for_more() {
        let (mut coach, mut t_us) = (Coach::new(BOARD, Model::Pinhole, 6, [640, 480]), 0);
        let mut show = |coach: &mut Coach, sighting| {
            t_us += STILL_US / 2;
            coach.see(sighting, 0, t_us)
        };
        assert!((0..9).all(|index| !show(&mut coach, view(index))), "it is moving");
        assert!(
            ![view(0), view(0), Sighting::Nothing, view(0), Sighting::Nothing]
                .map(|it| show(&mut coach, it))
                .contains(&true)
        );
        for index in 0..6 {
            assert!(!coach.is_done());
            assert_eq!([(); 5].map(|()| show(&mut coach, view(index))), [false, false, true, false, false]);
        }
        assert!(coach.shortfall.is_none() && coach.advice.contains("top left") && !coach.is_done(), "{}", coach.advice);
        (0..2 * PATIENCE_US / STILL_US).for_each(|_| assert!(!show(&mut coach, Sighting::Nothing)));
        assert!(coach.is_done());
    }
}
