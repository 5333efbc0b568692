//! Samples without a full scale of their own: `source.scale` and `source.offset`.

use crate::array_files::npy;
use crate::{Desk, assert_refused, each};
use centroidd::frame::Pixels;
use centroidd::ring::{Heap, Slots};
use centroidd::source::{self, Event, SourceSettings};
use serde_json::json;
use std::sync::Arc;

/// Each frame's samples, pixel by pixel, with `settings` as the `[source]` table.
pub fn values(file: &[u8], settings: &str) -> Result<Vec<Vec<u16>>, String> {
    let (desk, settings) = (Desk::new(), toml::from_str::<SourceSettings>(settings).unwrap());
    let mut source = source::open_files(&[desk.write("file", file)], &settings).unwrap();
    let (mut slots, mut frames) = (Slots::new(Arc::new(Heap), 0), Vec::new());
    while let Event::Frame(picture) = source.next(&mut slots).map_err(|error| format!("{error:#}"))? {
        let ([width, height], channels) = (picture.layout.size(), picture.layout.channel_count());
        let pixels = &Pixels::new(&picture.layout, &picture.slot);
        let pixel = |at| (0..channels).map(move |channel| pixels.sample(channel, at % width, at / width));
        frames.push((0..width * height).flat_map(pixel).collect());
    }
    Ok(frames)
}

/// The warnings of an `analyze` that must succeed.
pub fn warnings(desk: &Desk, arguments: &[&str]) -> Vec<String> {
    let output = desk.run("analyze", arguments);
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    log.lines().map(String::from).collect()
}

pub fn floats(row: &[f64]) -> Vec<u8> {
    npy("<f8", false, &format!("(1, {})", row.len()), bytemuck::cast_slice(row))
}

#[test]
fn whole_numbers_are_read_as_they_are() {
    assert_eq!(values(&floats(&[0.0, -0.0, 7.0, 65_535.0]), "").unwrap(), [[0, 0, 7, 65_535]]);
}

#[test]
fn other_numbers_are_refused_with_settings_that_fit_them() {
    for (row, expected) in [
        ([0.0, 0.2, 1.0], [0, 13_107, 65_535]),
        ([-3.0, 0.0, 900.0], [5, 8, 908]),
        ([-32_768.0, 0.0, 32_767.0], [0, 32_768, 65_535]),
        ([-0.25, 0.0, 12.5], [262, 512, 13_012]),
        ([0.0, 10.0, 65_536.0], [0, 1, 6554]),
        ([1e6, 1e6 + 1.0, 1e6 + 9.0], [0, 1, 9]),
        ([0.0, 1e-20, 5e-20], [0, 10_000, 50_000]),
        ([0.0, 5.0, f64::INFINITY], [0, 5, 65_535]),
    ] {
        let refusal = values(&floats(&row), "").unwrap_err();
        let advice = refusal.split_once("; ").unwrap().1.trim_end_matches(" would fit them");
        let settings = advice.replace("source.", "").replace(" and ", "\n");
        assert_eq!(values(&floats(&row), &settings).unwrap(), [expected], "{refusal}");
    }
}

#[test]
fn what_is_clipped_or_not_a_number_is_told_once() {
    let (desk, file) = (Desk::new(), floats(&[f64::NAN, -1.0, 2.0, 1e9]));
    assert_eq!(values(&file, "scale = 10").unwrap(), [[0, 0, 20, 65_535]]);
    assert_eq!(values(&file, "scale = 10\nbits = 12").unwrap(), [[0, 0, 20, 4095]]);
    desk.write("a.npy", file);
    let said = warnings(&desk, &["a.npy", "a.npy", "--set", "source.scale=10"]);
    assert!(matches!(&said[..], [clipped, nan] if clipped.contains("clipped") && nan.contains("NaN")), "{said:?}");
}

#[test]
fn a_scale_must_be_sound_and_says_so_where_it_does_nothing() {
    let desk = Desk::new();
    desk.write("a.pgm", crate::pgm(1));
    assert!(warnings(&desk, &["a.pgm", "--set", "source.scale=2"])[0].contains("source.scale"));
    for (setting, key) in [("source.scale=0", "source.scale"), ("source.offset=inf", "source.offset")] {
        assert_refused(&desk.run("analyze", &["a.pgm", "--set", setting]), 2, &[key]);
    }
}

#[test]
fn a_mask_is_not_scaled_with_the_frames() {
    let desk = Desk::new();
    desk.write("frame.npy", floats(&[0.9, 0.0, 0.9, 0.0, 0.9]));
    desk.write("mask.npy", floats(&[0.0, 0.0, 1e-9, 0.0, f64::NAN]));
    desk.write("c.toml", "source = { scale = 60000, offset = 100 }\ndetect.mask = 'mask.npy'");
    let frames = desk.analyze(&["frame.npy", "--config", "c.toml"]);
    assert_eq!((each(&frames, "/found"), each(&frames, "/objects/0/x")), (json!([1]), json!([2.0])));
}
