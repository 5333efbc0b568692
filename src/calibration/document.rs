//! Reads YAML as a flat list of values, each with the keys that lead to it and its line.
//!
//! A matrix may be a list, a list of rows, or a table with a `data` list, and all read the same here.

use yaml_rust2::parser::{Event, Parser};

/// Calibrations nest three deep.
const MAX_DEPTH: usize = 16;
const MAX_KEY_CHARS: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct FileError {
    pub line: Option<usize>,
    pub cause: String,
}

pub struct Scalar {
    /// The top-level key that it is under, as written.
    pub name: String,
    /// The innermost key, if that is another.
    pub part: Option<String>,
    pub text: String,
    pub line: usize,
}

enum Open {
    List,
    /// With the key whose value is being read.
    Table(Option<String>),
}

/// The values of the first document.
pub fn parse(text: &str) -> Result<Vec<Scalar>, FileError> {
    // OpenCV's `%YAML:1.0` is not a valid directive, and older releases omit the `---` after it.
    let text = if text.trim_start().starts_with("%YAML") { text.replacen('%', "#", 1) } else { text.to_owned() };
    // Editors and web pages bring in tabs and no-break spaces, which YAML does not count as spaces.
    let text = text.replace(['\t', '\u{a0}'], " ");
    let mut parser = Parser::new_from_str(&text);
    let (mut open, mut scalars) = (Vec::new(), Vec::new());
    loop {
        let (event, mark) = parser.next_token().map_err(|error| FileError {
            line: Some(error.marker().line()),
            cause: format!("it is not valid YAML: {}", error.info()),
        })?;
        match (event, open.last_mut()) {
            (Event::DocumentEnd | Event::StreamEnd, _) => return Ok(scalars),
            (Event::Scalar(key, ..), Some(Open::Table(unread @ None))) => {
                *unread = Some(key.chars().take(MAX_KEY_CHARS).collect());
                continue;
            }
            (Event::Scalar(text, ..), _) => {
                let mut keys =
                    open.iter().filter_map(|open| if let Open::Table(key) = open { key.as_ref() } else { None });
                if let Some(name) = keys.next().cloned() {
                    scalars.push(Scalar { name, part: keys.next_back().cloned(), text, line: mark.line() });
                }
            }
            (Event::SequenceStart(..), _) => open.push(Open::List),
            (Event::MappingStart(..), _) => open.push(Open::Table(None)),
            (Event::SequenceEnd | Event::MappingEnd, _) => drop(open.pop()),
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Err(FileError { line: Some(mark.line()), cause: format!("it nests more than {MAX_DEPTH} deep") });
        }
        if let Some(Open::Table(key)) = open.last_mut() {
            *key = None;
        }
    }
}
