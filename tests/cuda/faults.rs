//! The real binary on drivers that are missing, old or failing.

use crate::stand_in;
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::NamedTempFile;

struct Run {
    status: Option<i32>,
    frames: String,
    log: String,
}

/// Three frames, each with a square somewhere else.
fn clip() -> NamedTempFile {
    let mut bytes = b"YUV4MPEG2 W48 H40 F30:1 Cmono\n".to_vec();
    for left in [3, 20, 29] {
        bytes.extend(b"FRAME\n");
        bytes.extend((0..48 * 40).map(|at| 200 * u8::from((left..left + 9).contains(&(at % 48)) && at / 48 > 25)));
    }
    let file = NamedTempFile::with_suffix(".y4m").unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn centroidd(name: &str, driver: &Path, environment: &[(&str, &str)], settings: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_centroidd"));
    command.arg(name).args(settings.iter().flat_map(|setting| ["--set", setting]));
    command.env("LD_LIBRARY_PATH", driver).env("RUST_LOG", "info").envs(environment.iter().copied());
    command
}

fn analyze(clip: &NamedTempFile, driver: &Path, environment: &[(&str, &str)], settings: &[&str]) -> Run {
    let output = centroidd("analyze", driver, environment, settings).arg(clip.path()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code(), frames: text(output.stdout), log: text(output.stderr) }
}

/// The status and log of a daemon on the stand-in, which gets SIGTERM if it logs `cue`.
fn serve_until(cue: &str, clip: &NamedTempFile, environment: &[(&str, &str)]) -> (Option<i32>, String) {
    let (folder, input) = (tempfile::tempdir().unwrap(), format!("source.input={}", clip.path().display()));
    let mut command = centroidd("run", stand_in::folder(), environment, &["compute.backend=cuda", &input]);
    let mut daemon = command.arg("--socket").arg(folder.path().join("d.sock")).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = String::new();
    for line in BufReader::new(daemon.stderr.take().unwrap()).lines().map(Result::unwrap) {
        if line.contains(cue) {
            kill_process(Pid::from_child(&daemon), Signal::TERM).unwrap();
        }
        log += &(line + "\n");
    }
    (daemon.wait().unwrap().code(), log)
}

fn on_the_cpu(clip: &NamedTempFile) -> String {
    let frames = analyze(clip, stand_in::folder(), &[], &["compute.backend=cpu"]).frames;
    assert_eq!(frames.lines().count(), 3);
    frames
}

#[test]
fn each_board_gets_its_module_and_route() {
    let clip = clip();
    for (capability, driver, integrated, chosen) in [
        ("53", "8000", "1", "module sm_53, mapped frames"),
        ("62", "8000", "1", "module sm_62, mapped frames"),
        ("72", "10000", "1", "module sm_72, mapped frames"),
        ("90", "13000", "0", "module sm_72, copied frames"),
    ] {
        let board =
            [("STAND_IN_CAPABILITY", capability), ("STAND_IN_DRIVER", driver), ("STAND_IN_INTEGRATED", integrated)];
        let run = analyze(&clip, stand_in::folder(), &board, &[]);
        assert!(run.log.contains(chosen) && run.log.contains("because a usable GPU"), "{}", run.log);
        assert_eq!((run.status, run.frames), (Some(0), on_the_cpu(&clip)));
    }
}

#[test]
fn without_a_usable_driver_auto_falls_back_and_cuda_fails() {
    let (clip, broken) = (clip(), tempfile::tempdir().unwrap());
    std::fs::write(broken.path().join("libcuda.so.1"), "not a library").unwrap();
    let kepler = [("STAND_IN_CAPABILITY", "32")];
    let new_error = [("STAND_IN_FAIL_AT", "1"), ("STAND_IN_ERROR", "12345")];
    for (driver, environment, cause) in [
        (broken.path(), &[][..], "no CUDA driver can be loaded"),
        (stand_in::folder(), &kepler, "needs compute capability 5.3"),
        (stand_in::folder(), &new_error, "cuInit failed with CUDA error 12345"),
    ] {
        let auto = analyze(&clip, driver, environment, &[]);
        assert!(auto.log.contains("using the cpu back end") && auto.log.contains(cause), "{}", auto.log);
        assert_eq!((auto.status, auto.frames), (Some(0), on_the_cpu(&clip)));
        let cuda = analyze(&clip, driver, environment, &["compute.backend=cuda"]);
        assert!(cuda.status == Some(1) && cuda.log.contains(cause), "{}", cuda.log);
    }
}

#[test]
fn a_failure_at_any_call_is_named_and_publishes_nothing_wrong() {
    let clip = clip();
    let right = on_the_cpu(&clip);
    for (code, wait) in [("2", "compute.wait=block"), ("700", "compute.wait=spin"), ("2", "compute.wait=auto")] {
        let mut failures = 0;
        for call in 1.. {
            let fault = [("STAND_IN_FAIL_AT", &*call.to_string()), ("STAND_IN_ERROR", code)];
            let Run { status, frames, log } =
                analyze(&clip, stand_in::folder(), &fault, &["compute.backend=cuda", wait]);
            let Some((_, rest)) = log.split_once("injecting an error in ") else { break };
            let function = rest.lines().next().unwrap();
            if status == Some(0) {
                assert_eq!(frames, right, "only a failure to clean up may pass: {log}");
            } else {
                assert!(status == Some(1) && right.starts_with(&frames), "call {call}: {log}");
                // A sticky failure may first surface in a call for the frame before, but never in a clean-up.
                let named = if code == "700" { "" } else { function };
                assert!(!log.contains("cuMemFree_v2 failed"), "call {call}: {log}");
                assert!(log.contains(&format!("{named} failed with CUDA error {code}")), "call {call}: {log}");
                failures += 1;
            }
        }
        assert!(failures > 50, "only {failures} calls could fail");
    }
}

#[test]
fn a_failure_at_any_call_ends_the_daemon_in_good_order() {
    const ENDED: &str = "the source has ended";
    let (clip, mut failures) = (clip(), 0);
    for call in 1.. {
        let fault = [("STAND_IN_FAIL_AT", &*call.to_string()), ("STAND_IN_ERROR", "2")];
        let (status, log) = serve_until(ENDED, &clip, &fault);
        let Some((_, rest)) = log.split_once("injecting an error in ") else { break };
        if log.contains(ENDED) {
            assert_eq!(status, Some(0), "call {call}: {log}");
        } else {
            let named = format!("{} failed with CUDA error 2", rest.lines().next().unwrap());
            assert!(status == Some(1) && log.contains(&named), "call {call}: {log}");
            failures += 1;
        }
    }
    assert!(failures > 50, "only {failures} calls could fail");
}

#[test]
fn a_driver_that_hangs_does_not_spoil_a_stop() {
    for function in ["cuMemcpyHtoDAsync_v2", "cuEventSynchronize"] {
        let (status, log) = serve_until("hanging in", &clip(), &[("STAND_IN_HANG_IN", function)]);
        assert_eq!(status, Some(0), "{log}");
    }
}
