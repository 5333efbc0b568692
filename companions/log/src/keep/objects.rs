//! Writes a packed frame's records. Its columns say what they hold, so a new field needs nothing here.

use centroidd_client::Frame;
use rusqlite::{Connection, Result};

#[derive(Default)]
pub struct ObjectRows {
    /// Those of the frames that `insert` suits.
    columns: Vec<(String, String)>,
    insert: String,
}

impl ObjectRows {
    pub fn write(&mut self, db: &Connection, run: i64, frame: &Frame) -> Result<()> {
        let Some(classes) = frame.column("class") else { return Ok(()) };
        let readable = frame.columns.iter().filter(|(name, _)| name != "class");
        let mut columns: Vec<_> = readable
            .filter_map(|(name, kind)| Some((name.as_str(), kind.contains('f'), frame.column(name)?)))
            .collect();
        if frame.columns != self.columns {
            self.insert = make_room(db, columns.iter().map(|&(name, is_real, _)| (name, is_real)))?;
            self.columns.clone_from(&frame.columns);
        }
        let mut insert = db.prepare_cached(&self.insert)?;
        insert.raw_bind_parameter(1, run)?;
        insert.raw_bind_parameter(2, frame.seq as i64)?;
        for class in classes {
            insert.raw_bind_parameter(3, frame.classes.get(class as usize))?;
            // SQLite stores NaN as NULL, and a whole number in a column of integers as one.
            for (index, (.., values)) in (4..).zip(&mut columns) {
                insert.raw_bind_parameter(index as usize, values.next())?;
            }
            insert.raw_execute()?;
        }
        Ok(())
    }
}

/// Adds the columns that the table lacks, and returns the statement that inserts a row.
fn make_room<'a>(db: &Connection, columns: impl Iterator<Item = (&'a str, bool)>) -> Result<String> {
    let (mut names, mut places) = ("run, seq, class".to_owned(), "?, ?, ?".to_owned());
    for (name, is_real) in columns {
        let quoted = format!("\"{}\"", name.replace('"', "\"\""));
        if !db.prepare("SELECT 1 FROM pragma_table_info('objects') WHERE name = ?")?.exists([name])? {
            let kind = if is_real { "REAL" } else { "INTEGER" };
            db.execute(&format!("ALTER TABLE objects ADD COLUMN {quoted} {kind}"), [])?;
        }
        names += &format!(", {quoted}");
        places += ", ?";
    }
    Ok(format!("INSERT INTO objects ({names}) VALUES ({places})"))
}
