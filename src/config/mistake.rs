//! What is wrong with one setting, in words that say how to mend it.

use super::key::Key;
use crate::text::spelling::{DECIMAL_COMMA, is_comma_in_number, suggestion};
use serde::de::{self, Expected, Unexpected};
use std::fmt;

const UNKNOWN_KEY: &str = "is not a setting";
/// Of a longer key or complaint, only this many bytes at each end are shown.
const SHOWN_BYTES: usize = 400;

/// A wrong call or configuration, which ends a command with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

#[derive(Debug, thiserror::Error)]
#[error("{} {}", abridged(&key.to_string()), abridged(complaint))]
pub struct Mistake {
    pub key: Key,
    /// Reads on from the key: "must be …".
    pub complaint: String,
}

impl Mistake {
    pub fn new(key: &[&str], complaint: impl Into<String>) -> Self {
        Self { key: Key::new(key), complaint: complaint.into() }
    }

    pub fn is_unknown_key(&self) -> bool {
        self.complaint.starts_with(UNKNOWN_KEY)
    }

    /// The same mistake, as seen from the table above.
    pub fn within(mut self, name: &str) -> Self {
        self.key.0.insert(0, name.to_owned());
        self
    }
}

impl de::Error for Mistake {
    fn custom<T: fmt::Display>(complaint: T) -> Self {
        Self::new(&[], complaint.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let (found, expected) = (plain_value(found), plain_type(expected));
        let comma = found.match_indices(',').any(|(at, _)| is_comma_in_number(&found, at));
        let hint = if comma && expected.contains("number") { format!("; {DECIMAL_COMMA}") } else { String::new() };
        Self::custom(format!("must be {expected}, not {found}{hint}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::custom(format!("must be {}, not a list of {length}", plain_type(expected)))
    }

    fn unknown_variant(found: &str, choices: &'static [&'static str]) -> Self {
        Self::custom(format!("cannot be {found:?}; {}", suggestion(found, choices)))
    }

    fn unknown_field(found: &str, choices: &'static [&'static str]) -> Self {
        Self::new(&[found], format!("{UNKNOWN_KEY}; {}", suggestion(found, choices)))
    }
}

fn abridged(text: &str) -> String {
    let head = text.floor_char_boundary(SHOWN_BYTES);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(SHOWN_BYTES));
    if head < tail { format!("{}…{}", &text[..head], &text[tail..]) } else { text.to_owned() }
}

fn plain_value(found: Unexpected<'_>) -> String {
    match found {
        Unexpected::Bool(value) => value.to_string(),
        Unexpected::Signed(value) => value.to_string(),
        Unexpected::Float(value) => format!("{value:?}"),
        Unexpected::Str(value) => format!("{value:?}"),
        Unexpected::Seq => "a list".to_owned(),
        Unexpected::Map => "a table".to_owned(),
        other => other.to_string(),
    }
}

/// Serde describes what it expected in Rust's terms.
fn plain_type(expected: &dyn Expected) -> String {
    let expected = expected.to_string();
    if let Some(length) = expected.strip_prefix("an array of length ") {
        return format!("a list of {length} in brackets");
    }
    let plain = match expected.as_str() {
        "u32" => "a whole number from 0 to 4294967295",
        "usize" => "a whole number, 0 or more",
        "i64" => "a whole number",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a string" | "path string" => "text in quotes",
        "a sequence" => "a list in brackets",
        "a map" => "a table",
        other if other.starts_with("struct ") => "a table",
        other => other,
    };
    plain.to_owned()
}
