//! Which machine this is, and which release of NVIDIA's Linux for Tegra (L4T) it runs.

use super::finding::Finding;
use crate::source::v4l2::L4t;
use std::env::consts::ARCH;
use std::path::Path;

pub struct Board {
    model: Option<String>,
    kernel: Option<String>,
    pub is_jetson: bool,
    pub release: Option<L4t>,
}

impl Board {
    pub fn read(root: &Path) -> Self {
        // The device tree ends its strings with NUL.
        let read =
            |path| Some(std::fs::read_to_string(root.join(path)).ok()?.trim_end_matches(['\0', '\n']).to_owned());
        let release = L4t::read(root);
        let is_tegra = read("proc/device-tree/compatible").is_some_and(|names| names.contains("nvidia,tegra"));
        Self {
            model: read("proc/device-tree/model").or_else(|| read("sys/class/dmi/id/product_name")),
            kernel: read("proc/sys/kernel/osrelease"),
            // A container sees the release but not the device tree.
            is_jetson: is_tegra || release.is_some(),
            release,
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let model = self.model.as_deref().unwrap_or("unknown model");
        let kernel = self.kernel.as_deref().unwrap_or("of unknown version");
        let release = match &self.release {
            Some(release) => Finding::ok("l4t", release),
            None if self.is_jetson => Finding::skipped("l4t", "/etc/nv_tegra_release does not name a release"),
            None => Finding::skipped("l4t", "this is not a Jetson"),
        };
        [Finding::ok("board", format!("{model}, {ARCH}, Linux {kernel}")), release].into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn board(files: &[(&str, &str)]) -> (bool, Vec<String>) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let board = Board::read(root.path());
        (board.is_jetson, board.findings().map(|finding| finding.detail).collect())
    }

    #[test]
    fn a_jetson_is_named_with_its_release() {
        let (is_jetson, details) = board(&[
            ("proc/device-tree/model", "NVIDIA Jetson Nano Developer Kit\0"),
            ("proc/sys/kernel/osrelease", "4.9.337-tegra\n"),
            ("etc/nv_tegra_release", "# R32 (release), REVISION: 7.4, GCID: 1, BOARD: t210ref, EABI: aarch64\n"),
        ]);
        assert!(is_jetson);
        let model = format!("NVIDIA Jetson Nano Developer Kit, {ARCH}, Linux 4.9.337-tegra");
        assert_eq!(details, [&model, "32.7.4 (JetPack 4)"]);
    }

    #[test]
    fn without_a_release_the_device_tree_tells_a_jetson() {
        let damaged = ("etc/nv_tegra_release", "# R (release)");
        assert!(board(&[damaged, ("proc/device-tree/compatible", "nvidia,quill\0nvidia,tegra186\0")]).0);
        assert!(!board(&[damaged, ("proc/device-tree/compatible", "raspberrypi,4-model-b\0")]).0);
    }
}
