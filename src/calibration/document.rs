//! Reads YAML, and so JSON, as a tree whose values know their lines.

use yaml_rust2::ScanError;
use yaml_rust2::parser::{Event, Parser};

/// Calibrations nest six deep.
const MAX_DEPTH: usize = 16;
/// A value costs far more memory than its text does.
const MAX_VALUES: usize = 2_000_000;
const MAX_KEY_CHARS: usize = 64;
/// Longer text is no number or name. PhotonVision's files are mostly pictures in Base64.
const MAX_TEXT_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct FileError {
    pub line: Option<usize>,
    pub cause: String,
}

/// A single value, a list or a table.
#[derive(Default)]
pub struct Node {
    /// As written, if it is in a table.
    pub key: Option<String>,
    /// Of a single value.
    pub text: Option<String>,
    pub children: Vec<Node>,
    pub line: usize,
}

/// A single value somewhere under a key. A matrix may be a list, a list of rows, or a table with a `data`
/// list, and all read the same this way.
#[derive(Clone, Copy)]
pub struct Scalar<'a> {
    /// The key that it is under.
    pub name: &'a str,
    /// The innermost key, if that is another.
    pub part: Option<&'a str>,
    pub text: &'a str,
    pub line: usize,
}

impl Node {
    pub fn name(&self) -> &str {
        self.key.as_deref().unwrap_or_default()
    }

    pub fn scalars(&self) -> Vec<Scalar<'_>> {
        let mut scalars = Vec::new();
        self.gather(self.name(), None, &mut scalars);
        scalars
    }

    fn gather<'a>(&'a self, name: &'a str, part: Option<&'a str>, scalars: &mut Vec<Scalar<'a>>) {
        scalars.extend(self.text.as_deref().map(|text| Scalar { name, part, text, line: self.line }));
        self.children.iter().for_each(|child| child.gather(name, child.key.as_deref().or(part), scalars));
    }
}

/// A list or table whose end is still to come.
struct Open {
    node: Node,
    is_table: bool,
    /// The key whose value comes next.
    next_key: Option<String>,
}

/// The first document.
pub fn parse(text: &str) -> Result<Node, FileError> {
    if text.bytes().filter(|byte| matches!(byte, b',' | b'\n' | b'[' | b'{')).count() > MAX_VALUES {
        return Err(FileError { line: None, cause: format!("it has more than {MAX_VALUES} values and lines") });
    }
    let plain = as_plain_yaml(text);
    let mut parser = Parser::new_from_str(&plain);
    let mut open: Vec<Open> = Vec::new();
    let mut root = Node::default();
    loop {
        let (event, mark) = parser.next_token().map_err(|error| syntax_error(text, &error))?;
        let node = Node { line: mark.line(), ..Node::default() };
        let finished = match (event, open.last_mut()) {
            (Event::DocumentEnd | Event::StreamEnd, _) => return Ok(root),
            (Event::Scalar(key, ..), Some(Open { is_table: true, next_key: unread @ None, .. })) => {
                *unread = Some(key.chars().take(MAX_KEY_CHARS).collect());
                continue;
            }
            (Event::Scalar(text, ..), _) => Node { text: Some(text.chars().take(MAX_TEXT_CHARS).collect()), ..node },
            (Event::Alias(_), _) => node,
            (event @ (Event::SequenceStart(..) | Event::MappingStart(..)), _) => {
                if open.len() == MAX_DEPTH {
                    let cause = format!("it nests more than {MAX_DEPTH} deep");
                    return Err(FileError { line: Some(node.line), cause });
                }
                open.push(Open { node, is_table: matches!(event, Event::MappingStart(..)), next_key: None });
                continue;
            }
            (Event::SequenceEnd | Event::MappingEnd, _) => open.pop().map_or(node, |closed| closed.node),
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.node.children.push(Node { key: parent.next_key.take(), ..finished }),
            None => root = finished,
        }
    }
}

fn syntax_error(text: &str, error: &ScanError) -> FileError {
    let line = error.marker().line();
    let indents = text.lines().take(line).filter_map(|line| line.chars().next());
    let is_mixed = indents.clone().any(|first| first == '\t') && indents.clone().any(|first| first == ' ');
    let hint = if is_mixed { "; some lines are indented with tabs, and others with spaces" } else { "" };
    FileError { line: Some(line), cause: format!("it is not valid YAML or JSON: {}{hint}", error.info()) }
}

/// It keeps each line where it is.
fn as_plain_yaml(text: &str) -> String {
    // Editors and web pages bring in tabs and no-break spaces, which YAML does not count as spaces.
    let text = text.replace(['\t', '\u{a0}'], " ");
    // OpenCV's JSON may have lines of comment.
    let is_comment = |line: &str| line.trim_start().starts_with("//");
    let mut text: String = text.split_inclusive('\n').map(|line| if is_comment(line) { "\n" } else { line }).collect();
    let start = text.len() - text.trim_start().len();
    if text[start..].starts_with("%YAML") {
        // OpenCV's `%YAML:1.0` is not a valid directive, and older releases omit the `---` after it.
        text.replace_range(start..=start, "#");
    } else if text[start..].starts_with('{') {
        // Otherwise the whole of a JSON file might be a key, and the parser would hold on to all its tokens.
        text.insert_str(0, "--- ");
    }
    text
}
