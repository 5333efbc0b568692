//! Writes each client's type for an object from the table of fields.

use centroidd::fields::{Entry, FIELDS, Groups, Nesting};
use std::fmt::Write;

const ORIGIN: &str = "Generated from src/fields/table.rs by `UPDATE_SCHEMAS=1 cargo test --test schemas`.";
const SUMMARY: &str =
    "Connected pixels of one class. (0, 0) is the centre of the frame's top-left pixel, and y points down.";
const DESCRIBED: &str = "#[cfg_attr(feature = \"schemars\", derive(schemars::JsonSchema))]";

fn in_json() -> impl Iterator<Item = &'static Entry> {
    FIELDS.iter().filter(|entry| !entry.group.covers(Groups::TABLE))
}

fn may_be_missing(entry: &Entry) -> bool {
    entry.is_nullable || entry.group != Groups::BASIC
}

pub fn rust() -> String {
    let (mut fields, mut records) = (String::new(), String::new());
    for entry @ Entry { name, unit, number, columns, .. } in in_json() {
        let help = entry.help.concat();
        let kind = match entry.nesting {
            Nesting::Single => number.rust.to_owned(),
            Nesting::List => format!("[{}; {}]", number.rust, columns.len()),
            Nesting::OpenList => format!("Vec<{}>", number.rust),
            Nesting::Record(record) => {
                let exact = if number.rust == "f64" { "" } else { " Eq," };
                let derived = format!("Clone, Copy, Debug, Default, PartialEq,{exact} Deserialize, Serialize");
                writeln!(records, "\n///{help}\n#[derive({derived})]\n{DESCRIBED}\npub struct {record} {{").unwrap();
                columns
                    .iter()
                    .for_each(|column| writeln!(records, "    pub {}: {},", column.name, number.rust).unwrap());
                records += "}\n";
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
    for entry @ Entry { name, number, .. } in in_json() {
        let kind = match entry.nesting {
            Nesting::Single => number.python.to_owned(),
            Nesting::List | Nesting::OpenList => format!("List[{}]", number.python),
            Nesting::Record(_) => format!("Dict[str, {}]", number.python),
        };
        let kind = if may_be_missing(entry) { format!("Optional[{kind}]") } else { kind };
        writeln!(fields, "    {name} = cast({kind}, None)").unwrap();
    }
    format!(
        "\"\"\"{ORIGIN}\"\"\"\n\nfrom typing import Dict, List, Optional, cast\n\n\nclass Fields:\n    \
         \"\"\"{SUMMARY}\"\"\"\n\n{fields}"
    )
}
