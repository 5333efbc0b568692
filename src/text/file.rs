//! Reads a small text file, whichever editor saved it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_MEBIBYTES: u64 = 1;
/// PhotonVision keeps every picture of the board in its calibrations.
const MAX_CALIBRATION_MEBIBYTES: u64 = 32;
/// How the files start in which calibration scripts often save their results.
const BINARY_FORMATS: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a ZIP archive, as NumPy's .npz files are"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x80\x03", "a Python pickle"),
    (b"\x80\x04", "a Python pickle"),
    (b"\x80\x05", "a Python pickle"),
    (b"MATLAB ", "a MATLAB file"),
];

/// The file's text, without a byte-order mark and with `\n` ending each line.
pub fn read(path: &Path) -> io::Result<String> {
    read_up_to(path, MAX_MEBIBYTES, "TOML")
}

/// As [`read`], with the larger limit of a calibration file.
pub fn read_calibration(path: &Path) -> io::Result<String> {
    read_up_to(path, MAX_CALIBRATION_MEBIBYTES, "YAML or JSON")
}

fn read_up_to(path: &Path, mebibytes: u64, language: &str) -> io::Result<String> {
    let mut bytes = Vec::new();
    let limit = mebibytes << 20;
    if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {mebibytes} MiB")));
    }
    if let Some((_, format)) = BINARY_FORMATS.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(io::Error::other(format!("it is {format}; save its contents as {language}")));
    }
    // A byte-order mark overrides the guess.
    let (text, encoding, damaged) = guess_encoding(&bytes).decode(&bytes);
    if damaged {
        return Err(io::Error::other(format!("it is not valid {} text", encoding.name())));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `text` with the line ends of the file whose bytes are `old`, and a byte-order mark if that has one.
pub fn styled_like(old: &[u8], text: &str) -> String {
    let mark = if Encoding::for_bom(old).is_some() { "\u{feff}" } else { "" };
    format!("{mark}{}", text.replace('\n', if old.contains(&b'\r') { "\r\n" } else { "\n" }))
}

/// Relies on the first character being ASCII, as it is in TOML and YAML.
fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [_, 0, ..] => UTF_16LE,
        [0, _, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}
