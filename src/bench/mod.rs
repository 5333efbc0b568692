//! Times the processing stage: from a filled ring slot to ordered objects.

mod scenes;
mod timing;

pub use scenes::{Input, built_in};
pub use timing::Budget;

use crate::backend::cuda::{self, BareUpload};
use crate::backend::{self, Backend, ComputeSettings, Transfer};
use crate::frame::Stamp;
use crate::objects::Objects;
use crate::pipeline::Pipeline;
use crate::ring::{Frame, Overload, Producer};
use anyhow::{Context, Result, ensure};
use crossbeam_channel::Receiver;
use serde::Serialize;
use timing::Times;

/// How many frames make one sample of a sustained rate.
const BURST: usize = 16;

/// The figures for one input on one back end.
#[derive(Serialize)]
pub struct Figures {
    pub input: String,
    pub backend: &'static str,
    pub device: String,
    pub width: u32,
    pub height: u32,
    pub found: u64,
    pub median_us: f64,
    pub p99_us: f64,
    #[serde(flatten)]
    pub gpu: Option<GpuFigures>,
}

#[derive(Serialize)]
pub struct GpuFigures {
    /// From a frame that is already in GPU memory.
    pub resident_us: f64,
    pub resident_p99_us: f64,
    /// The median with each `compute.transfer`.
    pub mapped_us: f64,
    pub copied_us: f64,
    /// A bare copy of the frame to the GPU.
    pub upload_us: f64,
    /// With the ring kept full, and for bare copies back to back.
    pub sustained_fps: f64,
    pub upload_fps: f64,
}

/// One back end, opened once for all inputs.
pub struct Contender {
    configured: Runner,
    gpu: Option<GpuRunners>,
}

struct GpuRunners {
    mapped: Runner,
    copied: Runner,
    resident: Runner,
    upload: BareUpload,
}

impl Contender {
    pub fn open(settings: &ComputeSettings) -> Result<Self> {
        let backend = backend::open(settings)?;
        let gpu = if backend.name() == "cuda" {
            let with = |transfer| cuda::open(&ComputeSettings { transfer, ..*settings }).map(Some).map(Runner);
            Some(GpuRunners {
                mapped: with(Transfer::Mapped)?,
                copied: with(Transfer::Copied)?,
                resident: Runner(Some(cuda::open_resident(settings)?)),
                upload: BareUpload::new(settings.wait)?,
            })
        } else {
            None
        };
        Ok(Self { configured: Runner(Some(backend)), gpu })
    }

    pub fn uses_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    pub fn measure(&mut self, input: &Input, budget: Budget) -> Result<Figures> {
        let (times, found) = self.configured.latency(input, budget)?;
        let gpu = match &mut self.gpu {
            None => None,
            Some(gpu) => {
                let latency = |runner: &mut Runner| -> Result<Times> {
                    let (times, found_there) = runner.latency(input, budget)?;
                    ensure!(found_there == found, "the ways to the GPU disagree on {}", input.name);
                    Ok(times)
                };
                let (mapped, copied) = (latency(&mut gpu.mapped)?, latency(&mut gpu.copied)?);
                let resident = latency(&mut gpu.resident)?;
                gpu.upload.prepare(&input.image.bytes)?;
                Some(GpuFigures {
                    resident_us: resident.median_us,
                    resident_p99_us: resident.p99_us,
                    mapped_us: mapped.median_us,
                    copied_us: copied.median_us,
                    upload_us: budget.time(|| gpu.upload.run(1))?.median_us,
                    upload_fps: budget.time(|| gpu.upload.run(BURST))?.rate(BURST),
                    sustained_fps: self.configured.bursts(input, budget)?.rate(BURST),
                })
            }
        };
        let backend = self.configured.0.as_ref().context(BROKEN)?;
        Ok(Figures {
            input: input.name.clone(),
            backend: backend.name(),
            device: backend.description(),
            width: input.image.layout.width(),
            height: input.image.layout.height(),
            found,
            median_us: times.median_us,
            p99_us: times.p99_us,
            gpu,
        })
    }
}

const BROKEN: &str = "the back end failed on an earlier input";

/// Lends its back end to a new pipeline for each measurement.
struct Runner(Option<Box<dyn Backend>>);

impl Runner {
    /// One frame at a time, and how many objects the first has: an adapting background takes them in as time passes.
    fn latency(&mut self, input: &Input, budget: Budget) -> Result<(Times, u64)> {
        self.circulate(input, 1, |circuit| {
            circuit.turn()?;
            let found = circuit.objects.found();
            Ok((budget.time(|| circuit.turn())?, found))
        })
    }

    /// [`BURST`] frames at a time, with the next always waiting.
    fn bursts(&mut self, input: &Input, budget: Budget) -> Result<Times> {
        let frames = self.0.as_ref().context(BROKEN)?.capacity() + 1;
        self.circulate(input, frames, |circuit| budget.time(|| (0..BURST).try_for_each(|_| circuit.turn())))
    }

    fn circulate<T>(
        &mut self,
        input: &Input,
        frames: usize,
        measure: impl FnOnce(&mut Circuit) -> Result<T>,
    ) -> Result<T> {
        let Input { image, setup, .. } = input;
        let pipeline = Pipeline::new(self.0.take().context(BROKEN)?, setup);
        let (mut producer, waiting) = pipeline.ring(frames, Overload::Wait);
        for _ in 0..frames {
            let mut slot = producer.slots.take_for(image.bytes.len())?;
            slot[..image.bytes.len()].copy_from_slice(&image.bytes);
            producer.send(Frame { slot, layout: image.layout, stamp: Stamp::default(), input: None })?;
        }
        let mut circuit = Circuit { pipeline, producer, waiting, objects: Objects::default() };
        let outcome = measure(&mut circuit)?;
        let Circuit { mut pipeline, producer, waiting, mut objects } = circuit;
        drop(producer);
        while pipeline.next(&waiting, &mut objects)?.is_some() {}
        self.0 = Some(pipeline.into_backend());
        Ok(outcome)
    }
}

/// A ring and a pipeline around which the same filled slots go again and again.
struct Circuit {
    pipeline: Pipeline,
    producer: Producer,
    waiting: Receiver<Frame>,
    objects: Objects,
}

impl Circuit {
    fn turn(&mut self) -> Result<()> {
        let processed = self.pipeline.next(&self.waiting, &mut self.objects)?.context("the ring closed")?;
        self.producer.send(processed.frame)?;
        Ok(())
    }
}
