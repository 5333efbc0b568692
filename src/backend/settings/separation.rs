//! How touching objects are cut apart.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Separation {
    None,
    Shape,
    Peaks,
    Tracks,
}

/// How far a peak must rise above its saddle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prominence {
    /// In pixels of distance, or in sample units.
    Fixed(f64),
    Sigmas(f64),
}

/// Reads a multiple of the noise, such as `3.5 sigma` or `3.5σ`.
pub fn sigmas(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let multiple = ["sigmas", "sigma", "σ"].iter().find_map(|unit| text.strip_suffix(unit))?;
    multiple.trim().parse().ok().filter(|multiple: &f64| multiple.is_finite())
}

impl Serialize for Prominence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Fixed(rise) => serializer.serialize_f64(rise),
            Self::Sigmas(multiple) => serializer.collect_str(&format_args!("{multiple} sigma")),
        }
    }
}

impl<'de> Deserialize<'de> for Prominence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = serde_json::Value::deserialize(deserializer)?;
        let read = match written.as_str() {
            Some(text) => sigmas(text).map(Self::Sigmas).or(text.trim().parse().ok().map(Self::Fixed)),
            None => written.as_f64().map(Self::Fixed),
        };
        read.filter(|(Self::Fixed(rise) | Self::Sigmas(rise))| (0.0..=65_535.0).contains(rise)).ok_or_else(|| {
            de::Error::custom(format!(
                "must be a number from 0 to 65535, or a multiple such as \"2 sigma\", not {written}"
            ))
        })
    }
}

impl JsonSchema for Prominence {
    fn schema_name() -> Cow<'static, str> {
        "Prominence".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [
            {"type": "number", "minimum": 0, "maximum": 65_535},
            {"type": "string", "pattern": "^[0-9.]+ ?(sigma|σ)$"},
        ]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prominence_is_a_number_or_a_multiple_of_the_noise() {
        let read = |json| serde_json::from_str::<Prominence>(json).ok();
        for json in [r#""2.5 sigma""#, r#"" 2.5σ""#, r#""2.5 Sigmas""#] {
            assert_eq!(read(json), Some(Prominence::Sigmas(2.5)));
        }
        assert_eq!([read("3"), read(r#""3""#)], [Some(Prominence::Fixed(3.0)); 2]);
        assert_eq!(["-1", r#""nan""#, r#""sigma""#, r#""-2 sigma""#, r#""5%""#, "true"].map(read), [None; 6]);
    }
}
