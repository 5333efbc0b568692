//! The kernel's side of the seam.

mod controls;
mod formats;
mod ioctl;
mod queue;
mod video;

use super::device::{Device, Node, System};
use crate::frame::monotonic_us;
use rustix::time::{ClockId, clock_gettime};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

pub struct Linux;

impl System for Linux {
    fn nodes(&self) -> Vec<Node> {
        let links: Vec<_> = ["/dev/v4l/by-id", "/dev/v4l/by-path"].into_iter().flat_map(sorted_entries).collect();
        let mut numbered: Vec<_> =
            sorted_entries("/dev").into_iter().filter_map(|path| Some((node_number(&path)?, path))).collect();
        numbered.sort();
        let node = |(number, path): (u32, PathBuf)| Node {
            stable_paths: links.iter().filter(|link| link.canonicalize().is_ok_and(|to| to == path)).cloned().collect(),
            index: read_number(format!("/sys/class/video4linux/video{number}/index")).unwrap_or(0),
            path,
        };
        numbered.into_iter().map(node).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn Device>> {
        Ok(Arc::new(video::Video::open(path)?))
    }

    fn now_us(&self) -> u64 {
        monotonic_us()
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    fn raw_lead_us(&self) -> i64 {
        let raw = clock_gettime(ClockId::MonotonicRaw);
        raw.tv_sec * 1_000_000 + raw.tv_nsec / 1_000 - monotonic_us() as i64
    }

    fn counter_lead_us(&self) -> Option<i64> {
        read_number("/sys/devices/system/clocksource/clocksource0/offset_ns").map(|ns: i64| ns / 1_000)
    }
}

/// The N of `/dev/videoN`.
pub fn node_number(path: &Path) -> Option<u32> {
    path.to_str()?.strip_prefix("/dev/video")?.parse().ok()
}

fn sorted_entries(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn read_number<T: FromStr>(path: impl AsRef<Path>) -> Option<T> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}
