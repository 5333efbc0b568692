//! Writes edits into the configuration file, and leaves the rest of it as its author did.

use super::edit::Edit;
use super::key::Key;
use super::layer::Layer;
use super::mistake::ConfigError;
use crate::output;
use crate::text::file as text;
use anyhow::ensure;
use std::fs;
use std::path::{Path, PathBuf};
use toml_edit::{Decor, DocumentMut, Item, RawString, Table, TableLike};

/// No TOML file holds this.
const MARK: char = '\0';

/// A file's new text.
pub struct Draft {
    path: PathBuf,
    text: String,
}

impl Draft {
    /// Starts from the file as it is now, as somebody may have changed it since it was loaded.
    pub fn new(path: &Path, edits: &[Edit]) -> Result<Self, ConfigError> {
        let edit = || {
            ensure!(path.metadata()?.is_file(), "it is not a regular file");
            rewrite(&text::read(path)?, edits)
        };
        let text = edit().map_err(|error| ConfigError(format!("cannot edit {}: {error}", path.display())))?;
        Ok(Self { path: path.to_owned(), text })
    }

    pub fn layer(&self) -> Result<Layer, ConfigError> {
        Layer::from_text(&self.path, self.text.clone())
    }

    pub fn write(&self) -> anyhow::Result<()> {
        output::save(&self.path, text::styled_like(&fs::read(&self.path).unwrap_or_default(), &self.text).as_bytes())
    }
}

fn rewrite(text: &str, edits: &[Edit]) -> anyhow::Result<String> {
    let mut document: DocumentMut = text.parse()?;
    // With nothing but comments, new tables would land above them.
    let heading =
        if document.is_empty() && !text.trim().is_empty() { format!("{}\n\n", text.trim_end()) } else { String::new() };
    if document.is_empty() {
        document.set_trailing("");
    }
    for Edit { key, value } in edits {
        let Some((name, parents)) = key.0.split_last() else { continue };
        match value {
            Some(toml::Value::Table(_)) => _ = enter(document.as_table_mut(), &key.0)?,
            Some(value) => assign(enter(document.as_table_mut(), parents)?, name, value.to_string().parse()?),
            None => remove(&mut document, parents, name)?,
        }
    }
    Ok(heading + &document.to_string())
}

/// The table that `names` lead to, made if need be.
fn enter<'a>(top: &'a mut Table, names: &[String]) -> anyhow::Result<&'a mut dyn TableLike> {
    let (mut table, mut is_inline) = (top as &mut dyn TableLike, false);
    for (depth, name) in names.iter().enumerate() {
        let mut new = Table::new();
        new.set_implicit(true);
        let item =
            table.entry(name).or_insert(if is_inline { toml_edit::value(new.into_inline_table()) } else { new.into() });
        is_inline = item.is_inline_table();
        // A header of its own keeps a class in being after its last key has gone.
        if let Some(innermost) = item.as_table_mut().filter(|table| depth + 1 == names.len() && !table.is_dotted()) {
            innermost.set_implicit(false);
        }
        table = item.as_table_like_mut().ok_or_else(|| anyhow::anyhow!("{name} is not a table"))?;
    }
    Ok(table)
}

/// Keeps the spacing and the comment around a value that was there.
fn assign(table: &mut dyn TableLike, name: &str, mut value: toml_edit::Value) {
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(name, value.into())),
    }
}

/// Removes the lines of a key or a table, and leaves every comment where it is, as it may tell of more than them.
fn remove(document: &mut DocumentMut, parents: &[String], name: &str) -> anyhow::Result<()> {
    let parent = parents.iter().try_fold(document.as_item_mut(), |item, name| item.as_table_like_mut()?.get_mut(name));
    match parent {
        Some(Item::Table(table)) if table.contains_key(name) => mark_lines(&mut table[name]),
        Some(Item::Value(toml_edit::Value::InlineTable(table))) => drop(table.remove(name)),
        _ => return Ok(()),
    }
    *document = without_marked_lines(&document.to_string()).parse()?;
    // With no dotted key left to name it, a class would vanish.
    if Key(parents.to_vec()).is_class() {
        enter(document.as_table_mut(), parents)?;
    }
    Ok(())
}

/// Puts [`MARK`] on each line of `item`, ahead of that line's comment.
fn mark_lines(item: &mut Item) {
    let marked = |decor: &Decor| format!("{MARK}{}", decor.suffix().and_then(RawString::as_str).unwrap_or_default());
    if let Some(table) = item.as_table_mut() {
        let suffix = marked(table.decor());
        table.decor_mut().set_suffix(suffix);
        table.iter_mut().for_each(|(_, inner)| mark_lines(inner));
    } else if let Some(value) = item.as_value_mut() {
        // A value may span lines, and its stand-in does not.
        *value = toml_edit::Value::from(0).decorated("", marked(value.decor()));
    }
}

fn without_marked_lines(text: &str) -> String {
    let (mut kept, mut was_marked) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let is_header = line.trim_start().starts_with('[');
        match line.split_once(MARK).map(|(_, comment)| comment.trim_start()) {
            // The blank line above a table goes with it.
            Some("") if is_header && kept.ends_with("\n\n") => _ = kept.pop(),
            Some(comment) => kept += comment,
            None => {
                // What was said of the removed lines must not seem to be said of the next.
                let follows_comment = kept.lines().next_back().is_some_and(|last| last.starts_with('#'));
                kept += if was_marked && follows_comment && !line.trim().is_empty() { "\n" } else { "" };
                kept += line;
            }
        }
        was_marked = line.contains(MARK);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn rewritten(text: &str, values: Value) -> String {
        rewrite(text, &Edit::list(values.as_object().unwrap(), Path::new("")).unwrap()).unwrap()
    }

    #[test]
    fn only_the_value_changes_in_every_style_of_table() {
        for text in [
            "# top\n[class.a]  # head\n# above\nmin   = 110  # beside\n\n# end\n",
            "class.a.min = 110 # beside\n",
            "[class]\na = { min = 110, max = 200 } # beside\n",
        ] {
            assert_eq!(rewritten(text, json!({"class.a.min": 160})), text.replace("110", "160"));
        }
    }

    #[test]
    fn new_tables_come_after_a_file_of_comments() {
        let text = rewritten("# mine\n", json!({"class.a b.min": "80%", "class.c": {}}));
        assert_eq!(text, "# mine\n\n[class.\"a b\"]\nmin = \"80%\"\n\n[class.c]\n");
    }

    #[test]
    fn keys_can_be_added_inside_inline_tables() {
        let text = rewritten("class = { a = { min = 1 } }\n", json!({"class.b.min": 2}));
        assert_eq!(text.parse::<toml::Table>().unwrap()["class"]["b"]["min"].as_integer(), Some(2), "{text}");
    }

    #[test]
    fn unsetting_loses_no_comment_and_no_class() {
        let text = "# bench 3\n[class.a]\nmin = 1 # lamp\n[class.b]\nmin = 2\n";
        assert_eq!(rewritten(text, json!({"class.a": null})), "# bench 3\n# lamp\n\n[class.b]\nmin = 2\n");
        let dotted = rewritten("class.a.min = 1\n", json!({"class.a.min": null}));
        assert!(dotted.parse::<toml::Table>().unwrap()["class"]["a"].is_table(), "{dotted}");
    }

    #[test]
    fn other_comments_stay_with_their_tables() {
        let (above, below) = ("# rig\n[detect]\n#roi = [0, 0, 9, 9]\n", "\n# blue\n[class.b] # ball\nmin = 2\n# end\n");
        let text = format!("{above}\n[class.a]\nhue = [\n  1,\n  2,\n]\n{below}");
        assert_eq!(rewritten(&text, json!({"class.a": null})), format!("{above}{below}"));
        let text = format!("{above}\n# red\n[class.a]\nmin = 1\n#max = 9\n{below}");
        assert_eq!(rewritten(&text, json!({"class.a": null})), format!("{above}\n# red\n\n#max = 9\n{below}"));
    }

    #[test]
    fn a_class_that_comes_and_goes_leaves_the_file_as_it_was() {
        for text in ["[detect]\nconnectivity = 4\n", "[class]\nb = { min = 1 }\n", "class = { b = {} }\n"] {
            let added = rewritten(text, json!({"class.a.min": 1}));
            assert_eq!(rewritten(&added, json!({"class.a": null})).replace(' ', ""), text.replace(' ', ""));
        }
    }
}
