//! Damages valid inputs at random, with a fixed seed. `tests/fuzz` runs the same checks for longer.

mod array_files;
mod checks;
mod seeds;
mod tiff_row;

use centroidd::source::v4l2::Fourcc;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const CASES: u32 = 1000;
const AWKWARD: &[&str] =
    &["0", "-", "9", "99999999999", "1e308", "1e-308", "nan", "null", ",", ".", "\"", "[", "{}", "\n", "\0", "é"];

/// Replaces a few bytes with an awkward word, a random byte or nothing, up to three times.
fn damaged(seeds: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let replacement = prop_oneof![select(AWKWARD).prop_map(Vec::from), vec(any::<u8>(), 0..=1)];
    (select(seeds), vec((any::<Index>(), 0..3usize, replacement), 1..=3)).prop_map(|(mut input, splices)| {
        for (place, length, replacement) in splices {
            let start = place.index(input.len());
            input.splice(start..input.len().min(start + length), replacement);
        }
        input
    })
}

fn withstands_damage(seeds: Vec<Vec<u8>>, check: fn(&[u8]) -> anyhow::Result<()>) {
    assert!(seeds.iter().any(|seed| check(seed).is_ok()), "no seed is accepted");
    let config =
        ProptestConfig { cases: CASES, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let outcome = TestRunner::new(config).run(&damaged(seeds), |input| {
        prop_assert!(check(&input).err().is_none_or(|refusal| !refusal.to_string().is_empty()));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn requests() {
    withstands_damage(seeds::request(), checks::request);
}

#[test]
fn configurations() {
    withstands_damage(seeds::configuration(), checks::configuration);
}

#[test]
fn calibrations() {
    withstands_damage(seeds::calibration(), checks::calibration);
}

#[test]
fn recordings() {
    withstands_damage(seeds::recording(), checks::recording);
}

#[test]
fn exports() {
    withstands_damage(seeds::recording(), checks::export);
}

#[test]
fn images() {
    seeds::image().iter().for_each(|seed| checks::image(seed).unwrap());
    withstands_damage(seeds::image(), checks::image);
}

#[test]
fn arrays() {
    seeds::array().iter().for_each(|seed| checks::array(seed).unwrap());
    withstands_damage(seeds::array(), checks::array);
}

#[test]
fn camera_buffers() {
    withstands_damage(seeds::camera(), checks::camera);
}

#[test]
fn a_plane_that_starts_beyond_its_buffer_is_not_read_from_the_next() {
    let format = Fourcc::readable().position(|fourcc| fourcc.0 == *b"YM24").unwrap() as u8;
    let buffers = |first_start: u16| {
        let planes = [first_start, 0, 0].map(|start| [16, 4096, start, 4096].map(u16::to_le_bytes).concat());
        [vec![format, 16, 16, 2], planes.concat()].concat()
    };
    assert!(checks::camera(&buffers(6)).is_ok());
    assert_eq!(checks::camera(&buffers(5000)).unwrap_err().to_string(), "it was cut short");
}

#[test]
fn pixel_formats() {
    withstands_damage(seeds::pixels(), checks::pixels);
}
