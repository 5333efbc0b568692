//! The ranges of settings, and the rules between them. What depends on the frames is left to the plan.

use super::mistake::Mistake;
use super::{Config, validate_class};
use crate::backend::{DetectSettings, MAX_CLASSES, MAX_OBJECTS};
use crate::calibration;
use crate::frame::MAX_SIDE;
use crate::source::SourceSettings;
use crate::source::v4l2::Fourcc;
use std::fmt::Debug;
use std::ops::RangeInclusive;

const FPS: RangeInclusive<f64> = 0.001..=1_000_000.0;
const GATE_PIXELS: RangeInclusive<f64> = 0.001..=1_000_000.0;
const MAX_QUEUE: usize = 64;
const MAX_THREADS: usize = 64;

pub fn check(config: &Config) -> Result<(), Mistake> {
    source(&config.source).map_err(|mistake| mistake.within("source"))?;
    in_range("threads", config.compute.threads, 1..=MAX_THREADS).map_err(|mistake| mistake.within("compute"))?;
    detect(&config.detect).map_err(|mistake| mistake.within("detect"))?;
    if config.class.len() > MAX_CLASSES {
        let complaint = format!("has {} classes, and the limit is {MAX_CLASSES}", config.class.len());
        return Err(Mistake::new(&["class"], complaint));
    }
    for (name, settings) in &config.class {
        validate_class::check(name, settings).map_err(|mistake| mistake.within(name).within("class"))?;
    }
    in_range("max_distance", config.track.max_distance, GATE_PIXELS).map_err(|mistake| mistake.within("track"))?;
    if config.calibration.homography.is_some_and(|matrix| !calibration::is_invertible(&matrix)) {
        return Err(Mistake::new(&["calibration", "homography"], "must be an invertible 3x3 matrix, row by row"));
    }
    Ok(())
}

fn source(source: &SourceSettings) -> Result<(), Mistake> {
    if source.input.as_ref().is_some_and(|input| input.as_os_str().is_empty()) {
        return Err(Mistake::new(&["input"], "is empty; leave it out to use the first camera"));
    }
    for (name, side) in [("width", source.width), ("height", source.height)] {
        side.map_or(Ok(()), |side| in_range(name, side, 1..=MAX_SIDE))?;
    }
    source.fps.map_or(Ok(()), |fps| in_range("fps", fps, FPS))?;
    if let Some(format) = &source.format {
        Fourcc::parse(format).map_err(|unreadable| Mistake::new(&["format"], unreadable.to_string()))?;
    }
    source.bit_shift.map_or(Ok(()), |shift| in_range("bit_shift", shift, 0..=6))?;
    source.stride_align.map_or(Ok(()), |align| in_range("stride_align", align, 1..=4096))?;
    source.stall_ms.map_or(Ok(()), |ms| in_range("stall_ms", ms, 100..=u32::MAX))?;
    in_range("queue", source.queue, 1..=MAX_QUEUE)
}

fn detect(detect: &DetectSettings) -> Result<(), Mistake> {
    let fits = |start: u32, length: u32| length > 0 && start.saturating_add(length) <= MAX_SIDE;
    if let Some(roi @ [x, y, width, height]) = detect.roi
        && !(fits(x, width) && fits(y, height))
    {
        let complaint = format!("must be the x, y, width and height of a region of the frame, not {roi:?}");
        return Err(Mistake::new(&["roi"], complaint));
    }
    in_range("max_objects", detect.max_objects, 1..=MAX_OBJECTS)
}

pub(super) fn in_range<T: PartialOrd + Debug>(name: &str, value: T, range: RangeInclusive<T>) -> Result<(), Mistake> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Mistake::new(&[name], format!("must be from {:?} to {:?}, not {value:?}", range.start(), range.end())))
}
