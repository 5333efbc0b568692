//! A microscope's channels, which are not moments in time.

use crate::samples::{values, warnings};
use crate::tiff_row::{Tags, described_tiff_row, tiff_row};
use crate::{Desk, assert_refused, each};
use serde_json::json;
use std::io::Cursor;
use tiff::encoder::{TiffEncoder, colortype};

/// Each page is one pixel that holds its number.
fn stack(note: &str, pages: u8) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for index in 0..pages {
        let mut page = encoder.new_image::<colortype::Gray8>(1, 1).unwrap();
        if index == 0 {
            page.encoder().write_tag(tiff::tags::Tag::ImageDescription, note).unwrap();
        }
        page.write_data(&[index]).unwrap();
    }
    file.into_inner()
}

fn ome(order: &str, planes: &str) -> String {
    let pixels = format!(r#"<Pixels DimensionOrder="{order}" SizeC="2" SizeZ="1" SizeT="3">{planes}</Pixels>"#);
    format!(r#"<?xml version="1.0"?><OME xmlns="urn:ome" UUID="own"><Image>{pixels}</Image></OME>"#)
}

#[test]
fn one_channel_must_be_chosen() {
    let listed = r#"<TiffData FirstC="1" IFD="0" PlaneCount="3"/><TiffData FirstC="0" IFD="3" PlaneCount="3"/>"#;
    for (note, second) in [
        ("ImageJ=1.54\nimages=6\nchannels=2\nframes=3", [1, 3, 5]),
        ("ImageJ=1.54\nimages=6\nchannels=2\nslices=3\norder=zct", [3, 4, 5]),
        (r#"{"shape": [3, 2, 1, 1], "axes": "TCYX"}"#, [1, 3, 5]),
        (r#"{"shape": [2, 3, 1, 1], "axes": "CTYX"}"#, [3, 4, 5]),
        (&ome("XYCZT", "<TiffData/>"), [1, 3, 5]),
        (&ome("XYZTC", ""), [3, 4, 5]),
        (&ome("XYZTC", listed), [0, 1, 2]),
    ] {
        let file = stack(note, 6);
        assert_eq!(values(&file, "channel = 2").unwrap().concat(), second, "{note}");
        assert!(values(&file, "").unwrap_err().contains("set source.channel, from 1 to 2"), "{note}");
        assert!(values(&file, "channel = 3").unwrap_err().contains("holds 2 channels"), "{note}");
    }
}

#[test]
fn a_stack_with_one_directory_has_channels_too() {
    let note = "ImageJ=1.54\nimages=4\nchannels=2\nframes=2";
    let file = described_tiff_row(note, 1, &[(258, &[8]), (262, &[1])], &[&[0], &[1], &[2], &[3]]);
    assert_eq!(values(&file, "channel = 2").unwrap(), [[1], [3]]);
}

#[test]
fn stacks_of_times_and_slices_need_no_choice() {
    for note in ["ImageJ=1.54\nimages=4\nslices=2\nframes=2", r#"{"shape": [2, 2, 1, 1], "axes": "TZYX"}"#] {
        assert_eq!(values(&stack(note, 4), "").unwrap().concat(), [0, 1, 2, 3]);
    }
    let desk = Desk::new();
    desk.write("plain.tif", stack("plain", 2));
    assert!(warnings(&desk, &["plain.tif", "--set", "source.channel=2"])[0].contains("no channels"));
}

#[test]
fn channels_may_lie_side_by_side() {
    let file = tiff_row(1, &[(258, &[8; 6]), (262, &[1]), (277, &[6])], &[&[1, 2, 3, 4, 5, 6]]);
    assert_eq!(values(&file, "channel = 6").unwrap(), [[6]]);
    assert!(values(&file, "").unwrap_err().contains("from 1 to 6"));

    // tifffile stores any three planes as colours.
    let planes: Tags = &[(258, &[8; 3]), (262, &[2]), (273, &[8, 9, 10]), (277, &[3]), (279, &[1; 3]), (284, &[2])];
    let file = described_tiff_row(r#"{"shape": [3, 1, 1], "axes": "CYX"}"#, 1, planes, &[&[1, 2, 3]]);
    assert_eq!(values(&file, "channel = 2").unwrap(), [[2]]);
    let desk = Desk::new();
    desk.write("three.tif", file);
    assert!(warnings(&desk, &["three.tif"])[0].contains("source.channel"));
}

#[test]
fn channels_may_lie_in_files_of_their_own() {
    let desk = Desk::new();
    for channel in 0..2 {
        let data =
            |channel, file| format!(r#"<TiffData FirstC="{channel}" PlaneCount="3"><UUID>{file}</UUID></TiffData>"#);
        desk.write(
            &format!("set/{channel}.tif"),
            stack(&ome("XYZTC", &(data(channel, "own") + &data(1 - channel, "other"))), 3),
        );
    }
    assert_eq!(desk.analyze(&["set/1.tif"]).len(), 3);
    assert_eq!(each(&desk.analyze(&["set", "--set", "source.channel=2"]), "/input"), json!(["1.tif"; 3].to_vec()));
    assert_refused(&desk.run("analyze", &["set"]), 1, &["1.tif", "source.channel"]);
    assert_refused(&desk.run("analyze", &["set/0.tif", "--set", "source.channel=2"]), 1, &["0.tif", "source.channel"]);
}
