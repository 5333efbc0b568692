//! Writes each client's type for an object from the table of fields.

use centroidd::fields::{Entry, FIELDS, Groups, Nesting};
use std::fmt::Write;

const ORIGIN: &str = "Generated from src/fields/table.rs by `UPDATE_SCHEMAS=1 cargo test --test schemas`.";
const SUMMARY: &str =
    "Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down.";
const DESCRIBED: &str = "#[cfg_attr(feature = \"schemars\", derive(schemars::JsonSchema))]";

fn may_be_missing(entry: &Entry) -> bool {
    entry.is_nullable || entry.group != Groups::BASIC
}

/// The rows of each field. Only a record has several.
fn rows() -> impl Iterator<Item = &'static [Entry]> {
    FIELDS.chunk_by(|a, b| a.name == b.name).filter(|rows| !rows[0].group.covers(Groups::TABLE))
}

fn rust_record(name: &str, rows: &[Entry]) -> String {
    let exact = if rows.iter().any(|row| row.number.rust == "f64") { "" } else { " Eq," };
    let derived = format!("Clone, Copy, Debug, Default, PartialEq,{exact} Deserialize, Serialize");
    let mut record =
        format!("\n///{}\n#[derive({derived})]\n{DESCRIBED}\npub struct {name} {{\n", rows[0].help.concat());
    for (index, Entry { help, number, is_nullable, columns, .. }) in rows.iter().enumerate() {
        let (help, kind) = (if index > 0 { format!("    ///{}\n", help.concat()) } else { String::new() }, number.rust);
        let kind = if index > 0 && *is_nullable { format!("Option<{kind}>") } else { kind.to_owned() };
        columns.iter().for_each(|column| writeln!(record, "{help}    pub {}: {kind},", column.member).unwrap());
    }
    record + "}\n"
}

pub fn rust() -> String {
    let (mut fields, mut records) = (String::new(), String::new());
    for rows in rows() {
        let entry @ Entry { name, unit, number, columns, .. } = &rows[0];
        let help = entry.help.concat();
        let kind = match entry.nesting {
            Nesting::Single | Nesting::Next | Nesting::Last => number.rust.to_owned(),
            Nesting::List => format!("[{}; {}]", number.rust, columns.len()),
            Nesting::OpenList => format!("Vec<{}>", number.rust),
            Nesting::Points => format!("[[{}; 2]; {}]", number.rust, columns.len() / 2),
            Nesting::OpenPoints => format!("Vec<[{}; 2]>", number.rust),
            Nesting::Record(record) | Nesting::First(record) => {
                records += &rust_record(record, rows);
                record.to_owned()
            }
        };
        let unit = if unit.is_empty() { String::new() } else { format!(" In {unit}.") };
        let kind = if may_be_missing(entry) { format!("Option<{kind}>") } else { kind };
        writeln!(fields, "    ///{help}{unit}\n    pub {name}: {kind},").unwrap();
    }
    format!(
        "//! {ORIGIN}\n\nuse serde::{{Deserialize, Serialize}};\n\n/// {SUMMARY}\n\
         #[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]\n{DESCRIBED}\n#[non_exhaustive]\n\
         pub struct Object {{\n    pub class: String,\n{fields}}}\n{records}"
    )
}

pub fn python() -> String {
    let mut fields = String::new();
    for rows in rows() {
        let entry @ Entry { name, number, .. } = &rows[0];
        let kind = match entry.nesting {
            Nesting::Single | Nesting::Next | Nesting::Last => number.python.to_owned(),
            Nesting::List | Nesting::OpenList => format!("List[{}]", number.python),
            Nesting::Points | Nesting::OpenPoints => format!("List[List[{}]]", number.python),
            Nesting::First(_) if rows.iter().any(|row| row.is_nullable) => {
                format!("Dict[str, Optional[{}]]", number.python)
            }
            Nesting::Record(_) | Nesting::First(_) => format!("Dict[str, {}]", number.python),
        };
        let kind = if may_be_missing(entry) { format!("Optional[{kind}]") } else { kind };
        writeln!(fields, "    {name} = cast({kind}, None)").unwrap();
    }
    format!(
        "\"\"\"{ORIGIN}\"\"\"\n\nfrom typing import Dict, List, Optional, cast\n\n\nclass Fields:\n    \
         \"\"\"{SUMMARY}\"\"\"\n\n{fields}"
    )
}
