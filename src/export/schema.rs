//! JSON Schemas in the few words that Foxglove and Lichtblick know.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// `example` names the members of maps, such as a frame's zones.
pub fn of<T: JsonSchema>(example: &Value) -> Vec<u8> {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    plain(generator.into_root_schema_for::<T>().as_value(), example).unwrap_or_default().to_string().into_bytes()
}

/// Viewers refuse a whole topic for a choice of types, a list of lists or an object without `properties`.
fn plain(schema: &Value, example: &Value) -> Option<Value> {
    let mut result = match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(choices) => choices.iter().find_map(|choice| plain(choice, example))?,
        None => match schema["type"].as_str().or(schema["type"][0].as_str())? {
            "null" => return None,
            "object" => json!({"type": "object", "properties": properties(schema, example)}),
            "array" => {
                let items = plain(&schema["items"], &example[0]).filter(|items| items["type"] != "array")?;
                json!({"type": "array", "items": items})
            }
            scalar => json!({"type": scalar}),
        },
    };
    if let Some(description) = schema.get("description") {
        result["description"] = description.clone();
    }
    Some(result)
}

fn properties(schema: &Value, example: &Value) -> Map<String, Value> {
    let seen = example.as_object().into_iter().flatten().map(|(name, _)| (name, &schema["additionalProperties"]));
    let declared = schema["properties"].as_object().into_iter().flatten();
    seen.chain(declared).filter_map(|(name, member)| Some((name.clone(), plain(member, &example[name])?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn options_and_maps_become_plain_and_lists_of_lists_are_left_out() {
        #[derive(JsonSchema)]
        #[expect(dead_code, reason = "it is only described")]
        struct Sample {
            maybe: Option<[f64; 2]>,
            by_name: BTreeMap<String, u8>,
            rows: Vec<[u8; 2]>,
        }
        let schema: Value = serde_json::from_slice(&of::<Sample>(&json!({"by_name": {"a": 1}, "more": 2}))).unwrap();
        let expected = json!({
            "maybe": {"type": "array", "items": {"type": "number"}},
            "by_name": {"type": "object", "properties": {"a": {"type": "integer"}}},
        });
        assert_eq!(schema["properties"], expected);
    }
}
