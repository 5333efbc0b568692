//! `analyze` and `check` on the files that people have, through the real binary.

mod accuracy;
#[path = "../parsers/array_files.rs"]
mod array_files;
mod arrays;
mod calibration;
mod channels;
mod configuration;
mod counting;
mod depth;
mod detection;
mod geometry;
mod images;
mod levels;
mod names;
mod output;
mod refining;
mod samples;
#[path = "../parsers/tiff_row.rs"]
mod tiff_row;
mod tiffs;
mod video;

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A temporary folder in which commands run.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn command(&self, command: &str, arguments: &[&str]) -> Command {
        let mut process = Command::new(env!("CARGO_BIN_EXE_centroidd"));
        process.args([command, "--set", "compute.backend=cpu"]).args(arguments);
        process.current_dir(&self.0).env("RUST_LOG", "warn");
        process
    }

    fn run(&self, command: &str, arguments: &[&str]) -> Output {
        self.command(command, arguments).output().unwrap()
    }

    /// The frames of an `analyze` that must succeed.
    fn analyze(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self.run("analyze", arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        frames(&output)
    }
}

fn frames(output: &Output) -> Vec<Value> {
    str::from_utf8(&output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What a JSON pointer leads to in each frame, as a list.
fn each(frames: &[Value], pointer: &str) -> Value {
    frames.iter().map(|frame| frame.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[track_caller]
fn assert_refused(output: &Output, status: i32, words: &[&str]) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(words.iter().all(|word| message.contains(word)) && !message.contains("panicked"), "{words:?}: {message}");
}

/// The pixels of a black 16x8 frame with a white one at (x, 2).
fn dot(x: usize) -> Vec<u8> {
    (0..16 * 8).map(|index| if index == 2 * 16 + x { 255 } else { 0 }).collect()
}

fn pgm(x: usize) -> Vec<u8> {
    [b"P5 16 8 255\n", &dot(x)[..]].concat()
}

/// A dot that visits `xs` at 25 frames a second.
fn clip(xs: &[usize]) -> Vec<u8> {
    let frames = xs.iter().flat_map(|&x| [b"FRAME\n", &dot(x)[..]].concat());
    b"YUV4MPEG2 W16 H8 F25:1 Cmono\n".iter().copied().chain(frames).collect()
}

/// Reports the calling test as skipped if ffmpeg is absent.
fn has_ffmpeg() -> bool {
    let runs = |tool| Command::new(tool).arg("-version").output().is_ok_and(|output| output.status.success());
    let is_installed = runs("ffmpeg") && runs("ffprobe");
    if !is_installed {
        // Not `eprintln!`, which the test harness would hide.
        let line = format!("skipped {}: ffmpeg is not installed\n", std::thread::current().name().unwrap_or_default());
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    is_installed
}
