//! What each setting declares of itself, in the attributes beside its field: its type, its range and its kinds.

use super::key::Key;
use super::mistake::Mistake;
use super::values::Config;
use serde_json::Value as Schema;
use std::sync::LazyLock;
use toml::{Table, Value};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| schemars::schema_for!(Config).to_value());

/// Whether the setting takes nothing but free text, such as a path.
pub fn is_text(Key(parts): &Key) -> bool {
    let types = &parts.iter().fold(&*SCHEMA, |table, name| member(table, name))["type"];
    types == "string" || types.as_array().is_some_and(|types| types[..] == ["string", "null"])
}

/// Refuses a number outside its range, and a key that is not for its table's `kind`. The types must be right.
pub fn check(table: &Table) -> Result<(), Mistake> {
    check_table(table, &SCHEMA)
}

fn check_table(table: &Table, schema: &Schema) -> Result<(), Mistake> {
    let kind = table.get("kind").and_then(Value::as_str).or(member(schema, "kind")["default"].as_str());
    let kind = kind.unwrap_or_default().trim().to_lowercase();
    table.iter().try_for_each(|(name, value)| {
        let schema = member(schema, name);
        // A baseline of 0 is what the kinds without one have.
        let check_kind = || if name == "baseline" && is_zero(value) { Ok(()) } else { check_kind(&kind, schema) };
        check_kind().and_then(|()| check_value(value, schema)).map_err(|mistake| mistake.within(name))
    })
}

fn check_kind(kind: &str, schema: &Schema) -> Result<(), Mistake> {
    let Some(kinds) = schema["x-kinds"].as_object().filter(|kinds| !kinds.contains_key(kind)) else { return Ok(()) };
    let kinds: Vec<_> = kinds.keys().map(|kind| format!("{kind:?}")).collect();
    Err(Mistake::new(&[], format!("does not apply to kind {kind:?}, only to {}", kinds.join(" or "))))
}

fn check_value(value: &Value, schema: &Schema) -> Result<(), Mistake> {
    let number = match value {
        Value::Table(table) => return check_table(table, schema),
        Value::Array(items) => return items.iter().try_for_each(|item| check_value(item, &schema["items"])),
        Value::Integer(number) => *number as f64,
        Value::Float(number) => *number,
        _ => return Ok(()),
    };
    match schema["minimum"].as_f64().zip(schema["maximum"].as_f64()) {
        Some((least, most)) if !(least..=most).contains(&number) => {
            Err(Mistake::new(&[], format!("must be from {least} to {most}, not {value}")))
        }
        _ => Ok(()),
    }
}

fn is_zero(level: &Value) -> bool {
    level.to_string().trim_matches(['"', '%', ' ']).parse() == Ok(0.0)
}

/// The schema of what `table` holds under `name`, which is `null` if it holds no such thing.
fn member<'a>(table: &'a Schema, name: &str) -> &'a Schema {
    let table = table["$ref"].as_str().and_then(|place| SCHEMA.pointer(&place[1..])).unwrap_or(table);
    table["properties"].get(name).unwrap_or(&table["additionalProperties"])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(text: &str) -> Option<String> {
        check(&text.parse().unwrap()).err().map(|mistake| mistake.to_string())
    }

    #[test]
    fn ranges_are_inclusive_and_reach_into_classes_and_lists() {
        assert_eq!(complaint("compute.threads = 64\nclass.a = {kind = 'color', hue = [0, 360.0]}"), None);
        assert_eq!(complaint("compute.threads = 65").unwrap(), "compute.threads must be from 1 to 64, not 65");
        assert_eq!(complaint("class.a.open = 32").unwrap(), "class.a.open must be from 0 to 31, not 32");
        let hue = complaint("class.a = {kind = 'Color', hue = [0, 360.5]}");
        assert_eq!(hue.unwrap(), "class.a.hue must be from 0 to 360, not 360.5");
        assert!(complaint("track.max_distance = nan").is_some());
    }

    #[test]
    fn a_key_of_another_kind_is_named() {
        let message = complaint("class.a.window = 5").unwrap();
        assert_eq!(message, "class.a.window does not apply to kind \"brightness\", only to \"local\"");
        assert!(complaint("class.a = {kind = 'local', baseline = 1}").is_some());
        assert_eq!(complaint("class.a = {kind = 'local', baseline = '0%'}"), None);
    }

    #[test]
    fn only_paths_and_names_are_text() {
        let is_text = |key| is_text(&Key::parse(key).unwrap());
        assert!(["source.input", "class.7.reference", "socket.control_group"].into_iter().all(is_text));
        assert!(!["class.a.min", "class.a.kind", "source.controls.gain", "source", "no.such"].into_iter().any(is_text));
    }
}
