//! Writes edits into the configuration file, and leaves the rest of it as its author did.

use super::edit::Edit;
use super::layer::Layer;
use super::{ConfigError, text};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

/// A file's new text.
pub struct Draft {
    path: PathBuf,
    text: String,
}

/// Starts from the file as it is now, as somebody may have changed it since it was loaded.
pub fn draft(path: &Path, edits: &[Edit]) -> Result<Draft, ConfigError> {
    let unreadable = |error: &dyn std::fmt::Display| ConfigError(format!("cannot edit {}: {error}", path.display()));
    let text = text::read(path).map_err(|error| unreadable(&error))?;
    let text = rewrite(&text, edits).map_err(|error| unreadable(&error))?;
    Ok(Draft { path: path.to_owned(), text })
}

impl Draft {
    pub(super) fn layer(&self) -> Result<Layer, ConfigError> {
        Layer::from_text(&self.path, self.text.clone())
    }

    /// Whatever happens, the file is afterwards whole: the old or the new.
    pub fn write(&self) -> io::Result<()> {
        self.replace().map_err(|error| io::Error::other(format!("cannot save {}: {error}", self.path.display())))
    }

    fn replace(&self) -> io::Result<()> {
        // A symbolic link stays one.
        let path = self.path.canonicalize()?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let old = fs::metadata(&path)?;
        if !old.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let bytes = text::encode_like(&fs::read(&path)?, &self.text);
        // One fixed name, so that kills cannot litter the folder.
        let temporary = folder.join(format!(".{}.new", name.display()));
        let _ = fs::remove_file(&temporary);
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&temporary)?;
        // Only root may give a file away, and only a member may give it to a group.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
        let written = (file.set_permissions(old.permissions()))
            .and_then(|()| file.write_all(&bytes))
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&temporary, &path));
        match written {
            // The file has been replaced by now, so a folder that will not sync is no failure to save.
            Ok(()) => drop(File::open(folder).and_then(|folder| folder.sync_all())),
            Err(_) => drop(fs::remove_file(&temporary)),
        }
        written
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
            None => remove(&mut document, parents, name),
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

/// The comments of what is removed move to the end of the file, as they may tell of more than it.
fn remove(document: &mut DocumentMut, parents: &[String], name: &str) {
    let parent = parents.iter().try_fold(document.as_item_mut(), |item, name| item.as_table_like_mut()?.get_mut(name));
    let Some(parent) = parent else { return };
    let Some(table) = parent.as_table_like_mut() else { return };
    let mut comments = String::new();
    collect_comments(table, name, &mut comments);
    table.remove(name);
    // With no dotted key left to name it, the table would vanish.
    if table.is_empty() && table.is_dotted() {
        *parent = toml_edit::value(InlineTable::new());
    }
    document.set_trailing(format!("{comments}{}", document.trailing().as_str().unwrap_or_default()));
}

fn collect_comments(table: &dyn TableLike, name: &str, comments: &mut String) {
    let Some((key, item)) = table.get_key_value(name) else { return };
    let own = item.as_value().map(toml_edit::Value::decor).or(item.as_table().map(Table::decor));
    let around = [Some(key.leaf_decor()), own].into_iter().flatten().flat_map(|decor| [decor.prefix(), decor.suffix()]);
    for line in around.flatten().filter_map(|raw| raw.as_str()).flat_map(str::lines).map(str::trim) {
        comments.extend(line.starts_with('#').then(|| format!("{line}\n")));
    }
    if let Some(inner) = item.as_table_like() {
        inner.iter().for_each(|(name, _)| collect_comments(inner, name, comments));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn rewritten(text: &str, values: Value) -> String {
        rewrite(text, &Edit::list(values.as_object().unwrap()).unwrap()).unwrap()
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
        assert_eq!(rewritten(text, json!({"class.a": null})), "[class.b]\nmin = 2\n# bench 3\n# lamp\n");
        let dotted = rewritten("class.a.min = 1\n", json!({"class.a.min": null}));
        assert!(dotted.parse::<toml::Table>().unwrap()["class"]["a"].is_table(), "{dotted}");
    }
}
