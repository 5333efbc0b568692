//! The real binary on drivers that are missing, old or failing.

use crate::stand_in;
use std::path::Path;
use std::process::Command;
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

fn analyze(clip: &NamedTempFile, driver: &Path, environment: &[(&str, &str)], settings: &[&str]) -> Run {
    let output = Command::new(env!("CARGO_BIN_EXE_centroidd"))
        .arg("analyze")
        .arg(clip.path())
        .args(settings.iter().flat_map(|setting| ["--set", setting]))
        .env("LD_LIBRARY_PATH", driver)
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code(), frames: text(output.stdout), log: text(output.stderr) }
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
    for (code, wait) in [("2", "compute.wait=block"), ("700", "compute.wait=spin")] {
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
