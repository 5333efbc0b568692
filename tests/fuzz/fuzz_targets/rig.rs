//! A rig file, or the lines of its cameras, through `triangulate`.

#![no_main]

use anyhow::{Result, ensure};
use centroidd::calibration::read_rig;
use centroidd_fuzz::checks::scratch;
use centroidd_fuzz::{released, sow};
use centroidd_triangulate::files::{Reel, play};
use centroidd_triangulate::rig::{Limits, Rig};
use std::io::Cursor;
use std::sync::LazyLock;

/// Stands between the files in an input.
const SEPARATOR: u8 = 0x1c;
static FILES: LazyLock<[Vec<u8>; 4]> =
    LazyLock::new(|| ["rig.json", "left.jsonl", "right.jsonl", "top.jsonl"].map(released));

/// Each file alone, and all the cameras' together.
fn seeds() -> Vec<Vec<u8>> {
    let greeted = |file: &Vec<u8>| [b"{\"type\":\"hello\",\"epoch_us\":17000000}\n", &file[..]].concat();
    let together = [vec![], greeted(&FILES[1]), greeted(&FILES[2]), greeted(&FILES[3])].join(&SEPARATOR);
    (0..FILES.len()).map(|index| [vec![SEPARATOR; index], FILES[index].clone()].concat()).chain([together]).collect()
}

/// A file that the input leaves empty is the released one. Whatever is printed can be read back.
fn triangulate(input: &[u8]) -> Result<()> {
    let mut parts = input.split(|&byte| byte == SEPARATOR);
    let [rig, frames @ ..] = FILES.each_ref().map(|file| parts.next().filter(|part| !part.is_empty()).unwrap_or(file));
    let mut cameras = read_rig(&scratch("fuzzed.json", rig))?;
    cameras.truncate(frames.len());
    ensure!(cameras.len() >= 2);
    let names: Vec<_> = cameras.iter().map(|camera| camera.name.clone()).collect();
    let reels =
        names.iter().zip(frames).map(|(name, file)| Reel::new(name.clone(), Cursor::new(file.to_vec()))).collect();
    let limits = Limits { max_error: 2.0, max_skew_us: 4000, min_cameras: 2, classes: Vec::new() };
    play(&mut Rig::new(cameras, names, limits), reels, &[0; 3], |points| {
        serde_json::from_slice::<centroidd_client::Points>(&serde_json::to_vec(&points).unwrap()).unwrap();
        Ok(())
    })
}

libfuzzer_sys::fuzz_target!(init: sow("rig", seeds()), |input: &[u8]| drop(triangulate(input)));
