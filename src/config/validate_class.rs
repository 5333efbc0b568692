//! The rules of a `[class.*]` table.

use super::mistake::Mistake;
use super::validate::in_range;
use crate::backend::ClassKind::{self, Background, Brightness, Color, Local};
use crate::backend::{ClassSettings, Level, Threshold};
use crate::frame::MAX_SIDE;
use std::fmt::{Debug, Display};
use std::ops::RangeInclusive;

const MAX_NAME_CHARS: usize = 64;
/// The frames of a median are all held in memory.
const MAX_MEDIAN_FRAMES: u32 = 99;

pub fn check(name: &str, class: &ClassSettings) -> Result<(), Mistake> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(Mistake::new(&[], format!("needs a name of 1 to {MAX_NAME_CHARS} printable characters")));
    }
    keys_suit_kind(class)?;
    levels(class)?;
    color(class)?;
    class.learn_rate.map_or(Ok(()), |rate| in_range("learn_rate", rate, 0.0..=1.0))?;
    class.median_frames.map_or(Ok(()), |frames| in_range("median_frames", frames, 1..=MAX_MEDIAN_FRAMES))?;
    class.median_step.map_or(Ok(()), |step| in_range("median_step", step, 1..=1_000_000))?;
    if let Some(window) = class.window {
        in_range("window", window, 3..=ClassSettings::MAX_WINDOW)?;
        if window % 2 == 0 {
            return Err(Mistake::new(&["window"], format!("must be odd, to have a centre, not {window}")));
        }
    }
    in_range("open", class.open, 0..=ClassSettings::MAX_RADIUS)?;
    in_range("close", class.close, 0..=ClassSettings::MAX_RADIUS)?;
    bounds("area", Some(class.min_area.max(1)), class.max_area, 1..=u32::MAX)?;
    bounds("aspect", class.min_aspect, class.max_aspect, 0.0..=MAX_SIDE.into())?;
    bounds("fill", class.min_fill, class.max_fill, 0.0..=1.0)
}

fn keys_suit_kind(class: &ClassSettings) -> Result<(), Mistake> {
    let keys: [(&str, bool, &[ClassKind]); _] = [
        ("hue", class.hue.is_some(), &[Color]),
        ("saturation", class.saturation.is_some(), &[Color]),
        ("value", class.value.is_some(), &[Color]),
        ("reference", class.reference.is_some(), &[Background]),
        ("learn_rate", class.learn_rate.is_some(), &[Background]),
        ("median_frames", class.median_frames.is_some(), &[Background]),
        ("median_step", class.median_step.is_some(), &[Background]),
        ("window", class.window.is_some(), &[Local]),
        ("polarity", class.polarity.is_some(), &[Background, Local]),
        ("min", class.min.is_some(), &[Brightness, Background, Local]),
        ("max", class.max.is_some(), &[Brightness, Background, Local]),
        ("baseline", class.baseline.is_some_and(|baseline| baseline.at(u16::MAX) > 0), &[Brightness, Color]),
    ];
    let Some((key, _, kinds)) = keys.iter().find(|(_, is_set, kinds)| *is_set && !kinds.contains(&class.kind)) else {
        return Ok(());
    };
    let kinds: Vec<_> = kinds.iter().map(|kind| format!("{:?}", kind.name())).collect();
    Err(Mistake::new(&[key], format!("does not apply to kind {:?}, only to {}", class.kind.name(), kinds.join(" or "))))
}

fn levels(class: &ClassSettings) -> Result<(), Mistake> {
    match (class.min, class.max) {
        (Some(Threshold::Otsu), _) if class.kind != Brightness => {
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

fn color(class: &ClassSettings) -> Result<(), Mistake> {
    class.hue.into_iter().flatten().try_for_each(|degrees| in_range("hue", degrees, 0.0..=360.0))?;
    for (key, range) in [("saturation", class.saturation), ("value", class.value)] {
        let Some([low, high]) = range else { continue };
        [low, high].into_iter().try_for_each(|percent| in_range(key, percent, 0.0..=100.0))?;
        if low > high {
            return Err(Mistake::new(&[key], format!("must give its lower bound first, not [{low}, {high}]")));
        }
    }
    Ok(())
}

/// Checks the keys `min_{what}` and `max_{what}`.
fn bounds<T>(what: &str, min: Option<T>, max: Option<T>, range: RangeInclusive<T>) -> Result<(), Mistake>
where
    T: Copy + PartialOrd + Debug + Display,
{
    let (min_key, max_key) = (format!("min_{what}"), format!("max_{what}"));
    min.map_or(Ok(()), |min| in_range(&min_key, min, range.clone()))?;
    max.map_or(Ok(()), |max| in_range(&max_key, max, range))?;
    match min.zip(max) {
        Some((min, max)) if min > max => Err(Mistake::new(&[&min_key], format!("({min}) is above {max_key} ({max})"))),
        _ => Ok(()),
    }
}
