//! USB cameras that udev cannot tell apart.

use super::models::webcam;
use super::*;
use crate::source::v4l2::list;
use std::path::PathBuf;

fn pair(labels: [&str; 2], toml: &str) -> Bench {
    let bench = Bench::empty(toml);
    for (number, label) in (0..).zip(labels) {
        bench.machine.plug(number, Script { usb_label: Some(label.into()), ..webcam(&format!("port-{number}")) });
    }
    bench
}

#[test]
fn the_daemon_warns_only_of_a_link_that_twins_share() {
    let warning = "same model and serial number as /dev/video1, so a path in /dev/v4l/by-id may lead to either; \
                   use /dev/v4l/by-path/port-0";
    for (labels, input, warns) in [
        (["cam", "cam"], "by-id/cam", true),
        (["cam", "cam"], "by-path/port-0", false),
        (["cam_A1", "cam_A2"], "by-id/cam_A1", false),
    ] {
        let mut bench = pair(labels, &format!("input = '/dev/v4l/{input}'"));
        bench.frame();
        assert_eq!(bench.log().contains(warning), warns, "{}", bench.log());
    }
}

#[test]
fn the_list_offers_twins_only_by_their_ports() {
    let twins = list::cameras(&*pair(["cam", "cam"], "").machine);
    for (camera, path) in twins.iter().zip(["/dev/v4l/by-path/port-0", "/dev/v4l/by-path/port-1"]) {
        assert_eq!(camera.stable_paths, [PathBuf::from(path)]);
        assert_says(camera.warning.as_ref().unwrap(), path);
    }
    let others = list::cameras(&*pair(["cam_A1", "cam_A2"], "").machine);
    assert_eq!(others.iter().map(|it| (it.stable_paths.len(), &it.warning)).collect::<Vec<_>>(), [(2, &None); 2]);
}
