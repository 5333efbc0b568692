//! What `analyze --log` pipes and what `log --points` reads, through the writer and into a report.

#![no_main]
#![allow(dead_code, reason = "the companion's modules are taken whole")]

#[path = "../../../companions/log/src/format.rs"]
mod format;
#[path = "../../../companions/log/src/report/mod.rs"]
mod report;
#[path = "../../../companions/log/src/units.rs"]
mod units;
#[path = "../../../companions/log/src/keep"]
mod keep {
    pub mod item;
    mod objects;
    pub mod piped;
    pub mod saved;
    pub mod writer;
}

use centroidd_fuzz::checks::scratch;
use centroidd_fuzz::{released, sow};
use clap::{Args, FromArgMatches};
use std::sync::LazyLock;
use std::sync::mpsc::sync_channel;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

fn seeds() -> Vec<Vec<u8>> {
    let run = r#"{"type":"run","name":"a","origin":"analyze","source":"a.mp4","version":"1","epoch_us":17000000}
{"type":"settings","seq":0,"config":{"zone":{"z":{"circle":[9,9,5]}},"line":{"l":{"points":[[1,1],[9,9]]}}}}
"#;
    let frame = |seq: u8, kind: &str| {
        let line = format!(
            r#"{{"type":"frame","seq":{seq},"t_us":{seq}000,"width":32,"height":24,"found":1,"attached":13,"classes":["a"],
            "columns":[["class","|u1"],["x","<f8"],["y","<u1"],["area","<u2"],["id","<u1"]],
            "events":[{{"n":{seq},"kind":{kind},"id":1,"class":"a"}}]}}"#
        );
        [line.replace('\n', "").as_bytes(), b"\n\0", &f64::from(3 * seq).to_le_bytes(), &[seq, 9, 0, 1]].concat()
    };
    let kinds = [r#""enter","name":"z""#, r#""cross","name":"l","direction":"forward""#, r#""leave","name":"z""#];
    let piped = run.bytes().chain((1..).zip(kinds).flat_map(|(seq, kind)| frame(seq, kind))).collect();
    vec![piped, released("points.jsonl")]
}

fn log_and_report(input: &[u8]) -> anyhow::Result<()> {
    static EMPTY: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let path = scratch("empty.db", b"");
        drop(format::Writable::open(&path).unwrap());
        std::fs::read(path).unwrap()
    });
    let (sender, items) = sync_channel(2 * input.iter().filter(|byte| b"{[".contains(byte)).count());
    let read = match input.starts_with(br#"{"type":"run""#) {
        true => keep::piped::read(input, &sender),
        false => keep::saved::Saved::open(&scratch("fuzzed.jsonl", input))?.read(&sender),
    };
    let items: Vec<_> = items.try_iter().collect();
    if items.is_empty() {
        return read;
    }
    let path = scratch("fuzzed.db", &EMPTY);
    {
        let log = format::Writable::open(&path).unwrap();
        let mut writer = keep::writer::Writer::new(&log.db, usize::MAX);
        items.into_iter().try_for_each(|item| writer.take(item))?;
        writer.commit().unwrap();
    }
    let call =
        report::Report::augment_args(clap::Command::new("report")).get_matches_from(["".as_ref(), path.as_path()]);
    report::Report::from_arg_matches(&call)?.execute()
}

libfuzzer_sys::fuzz_target!(init: sow("log", seeds()), |input: &[u8]| drop(log_and_report(input)));
