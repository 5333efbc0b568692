//! A machine with scripted cameras, whose time passes only while the source waits.

use super::scripted::{Script, Scripted};
use crate::source::v4l2::device::{Device, Node, System};
use rustix::io::Errno;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const UPTIME_US: u64 = 100_000_000;

#[derive(Clone, Default)]
pub struct Time(Arc<AtomicU64>);

impl Time {
    pub fn now_us(&self) -> u64 {
        UPTIME_US + self.0.load(Ordering::Relaxed)
    }

    pub fn pass(&self, us: u64) {
        self.0.fetch_add(us, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct Machine {
    pub time: Time,
    pub raw_lead_us: i64,
    pub counter_lead_us: Option<i64>,
    pub cameras: Mutex<BTreeMap<u32, Scripted>>,
}

impl Machine {
    /// Makes `script` `/dev/video{number}`, with a stable path named for its bus.
    pub fn plug(&self, number: u32, script: Script) -> Scripted {
        let camera = Scripted::new(script, self.time.clone());
        self.cameras.lock().unwrap().insert(number, camera.clone());
        camera
    }

    pub fn unplug(&self, number: u32) {
        self.cameras.lock().unwrap().remove(&number).unwrap().script().is_unplugged = true;
    }
}

fn node((number, camera): (&u32, &Scripted)) -> Node {
    let stable_paths = vec![Path::new("/dev/v4l/by-path").join(&camera.capabilities().bus)];
    Node { path: PathBuf::from(format!("/dev/video{number}")), stable_paths, index: 0 }
}

impl System for Machine {
    fn nodes(&self) -> Vec<Node> {
        self.cameras.lock().unwrap().iter().map(node).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn Device>> {
        let cameras = self.cameras.lock().unwrap();
        let is_named = |node: Node| node.path == path || node.stable_paths[0] == path;
        let (_, camera) = cameras.iter().find(|&entry| is_named(node(entry))).ok_or(Errno::NOENT)?;
        camera.script().open_error.map_or(Ok(()), Err)?;
        Ok(Arc::new(camera.clone()))
    }

    fn now_us(&self) -> u64 {
        self.time.now_us()
    }

    fn sleep(&self, duration: Duration) {
        self.time.pass(duration.as_micros() as u64);
    }

    fn raw_lead_us(&self) -> i64 {
        self.raw_lead_us
    }

    fn counter_lead_us(&self) -> Option<i64> {
        self.counter_lead_us
    }
}
