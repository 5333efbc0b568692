//! Follows ffmpeg's log, which describes each frame and tells of damage.

use crate::source::file::clip::parse_rate;
use crossbeam_channel::Sender;
use std::io::{BufRead, BufReader, Read};

/// Logged as errors, though every frame is whole: webcams' private JPEG segments, and the raw
/// output's rounded times.
const HARMLESS: &[&str] = &["unable to decode APP fields", "non monotonically increasing dts"];

/// Logged as errors at the start of a clip that was trimmed from open groups of pictures. Its first pictures name
/// some that were trimmed off, and ffmpeg leaves out the few that need them, which lie before the clip's start.
const TRIMMED: &[&str] = &[
    "mmco: unref short failure",
    "co located POCs unavailable",
    "reference picture missing during reorder",
    "Missing reference picture",
    "Could not find ref with POC",
    "number of reference frames",
    "illegal short term buffer state detected",
];
/// A picture can refer to no more than this many.
const MAX_REFERENCES: u64 = 16;

pub enum Logged {
    Frame { seconds: Option<f64>, size: String, pixel_format: String },
    Complaint(String),
}

pub fn follow(messages: impl Read, logged: &Sender<Logged>) {
    let (mut tick_seconds, mut frames) = (None, 0);
    for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let value = |key: &str| line.split_once(key)?.1.split([' ', ',']).find(|word| !word.is_empty());
        if !line.starts_with("[Parsed_showinfo") {
            if let Some(text) = complaint(&line, frames) {
                let _ = logged.send(Logged::Complaint(text.to_owned()));
            }
        } else if let Some(time_base) = value("config in time_base:") {
            tick_seconds = parse_rate(time_base);
        } else if let (Some(ticks), Some(size), Some(pixel_format)) = (value(" pts:"), value(" s:"), value(" fmt:")) {
            frames += 1;
            let seconds = ticks.parse::<f64>().ok().zip(tick_seconds).map(|(ticks, tick)| ticks * tick);
            let _ = logged.send(Logged::Frame { seconds, size: size.into(), pixel_format: pixel_format.into() });
        }
    }
}

/// What a line of the log says, if it means that frames were lost or damaged.
fn complaint(line: &str, frames: u64) -> Option<&str> {
    let says_any = |texts: &[&str]| texts.iter().any(|text| line.contains(text));
    let is_harmless = says_any(HARMLESS) || frames < MAX_REFERENCES && says_any(TRIMMED);
    // Only the names of ffmpeg's parts come before the level. Anything else is a file's own text, such as its title.
    let is_parts =
        |before: &str| before.split_terminator("] ").all(|part| part.starts_with('[') && part.contains(" @ "));
    let after = |level| line.split_once(level).filter(|(before, _)| is_parts(before)).map(|(_, text)| text);
    let corruption = after("[warning] ").filter(|text| text.contains("corrupt"));
    after("[error] ").or(after("[fatal] ")).or(corruption).filter(|_| !is_harmless)
}
