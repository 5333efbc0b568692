//! Page-locked host memory, and buffers on the device.

use super::driver::Checked;
use super::gpu::Gpu;
use crate::ring::{Allocator, Memory, PAGE};
use anyhow::{Context, Result};
use cust::memory::DeviceBuffer;
use cust::stream::Stream;
use cust::sys;
use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Page-locked bytes that the GPU can address.
pub struct Pinned {
    gpu: Arc<Gpu>,
    allocation: *mut c_void,
    /// The first page boundary in the allocation.
    start: *mut u8,
    bytes: usize,
    address: u64,
}

// SAFETY: it owns its bytes, as a `Box` does.
unsafe impl Send for Pinned {}
// SAFETY: as above.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub fn zeroed(gpu: &Arc<Gpu>, bytes: usize) -> Result<Self> {
        gpu.enter()?;
        let mut allocation = std::ptr::null_mut();
        // SAFETY: the driver stores one pointer. It promises no alignment, hence the extra page.
        unsafe { sys::cuMemHostAlloc(&mut allocation, bytes + PAGE, sys::CU_MEMHOSTALLOC_DEVICEMAP) }
            .checked()
            .with_context(|| format!("cannot pin {bytes} bytes"))?;
        let skipped = allocation.addr().next_multiple_of(PAGE) - allocation.addr();
        let start = allocation.cast::<u8>().wrapping_add(skipped);
        let mut pinned = Self { gpu: Arc::clone(gpu), allocation, start, bytes, address: 0 };
        // SAFETY: the allocation is mapped, and holds `bytes` from `start`.
        unsafe {
            sys::cuMemHostGetDevicePointer_v2(&mut pinned.address, allocation, 0).checked()?;
            start.write_bytes(0, bytes);
        }
        pinned.address += skipped as u64;
        Ok(pinned)
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// For bytes that the GPU may be writing, to which no reference may exist.
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Deref for Pinned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are ours, and initialised.
        unsafe { std::slice::from_raw_parts(self.start, self.bytes) }
    }
}

impl DerefMut for Pinned {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.bytes) }
    }
}

impl Memory for Pinned {
    fn device_address(&self) -> Option<u64> {
        Some(self.address)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // Whatever a failure here leaves is freed with the context.
        let _ = self.gpu.enter();
        // SAFETY: the driver made this allocation, and nothing refers to it any more.
        unsafe { sys::cuMemFreeHost(self.allocation) };
    }
}

pub struct PinnedAllocator(pub Arc<Gpu>);

impl Allocator for PinnedAllocator {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Pinned::zeroed(&self.0, bytes)?))
    }

    fn is_cpu_cached(&self) -> bool {
        self.0.properties.caches_pinned_memory()
    }
}

/// Device memory that only grows, so that a change of settings seldom allocates.
#[derive(Default)]
pub struct Buffer(Option<DeviceBuffer<u8>>);

impl Buffer {
    /// The address of at least `bytes`. If the buffer had to grow, they are zero.
    pub fn reserve(&mut self, bytes: usize) -> Result<u64> {
        if bytes > self.0.as_ref().map_or(0, |buffer| buffer.len()) {
            self.0 = None;
            // SAFETY: only kernels read it, and it is cleared first. Doing that here rather than through
            // `zeroed` names a failure before the clean-up's own call can replace it.
            self.0 = Some(unsafe {
                let buffer = DeviceBuffer::uninitialized(bytes).checked();
                let buffer = buffer.with_context(|| format!("cannot allocate {bytes} bytes on the GPU"))?;
                sys::cuMemsetD8_v2(buffer.as_device_ptr().as_raw(), 0, bytes).checked()?;
                buffer
            });
        }
        Ok(self.address())
    }

    /// Replaces the contents once every stream has finished, and returns their address.
    pub fn store(&mut self, bytes: &[u8]) -> Result<u64> {
        let address = self.reserve(bytes.len())?;
        // SAFETY: there is room, and the call does not return before it has read the source.
        unsafe { sys::cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len()) }.checked()?;
        Ok(address)
    }

    /// The first `bytes`, as they are once `stream` has finished. The buffer must have that many.
    pub fn download(&self, bytes: usize, gpu: &Arc<Gpu>, stream: &Stream) -> Result<Pinned> {
        let copy = Pinned::zeroed(gpu, bytes)?;
        // SAFETY: there is room, and the copy is not read or freed until the stream has finished.
        unsafe { sys::cuMemcpyDtoHAsync_v2(copy.start().cast(), self.address(), bytes, stream.as_inner()) }
            .checked()?;
        stream.synchronize().checked()?;
        Ok(copy)
    }

    pub fn address(&self) -> u64 {
        self.0.as_ref().map_or(0, |buffer| buffer.as_device_ptr().as_raw())
    }
}
