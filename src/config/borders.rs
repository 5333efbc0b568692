//! The rules of zones and lines.

use super::mistake::Mistake;
use super::validate::printable_name;
use super::values::Config;
use crate::backend::DEFAULT_CLASS;
use crate::counting::{Flaw, MAX_BORDERS, Shape};
use crate::text::spelling::suggestion;

pub fn check(config: &Config) -> Result<(), Mistake> {
    let count = config.zone.len() + config.line.len();
    if count > MAX_BORDERS {
        let table = if config.zone.is_empty() { "line" } else { "zone" };
        return Err(Mistake::new(&[table], format!("makes {count} zones and lines, and the limit is {MAX_BORDERS}")));
    }
    let configured = config.class.keys().map(String::as_str);
    let known: Vec<_> = configured.chain(config.class.is_empty().then_some(DEFAULT_CLASS)).collect();
    let zones = config.zone.iter().map(|(name, zone)| ("zone", name, zone.shape(), &zone.classes));
    let lines = config.line.iter().map(|(name, line)| ("line", name, line.shape(), &line.classes));
    zones.chain(lines).try_for_each(|(table, name, shape, classes)| {
        border(name, shape, classes.as_deref(), &known).map_err(|mistake| mistake.within(name).within(table))
    })
}

fn border(name: &str, shape: Result<Shape, Flaw>, classes: Option<&[String]>, known: &[&str]) -> Result<(), Mistake> {
    printable_name(name)?;
    shape.map_err(|(key, complaint)| Mistake::new(key.as_slice(), complaint))?;
    if classes.is_some_and(<[_]>::is_empty) {
        return Err(Mistake::new(&["classes"], "is empty; leave it out to count every class"));
    }
    match classes.into_iter().flatten().find(|class| !known.contains(&class.as_str())) {
        Some(class) => {
            Err(Mistake::new(&["classes"], format!("names no class {class:?}; {}", suggestion(class, known))))
        }
        None => Ok(()),
    }
}
