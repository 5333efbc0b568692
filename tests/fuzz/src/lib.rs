//! The checks and seeds of the property tests, for libFuzzer.

#[path = "../../parsers/array_files.rs"]
mod array_files;
#[path = "../../parsers/checks.rs"]
pub mod checks;
#[path = "../../parsers/seeds.rs"]
pub mod seeds;
#[path = "../../parsers/tiff_row.rs"]
mod tiff_row;

use std::fs;
use std::path::Path;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Puts the `seeds` in a target's corpus.
pub fn sow(target: &str, seeds: Vec<Vec<u8>>) {
    let corpus = Path::new(REPOSITORY).join("tests/fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
    }
}

/// One of the files that the compatibility tests keep.
pub fn released(name: &str) -> Vec<u8> {
    fs::read(Path::new(REPOSITORY).join("tests/compatibility/0.2.0").join(name)).unwrap()
}
