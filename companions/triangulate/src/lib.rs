//! The companion behind `centroidd triangulate`. This library serves its binary and the fuzzers, and may change.
//!
//! `files` or `live` gives each camera's frames to a `Rig`, which keeps them as a `film` of trails. For each frame of the
//! first camera, `markers` interpolates every trail to that instant and pairs them up, while `skew` watches the clocks.

mod absence;
mod camera;
pub mod cli;
pub mod files;
mod film;
mod grid;
mod live;
mod markers;
pub mod rig;
mod skew;
mod source;
mod trail;
mod view;

use serde::Serialize;

const MAX_CAMERAS: usize = 32;
/// In one frame of one camera. Beyond it, chance pairs would outnumber the markers.
const MAX_OBJECTS: usize = 2000;
const MAX_CLASSES: usize = 256;
/// Over 2,000 years. Sums of a few such times cannot overflow.
const MAX_TIME_US: u64 = 1 << 56;

/// A message of the protocol, with its newline.
fn line(kind: &str, members: &impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Typed<'a, T> {
        #[serde(rename = "type")]
        kind: &'a str,
        #[serde(flatten)]
        members: &'a T,
    }
    let mut line = serde_json::to_vec(&Typed { kind, members }).expect("every message is an object with named members");
    line.push(b'\n');
    line
}
