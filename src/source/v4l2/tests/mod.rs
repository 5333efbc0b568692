//! The camera source against scripted drivers. `tests/vm` runs it against a real one.

mod controls;
mod csi;
mod csi_controls;
mod csi_times;
mod frames;
mod machine;
mod models;
mod modes;
mod recovery;
mod script;
mod scripted;
mod tegra_video;
mod time;
mod twins;

use super::camera::Camera;
use crate::ring::{Allocator, Heap, Slots};
use crate::source::{Event, Idle, Loss, Picture, Source, SourceSettings};
use machine::Machine;
use script::Script;
use scripted::Scripted;
use std::sync::Arc;

const USB: &str = "usb-70090000.xusb-2.1";
const SECOND_US: u64 = 1_000_000;

/// A source on a machine of its own.
struct Bench {
    machine: Arc<Machine>,
    source: Camera,
    slots: Slots,
    /// What was lost so far.
    losses: Vec<(u64, Loss)>,
}

fn settings(toml: &str) -> SourceSettings {
    toml::from_str(&toml.replace("; ", "\n")).unwrap()
}

impl Bench {
    /// `toml` is the `[source]` table, with "; " between its lines.
    fn on(machine: Machine, allocator: Arc<dyn Allocator>, toml: &str) -> Self {
        let machine = Arc::new(machine);
        let source = Camera::new(machine.clone(), &settings(toml)).unwrap();
        Self { machine, source, slots: Slots::new(allocator, 3), losses: Vec::new() }
    }

    fn empty(toml: &str) -> Self {
        Self::on(Machine::default(), Arc::new(Heap), toml)
    }

    fn with(script: Script, toml: &str) -> (Self, Scripted) {
        let bench = Self::empty(toml);
        let camera = bench.machine.plug(0, script);
        (bench, camera)
    }

    fn now_us(&self) -> u64 {
        self.machine.time.now_us()
    }

    fn event(&mut self) -> Event {
        let event = self.source.next(&mut self.slots).unwrap();
        if let Event::Lost { frames, cause } = event {
            self.losses.push((frames, cause));
        }
        event
    }

    fn frame_within(&mut self, seconds: u64) -> Picture {
        let deadline_us = self.now_us() + seconds * SECOND_US;
        loop {
            match self.event() {
                Event::Frame(picture) => return picture,
                Event::Idle { reason, .. } => assert!(self.now_us() < deadline_us, "no frame came: {reason}"),
                Event::Lost { .. } => assert!(self.now_us() < deadline_us, "every frame was lost"),
                Event::Ended => panic!("a camera never ends"),
            }
        }
    }

    fn frame(&mut self) -> Picture {
        self.frame_within(2)
    }

    /// Lets the stream begin, and its controls be written again.
    fn settle(&mut self) {
        (0..2).for_each(|_| drop(self.frame()));
    }

    /// Changes `[source.controls]`, and returns the warnings.
    fn set(&self, toml: &str) -> Vec<String> {
        self.source.controls().unwrap().set(&settings(toml).controls).unwrap()
    }

    /// Checks that no frame comes for a time, and returns the last state and its reason.
    fn idle_for(&mut self, seconds: u64) -> (Idle, String) {
        let (deadline_us, mut last) = (self.now_us() + seconds * SECOND_US, None);
        while self.now_us() < deadline_us {
            match self.event() {
                Event::Idle { state, reason } => last = Some((state, reason.to_string())),
                Event::Lost { .. } => {}
                Event::Frame(_) | Event::Ended => panic!("the camera is not idle"),
            }
        }
        last.unwrap()
    }

    /// Everything that the source has logged.
    fn log(&self) -> String {
        self.source.notices.recent().collect::<Vec<_>>().join("\n")
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
