//! `centroidd doctor` on drivers that are sound, missing, old or wrong.

use crate::stand_in;
use serde_json::Value;
use std::process::Command;

struct Report {
    status: Option<i32>,
    findings: Vec<Value>,
}

impl Report {
    /// Asserts that a finding of `check` has `verdict`, and `text` in its detail or remedy.
    #[track_caller]
    fn expect(&self, check: &str, verdict: &str, text: &str) {
        let says = |part: &Value| part.as_str().is_some_and(|part| part.contains(text));
        let fits = |it: &Value| {
            it["check"] == check && it["verdict"] == verdict && (says(&it["detail"]) || says(&it["remedy"]))
        };
        assert!(self.findings.iter().any(fits), "no {verdict} for {check} says {text}: {:#?}", self.findings);
    }
}

/// Keeps clear of this machine's own configuration, camera and daemon.
fn doctor(environment: &[(&str, &str)], settings: &[&str]) -> Report {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("demo.toml"), "source.input = 'demo'").unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_centroidd"))
        .args(["doctor", "--json", "--config", "demo.toml", "--socket", "absent.sock"])
        .args(settings.iter().flat_map(|setting| ["--set", setting]))
        .current_dir(&folder)
        .env("LD_LIBRARY_PATH", stand_in::folder())
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    let findings: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
    for finding in &findings {
        let is_bad = finding["verdict"] == "problem" || finding["verdict"] == "warning";
        assert_eq!(finding["remedy"].is_string(), is_bad, "{finding}");
    }
    Report { status: output.status.code(), findings }
}

#[test]
fn a_sound_gpu_is_described_and_passes_on_both_routes() {
    let report = doctor(&[("STAND_IN_CAPABILITY", "62"), ("STAND_IN_DRIVER", "8000")], &[]);
    report.expect("driver", "ok", "CUDA 8.0");
    report.expect("gpu", "ok", "compute capability 6.2");
    report.expect("modules", "ok", "sm_53, sm_62, sm_72");
    report.expect("module", "ok", "sm_62");
    report.expect("kernels", "ok", "mapped frames: all");
    report.expect("kernels", "ok", "copied frames: all");
    report.expect("daemon", "skipped", "absent.sock");
    assert_eq!(report.status, Some(0));
}

#[test]
fn a_wrong_result_is_a_problem_until_the_remedy_is_followed() {
    let faulty = [("STAND_IN_BAD_COPIES", "1")];
    let report = doctor(&faulty, &[]);
    report.expect("kernels", "problem", "copied frames: wrong result for the scene");
    report.expect("kernels", "problem", "compute.transfer = \"mapped\"");
    assert_eq!(report.status, Some(1));

    let report = doctor(&faulty, &["compute.transfer=mapped"]);
    report.expect("kernels", "warning", "copied frames: wrong result");
    assert_eq!(report.status, Some(0));
}

#[test]
fn a_gpu_that_fails_during_the_comparison_is_a_problem() {
    let report = doctor(&[("STAND_IN_FAIL_AT", "70")], &[]);
    report.expect("kernels", "problem", "CUDA error 700");
    report.expect("kernels", "problem", "compute.backend = \"cpu\"");
    assert_eq!(report.status, Some(1));
}

#[test]
fn an_unusable_gpu_is_a_problem_where_the_configuration_needs_one() {
    for (fault, module, check, text) in [
        (("STAND_IN_FAIL_AT", "1"), "compute.module=auto", "driver", "cuInit failed"),
        (("STAND_IN_CAPABILITY", "32"), "compute.module=auto", "module", "a newer GPU"),
        (("STAND_IN_CAPABILITY", "53"), "compute.module=sm_72", "module", "compute.module = \"auto\""),
    ] {
        for (backend, verdict, status) in
            [("compute.backend=cuda", "problem", 1), ("compute.backend=cpu", "warning", 0)]
        {
            let report = doctor(&[fault], &[module, backend]);
            report.expect(check, verdict, text);
            report.expect("kernels", "skipped", "no usable GPU");
            assert_eq!(report.status, Some(status));
        }
    }
}

#[test]
fn a_bad_configuration_or_input_is_named() {
    for (setting, check, text, status) in [
        ("source.widht=3", "configuration", "source.widht", 2),
        ("source.input=/dev/v4l/by-id/absent", "input", "not a connected camera", 1),
        ("source.input=absent.y4m", "input", "absent.y4m: No such file", 1),
    ] {
        let report = doctor(&[("STAND_IN_FAIL_AT", "1")], &[setting]);
        report.expect(check, "problem", text);
        assert_eq!(report.status, Some(status));
    }
}
