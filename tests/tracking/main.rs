//! Scores the tracker on generated scenes: `cargo test --test tracking -- --nocapture` prints the table.
//!
//! A change to the tracker is judged by all rows together. Lower a limit when its score falls.

mod camera;
mod scenes;
mod score;

use fastrand::Rng;
use score::{Clip, Score};

/// How many clips each scene is scored on. `TRACKING_SEED` chooses others, to show that a gain is not
/// luck; the limits are not meant for those.
const CLIPS: u64 = 12;

type Scene = fn(&mut Rng) -> Clip;

/// Each with the most that it may have of [`Score::ERRORS`], which is about a tenth above what it has.
const SCENES: [(&str, Scene, [u32; 5]); 13] = [
    ("belt", scenes::belt, [7, 3, 0, 0, 0]),
    ("stream", scenes::stream, [0, 0, 0, 0, 0]),
    ("doorway", scenes::doorway, [0, 0, 0, 0, 0]),
    ("specks", scenes::specks, [13, 13, 21, 0, 6]),
    ("newcomers", scenes::newcomers, [4, 6, 0, 0, 14]),
    ("darting", scenes::darting, [18, 0, 0, 0, 0]),
    ("bouncing", scenes::bouncing, [3, 0, 0, 4, 0]),
    ("crossing", scenes::crossing, [17, 17, 0, 0, 0]),
    ("diffusion", scenes::diffusion, [1379, 1083, 602, 2643, 178]),
    ("diffusion, unmerged", scenes::diffusion_unmerged, [1414, 980, 0, 0, 174]),
    ("pieces", scenes::pieces, [8, 0, 0, 0, 0]),
    ("bad light", scenes::bad_light, [4, 4, 0, 0, 3]),
    ("counted", scenes::counted, [12, 12, 4, 26, 4]),
];

#[test]
fn every_scene_is_within_its_limits() {
    let first = std::env::var("TRACKING_SEED").map_or(0, |seed| seed.parse().unwrap());
    println!("{:<20}{:>10}{}", "scene", "sightings", Score::ERRORS.map(|name| format!("{name:>15}")).concat());
    let mut excesses = Vec::new();
    for (name, scene, limits) in SCENES {
        let mut score = Score::default();
        (first..first + CLIPS).for_each(|seed| score.add(&scene(&mut Rng::with_seed(seed))));
        println!("{name:<20}{:>10}{}", score.sightings, score.errors().map(|count| format!("{count:>15}")).concat());
        assert!(score.sightings > 500, "{name} shows too little to judge");
        for ((kind, count), limit) in Score::ERRORS.into_iter().zip(score.errors()).zip(limits) {
            excesses.extend((count > limit).then(|| format!("{name}: {count} {kind}, and the limit is {limit}")));
        }
    }
    assert!(excesses.is_empty(), "{excesses:#?}");
}
