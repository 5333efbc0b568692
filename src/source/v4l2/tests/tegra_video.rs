//! The habits of `tegra-video` and its sensors, by board and release.

use super::script::{READOUT_US, Script};
use crate::source::v4l2::device::Control;
use crate::source::v4l2::l4t::L4t;
use crate::source::v4l2::pixel::Fourcc;
use rustix::io::Errno;
use std::io;

pub const NANO: &str = "platform:54080000.vi:0";
pub const TX2: &str = "platform:15700000.vi:2";
pub const XAVIER: &str = "platform:15c10000.vi:0";
pub const ORIN: &str = "platform:tegra-capture-vi:1";

/// The controls that reach the sensor, in the order in which a start replays them.
const REPLAYED: [&str; 5] = ["gain", "exposure", "coarse_time", "frame_rate", "frame_length"];
/// What a mode's own registers make of them, the rate aside.
const MODE_TABLE_VALUE: i64 = 777;

impl Script {
    pub fn is_tegra(&self) -> bool {
        self.l4t.is_some()
    }

    fn is_before(&self, major: u32, minor: u32) -> bool {
        self.l4t.is_some_and(|l4t| l4t < L4t(major, minor, 0))
    }

    fn is_on(&self, bus: &str) -> bool {
        self.capabilities.bus == bus
    }

    /// Of a frame a second, and of a second.
    pub fn unit(&self) -> i64 {
        if self.is_before(32, 0) { 1 << 22 } else { 1_000_000 }
    }

    fn sensor_mode(&self) -> usize {
        self.mode % self.sensor_modes.len()
    }

    pub fn tegra_set_format(&mut self, fourcc: Fourcc, stride: u32) -> io::Result<()> {
        // The mode changes before the driver sees that it is busy.
        let first = self.modes.iter().position(|mode| mode.fourcc == fourcc).unwrap();
        self.mode = first + self.value("sensor_mode").unwrap() as usize;
        if self.is_taken {
            return Err(Errno::BUSY.into());
        }
        self.stride = self.value("preferred_stride").filter(|&own| own > 0).unwrap_or(stride.into()) as usize;
        if !self.is_before(32, 0) {
            let max = self.sensor_modes[self.sensor_mode()].1 * self.unit();
            self.controls.iter_mut().filter(|control| control.name == "frame_rate").for_each(|rate| rate.max = max);
        }
        Ok(())
    }

    pub fn tegra_write(&mut self, control: &Control, value: i64) -> io::Result<()> {
        if control.name == "bypass_mode" && self.memory.is_some() {
            return Err(Errno::BUSY.into());
        }
        if self.values.insert(control.id, value) == Some(value) {
            return Ok(());
        }
        if control.name == "preferred_stride" {
            self.stride = value as usize;
        }
        let is_sensors = REPLAYED.contains(&&*control.name);
        assert!(is_sensors || self.memory.is_none() && !self.is_taken, "{} changed in mid-stream", control.name);
        if is_sensors && self.is_running {
            self.write_sensor(control, value);
        }
        Ok(())
    }

    fn write_sensor(&mut self, control: &Control, mut value: i64) {
        match &*control.name {
            "frame_rate" => {
                self.fps = value as f64 / self.unit() as f64;
                self.longest_exposure = (self.unit() as f64 / self.fps) as i64;
            }
            "exposure" => value = value.min(self.longest_exposure),
            _ => {}
        }
        self.sensor.insert(control.id, value);
    }

    /// The sensor starts a little after STREAMON.
    pub fn start_sensor(&mut self) {
        self.fps = self.sensor_modes[self.sensor_mode()].1 as f64;
        if self.is_before(31, 0) {
            self.values.insert(self.control("override_enable").unwrap().id, 0);
        }
        for name in REPLAYED {
            let Some(control) = self.control(name).cloned() else { continue };
            self.sensor.insert(control.id, MODE_TABLE_VALUE);
            if self.value("override_enable") == Some(1) {
                self.write_sensor(&control, self.values[&control.id]);
            }
        }
    }

    pub fn tegra_is_mute(&self) -> bool {
        let usual_ms = if self.is_on(NANO) || self.is_on(TX2) { 200 } else { 2500 };
        self.value("bypass_mode") == Some(1)
            || self.modes[self.mode].fourcc != self.sensor_modes[self.sensor_mode()].0
            || self.period_us() as i64 >= 1000 * self.value("override_capture_timeout_ms").unwrap_or(usual_ms)
    }

    /// After how long a buffer that no frame came for is given back as done.
    pub fn silent_timeout_us(&self) -> Option<u64> {
        (self.is_on(TX2) && self.is_before(28, 2)).then_some(250_000)
    }

    /// How long before a frame is complete its stamp is taken.
    pub fn stamp_age_us(&self) -> u64 {
        let is_stamped_when_armed =
            self.is_on(NANO) && !self.is_before(32, 7) && self.value("low_latency_mode") == Some(1);
        if is_stamped_when_armed { 2 * self.period_us() } else { READOUT_US }
    }

    /// How far the stamps' clock is ahead of `CLOCK_MONOTONIC`.
    pub fn clock_lead_us(&self, raw_lead_us: i64, counter_lead_us: i64) -> i64 {
        match self.is_on(NANO) {
            _ if !self.is_tegra() || self.is_before(28, 2) => 0,
            true if self.is_before(32, 5) => 0,
            true => raw_lead_us,
            false => raw_lead_us + counter_lead_us,
        }
    }
}
