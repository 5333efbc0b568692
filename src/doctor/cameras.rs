//! The cameras, and whether the configured input is there.

use super::{Finding, access};
use crate::source::v4l2::{self, CameraInfo, Capabilities};
use crate::source::{self, RESERVED_INPUTS, SourceSettings};
use std::path::Path;

pub fn examine(settings: &SourceSettings, report: &mut dyn FnMut(Finding)) {
    let cameras = v4l2::cameras();
    let input = settings.input.as_deref();
    let chosen = choose(&cameras, input);
    for camera in &cameras {
        report(describe(camera).serious_if(chosen.is_some_and(|chosen| chosen.path == camera.path)));
    }
    let Some(camera) = chosen else { return report(without_camera(input)) };
    report(Finding::ok("input", camera.path.display()));
    access::examine("the camera", [camera.path.as_path()]).into_iter().for_each(report);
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
