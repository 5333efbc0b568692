//! The device, and our context on it.

use super::driver::{self, Checked};
use crate::backend::Wait;
use anyhow::{Result, ensure};
use cust::context::legacy::{Context, ContextFlags, CurrentContext};
use cust::device::{Device, DeviceAttribute};
use cust::{CudaApiVersion, CudaFlags};
use std::fmt;

/// A compute capability or a CUDA release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i32, pub i32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// What the driver says of the first GPU.
#[derive(Clone, Debug)]
pub struct Properties {
    pub name: String,
    pub capability: Version,
    /// The newest CUDA release that the driver supports.
    pub driver: Version,
    pub multiprocessors: u32,
    /// Whether it shares the host's memory, as a Jetson's does.
    pub is_integrated: bool,
    device: Device,
}

impl Properties {
    pub fn query() -> Result<Self> {
        driver::load()?;
        cust::init(CudaFlags::empty()).checked()?;
        let device = Device::get_device(0).checked()?;
        let attribute = |attribute| device.get_attribute(attribute).checked();
        let name = device.name().checked()?;
        ensure!(attribute(DeviceAttribute::CanMapHostMemory)? != 0, "{name} cannot map the host's memory");
        let driver = CudaApiVersion::get().checked()?;
        Ok(Self {
            name,
            capability: Version(
                attribute(DeviceAttribute::ComputeCapabilityMajor)?,
                attribute(DeviceAttribute::ComputeCapabilityMinor)?,
            ),
            driver: Version(driver.major(), driver.minor()),
            multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?.max(1) as u32,
            is_integrated: attribute(DeviceAttribute::Integrated)? != 0,
            device,
        })
    }

    /// Before Xavier, a Jetson's CPU and GPU are not coherent, so pinned memory bypasses the CPU's cache.
    pub fn caches_pinned_memory(&self) -> bool {
        !self.is_integrated || self.capability >= Version(7, 2)
    }
}

/// Everything made in the context must be dropped before this is.
pub struct Gpu {
    pub properties: Properties,
    /// The legacy kind, because the other needs a function from CUDA 11.
    context: Context,
}

// SAFETY: the driver lets any number of threads use one context.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

impl Gpu {
    pub fn open(properties: Properties, wait: Wait) -> Result<Self> {
        let scheduling = match wait {
            Wait::Auto | Wait::Block => ContextFlags::SCHED_BLOCKING_SYNC,
            Wait::Spin => ContextFlags::SCHED_SPIN,
        };
        let context = Context::create_and_push(ContextFlags::MAP_HOST | scheduling, properties.device).checked()?;
        Ok(Self { properties, context })
    }

    /// Directs this thread's driver calls to our context.
    pub fn enter(&self) -> Result<()> {
        CurrentContext::set_current(&self.context).checked()
    }
}
