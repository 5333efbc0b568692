//! A machine with scripted cameras, whose time passes only while the source waits.

use super::script::Script;
use super::scripted::Scripted;
use super::time::Time;
use crate::source::v4l2::device::{BY_ID, BY_PATH, Device, Node, System};
use crate::source::v4l2::l4t::L4t;
use rustix::io::Errno;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Default)]
pub struct Machine {
    pub time: Time,
    pub raw_lead_us: i64,
    pub counter_lead_us: i64,
    /// As in a container, its release is unknown.
    pub hides_release: bool,
    pub cameras: Mutex<BTreeMap<u32, Scripted>>,
}

impl Machine {
    /// Makes `script` `/dev/video{number}`, with a stable path named for its bus.
    pub fn plug(&self, number: u32, mut script: Script) -> Scripted {
        script.stamp_lead_us = script.clock_lead_us(self.raw_lead_us, self.counter_lead_us);
        let camera = Scripted::new(script, self.time.clone());
        self.cameras.lock().unwrap().insert(number, camera.clone());
        camera
    }

    fn release(&self) -> Option<L4t> {
        self.cameras.lock().unwrap().values().find_map(|camera| camera.script().l4t)
    }

    pub fn unplug(&self, number: u32) {
        self.cameras.lock().unwrap().remove(&number).unwrap().script().is_unplugged = true;
    }
}

fn node((number, camera): (&u32, &Scripted)) -> Node {
    let usb_label = camera.script().usb_label.clone();
    let by_id = usb_label.iter().map(|label| Path::new(BY_ID).join(label));
    let stable_paths = by_id.chain([Path::new(BY_PATH).join(&camera.capabilities().bus)]).collect();
    Node { path: PathBuf::from(format!("/dev/video{number}")), stable_paths, index: 0, usb_label }
}

impl System for Machine {
    fn nodes(&self) -> Vec<Node> {
        self.cameras.lock().unwrap().iter().map(node).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn Device>> {
        let cameras = self.cameras.lock().unwrap();
        let is_named = |node: Node| node.path == path || node.stable_paths.iter().any(|stable| stable == path);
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
        let release = self.release()?;
        (L4t(28, 2, 0)..L4t(36, 0, 0)).contains(&release).then_some(self.counter_lead_us)
    }

    fn l4t(&self) -> Option<L4t> {
        self.release().filter(|_| !self.hides_release)
    }
}
