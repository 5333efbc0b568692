//! The order of a folder's files, and the names that frames get.

use crate::{Desk, assert_refused, each, frames, pgm};
use serde_json::json;

#[test]
fn a_folder_is_read_in_natural_order_without_its_strays() {
    let desk = Desk::new();
    for (name, x) in [("img10.pgm", 10), ("IMG2.PGM", 2), ("img1.pgm", 1), ("img003.pgm", 3), ("sub.png/4.pgm", 4)] {
        desk.write(&format!("shots/{name}"), pgm(x));
    }
    for stray in ["shots/Thumbs.db", "shots/._img1.pgm", "notes/readme.txt"] {
        desk.write(stray, "x");
    }
    assert_eq!(each(&desk.analyze(&["shots"]), "/input"), json!(["img1.pgm", "IMG2.PGM", "img003.pgm", "img10.pgm"]));
    assert_refused(&desk.run("analyze", &["notes"]), 1, &["notes", "holds no"]);
}

/// Whether a warning came with the order of `names`, which must be as they are given.
#[track_caller]
fn warns_as_it_orders(names: &str) -> bool {
    let (desk, names) = (Desk::new(), names.split(' ').map(|name| format!("{name}.pgm")).collect::<Vec<_>>());
    names.iter().for_each(|name| drop(desk.write(&format!("2024/{name}"), pgm(1))));
    let output = desk.run("analyze", &["--set", "source.input=2024"]);
    assert_eq!(each(&frames(&output), "/input"), json!(names));
    String::from_utf8_lossy(&output.stderr).contains("ambiguous")
}

#[test]
fn decimal_times_are_ordered_by_value() {
    assert!(!warns_as_it_orders("1700000000.125 1700000000.5"));
    assert!(!warns_as_it_orders("cam1.1700000000.0 cam1.1700000000.25 cam1.1700000000.5"));
    assert!(!warns_as_it_orders("1700000000 1700000000.25 1700000000.5 1700000001"));
    assert!(!warns_as_it_orders("t9.05 t9.1 t9.15 t9.2 t10.0"));
    assert!(!warns_as_it_orders("0.125s 0.25s 0.375s 0.5s"));
    assert!(!warns_as_it_orders("1 1.5 2"));
    assert!(!warns_as_it_orders("12.30.05.125 12.30.05.5 12.30.06.05"));
    assert!(!warns_as_it_orders("gain0.50_t0.05 gain0.50_t0.15 gain0.50_t0.2"));
}

#[test]
fn counters_and_versions_are_not_decimals() {
    assert!(!warns_as_it_orders("frame.2 frame.10"));
    assert!(!warns_as_it_orders("scan1.1 scan1.2 scan1.9 scan1.10 scan1.11 scan2.1"));
    assert!(!warns_as_it_orders("scan1.01 scan1.99 scan1.100"));
    assert!(!warns_as_it_orders("v1.2 v1.15"));
    assert!(!warns_as_it_orders("1.2.9 1.2.15"));
}

#[test]
fn an_order_that_is_a_guess_says_so() {
    assert!(warns_as_it_orders("a1.25 a1.5"));
    assert!(warns_as_it_orders("a1.2 a1.11"));
    assert!(warns_as_it_orders("1700000000.5000000 1700000000.123000000"));
}

#[test]
fn files_of_one_name_are_told_apart_by_their_paths() {
    let desk = Desk::new();
    ["left/1.pgm", "right/1.pgm", "other/2.pgm"].iter().for_each(|name| drop(desk.write(name, pgm(1))));
    let names = |inputs| each(&desk.analyze(inputs), "/input");
    assert_eq!(names(&["left", "right"]), json!(["left/1.pgm", "right/1.pgm"]));
    assert_eq!(names(&["right/1.pgm", "left/1.pgm"]), json!(["right/1.pgm", "left/1.pgm"]));
    assert_eq!(names(&["left", "left/1.pgm", "other"]), json!(["1.pgm", "1.pgm", "2.pgm"]));
}

#[test]
fn arrays_are_a_folders_frames_only_where_it_has_no_images() {
    let desk = Desk::new();
    desk.write("shots/1.npy", crate::array_files::npy("|u1", false, "(1, 1)", &[0]));
    assert_eq!(each(&desk.analyze(&["shots"]), "/input"), json!(["1.npy"]));
    desk.write("shots/1.pgm", pgm(1));
    assert_eq!(each(&desk.analyze(&["shots"]), "/input"), json!(["1.pgm"]));
}
