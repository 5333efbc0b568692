//! `source.bits` and `source.bit_shift` for files, and references that must agree with the frames.

use crate::array_files::npy;
use crate::samples::{floats, values, warnings};
use crate::tiff_row::{described_tiff_row, tiff_row};
use crate::{Desk, assert_refused, each};
use centroidd::ring::{Allocator, Heap, Memory, Slots};
use centroidd::source::{self, Event, SourceSettings};
use serde_json::json;
use std::sync::Arc;

fn pgm(row: &[u16]) -> Vec<u8> {
    format!("P5 {} 1 65535\n", row.len()).bytes().chain(row.iter().flat_map(|word| word.to_be_bytes())).collect()
}

fn y4m(row: &[u16]) -> Vec<u8> {
    [format!("YUV4MPEG2 W{} H1 Cmono16\nFRAME\n", row.len()).as_bytes(), bytemuck::cast_slice(row)].concat()
}

/// 12-bit values with their bits repeated.
fn widened(row: &[u16]) -> Vec<u16> {
    row.iter().map(|value| value << 4 | value >> 8).collect()
}

/// As the daemon saves a background of 12-bit frames.
fn captured(row: &[u16]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, row.len() as u32, 1);
    encoder.set_depth(png::BitDepth::Sixteen);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::sBIT, &[12]).unwrap();
    writer.write_image_data(&widened(row).into_iter().flat_map(u16::to_be_bytes).collect::<Vec<_>>()).unwrap();
    writer.finish().unwrap();
    file
}

#[test]
fn every_sound_pair_of_bits_and_shift_is_read() {
    for (bits, shift) in (8..=16).flat_map(|bits| (0..=16 - bits).map(move |shift| (bits, shift))) {
        let row = [0, 77, u16::MAX >> (16 - bits)];
        for file in [pgm, y4m].map(|write| write(&row.map(|value| value << shift))) {
            assert_eq!(values(&file, &format!("bits = {bits}\nbit_shift = {shift}")).unwrap(), [row]);
        }
    }
    assert_eq!(values(&captured(&[1, 700, 4095]), "bits = 12\nbit_shift = 4").unwrap(), [[1, 700, 4095]]);
    let opaque = npy("<u2", false, "(1, 1, 4)", bytemuck::cast_slice(&[1u16, 2, 3, 65_535]));
    assert_eq!(values(&opaque, "bits = 12").unwrap(), [[1, 2, 3, 4095]]);
}

#[test]
fn shares_and_saturation_follow_the_bits() {
    let desk = Desk::new();
    desk.write("c.toml", "source.bits = 12\nclass.a = { min = '50%', weighting = 'intensity' }");
    for shift in [0, 4] {
        desk.write("a.pgm", pgm(&[4095, 0, 2100, 0, 2000].map(|value| value << shift)));
        let frames = desk.analyze(&["a.pgm", "--config", "c.toml", "--set", &format!("source.bit_shift={shift}")]);
        let saturated = each(frames[0]["objects"].as_array().unwrap(), "/saturated");
        assert_eq!(saturated, json!([true, false]));
    }
    let unsound = desk.run("analyze", &["a.pgm", "--config", "c.toml", "--set", "source.bit_shift=5"]);
    assert_refused(&unsound, 2, &["source.bit_shift", "at most 4"]);
}

#[test]
fn samples_that_do_not_fit_are_refused() {
    for (file, settings, words) in [
        (pgm(&[4096]), "bits = 12", "4096 does not fit source.bits = 12"),
        (y4m(&[65_520]), "bits = 12", "fits source.bits = 12 with source.bit_shift = 4"),
        (pgm(&[16, 19]), "bits = 12\nbit_shift = 4", "19 does not fit"),
        (floats(&[5000.0]), "bits = 12", "5000 does not fit"),
    ] {
        let refusal = values(&file, settings).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_file_that_evidently_holds_fewer_bits_is_told_of_once() {
    let (desk, gray) = (Desk::new(), [(258, &[16][..]), (262, &[1])]);
    let significant = r#"<OME><Image><Pixels SignificantBits="14"/></Image></OME>"#;
    for (file, advice) in [
        (pgm(&[5, 1023]), Some("source.bits = 10")),
        (y4m(&[4095, 0]), Some("source.bits = 12")),
        (pgm(&[16, 65_520]), Some("source.bits = 12 with source.bit_shift = 4")),
        (captured(&[700]), Some("source.bits = 12 with source.bit_shift = 4")),
        (tiff_row(1, &[gray[0], gray[1], (281, &[4095])], &[&[1, 1]]), Some("source.bits = 12")),
        (described_tiff_row(significant, 1, &gray, &[&[1, 1]]), Some("source.bits = 14")),
        (pgm(&[5, 4094]), None),
        (pgm(&[5, 65_520]), None),
        (pgm(&[5, 65_535]), None),
    ] {
        desk.write("a", file);
        let said = warnings(&desk, &["a", "a"]);
        assert_eq!(said.iter().map(|line| line.split_once("; set ").unwrap().1).collect::<Vec<_>>(), advice.as_slice());
    }
}

#[test]
fn a_file_of_no_more_bits_keeps_its_own() {
    let desk = Desk::new();
    desk.write("a.pgm", crate::pgm(3));
    let arguments = ["a.pgm", "--set", "source.bits=12"];
    assert_eq!(desk.analyze(&arguments), desk.analyze(&["a.pgm"]));
    assert!(warnings(&desk, &arguments)[0].contains("keeps its own 8 bits"));
}

#[test]
fn frames_are_the_same_where_the_rings_memory_is_slow_to_read() {
    struct Uncached;
    impl Allocator for Uncached {
        fn allocate(&self, bytes: usize) -> anyhow::Result<Box<dyn Memory>> {
            Heap.allocate(bytes)
        }

        fn is_cpu_cached(&self) -> bool {
            false
        }
    }
    let (desk, mut slots) = (Desk::new(), Slots::new(Arc::new(Uncached), 0));
    let path = desk.write("clip", [1, 2, 3].map(|value| y4m(&[value])).concat());
    let mut source = source::open_files(&[path], &SourceSettings { bits: Some(12), ..Default::default() }).unwrap();
    for value in [1, 2, 3] {
        let Event::Frame(picture) = source.next(&mut slots).unwrap() else { panic!("frame {value} is missing") };
        assert_eq!((picture.layout.depth().bits, picture.slot[0]), (12, value));
    }
}

#[test]
fn a_reference_is_read_as_the_frames_are() {
    let (dark, varied) = ([96; 8], [90, 91, 92, 93, 94, 95, 96, 97]);
    let lit = |mut row: [u16; 8]| {
        row[5] += 40;
        row
    };
    let as_floats = |row: [u16; 8], by: f64| floats(&row.map(|value| f64::from(value) * by));
    let bytes = [&b"P5 8 1 255\n"[..], &lit(dark).map(|value| value as u8)].concat();
    let desk = Desk::new();
    for (index, (source, frame, reference)) in [
        ("bits = 12", pgm(&lit(dark)), pgm(&dark)),
        ("bits = 12", pgm(&lit(dark)), captured(&dark)),
        ("bits = 12", pgm(&lit(varied)), pgm(&widened(&varied))),
        ("bits = 12", pgm(&lit([3000; 8])), pgm(&widened(&[3000; 8]))),
        ("bits = 12", pgm(&lit(dark)), as_floats(dark, 1.001)),
        ("bits = 12, bit_shift = 4", pgm(&lit(dark).map(|value| value << 4)), pgm(&[96 << 4; 8])),
        ("bits = 12, bit_shift = 4", pgm(&lit(dark).map(|value| value << 4)), captured(&dark)),
        ("scale = 1000", as_floats(lit(dark), 0.001), as_floats(dark, 0.001)),
        ("scale = 1000", as_floats(lit(dark), 0.001), pgm(&dark)),
        ("", bytes, as_floats(dark, 1.0)),
    ]
    .into_iter()
    .enumerate()
    {
        desk.write("frame", frame);
        desk.write("empty", reference);
        desk.write(
            "c.toml",
            format!("source = {{ {source} }}\nclass.a = {{ kind = 'background', reference = 'empty', min = 1 }}"),
        );
        let frames = desk.analyze(&["frame", "--config", "c.toml"]);
        assert_eq!(each(frames[0]["objects"].as_array().unwrap(), "/bbox"), json!([[5, 0, 1, 1]]), "case {index}");
    }
}
