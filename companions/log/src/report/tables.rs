//! The report's numbers as JSON and CSV.

use super::counts::{Counts, Pair, Series, mean, total};
use super::scan::Findings;
use super::tracks::{self, Track};
use anyhow::Result;
use rusqlite::Connection;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};

pub const OF_ZONES: [&str; 2] = ["entered", "left"];
pub const OF_LINES: [&str; 2] = ["forward", "backward"];

pub fn json(
    db: &Connection,
    findings @ Findings { runs, gaps, counts, .. }: &Findings,
    out: &mut impl Write,
) -> Result<()> {
    let (zones, lines) = (named(&counts.zones, OF_ZONES, total), named(&counts.lines, OF_LINES, total));
    let (runs, gaps, interval) = (json!(runs), json!(gaps), counts.interval_us as f64 / 1e6);
    write!(out, r#"{{"runs":{runs},"gaps":{gaps},"zones":{zones},"lines":{lines},"interval":{interval},"counts":["#)?;
    for (index, (start, &sightings)) in counts.sightings.iter().enumerate() {
        let then = |series: &Series| series.get(start).copied().unwrap_or_default();
        let interval = json!({
            start_name(counts): start, "frames": sightings[0], "objects": mean(sightings),
            "zones": named(&counts.zones, OF_ZONES, then), "lines": named(&counts.lines, OF_LINES, then),
        });
        write!(out, "{}\n{interval}", if index == 0 { "" } else { "," })?;
    }
    write!(out, r#"],"tracks":["#)?;
    let mut separator = "";
    tracks::each(db, findings, |track| {
        writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
        Ok(serde_json::to_writer(&mut *out, &track).map_err(io::Error::from)?)
    })?;
    Ok(writeln!(out, "]}}")?)
}

fn named(all: &BTreeMap<String, Series>, [a, b]: [&str; 2], pair: impl Fn(&Series) -> Pair) -> Value {
    all.iter().map(|(name, series)| (name.clone(), json!({a: pair(series)[0], b: pair(series)[1]}))).collect()
}

fn start_name(counts: &Counts) -> &'static str {
    if counts.is_elapsed { "elapsed_us" } else { "unix_us" }
}

pub fn tracks_csv(db: &Connection, findings: &Findings, out: &mut impl Write) -> Result<()> {
    write!(out, "run,id,class,unix_us,frames,seconds,distance,speed,unit")?;
    findings.counts.zones.keys().try_for_each(|name| write!(out, ",{}", text(&format!("zones.{name}"))))?;
    writeln!(out)?;
    tracks::each(db, findings, |Track { run, id, class, unix_us, frames, seconds, distance, speed, unit, zones }| {
        write!(out, "{run},{id},{},{unix_us},{frames},{seconds},{distance},{},{unit}", text(&class), number(speed))?;
        zones.values().try_for_each(|seconds| write!(out, ",{seconds}"))?;
        Ok(writeln!(out)?)
    })
}

pub fn counts_csv(Findings { counts, .. }: &Findings, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{},frames,objects", start_name(counts))?;
    for (table, all, sides) in [("zones", &counts.zones, OF_ZONES), ("lines", &counts.lines, OF_LINES)] {
        let mut headings = all.keys().flat_map(|name| sides.map(|side| format!("{table}.{name}.{side}")));
        headings.try_for_each(|heading| write!(out, ",{}", text(&heading)))?;
    }
    for (start, &sightings) in &counts.sightings {
        write!(out, "\n{start},{},{}", sightings[0], number(mean(sightings)))?;
        let pairs = counts.zones.values().chain(counts.lines.values()).map(|series| series.get(start));
        pairs.flat_map(|pair| pair.copied().unwrap_or_default()).try_for_each(|count| write!(out, ",{count}"))?;
    }
    writeln!(out)
}

fn number(number: Option<f64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

/// As `analyze` writes text: a spreadsheet takes no part of it for a formula or another cell.
fn text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let is_plain = guard.is_empty() && !text.contains([',', ';', '"', '\t', '\r', '\n']);
    if is_plain { text.to_owned() } else { format!("\"{guard}{}\"", text.replace('"', "\"\"")) }
}
