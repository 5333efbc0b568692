//! A setting's dotted name.

use std::fmt;
use toml::{Table, Value};

/// Deeper than any setting, and shallow enough to recurse over.
const MAX_PARTS: usize = 8;

/// The names that lead from the top table to a value, such as `class.red.min_area`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub Vec<String>);

impl Key {
    pub fn new(parts: &[&str]) -> Self {
        Self(parts.iter().map(|&part| part.to_owned()).collect())
    }

    pub fn child(&self, name: &str) -> Self {
        Self([&self.0[..], &[name.to_owned()]].concat())
    }

    pub fn is_class(&self) -> bool {
        matches!(&self.0[..], [table, _] if table == "class")
    }

    /// Whether it is a table that the user has named, such as a class or a zone.
    pub fn is_named(&self) -> bool {
        matches!(&self.0[..], [table, _] if ["class", "zone", "line", "body"].contains(&table.as_str()))
    }

    /// The value under this key.
    pub fn find<'a>(&self, table: &'a Table) -> Option<&'a Value> {
        let (last, above) = self.0.split_last()?;
        above.iter().try_fold(table, |table, name| table.get(name)?.as_table())?.get(last)
    }

    /// A top table that holds nothing but `value` under this key.
    pub fn nest(&self, value: Value) -> Table {
        let Some((last, above)) = self.0.split_last() else { return Table::new() };
        let innermost = Table::from_iter([(last.clone(), value)]);
        above.iter().rfold(innermost, |inner, name| Table::from_iter([(name.clone(), inner.into())]))
    }

    /// As in TOML, except that only a part with a dot needs quotes.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<String> = match toml_edit::Key::parse(text) {
            Ok(parts) => parts.iter().map(|part| part.get().to_owned()).collect(),
            Err(_) => text.split('.').map(|part| part.trim().to_owned()).collect(),
        };
        (parts.len() <= MAX_PARTS && parts.iter().all(|part| !part.is_empty())).then_some(Self(parts))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(|part| toml_edit::Key::new(part).to_string()).collect();
        f.write_str(&parts.join("."))
    }
}
