//! The cameras, and whether the configured input is there.

use super::access;
use super::finding::Finding;
use crate::source::v4l2::{self, BY_PATH, CameraInfo, Capabilities};
use crate::source::{self, RESERVED_INPUTS};
use std::path::Path;

/// A value of `source.input`.
#[derive(Clone, Copy, Default)]
pub struct Input<'a> {
    pub path: Option<&'a Path>,
    /// A daemon is streaming it, though perhaps from another folder or container than this command sees.
    pub is_read: bool,
}

pub fn examine(inputs: &[Input], report: &mut dyn FnMut(Finding)) {
    examine_among(&v4l2::cameras(), inputs, report);
}

fn examine_among(cameras: &[CameraInfo], inputs: &[Input], report: &mut dyn FnMut(Finding)) {
    let chosen = Vec::from_iter(inputs.iter().map(|input| choose(cameras, input.path)));
    let go_by_port = inputs.iter().all(|input| input.path.is_some_and(|it| it.starts_with(BY_PATH)));
    for camera in cameras {
        report(describe(camera).serious_if(chosen.iter().flatten().any(|chosen| chosen.path == camera.path)));
        if let Some(warning) = camera.warning.as_ref().filter(|_| !go_by_port) {
            let remedy = format!("set source.input to a path in {BY_PATH}, and keep each camera in its port");
            report(Finding::warning("camera", format!("{}: {warning}", camera.path.display()), remedy));
        }
    }
    for (input, camera) in inputs.iter().zip(chosen) {
        match camera {
            Some(camera) => examine_chosen(camera, report),
            None if input.is_read => {
                let name = input.path.unwrap_or(Path::new("the first camera")).display();
                report(Finding::ok("input", format!("{name}, which the daemon is reading")));
            }
            None => report(without_camera(input.path)),
        }
    }
}

fn examine_chosen(camera: &CameraInfo, report: &mut dyn FnMut(Finding)) {
    report(Finding::ok("input", camera.path.display()));
    if let Some(channel) = camera.capture_channel.filter(|channel| !channel.exists()) {
        let detail = format!("{} is missing, so the camera will give no frames", channel.display());
        report(Finding::problem("permissions", detail, "give the container each /dev/capture-vi-channel* node"));
    }
    let nodes = [camera.path.as_path()].into_iter().chain(camera.capture_channel);
    access::examine("the camera", nodes).into_iter().for_each(report);
}

/// With no input named, the daemon takes the first camera that opens.
fn choose<'a>(cameras: &'a [CameraInfo], input: Option<&Path>) -> Option<&'a CameraInfo> {
    let Some(input) = input else { return cameras.iter().min_by_key(|camera| camera.error.is_some()) };
    let node = input.canonicalize().ok()?;
    cameras.iter().find(|camera| camera.path == node)
}

fn describe(camera: &CameraInfo) -> Finding {
    if let Some(error) = &camera.error {
        return Finding::problem("camera", error, "solve any problem with permissions, else plug it in again");
    }
    let Capabilities { name, driver, .. } = &camera.capabilities;
    let name = format!("{}: {name} ({driver})", camera.path.display());
    match camera.modes.iter().filter(|mode| mode.fourcc.is_readable()).count() {
        0 => {
            let remedy = "convert its frames to Y4M with GStreamer, and pipe them in with source.input = \"-\"";
            Finding::problem("camera", format!("{name} offers no format that centroidd reads"), remedy)
        }
        modes => Finding::ok("camera", format!("{name}, usable modes: {modes}")),
    }
}

fn without_camera(input: Option<&Path>) -> Finding {
    let Some(input) = input else {
        let remedy = "connect one (a CSI camera, with the power off), or name a file or \"demo\" in source.input";
        return Finding::problem("input", "no camera is connected", remedy);
    };
    if source::is_camera(input) {
        let remedy = "connect it, or set source.input to a path that `centroidd cameras` lists";
        return Finding::problem("input", format!("{} is not a connected camera", input.display()), remedy);
    }
    let is_reserved = RESERVED_INPUTS.iter().any(|reserved| input == *reserved);
    match input.metadata() {
        Err(error) if !is_reserved => {
            Finding::problem("input", format!("{}: {error}", input.display()), "correct source.input")
        }
        _ => Finding::ok("input", format!("{}, which needs no camera", input.display())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::finding::Verdict;

    fn findings(camera: CameraInfo, input: Option<&str>, check: &str, verdict: Verdict) -> Vec<String> {
        let mut findings = Vec::new();
        examine_among(&[camera], &[Input { path: input.map(Path::new), is_read: false }], &mut |finding| {
            findings.push(finding)
        });
        findings.into_iter().filter(|it| (it.check, it.verdict) == (check, verdict)).map(|it| it.detail).collect()
    }

    #[test]
    fn a_twin_is_a_warning_unless_the_input_goes_by_port() {
        let warns = |input| {
            let twin = CameraInfo { path: "video2".into(), warning: Some("a twin".into()), ..CameraInfo::default() };
            findings(twin, input, "camera", Verdict::Warning).contains(&"video2: a twin".into())
        };
        assert_eq!([None, Some("/dev/v4l/by-id/a"), Some("/dev/v4l/by-path/a")].map(warns), [true, true, false]);
    }

    #[test]
    fn a_missing_capture_channel_is_a_problem() {
        let problems = |capture_channel| {
            findings(CameraInfo { capture_channel, ..CameraInfo::default() }, None, "permissions", Verdict::Problem)
        };
        assert_eq!(problems(Some(Path::new("absent"))), ["absent is missing, so the camera will give no frames"]);
        assert!(problems(None).is_empty());
    }
}
