//! A camera driver that follows a script, with the habits of `uvcvideo` or of `tegra-video`.

use super::machine::Time;
use crate::frame::YuvEncoding;
use crate::ring::{PAGE, Slot};
use crate::source::v4l2::controls::Values;
use crate::source::v4l2::device::*;
use crate::source::v4l2::pixel::{Coding, Fourcc};
use crate::source::v4l2::tegra::{BYPASS_MODE, FRAME_RATE, OVERRIDE_ENABLE, SENSOR_MODE};
use rustix::io::Errno;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use v4l::v4l_sys::{V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE_AUTO};

/// What happens to one frame.
pub enum Mishap {
    Flagged,
    /// These bytes are sent in its place.
    Replaced(Vec<u8>),
    /// It comes with this sequence number, and the count goes on from there.
    Numbered(u32),
    Stamped(i64),
    Fails(Errno),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Userptr {
    #[default]
    Works,
    Refused,
    NeverFilled,
}

#[derive(Default)]
pub struct Script {
    pub capabilities: Capabilities,
    pub modes: Vec<Mode>,
    /// Each mode's true rate, where the listed one is not.
    pub sensor_rates: Vec<i64>,
    pub controls: Vec<Control>,
    pub values: Values,
    /// The control values that have reached the sensor.
    pub sensor: Values,
    pub mode: usize,
    pub stride: usize,
    pub fps: f64,
    /// The bytes of every frame. If there are none, frames are black.
    pub frame: Vec<u8>,
    pub mishaps: VecDeque<Mishap>,
    pub userptr: Userptr,
    pub open_error: Option<Errno>,
    pub start_error: Option<Errno>,
    pub is_unplugged: bool,
    /// Streams that start now, or run, give no more frames.
    pub is_stalled: bool,
    pub start_delay_us: u64,
    /// How long a look at a mapped buffer takes, as if decoding did.
    pub read_delay_us: u64,
    pub clock_lead_us: i64,
    /// The kind of buffers that are allocated.
    pub memory: Option<Memory>,
    pub streams: usize,
    /// How often a buffer came with another address than before.
    pub pinnings: usize,
}

/// How long before its arrival a frame is stamped.
pub const READOUT_US: u64 = 5000;

#[derive(Clone)]
pub struct Scripted {
    capabilities: Capabilities,
    script: Arc<Mutex<Script>>,
    time: Time,
}

impl Script {
    fn is_tegra(&self) -> bool {
        self.capabilities.driver == "tegra-video"
    }

    fn image(&self) -> ImageFormat {
        let (fourcc, (width, height)) = (self.modes[self.mode].fourcc, self.modes[self.mode].largest());
        let pixel_bytes = match fourcc.coding() {
            Some(Coding::Raw(raw)) => raw.format.samples_per_pixel() * raw.depth.bytes(),
            _ => 2,
        };
        let stride = self.stride.max(width as usize * pixel_bytes);
        let planes = vec![PlaneFormat { stride, bytes: stride * height as usize }];
        ImageFormat { fourcc, width, height, planes, encoding: YuvEncoding::default() }
    }
}

impl Scripted {
    pub fn new(script: Script, time: Time) -> Self {
        Self { capabilities: script.capabilities.clone(), script: Arc::new(Mutex::new(script)), time }
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.try_lock().expect("the script is borrowed twice")
    }
}

impl Device for Scripted {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn modes(&self) -> Vec<Mode> {
        self.script().modes.clone()
    }

    fn format(&self) -> io::Result<ImageFormat> {
        Ok(self.script().image())
    }

    fn set_format(&self, fourcc: Fourcc, width: u32, height: u32, stride: u32) -> io::Result<()> {
        let script = &mut *self.script();
        if script.is_tegra() {
            (script.mode, script.stride) = (script.values[&SENSOR_MODE] as usize, stride as usize);
            let rate = script.controls.iter_mut().find(|control| control.id == FRAME_RATE).unwrap();
            rate.max = script.sensor_rates[script.mode] * 1_000_000;
        } else {
            let is_asked = |mode: &Mode| mode.fourcc == fourcc && mode.largest() == (width, height);
            script.mode = script.modes.iter().position(is_asked).unwrap_or(0);
        }
        script.fps = script.modes[script.mode].rates[0];
        Ok(())
    }

    fn fps(&self) -> Option<f64> {
        Some(self.script()).filter(|script| !script.is_tegra()).map(|script| script.fps)
    }

    fn set_fps(&self, fps: f64) -> io::Result<()> {
        let script = &mut *self.script();
        assert!(!script.is_tegra(), "this driver has no S_PARM");
        let rates = script.modes[script.mode].rates.iter().copied();
        script.fps = rates.min_by(|a, b| (a - fps).abs().total_cmp(&(b - fps).abs())).unwrap();
        Ok(())
    }

    fn controls(&self) -> Vec<Control> {
        self.script().controls.clone()
    }

    fn read_control(&self, control: &Control) -> io::Result<i64> {
        Ok(self.script().values[&control.id])
    }

    fn write_control(&self, control: &Control, value: i64) -> io::Result<()> {
        let script = &mut *self.script();
        match control.id {
            V4L2_CID_EXPOSURE_ABSOLUTE if script.values[&V4L2_CID_EXPOSURE_AUTO] != 1 => Err(Errno::ACCESS)?,
            BYPASS_MODE if script.memory.is_some() => Err(Errno::BUSY)?,
            _ if !(control.min..=control.max).contains(&value) => Err(Errno::RANGE)?,
            _ => {}
        }
        let value = value - (value - control.min) % control.step as i64;
        script.values.insert(control.id, value);
        if !script.is_tegra() || script.memory.is_some() {
            script.sensor.insert(control.id, value);
        }
        Ok(())
    }

    fn request_buffers(&self, memory: Memory, count: usize) -> io::Result<Box<dyn Queue>> {
        if self.script().memory.replace(memory).is_some() {
            return Err(Errno::BUSY.into());
        }
        let buffers = vec![(0, Vec::new()); count];
        Ok(Box::new(Buffers { camera: self.clone(), buffers, queued: VecDeque::new(), due_us: 0, sequence: 0 }))
    }
}

struct Buffers {
    camera: Scripted,
    /// Each one's last address, and its own bytes.
    buffers: Vec<(usize, Vec<u8>)>,
    queued: VecDeque<(usize, Option<Slot>)>,
    /// When the next frame is complete.
    due_us: u64,
    sequence: u32,
}

impl Queue for Buffers {
    fn count(&self) -> usize {
        self.buffers.len()
    }

    fn enqueue(&mut self, index: usize, slot: Option<(Slot, &[Range<usize>])>) -> io::Result<()> {
        assert!(self.queued.iter().all(|&(other, _)| other != index), "buffer {index} is queued already");
        if let Some((slot, ranges)) = &slot {
            let mut script = self.camera.script();
            let address = slot[ranges[0].clone()].as_ptr() as usize;
            if script.userptr == Userptr::Refused || !address.is_multiple_of(PAGE) || ranges[0].len() % PAGE != 0 {
                return Err(Errno::INVAL.into());
            }
            script.pinnings += usize::from(std::mem::replace(&mut self.buffers[index].0, address) != address);
        }
        self.queued.push_back((index, slot.map(|(slot, _)| slot)));
        Ok(())
    }

    fn start(&mut self) -> io::Result<()> {
        let script = &mut *self.camera.script();
        script.start_error.map_or(Ok(()), Err)?;
        script.streams += 1;
        if script.values.get(&OVERRIDE_ENABLE) == Some(&1) {
            script.sensor = script.values.clone();
        }
        self.due_us = self.camera.time.now_us() + script.start_delay_us + (1e6 / script.fps) as u64;
        Ok(())
    }

    fn dequeue(&mut self, timeout: Duration) -> io::Result<Option<Filled>> {
        let (script, time) = (&mut *self.camera.script(), &self.camera.time);
        if script.is_unplugged {
            return Err(Errno::NODEV.into());
        }
        let is_mute = script.values.get(&BYPASS_MODE) == Some(&1)
            || script.is_tegra() && self.queued.len() < 3
            || script.userptr == Userptr::NeverFilled && script.memory == Some(Memory::User);
        if is_mute || script.is_stalled {
            self.due_us = u64::MAX;
        }
        let wait_us = self.due_us.saturating_sub(time.now_us());
        time.pass(wait_us.min(timeout.as_micros() as u64));
        if time.now_us() < self.due_us || self.queued.is_empty() {
            return Ok(None);
        }

        let mut bytes =
            if script.frame.is_empty() { vec![0; script.image().planes[0].bytes] } else { script.frame.clone() };
        let (mut is_flagged, mut timestamp_us) = (false, (self.due_us - READOUT_US) as i64 + script.clock_lead_us);
        match script.mishaps.pop_front() {
            Some(Mishap::Flagged) => is_flagged = true,
            Some(Mishap::Replaced(other)) => bytes = other,
            Some(Mishap::Numbered(sequence)) => self.sequence = sequence,
            Some(Mishap::Stamped(stamp_us)) => timestamp_us = stamp_us,
            Some(Mishap::Fails(errno)) => return Err(errno.into()),
            None => {}
        }
        let (index, mut slot) = self.queued.pop_front().unwrap();
        self.buffers[index].1.resize(script.image().planes[0].bytes, 0);
        slot.as_deref_mut().unwrap_or(&mut self.buffers[index].1)[..bytes.len()].copy_from_slice(&bytes);
        let sequence = self.sequence;
        self.sequence = sequence.wrapping_add(1);
        self.due_us += (1e6 / script.fps) as u64;
        Ok(Some(Filled { index, slot, sequence, timestamp_us, is_flagged, payloads: [0..bytes.len(), 0..0, 0..0] }))
    }

    fn mapped(&self, index: usize, _plane: usize) -> &[u8] {
        assert!(self.queued.iter().all(|&(other, _)| other != index), "the driver has buffer {index}");
        self.camera.time.pass(self.camera.script().read_delay_us);
        &self.buffers[index].1
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        if let Ok(mut script) = self.camera.script.try_lock() {
            script.memory = None;
        }
    }
}
