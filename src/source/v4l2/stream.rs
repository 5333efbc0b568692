//! A camera from the start of its stream to the first fault.

use super::buffers::Buffers;
use super::controls::Controls;
use super::device::{Device, Filled, Memory, System};
use super::fault::Fault;
use super::gaps::Gaps;
use super::mode;
use super::pixel::Coding;
use super::setup::Agreement;
use super::timing::{Custody, Timekeeper};
use super::unpack::{self, Reject};
use crate::ring::Slots;
use crate::source::{Clock, IoMethod, Loss, Picture, jpeg};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub struct Stream {
    /// Before `setup`, so that the stream stops before the camera's settings go back.
    buffers: Buffers,
    pub setup: Agreement,
    timekeeper: Timekeeper,
    decoder: jpeg::Decoder,
    gaps: Gaps,
    /// A buffer has come back, so the sensor is running.
    has_begun: bool,
    /// The last frame took longer to unpack than the camera takes to send one.
    is_behind: bool,
    /// Its controls are within reach for as long as this holds it.
    device: Arc<dyn Device>,
}

/// What came of one buffer.
pub struct Dequeued {
    /// The frames that were lost just before it.
    pub lost: [(u64, Loss); 2],
    pub picture: Result<Picture, Reject>,
}

impl Stream {
    pub fn start(
        system: &dyn System,
        device: Arc<dyn Device>,
        setup: Agreement,
        io: IoMethod,
        slots: &mut Slots,
    ) -> Result<Self, Fault> {
        if let Coding::Raw(raw) = setup.coding {
            let unreadable = |error| Fault::Failed(format!("its frames cannot be read: {error}"));
            raw.layout(&setup.image, &[0; 3][..setup.image.planes.len()]).map_err(unreadable)?;
        }
        // The CSI hardware writes to memory directly. Other drivers may write through the CPU's cache.
        let is_safe = slots.is_cpu_cached() || setup.tegra.is_some();
        let needs_seals = setup.tegra.is_some_and(|tegra| tegra.hides_timeouts(system.l4t()));
        let mut start = |memory| Buffers::start(system, &*device, &setup.image, memory, needs_seals, slots);
        let buffers = match io {
            _ if setup.coding == Coding::Jpeg => start(Memory::Mapped),
            IoMethod::Userptr => start(Memory::User),
            IoMethod::Auto if is_safe => match start(Memory::User) {
                Err(Fault::Failed(_)) => start(Memory::Mapped),
                outcome => outcome,
            },
            IoMethod::Auto | IoMethod::Mmap => start(Memory::Mapped),
        }?;
        Ok(Self {
            buffers,
            timekeeper: Timekeeper::new(setup.stamps),
            decoder: jpeg::Decoder::for_size(setup.image.width, setup.image.height),
            gaps: Gaps::new(setup.tegra.is_some()),
            setup,
            has_begun: false,
            is_behind: false,
            device,
        })
    }

    pub fn clock(&self) -> Clock {
        self.timekeeper.clock
    }

    pub fn memory(&self) -> Memory {
        self.buffers.memory
    }

    /// Does what `controls` needs done while frames flow, and returns any complaints.
    pub fn settle(&mut self, controls: &Controls) -> Vec<String> {
        let Some(mut complaints) = self.has_begun.then(|| controls.repeat_if_due(&*self.device)).flatten() else {
            return Vec::new();
        };
        complaints.extend(self.setup.follow_rate(&*self.device));
        complaints
    }

    pub fn next(
        &mut self,
        system: &dyn System,
        timeout: Duration,
        slots: &mut Slots,
    ) -> Result<Option<Dequeued>, Fault> {
        // Here and not after dequeuing, so that it adds nothing to a frame's latency.
        self.buffers.replenish(system, slots)?;
        let Some(mut newest) = self.buffers.dequeue(system, timeout)? else { return Ok(None) };
        self.has_begun = true;
        let (mut missed, mut superseded) = (self.count_gap(&newest), 0);
        // A lasting fault comes up again at the next call, once these frames have been counted.
        while self.is_behind
            && let Ok(Some(newer)) = self.buffers.dequeue(system, Duration::ZERO)
        {
            (missed, superseded) = (missed + self.count_gap(&newer), superseded + 1);
            newest = newer;
        }
        let (filled, custody) = newest;
        let picture = self.unpack(system, filled, custody, slots);
        let is_slow = system.now_us() - custody.arrival_us > self.setup.period_us();
        self.is_behind = is_slow && self.setup.coding == Coding::Jpeg;
        Ok(Some(Dequeued { lost: [(missed, Loss::Driver), (superseded, Loss::Overload)], picture }))
    }

    fn count_gap(&mut self, (filled, custody): &(Filled, Custody)) -> u64 {
        self.gaps.before(filled, *custody, self.setup.period_us())
    }

    fn unpack(
        &mut self,
        system: &dyn System,
        filled: Filled,
        custody: Custody,
        slots: &mut Slots,
    ) -> Result<Picture, Reject> {
        if filled.is_flagged {
            return Err(Reject::Flagged);
        }
        if self.buffers.is_unfilled(&filled) {
            return Err(Reject::Unfilled);
        }
        let (stamp_us, index) = (filled.timestamp_us, filled.index);
        let mapped = |plane| self.buffers.queue.mapped(index, plane);
        let (slot, layout) = match self.setup.coding {
            Coding::Raw(raw) => unpack::raw(raw, &self.setup.image, &self.buffers.regions, filled, mapped, slots),
            Coding::Jpeg => unpack::jpeg(&mut self.decoder, &filled, mapped(0), slots),
        }?;
        let t_us = self.timekeeper.capture_time(system, stamp_us, custody, self.setup.period_us());
        Ok(Picture { slot, layout, t_us, input: None })
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Agreement { image, coding, fps, .. } = &self.setup;
        f.write_str(&mode::describe(image.fourcc, image.width, image.height, *fps))?;
        if let Coding::Raw(raw) = coding {
            write!(f, ", stride {}", image.planes[0].stride)?;
            if raw.depth.shift > 0 {
                write!(f, ", bit shift {}", raw.depth.shift)?;
            }
        }
        f.write_str(if self.buffers.memory == Memory::User { ", USERPTR" } else { ", MMAP" })
    }
}
