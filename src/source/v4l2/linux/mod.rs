//! The kernel's side of the seam.

mod controls;
mod formats;
mod handle;
mod ioctl;
mod queue;
mod video;

use super::device::{BY_ID, BY_PATH, Device, Node, System, node_number};
use super::l4t::L4t;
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
        let links: Vec<_> = [BY_ID, BY_PATH].into_iter().flat_map(sorted_entries).collect();
        let mut numbered: Vec<_> =
            sorted_entries("/dev").into_iter().filter_map(|path| Some((node_number(&path)?, path))).collect();
        numbered.sort();
        let node = |(number, path): (u32, PathBuf)| Node {
            stable_paths: links.iter().filter(|link| link.canonicalize().is_ok_and(|to| to == path)).cloned().collect(),
            index: read_number(format!("/sys/class/video4linux/video{number}/index")).unwrap_or(0),
            usb_label: usb_label(Path::new(&format!("/sys/class/video4linux/video{number}/device/.."))),
            path,
        };
        numbered.into_iter().map(node).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn Device>> {
        Ok(Arc::new(video::VideoNode::open(path)?))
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

    fn l4t(&self) -> Option<L4t> {
        L4t::read(Path::new("/"))
    }
}

/// `device` is a folder in sysfs. Like udev, this takes the names that it has, and else its numbers.
fn usb_label(device: &Path) -> Option<String> {
    let read = |name| fs::read_to_string(device.join(name)).ok();
    let (vendor, product) = (read("idVendor")?, read("idProduct")?);
    let parts = [read("manufacturer").or(Some(vendor)), read("product").or(Some(product)), read("serial")];
    Some(parts.into_iter().flatten().collect())
}

fn sorted_entries(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn read_number<T: FromStr>(path: impl AsRef<Path>) -> Option<T> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usb_cameras_differ_by_model_or_serial_number_and_others_have_no_label() {
        let label = |files: &[(&str, &str)]| {
            let device = tempfile::tempdir().unwrap();
            files.iter().for_each(|(name, text)| fs::write(device.path().join(name), format!("{text}\n")).unwrap());
            usb_label(device.path())
        };
        let usb = |product, more| label(&[("idVendor", "0c45"), ("idProduct", product), more]).unwrap();
        assert_eq!(usb("6366", ("devnum", "4")), usb("6366", ("devnum", "5")));
        assert_eq!(usb("6366", ("product", "USB Camera")), usb("6367", ("product", "USB Camera")));
        assert_ne!(usb("6366", ("devnum", "4")), usb("6367", ("devnum", "4")));
        assert_ne!(usb("6366", ("serial", "A1")), usb("6366", ("serial", "A2")));
        assert_eq!(label(&[("modalias", "platform:vivid")]), None);
    }
}
