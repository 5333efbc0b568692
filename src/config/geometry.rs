//! The rules of `[calibration]` and `[body.*]` that their schema cannot state.

use super::mistake::Mistake;
use super::values::Config;
use crate::backend::DEFAULT_CLASS;
use crate::bodies::{self, BodySettings, MAX_BODIES};
use crate::calibration::NEEDS_LENS;
use crate::text::spelling::suggestion;

const MAX_NAME_CHARS: usize = 64;

pub fn check(config: &Config) -> Result<(), Mistake> {
    config.calibration.check().map_err(|it| Mistake::new(&["calibration", it.key], it.complaint))?;
    if config.body.len() > MAX_BODIES {
        return Err(Mistake::new(
            &["body"],
            format!("has {} bodies, and the limit is {MAX_BODIES}", config.body.len()),
        ));
    }
    let check =
        |(name, settings): (&String, _)| body(name, settings, config).map_err(|it| it.within(name).within("body"));
    config.body.iter().try_for_each(check)
}

fn body(name: &str, body: &BodySettings, config: &Config) -> Result<(), Mistake> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(Mistake::new(&[], format!("needs a name of 1 to {MAX_NAME_CHARS} printable characters")));
    }
    bodies::check(body).map_err(|it| Mistake::new(&[it.key], it.complaint))?;
    let classes = Vec::from_iter(config.class.keys().map(String::as_str));
    let classes = if classes.is_empty() { &[DEFAULT_CLASS] } else { &classes[..] };
    let class = match (body.class.as_deref(), classes) {
        (None, &[only]) => only,
        (None, _) => return Err(Mistake::new(&["class"], format!("must be set to one of {classes:?}"))),
        (Some(class), _) if classes.contains(&class) => class,
        (Some(class), _) => {
            return Err(Mistake::new(&["class"], format!("cannot be {class:?}; {}", suggestion(class, classes))));
        }
    };
    if let Some(class) = config.class.get(class).filter(|_| body.markers.is_some())
        && (!class.split || class.count.unwrap_or(config.detect.max_objects) < 4)
    {
        let complaint =
            "must be seen as four objects or more, which the class's split or count, or detect.max_objects, rules out";
        return Err(Mistake::new(&["markers"], complaint));
    }
    if config.calibration.has_lens() { Ok(()) } else { Err(Mistake::new(&[], NEEDS_LENS)) }
}
