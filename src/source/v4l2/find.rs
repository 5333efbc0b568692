//! Finds the configured camera, and finds it again when it comes back under another number.

use super::device::{Capabilities, Device, System, node_number};
use super::fault::{During, Fault};
use anyhow::anyhow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Found {
    pub path: PathBuf,
    pub device: Arc<dyn Device>,
}

/// What stays the same while a camera keeps to one port.
#[derive(Clone, PartialEq)]
struct Fingerprint {
    capabilities: Capabilities,
    index: u32,
}

pub struct Finder {
    input: Option<PathBuf>,
    /// The camera that was last opened.
    ours: Option<Fingerprint>,
    /// The cameras that were connected beside it. Their view is another, so none may stand in for it.
    others: Vec<Fingerprint>,
    /// The last search found it.
    was_found: bool,
}

impl Finder {
    pub fn new(input: Option<PathBuf>) -> Self {
        Self { input, ours: None, others: Vec::new(), was_found: false }
    }

    pub fn find(&mut self, system: &dyn System) -> Result<Found, Fault> {
        match &self.input {
            // A stable path follows its camera by itself.
            Some(path) if node_number(path).is_none() => open(system, path),
            _ => self.find_numbered(system),
        }
    }

    fn find_numbered(&mut self, system: &dyn System) -> Result<Found, Fault> {
        let (mut cameras, mut obstacle) = (Vec::new(), None);
        for node in system.nodes() {
            match open(system, &node.path) {
                Ok(found) => {
                    let fingerprint =
                        Fingerprint { capabilities: found.device.capabilities().clone(), index: node.index };
                    cameras.push((fingerprint, found));
                }
                Err(Fault::Absent(_) | Fault::Fatal(_)) if self.input.is_none() => {}
                Err(fault) if self.is_named(&node.path) => obstacle = obstacle.or(Some(fault)),
                Err(_) => {}
            }
        }
        // Whatever is there the moment ours has failed was plugged in while ours was running.
        if std::mem::take(&mut self.was_found) {
            self.note_others(&cameras);
        }
        let ranks = cameras.iter().map(|(fingerprint, found)| self.rank(fingerprint, &found.path));
        let Some((_, best)) = ranks.enumerate().filter_map(|(place, rank)| Some((rank?, place))).min() else {
            return Err(obstacle.unwrap_or_else(|| self.absence()));
        };
        let (ours, found) = cameras.remove(best);
        (self.ours, self.was_found) = (Some(ours), true);
        self.note_others(&cameras);
        Ok(found)
    }

    fn note_others(&mut self, cameras: &[(Fingerprint, Found)]) {
        for (fingerprint, _) in cameras {
            if Some(fingerprint) != self.ours.as_ref() && !self.others.contains(fingerprint) {
                self.others.push(fingerprint.clone());
            }
        }
    }

    /// How good a claim a camera has to be ours, the lowest being best.
    fn rank(&self, fingerprint: &Fingerprint, path: &Path) -> Option<u8> {
        let is_same_model = |ours: &Fingerprint| {
            (&ours.capabilities.name, ours.index) == (&fingerprint.capabilities.name, fingerprint.index)
        };
        match &self.ours {
            Some(ours) if ours == fingerprint => Some(0),
            _ if self.others.contains(fingerprint) => None,
            Some(ours) if is_same_model(ours) => Some(1),
            _ => self.is_named(path).then_some(2),
        }
    }

    fn is_named(&self, path: &Path) -> bool {
        self.input.as_ref().is_none_or(|input| input == path)
    }

    fn absence(&self) -> Fault {
        Fault::Absent(match (&self.ours, &self.input) {
            (Some(ours), _) => format!("{} is not connected", ours.capabilities.name),
            (None, Some(input)) => format!("{} is not connected", input.display()),
            (None, None) => "no camera is connected".into(),
        })
    }
}

/// Opens a node if it is a camera's.
pub fn open(system: &dyn System, path: &Path) -> Result<Found, Fault> {
    let device = match system.open(path) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOTTY | libc::ENOSYS | libc::EISDIR)) => {
            return Err(anyhow!("{} is not a V4L2 camera", path.display()).into());
        }
        outcome => outcome.during("open it").map_err(|fault| fault.about(path.display()))?,
    };
    if !device.capabilities().is_camera {
        let complaint = "captures no video; `centroidd cameras` lists the nodes that do";
        return Err(Fault::Absent(complaint.into()).about(path.display()));
    }
    Ok(Found { path: path.to_owned(), device })
}
