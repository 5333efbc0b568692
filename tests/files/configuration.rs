use crate::{Desk, assert_refused, each, pgm};
use centroidd::config::Layers;
use serde_json::json;

const EXAMPLE: &str = include_str!("../../config/centroidd.toml");
const LENS: &str = "# Küche\nimage_width: 16\nimage_height: 8\nK: [4, 0, 1, 0, 4, 2, 0, 0, 1]\nD: [0, 0, 0, 0]\n";

/// The same text as different editors save it.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    vec![
        text.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.chars().map(|latin_1| latin_1 as u8).collect(),
    ]
}

#[test]
fn the_example_is_valid_and_its_commented_defaults_are_true() {
    let desk = Desk::new();
    desk.write("camera.yaml", LENS);
    let plain = Layers::load(Some(&desk.write("plain.toml", EXAMPLE)), &[]).unwrap();
    let uncomment = |line: &'static str| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line);
    let full = desk.write("full.toml", EXAMPLE.lines().map(uncomment).collect::<Vec<_>>().join("\n"));
    assert!(desk.run("check", &["plain.toml"]).status.success());
    assert!(desk.run("check", &["--config", "full.toml"]).status.success());

    let [plain, full] = [plain, Layers::load(Some(&full), &[]).unwrap()].map(|layers| json!(layers.config()));
    for table in ["/source", "/compute", "/detect", "/class/bright", "/track", "/output"] {
        for (key, default) in plain.pointer(table).unwrap().as_object().unwrap() {
            let has_default = !default.is_null() && !default.is_object();
            assert!(!has_default || full.pointer(table).unwrap()[key] == *default, "{table}/{key}");
        }
    }
}

#[test]
fn any_editors_files_give_the_same_frames() {
    let desk = Desk::new();
    desk.write("lab/dot.pgm", pgm(5));
    let text = "[source]\ninput = 'dot.pgm'\n[class.'é']\nmin = 200.0\nweighting = 'Intensity'\n\
        [track]\nmax_distance = 20\n[calibration]\nfile = 'lens.yaml'\n";
    for (settings, lens) in encodings(text).into_iter().zip(encodings(LENS)) {
        desk.write("lab/settings.toml", settings);
        desk.write("lab/lens.yaml", lens);
        let object = &desk.analyze(&["--config", "lab/settings.toml"])[0]["objects"][0];
        assert_eq!((&object["class"], &object["moments"]["m00"]), (&json!("é"), &json!(255)));
        assert_eq!(object["bearing"], json!([std::f64::consts::FRAC_PI_4, 0.0]));
    }
}

#[test]
fn later_settings_win() {
    let desk = Desk::new();
    desk.write("dot.pgm", pgm(5));
    desk.write("c.toml", "[class.a]\nmin_area = 2\n");
    let found =
        |overrides: &[&str]| each(&desk.analyze(&[&["dot.pgm", "--config=c.toml"], overrides].concat()), "/found");
    assert_eq!(found(&[]), json!([0]));
    assert_eq!(found(&["--set=class.a.min_area=3", "--set=class.a.min_area=1", "--set=class.a.min=80%"]), json!([1]));
}

#[test]
fn mistakes_get_their_file_line_and_remedy() {
    let desk = Desk::new();
    desk.write("lens.yaml", LENS.replace("4, 0, 1", "4,5, 0, 1"));
    for (text, advice) in [
        ("[class.a]\nmin_aera = 3", "did you mean \"min_area\""),
        ("\n[trak]", "did you mean \"track\""),
        ("[compute]\nwait = 'blok'", "did you mean \"block\""),
        ("[source]\nfps = 29,97", "with a point"),
        ("[source]\nfps = '29,97'", "with a point"),
        ("[class.a]\nmin = 12.5%", "in quotes"),
        ("[source]\nfps =\u{a0}30", "no-break space"),
        ("[class.a]\nmin = 9\nmax = 8", "above max"),
        ("[track]\nmax_distance = nan", "must be from"),
        ("[track]\nmax_gap = -1", "whole number"),
        ("[calibration]\nhomography = [1, 0, 0]", "a list of 9"),
        ("[calibration]\nhomography = [1, 1, 0, 1, 1, 0, 0, 0, 1]", "invertible"),
        ("[calibration]\nfile = 'absent.yaml'", "absent.yaml"),
        ("[calibration]\nfile = 'lens.yaml'", "lens.yaml:4: K has a comma"),
    ] {
        desk.write("c.toml", text);
        assert_refused(&desk.run("check", &["c.toml"]), 2, &["c.toml:2:", advice]);
    }
    assert_refused(&desk.run("check", &["/dev/zero"]), 2, &["1 MiB"]);
}

#[test]
fn settings_that_do_not_suit_the_frames_are_refused() {
    let desk = Desk::new();
    desk.write("dot.pgm", pgm(5));
    desk.write("square.yaml", LENS.replace("height: 8", "height: 16"));
    for (setting, cause) in [("detect.roi=[9,0,9,9]", "16x8"), ("calibration.file=square.yaml", "aspect ratio")] {
        assert_refused(&desk.run("check", &["--set", setting, "--against", "dot.pgm"]), 2, &[cause]);
        assert_refused(&desk.run("analyze", &["--set", setting, "dot.pgm"]), 2, &[cause]);
    }
}

#[test]
fn a_name_may_hold_an_equals_sign_and_a_path_may_look_like_a_number() {
    let desk = Desk::new();
    for folder in ["2024", "007", "1.50", "true"] {
        desk.write(&format!("{folder}/dot.pgm"), pgm(5));
        let frames = desk.analyze(&["--set", &format!("source.input={folder}"), "--set", "class.'a=b'.min = 9"]);
        assert_eq!(each(&frames, "/objects/0/class"), json!(["a=b"]));
    }
}
