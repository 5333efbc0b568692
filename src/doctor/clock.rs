//! Whether a Jetson's GPU is held at its full clock.
//!
//! The governor raises the clock only under load. A daemon seldom makes enough, though `bench` does.

use super::finding::Finding;
use std::fs;
use std::path::Path;

/// How the GPU's name ends, from board to board.
const GPU_NAMES: [&str; 4] = [".gpu", ".gp10b", ".gv11b", ".ga10b"];

pub fn examine(root: &Path) -> Finding {
    let remedy = "for the least latency, run `sudo jetson_clocks` after each boot; `nvpmodel` sets the top clock";
    match range_mhz(root) {
        None => Finding::skipped("clock", "the kernel does not give the GPU's clock"),
        Some((min, max)) if min < max => {
            Finding::warning("clock", format!("a light load leaves the GPU at {min} MHz of {max}"), remedy)
        }
        Some((_, max)) => Finding::ok("clock", format!("the GPU is held at {max} MHz")),
    }
}

fn range_mhz(root: &Path) -> Option<(f64, f64)> {
    let mut devices = fs::read_dir(root.join("sys/class/devfreq")).ok()?.flatten().map(|entry| entry.path());
    let gpu = devices.find(|path| GPU_NAMES.iter().any(|name| path.to_string_lossy().ends_with(name)))?;
    let read = |name| fs::read_to_string(gpu.join(name)).ok()?.trim().parse().ok().map(|hz: f64| (hz / 1e6).round());
    // The governor that never slows down leaves the range as it is.
    let is_held = fs::read_to_string(gpu.join("governor")).is_ok_and(|name| name.trim() == "performance");
    read(if is_held { "max_freq" } else { "min_freq" }).zip(read("max_freq"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::finding::Verdict::{Ok, Skipped, Warning};

    #[test]
    fn a_gpu_that_may_slow_down_is_a_warning() {
        for (device, governor, min_hz, verdict, text) in [
            ("57000000.gpu", "nvhost_podgov", "76800000", Warning, "at 77 MHz of 922"),
            ("17000000.gv11b", "nvhost_podgov", "921600000", Ok, "held at 922 MHz"),
            ("17000000.gp10b", "performance", "76800000", Ok, "held at 922 MHz"),
            ("15340000.vic", "wmark_active", "76800000", Skipped, "does not give"),
        ] {
            let root = tempfile::tempdir().unwrap();
            let folder = root.path().join("sys/class/devfreq").join(device);
            fs::create_dir_all(&folder).unwrap();
            for (name, value) in [("governor", governor), ("min_freq", min_hz), ("max_freq", "921600000")] {
                fs::write(folder.join(name), format!("{value}\n")).unwrap();
            }
            let finding = examine(root.path());
            assert!(finding.verdict == verdict && finding.detail.contains(text), "{finding:?}");
        }
    }
}
