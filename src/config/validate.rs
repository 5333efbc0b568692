//! The rules of settings that their schema cannot state. What depends on the frames is left to the plan.

use super::geometry;
use super::mistake::Mistake;
use super::values::Config;
use crate::backend::{ClassKind, ClassSettings, DetectSettings, Level, MAX_CLASSES, Prominence, Separation, Threshold};
use crate::frame::MAX_SIDE;
use crate::source::SourceSettings;
use crate::source::v4l2::Fourcc;
use std::fmt::Display;

const MAX_NAME_CHARS: usize = 64;

pub fn check(config: &Config) -> Result<(), Mistake> {
    source(&config.source).map_err(|mistake| mistake.within("source"))?;
    detect(&config.detect).map_err(|mistake| mistake.within("detect"))?;
    if config.class.len() > MAX_CLASSES {
        let complaint = format!("has {} classes, and the limit is {MAX_CLASSES}", config.class.len());
        return Err(Mistake::new(&["class"], complaint));
    }
    for (name, settings) in &config.class {
        let checked = class(name, settings).and_then(|()| count(settings, &config.detect));
        let checked = checked.and_then(|()| separation(settings, config.track.enabled || config.has_borders()));
        checked.map_err(|mistake| mistake.within(name).within("class"))?;
    }
    if let Some(name) = &config.output.camera {
        printable_name(name).map_err(|mistake| mistake.within("camera").within("output"))?;
    }
    super::borders::check(config)?;
    geometry::check(config)
}

fn source(source: &SourceSettings) -> Result<(), Mistake> {
    if source.input.as_ref().is_some_and(|input| input.as_os_str().is_empty()) {
        return Err(Mistake::new(&["input"], "is empty; leave it out to use the first camera"));
    }
    if let Some(format) = &source.format {
        Fourcc::parse(format).map_err(|unreadable| Mistake::new(&["format"], unreadable.to_string()))?;
    }
    if let Some((bits, shift)) = source.bits.zip(source.bit_shift).filter(|(bits, shift)| bits + shift > 16) {
        return Err(Mistake::new(&["bit_shift"], format!("can be at most {} for {bits} bits, not {shift}", 16 - bits)));
    }
    if source.scale.is_some_and(|scale| !scale.is_normal()) {
        return Err(Mistake::new(&["scale"], "must be a finite number other than 0"));
    }
    if source.offset.is_some_and(|offset| !offset.is_finite()) {
        return Err(Mistake::new(&["offset"], "must be a finite number"));
    }
    Ok(())
}

fn detect(detect: &DetectSettings) -> Result<(), Mistake> {
    let fits = |start: u32, length: u32| length > 0 && start.saturating_add(length) <= MAX_SIDE;
    if let Some(roi @ [x, y, width, height]) = detect.roi
        && !(fits(x, width) && fits(y, height))
    {
        let complaint = format!("must be the x, y, width and height of a region of the frame, not {roi:?}");
        return Err(Mistake::new(&["roi"], complaint));
    }
    Ok(())
}

pub fn printable_name(name: &str) -> Result<(), Mistake> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(Mistake::new(&[], format!("needs a name of 1 to {MAX_NAME_CHARS} printable characters")));
    }
    Ok(())
}

fn class(name: &str, class: &ClassSettings) -> Result<(), Mistake> {
    printable_name(name)?;
    levels(class)?;
    if class.protect == Some(true) && class.learn_rate.is_none_or(|rate| rate == 0.0) {
        return Err(Mistake::new(&["protect"], "needs a learn_rate (0) above 0: a frozen background takes in nothing"));
    }
    for (key, range) in [("saturation", class.saturation), ("value", class.value)] {
        if let Some([low, high]) = range.filter(|[low, high]| low > high) {
            return Err(Mistake::new(&[key], format!("must give its lower bound first, not [{low}, {high}]")));
        }
    }
    if let Some(window) = class.window.filter(|window| window % 2 == 0) {
        return Err(Mistake::new(&["window"], format!("must be odd, to have a centre, not {window}")));
    }
    in_order("area", Some(class.min_area), class.max_area)?;
    in_order("aspect", class.min_aspect, class.max_aspect)?;
    in_order("elongation", class.min_elongation, class.max_elongation)?;
    in_order("solidity", class.min_solidity, class.max_solidity)?;
    in_order("circularity", class.min_circularity, class.max_circularity)?;
    in_order("fill", class.min_fill, class.max_fill)
}

fn separation(class: &ClassSettings, is_tracking: bool) -> Result<(), Mistake> {
    const WHOLE: &str = "contradicts split = false, which makes one object of all matching pixels";
    let (key, complaint) = match (class.separate, class.prominence) {
        (Separation::None, _) if !class.split && class.group.is_some() => ("group", WHOLE),
        (Separation::Shape | Separation::Peaks | Separation::Tracks, _) if !class.split => ("separate", WHOLE),
        (Separation::Tracks, _) if !is_tracking => ("separate", "can be \"tracks\" only with track.enabled = true"),
        (Separation::None | Separation::Tracks, Some(_)) => ("prominence", "needs separate = \"shape\" or \"peaks\""),
        (Separation::Shape, Some(Prominence::Sigmas(_))) => {
            ("prominence", "is in pixels with separate = \"shape\", not in sigma")
        }
        _ => return Ok(()),
    };
    Err(Mistake::new(&[key], complaint))
}

fn count(class: &ClassSettings, detect: &DetectSettings) -> Result<(), Mistake> {
    let complaint = match class.count {
        Some(count @ 2..) if !class.split => {
            format!("({count}) cannot be met with split = false, which gives one object")
        }
        Some(count) if count > detect.max_objects => {
            format!("({count}) is above detect.max_objects ({})", detect.max_objects)
        }
        _ => return Ok(()),
    };
    Err(Mistake::new(&["count"], complaint))
}

fn levels(class: &ClassSettings) -> Result<(), Mistake> {
    match (class.min, class.max) {
        (Some(Threshold::Otsu), _) if class.kind != ClassKind::Brightness => {
            Err(Mistake::new(&["min"], "can be \"otsu\" only for kind \"brightness\""))
        }
        (Some(Threshold::Fixed(min)), Some(max)) if is_above(min, max) => {
            Err(Mistake::new(&["min"], format!("({min}) is above max ({max})")))
        }
        _ => Ok(()),
    }
}

/// Levels in different units cannot be compared until the frames' depth is known.
fn is_above(a: Level, b: Level) -> bool {
    match (a, b) {
        (Level::Sample(a), Level::Sample(b)) => a > b,
        (Level::Percent(a), Level::Percent(b)) => a > b,
        _ => false,
    }
}

/// Checks the keys `min_{what}` and `max_{what}`.
fn in_order<T: PartialOrd + Display>(what: &str, min: Option<T>, max: Option<T>) -> Result<(), Mistake> {
    match min.zip(max).filter(|(min, max)| min > max) {
        Some((min, max)) => {
            Err(Mistake::new(&[&format!("min_{what}")], format!("({min}) is above max_{what} ({max})")))
        }
        None => Ok(()),
    }
}
