//! A camera driver that follows a script, with the habits of `uvcvideo` or of `tegra-video`.

use super::script::{Deafness, Mishap, READOUT_US, Script, Userptr};
use super::time::Time;
use crate::ring::{PAGE, Slot};
use crate::source::v4l2::device::*;
use crate::source::v4l2::pixel::{Fourcc, ImageFormat};
use crate::source::v4l2::tegra::modes::IMAGE_PROPERTIES;
use rustix::io::Errno;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use v4l::v4l_sys::{V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE_AUTO};

#[derive(Clone)]
pub struct Scripted {
    capabilities: Capabilities,
    script: Arc<Mutex<Script>>,
    time: Time,
}

impl Scripted {
    pub fn new(script: Script, time: Time) -> Self {
        Self { capabilities: script.capabilities.clone(), script: Arc::new(Mutex::new(script)), time }
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        // A failing test still drops its stream, which calls the driver.
        self.script.clear_poison();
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
            return script.tegra_set_format(fourcc, stride);
        }
        let is_asked = |mode: &Mode| mode.fourcc == fourcc && mode.largest() == (width, height);
        script.mode = script.modes.iter().position(is_asked).unwrap_or(0);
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
            _ if !(control.min..=control.max).contains(&value) => Err(Errno::RANGE)?,
            _ => {}
        }
        let value = value - (value - control.min) % control.step as i64;
        if script.is_tegra() {
            return script.tegra_write(control, value);
        }
        let has_changed = script.values.insert(control.id, value) != Some(value);
        if script.is_running && (control.id, value) == (V4L2_CID_EXPOSURE_AUTO, 3) {
            script.deafness = Deafness::Never;
        }
        let is_heard = match script.deafness {
            Deafness::Never => true,
            Deafness::UntilStreaming => script.is_running && has_changed,
            Deafness::UntilToggled => false,
        };
        if is_heard || control.id != V4L2_CID_EXPOSURE_ABSOLUTE {
            script.sensor.insert(control.id, value);
        }
        Ok(())
    }

    fn read_table(&self, id: u32) -> io::Result<Vec<Vec<u32>>> {
        assert_eq!(id, IMAGE_PROPERTIES);
        let script = self.script();
        let row = |(mode, (own, _)): (&Mode, &(Fourcc, i64))| {
            vec![mode.largest().0, mode.largest().1, 3448, u32::from_le_bytes(own.0), 2]
        };
        Ok(script.modes.iter().zip(&script.sensor_modes).map(row).collect())
    }

    fn request_buffers(&self, memory: Memory, count: usize) -> io::Result<Box<dyn Queue>> {
        let script = &mut *self.script();
        if script.is_taken || script.memory.replace(memory).is_some() {
            return Err(Errno::BUSY.into());
        }
        let buffers = vec![(0, vec![0; script.image().planes[0].bytes]); count];
        Ok(Box::new(Buffers { camera: self.clone(), buffers, queued: VecDeque::new(), due_us: 0, sequence: 0 }))
    }
}

struct Buffers {
    camera: Scripted,
    /// Each one's last address, and its own bytes.
    buffers: Vec<(usize, Vec<u8>)>,
    /// Each one's index, its slot, and since when.
    queued: VecDeque<(usize, Option<Slot>, u64)>,
    /// When the next frame is complete.
    due_us: u64,
    sequence: u32,
}

impl Queue for Buffers {
    fn count(&self) -> usize {
        self.buffers.len()
    }

    fn enqueue(&mut self, index: usize, slot: Option<(Slot, &[Range<usize>])>) -> io::Result<()> {
        assert!(self.queued.iter().all(|&(other, ..)| other != index), "buffer {index} is queued already");
        if let Some((slot, ranges)) = &slot {
            let mut script = self.camera.script();
            let address = slot[ranges[0].clone()].as_ptr() as usize;
            if script.userptr == Userptr::Refused || !address.is_multiple_of(PAGE) || ranges[0].len() % PAGE != 0 {
                return Err(Errno::INVAL.into());
            }
            script.pinnings += usize::from(std::mem::replace(&mut self.buffers[index].0, address) != address);
        }
        self.queued.push_back((index, slot.map(|(slot, _)| slot), self.camera.time.now_us()));
        Ok(())
    }

    fn start(&mut self) -> io::Result<()> {
        let script = &mut *self.camera.script();
        script.start_error.map_or(Ok(()), Err)?;
        script.streams += 1;
        if script.is_tegra() {
            script.start_sensor();
        }
        self.due_us = self.camera.time.now_us() + script.start_delay_us + script.period_us();
        Ok(())
    }

    fn dequeue(&mut self, timeout: Duration) -> io::Result<Option<Filled>> {
        let (script, time) = (&mut *self.camera.script(), &self.camera.time);
        if script.is_unplugged {
            return Err(Errno::NODEV.into());
        }
        let is_mute = script.is_tegra() && (script.tegra_is_mute() || self.queued.len() < 3)
            || script.userptr == Userptr::NeverFilled && script.memory == Some(Memory::User);
        let timeout_us = script.silent_timeout_us().filter(|_| script.is_stalled);
        if is_mute || script.is_stalled && timeout_us.is_none() {
            self.due_us = u64::MAX;
        }
        // A frame that finds no buffer is missed, and this driver does not count it.
        while script.is_tegra() && self.queued[0].2 > self.due_us - READOUT_US {
            self.due_us += script.period_us();
        }
        let wait_us = self.due_us.saturating_sub(time.now_us());
        time.pass(wait_us.min(timeout.as_micros() as u64));
        if time.now_us() < self.due_us || self.queued.is_empty() {
            return Ok(None);
        }

        let mut bytes =
            if script.frame.is_empty() { vec![0; script.image().planes[0].bytes] } else { script.frame.clone() };
        let (mut is_flagged, mut timestamp_us) =
            (false, (self.due_us - script.stamp_age_us()) as i64 + script.stamp_lead_us);
        match script.mishaps.pop_front() {
            Some(Mishap::Flagged) => is_flagged = true,
            Some(Mishap::Replaced(other)) => bytes = other,
            Some(Mishap::Numbered(sequence)) => self.sequence = sequence,
            Some(Mishap::Stamped(stamp_us)) => timestamp_us = stamp_us,
            Some(Mishap::Fails(errno)) => return Err(errno.into()),
            None => {}
        }
        let (index, mut slot, _) = self.queued.pop_front().unwrap();
        if timeout_us.is_none() {
            slot.as_deref_mut().unwrap_or(&mut self.buffers[index].1)[..bytes.len()].copy_from_slice(&bytes);
        }
        script.is_running = true;
        let sequence = self.sequence;
        self.sequence = sequence.wrapping_add(1);
        self.due_us += timeout_us.unwrap_or(script.period_us());
        Ok(Some(Filled { index, slot, sequence, timestamp_us, is_flagged, payloads: [0..bytes.len(), 0..0, 0..0] }))
    }

    fn mapped(&self, index: usize, _plane: usize) -> &[u8] {
        assert!(self.queued.iter().all(|&(other, ..)| other != index), "the driver has buffer {index}");
        self.camera.time.pass(self.camera.script().read_delay_us);
        &self.buffers[index].1
    }

    fn mapped_mut(&mut self, index: usize, _plane: usize) -> &mut [u8] {
        assert!(self.queued.iter().all(|&(other, ..)| other != index), "the driver has buffer {index}");
        &mut self.buffers[index].1
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        if let Ok(mut script) = self.camera.script.try_lock() {
            (script.memory, script.is_running) = (None, false);
        }
    }
}
