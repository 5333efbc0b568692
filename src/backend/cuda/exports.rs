//! Brings the planes that classes return on demand to the host.
//!
//! The GPU copies each into pinned memory, and the host copies it out in one go, as that memory may be uncached.

use super::driver::Checked;
use super::gpu::Gpu;
use super::kernels::Launches;
use super::memory::{Buffer, Pinned};
use super::pixels::Region;
use crate::backend::leveling::Noise;
use crate::backend::{ClassPlan, Detections, MAX_CLASSES, Plan, Planes, Segmenter};
use anyhow::Result;
use bytemuck::{cast_slice_mut, pod_read_unaligned};
use cust::sys;
use std::ops::Range;
use std::sync::Arc;

/// The argument of `kernels/export_bits.cuh`.
#[repr(C)]
pub struct ExportJob {
    region: Region,
    from: u64,
    to: u64,
    pub words_across: u32,
    pub rows: u32,
}

const _: () = assert!(size_of::<ExportJob>() == 72);

#[derive(Clone, Copy)]
pub enum Part {
    Bits,
    Values,
    Differences,
    Noise,
}

impl Part {
    const ALL: [Self; 4] = [Self::Bits, Self::Values, Self::Differences, Self::Noise];

    /// The bytes of it that the GPU fills. They are none unless the class wants it.
    fn bytes(self, plan: &Plan, class: &ClassPlan) -> Range<usize> {
        let [width, height] = plan.layout.size().map(|side| side as usize);
        let roi_rows = 2 * width * plan.roi.y as usize..2 * width * plan.roi.bottom() as usize;
        match self {
            _ if class.segmenter == Segmenter::Nothing => 0..0,
            Self::Bits if class.exports.bits => 0..width.div_ceil(64) * size_of::<u64>() * height,
            Self::Values if class.exports.values => roi_rows,
            Self::Differences if class.exports.differences => roi_rows,
            Self::Noise if class.exports.noise => 0..size_of::<[u32; 2]>(),
            _ => 0..0,
        }
    }
}

#[derive(Default)]
pub struct Exporter {
    /// For each plane. The classes take turns with them.
    on_device: [Buffer; Part::Noise as usize],
    on_host: [[Option<Pinned>; Part::ALL.len()]; MAX_CLASSES],
}

impl Exporter {
    pub fn prepare(&mut self, gpu: &Arc<Gpu>, plan: &Plan) -> Result<()> {
        for (class, copies) in plan.classes.iter().zip(&mut self.on_host) {
            for (part, copy) in Part::ALL.into_iter().zip(copies) {
                let bytes = part.bytes(plan, class);
                self.on_device.get_mut(part as usize).map(|plane| plane.reserve(bytes.end)).transpose()?;
                if bytes.len() > copy.as_ref().map_or(0, Pinned::bytes) {
                    *copy = Some(Pinned::zeroed(gpu, bytes.len())?);
                }
            }
        }
        Ok(())
    }

    /// Where the kernels are to leave a plane; 0 if the class does not want it.
    pub fn address(&self, part: Part, plan: &Plan, class: &ClassPlan) -> u64 {
        if part.bytes(plan, class).is_empty() { 0 } else { self.on_device[part as usize].address() }
    }

    /// Queues the copies, after the kernels that made the class's `matches` and `findings`.
    pub fn queue(&self, frame: &Launches, index: usize, region: Region, [matches, findings]: [u64; 2]) -> Result<()> {
        let (plan, class) = (frame.plan, &frame.plan.classes[index]);
        if let to @ 1.. = self.address(Part::Bits, plan, class) {
            let (words_across, rows) = (2 * plan.layout.width().div_ceil(64), plan.layout.height());
            frame.export_bits(&ExportJob { region, from: matches, to, words_across, rows })?;
        }
        for (part, bytes, copy) in self.wanted(plan, index) {
            let from = self.on_device.get(part as usize).map_or(findings, Buffer::address) + bytes.start as u64;
            // SAFETY: both have these bytes, and the host reads its copy only after waiting for later work.
            unsafe { sys::cuMemcpyDtoHAsync_v2(copy.start().cast(), from, bytes.len(), frame.stream.as_inner()) }
                .checked()?;
        }
        Ok(())
    }

    /// Call once the frame's objects have arrived.
    pub fn take(&self, plan: &Plan, detections: &mut Detections) {
        for (index, (class, planes)) in plan.classes.iter().zip(&mut detections.planes).enumerate() {
            planes.fit(class.exports, plan.layout.size());
            let Planes { bits, values, differences, noise } = planes;
            if class.segmenter == Segmenter::Nothing {
                bits.fill(0);
            }
            for (part, bytes, copy) in self.wanted(plan, index) {
                let copy = &copy[..bytes.len()];
                match part {
                    Part::Bits => cast_slice_mut(bits)[bytes].copy_from_slice(copy),
                    Part::Values => cast_slice_mut(values)[bytes].copy_from_slice(copy),
                    Part::Differences => cast_slice_mut(differences)[bytes].copy_from_slice(copy),
                    Part::Noise => {
                        let [median, deviation]: [u32; 2] = pod_read_unaligned(copy);
                        *noise = Noise { median: median.cast_signed(), deviation }.sigma();
                    }
                }
            }
        }
    }

    fn wanted<'a>(&'a self, plan: &'a Plan, class: usize) -> impl Iterator<Item = (Part, Range<usize>, &'a Pinned)> {
        Part::ALL.into_iter().zip(&self.on_host[class]).filter_map(move |(part, copy)| {
            let bytes = part.bytes(plan, &plan.classes[class]);
            copy.as_ref().filter(|_| !bytes.is_empty()).map(|copy| (part, bytes, copy))
        })
    }
}
