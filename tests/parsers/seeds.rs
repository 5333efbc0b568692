//! Valid inputs to start from, most of them the project's own examples.

use std::fs;
use std::path::{Path, PathBuf};

/// Every file under one of the repository's folders, in order.
pub fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(crate::REPOSITORY).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(path) } else { vec![path] }).collect()
}

fn examples(extension: &str) -> Vec<Vec<u8>> {
    let paths = ["config", "docs", "tests/compatibility"].into_iter().flat_map(files);
    let chosen = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    chosen.map(|path| fs::read(path).unwrap()).collect()
}

fn texts(extension: &str) -> impl Iterator<Item = String> {
    examples(extension).into_iter().map(|bytes| String::from_utf8(bytes).unwrap())
}

pub fn request() -> Vec<Vec<u8>> {
    let text: String = texts("md").chain(texts("jsonl")).collect();
    text.lines().filter(|line| line.starts_with(r#"{"cmd""#)).map(Vec::from).collect()
}

pub fn configuration() -> Vec<Vec<u8>> {
    let docs: String = texts("md").collect();
    let blocks = docs.split("```").filter_map(|block| block.strip_prefix("toml"));
    examples("toml").into_iter().chain(blocks.map(Vec::from)).collect()
}

pub fn calibration() -> Vec<Vec<u8>> {
    let others = [
        "width: 64\nheight: 48\ndistortion_model: equidistant\nK: [20, 0, 16, 0, 20, 12, 0, 0, 1]\nD: [0.1, 0, 0.01, 0]",
        r#"{"mtx": [[30, 1, 16], [0, 30, 12], [0, 0, 1]], "dist": [[-0.3, 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0, 0, 0, 0.02, 0.1]]}"#,
    ];
    examples("yaml").into_iter().chain(others.map(Vec::from)).collect()
}

pub fn recording() -> Vec<Vec<u8>> {
    examples("mcap")
}

pub fn pixels() -> Vec<Vec<u8>> {
    let samples = |count: usize| (0..count).map(|index| (index * index / 3) as u8);
    let layouts = [("mono", 15), ("mono12", 30), ("420jpeg", 27), ("411", 27), ("422p10", 66), ("444alpha", 60)];
    let clips = layouts.map(|(name, bytes)| {
        let header = format!("YUV4MPEG2 W5 H3 F30000:1001 Ip A1:1 C{name} XCOLORRANGE=FULL\n");
        let frame: Vec<_> = "FRAME\n".bytes().chain(samples(bytes)).collect();
        [header.as_bytes(), &frame, &frame].concat()
    });
    let raw = (0..18).map(|format| [format, 0, 0, 70, 6, 3].into_iter().chain(samples(99)).collect());
    clips.into_iter().chain(raw).collect()
}
